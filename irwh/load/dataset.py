"""Loading a file, a frame, a select or a name as a version of a dataset."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from irwh.errors import InputError
from irwh.load.catalog import CORPORA, Entry, entries, find_loaded
from irwh.load.fields import known_names, named_fields
from irwh.load.files import bare_name, check_readable, file_records, reading, selected_records
from irwh.load.records import Records, Unreadable, folded
from irwh.load.relations import relation_records
from irwh.store.db import Row, now, rows, value
from irwh.store.files import file_sha256
from irwh.store.session import Session

# Part of `source_key`. A change makes every file load anew, perhaps as another version.
_READER_VERSION = 2


@dataclass(frozen=True)
class Source:
    name: str | None = None
    data: Path | object | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    sql: str | None = None


@dataclass(frozen=True)
class Dataset:
    name: str
    checksum: str
    n_rows: int
    n_with_insight: int
    dropped: Mapping[str, int]
    fields: Mapping[str, str]  # the column taken for each field


def load_dataset(tx: Session, source: Source) -> Dataset:
    """Draft the source's rows of `problems` and `loads`, unless they are there already."""
    data = Path(source.data).expanduser() if isinstance(source.data, str) else source.data
    source = replace(source, data=data, fields=named_fields(source.fields))
    entry = _catalog_entry(source)
    if entry:
        source = replace(source, data=entry.path)
    elif data is None and not source.sql:
        return _loaded_before(tx, source)
    name = _name(source)
    with reading(source.data if isinstance(source.data, Path) else name):
        key = _source_key(source, entry)
        known = rows(tx.db, "from loads where source_key = ? limit 1", [key])
        if known and _is_stored(tx, known[0]["dataset_checksum"], known[0]["n_rows"]):
            load = known[0]
        else:
            if entry and not entry.path.is_file():
                from irwh.load.download import download

                download(entry, tx.listener)
            load = _add_problems(tx, source, is_published=entry is not None)
    origin = "select" if source.data is None else type(source.data).__name__
    origin = source.data.name if isinstance(source.data, Path) else origin
    load |= {"name": name, "source": origin, "source_key": key, "loaded_at": now()}
    dataset = _dataset(load, load["dataset_checksum"])
    _add_load(tx, load | {"dropped": dataset.dropped, "fields": dataset.fields})
    return dataset


def _catalog_entry(source: Source) -> Entry | None:
    data = source.data
    if data is None:
        reads_source = not source.sql or re.search(r"(?i)\b(from|join)\s+\"?source\b", source.sql)
        return entries().get(source.name or "") if reads_source else None
    if isinstance(data, Path) and data.parent.match(str(CORPORA)) and not data.exists():
        return next((entry for entry in entries().values() if entry.file == data.name), None)
    return None


def _name(source: Source) -> str:
    if source.name and source.name != "generic-jsonl":
        return source.name
    return bare_name(source.data).stem if isinstance(source.data, Path) else "dataset"


def _loaded_before(tx: Session, source: Source) -> Dataset:
    if not source.name:
        raise InputError("Nothing to load. Give a file, a dataset's name or a select.")
    row = find_loaded(tx.db, source.name)
    dataset = _dataset(row, row["checksum"])
    if not _is_stored(tx, dataset.checksum, dataset.n_rows):
        raise InputError(
            f'The problems of "{source.name}" are missing from the warehouse. Load its file '
            f"({row['source']}) again."
        )
    for name, column in source.fields.items():
        if folded(column) not in (folded(name), folded(dataset.fields.get(name, ""))):
            raise InputError(
                f'field_{name}: "{source.name}" was not loaded with "{column}" as its {name}. '
                "Give its file as data_path, to load it that way."
            )
    return dataset


def _source_key(source: Source, entry: Entry | None) -> str | None:
    """A hash of the file's bytes and options. None for a frame, or a select (it may read more)."""
    if not isinstance(source.data, Path) or source.sql:
        return None
    if entry and not entry.path.is_file():
        digest = entry.sha256
    else:
        check_readable(source.data)
        digest = file_sha256(source.data)
    options = [_READER_VERSION, digest, bare_name(source.data).suffix, source.fields]
    return hashlib.sha256(json.dumps(options, sort_keys=True).encode()).hexdigest()


def _is_stored(tx: Session, checksum: str, n_rows: int) -> bool:
    """A version that `loads` lists may have lost its problems, if they were dropped as damaged."""
    query = "select count(*) from problems where dataset_checksum = ?"
    return bool(value(tx.db, query, [checksum]) >= n_rows)


def _read_records(source: Source, scratch: Path) -> Records:
    if not isinstance(source.data, Path):
        return relation_records(source.data, source.sql)
    known = known_names(source.fields)
    if source.sql:
        return selected_records(source.data, known, source.sql, scratch)
    return file_records(source.data, known)


def _add_problems(tx: Session, source: Source, is_published: bool) -> Row:
    # Imported here because it imports pyarrow, which a finished run does without.
    from irwh.load.staging import stage

    file = tx.scratch / "problems.arrows"
    spool, converter = stage(lambda: _read_records(source, tx.scratch), source.fields, file)
    if converter.lost_backslash:
        # Correcting a stored version would buy its responses again, and a catalog file is fixed.
        is_known = rows(tx.db, "from loads where dataset_checksum = ? limit 1", [spool.checksum])
        if not (is_known or is_published):
            raise Unreadable(converter.lost_backslash)
        tx.listener.notice(f'"{_name(source)}" is used as it is, but {converter.lost_backslash}')
    if not _is_stored(tx, spool.checksum, spool.n_rows):
        tx.append_batches("problems", spool.problems())
    spool.file.unlink()
    return {
        "dataset_checksum": spool.checksum,
        "n_rows": spool.n_rows,
        "n_with_insight": spool.n_with_insight,
        "n_dropped": converter.dropped.total(),
        "dropped": json.dumps(converter.dropped),
        "fields": json.dumps({name: str(column) for name, column in converter.chosen.items()}),
    }


def _add_load(tx: Session, load: Row) -> None:
    """Add to `loads`, unless this source is known and its version is the name's latest."""
    query = "select dataset_checksum, source_key from loads where name = ? order by loaded_at desc"
    earlier = tx.db.execute(query, [load["name"]]).fetchall()
    checksum = load["dataset_checksum"]
    if (checksum, load["source_key"]) not in earlier or earlier[0][0] != checksum:
        tx.append_rows("loads", [load])


def _dataset(row: Row, checksum: str) -> Dataset:
    dropped, fields = (json.loads(row[name] or "{}") for name in ("dropped", "fields"))
    return Dataset(row["name"], checksum, row["n_rows"], row["n_with_insight"], dropped, fields)
