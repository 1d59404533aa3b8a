"""Loading files, a frame, a select or a name as a version of a dataset."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from irwh.config.schema import AUTO
from irwh.errors import InputError
from irwh.hashing import digest
from irwh.load import hub
from irwh.load.catalog import CORPORA, Entry, entries, find_loaded, is_stored, sample_rows
from irwh.load.fields import named_fields, unshown_columns
from irwh.load.files import bare_name, reading
from irwh.load.locations import data_files, default_name
from irwh.load.paths import quoted
from irwh.load.reading import ANSWER_SETTINGS
from irwh.load.records import folded
from irwh.load.shuffle import SHUFFLED
from irwh.load.source import Source
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, now, rows
from irwh.store.files import file_sha256
from irwh.store.session import Session

# Part of `source_key`. A change makes every file load anew, perhaps as another version.
_READER_VERSION = 4


@dataclass(frozen=True)
class Dataset:
    name: str
    checksum: str
    n_rows: int
    n_with_insight: int
    dropped: Mapping[str, int]
    fields: Mapping[str, str]  # the column taken for each field
    unused: Sequence[str] = ()  # the columns that no field took
    notes: Sequence[str] = ()  # what else was decided in reading it
    revision: str | None = None  # its commit on Hugging Face
    distilled_by: str | None = None  # the model that wrote its insights, if `irwh distill` did
    # The first problem, with its question as a model sees it.
    example: Row | None = field(default=None, repr=False, compare=False)


def load_dataset(tx: Session, source: Source, refresh: bool = False) -> Dataset:
    """Draft the source's rows of `problems` and `loads`, unless they are there already.

    An hf:// address means what it gave last time, unless `refresh` has the Hub asked again.
    """
    source = replace(source, data=_located(source.data), fields=named_fields(source.fields))
    entry = _catalog_entry(source)
    if entry:
        source = replace(source, data=(entry.path,))
    elif source.data is None and not source.sql:
        return _loaded_before(tx, source)
    source = replace(source, name=_name(source))
    with reading(_origin(source, whole=True)):
        load = _load(tx, source, entry, refresh)
    load |= {"name": source.name, "source": _origin(source), "loaded_at": now()}
    _tell_what_changed(tx, load)
    return add_load(tx, load)


def stored_dataset(db: Connection, name: str, checksum: str) -> Dataset:
    """A loaded version, with an example."""
    [row] = rows(db, "from datasets where name = ? and checksum = ?", [name, checksum])
    return replace(_dataset(row, checksum), example=sample_rows(db, checksum, 1)[0])


def _located(data: object) -> object:
    """Paths as a tuple, and an address parsed."""
    if isinstance(data, str) and data.startswith(hub.SCHEME):
        return hub.parse_address(data)
    if isinstance(data, str | os.PathLike):
        data = [data]
    if isinstance(data, list | tuple) and all(isinstance(d, str | os.PathLike) for d in data):
        return tuple(Path(path).expanduser() for path in data) or None
    return data


def _catalog_entry(source: Source) -> Entry | None:
    if source.data is None:
        reads_source = not source.sql or re.search(r"(?i)\b(from|join)\s+\"?source\b", source.sql)
        return entries().get(source.name or "") if reads_source else None
    match source.data:
        case (Path() as path,) if path.parent.match(str(CORPORA)) and not path.exists():
            return next((entry for entry in entries().values() if entry.file == path.name), None)
    return None


def _name(source: Source) -> str:
    if source.name and source.name != "generic-jsonl":
        return source.name
    if isinstance(source.data, hub.Address):
        return source.data.default_name
    return default_name(source.data) if isinstance(source.data, tuple) else "dataset"


def _origin(source: Source, whole: bool = False) -> str:
    """Where the rows come from. Only messages give the `whole` path."""
    match source.data:
        case (Path() as first, *others):
            more = f" and {len(others):,} more" if others else ""
            return f"{first if whole else first.name}{more}"
        case hub.Address():
            return str(source.data)
    if whole:
        return str(source.name)
    return "select" if source.data is None else type(source.data).__name__


def _load(tx: Session, source: Source, entry: Entry | None, refresh: bool) -> Row:
    """The source's row of `loads`, apart from its name and time."""
    files: list[Path] = []
    content: object = None
    is_absent = entry is not None and not entry.path.is_file()
    if entry and is_absent:
        content = [[entry.sha256, bare_name(entry.path).suffix]]
    elif isinstance(source.data, tuple):
        files = data_files(source.data)
        content = None if source.sql else [[file_sha256(f), bare_name(f).suffix] for f in files]
    elif isinstance(source.data, hub.Address):
        content = str(source.data)
    # A frame has no bytes to hash, and a select may read more than its source.
    keys = None if content is None or source.sql else _source_keys(source, content)
    is_asked_again = refresh and isinstance(source.data, hub.Address)
    if keys and not is_asked_again:
        query = "from loads where source_key in ? order by loaded_at desc limit 1"
        for known in rows(tx.db, query, [list(keys)]):
            if is_stored(tx.db, known["dataset_checksum"], known["n_rows"]):
                return known
    revision = None
    if entry and is_absent:
        files, revision = [entry.path], hub.download_entry(entry, tx.listener)
    elif isinstance(source.data, hub.Address):
        files, revision = hub.download_split(source.data, tx.listener)

    from irwh.load.conversion import add_problems

    load = add_problems(tx, source, files, is_published=entry is not None)
    is_shuffled = _account(load)["shuffle_seed"] is not None
    return load | {"source_key": keys and keys[is_shuffled], "revision": revision}


def _source_keys(source: Source, content: object) -> tuple[str, str]:
    """A hash of the content and the options, without the seed and with it."""
    options = asdict(source.reading)
    seed = options.pop("seed")
    described = [_READER_VERSION, content, source.fields, options]
    return digest(described), digest([*described, seed])


def _loaded_before(tx: Session, source: Source) -> Dataset:
    if not source.name:
        raise InputError("Nothing to load. Give a file, a dataset's name or a select.")
    row = find_loaded(tx.db, source.name)
    dataset = _dataset(row, row["checksum"])
    if not is_stored(tx.db, dataset.checksum, dataset.n_rows):
        raise InputError(
            f'The problems of "{source.name}" are missing from the warehouse. Load its file '
            f"({row['source']}) again."
        )
    _check_same_settings(source, row, dataset)
    if row["reading"] is None and source.name == dataset.name and not source.reading.keeps_all_rows:
        _warn_of_hidden_parts(tx, dataset)
    seed, stored_seed = source.reading.seed, _account(row).get("shuffle_seed")
    follows_seed = stored_seed is not None and source.name == dataset.name
    if (source.reading.shuffle_choices or follows_seed) and stored_seed != seed:
        return _with_other_order(tx, row, seed)
    return dataset


def _check_same_settings(source: Source, row: Row, dataset: Dataset) -> None:
    """A name means a version as it was loaded, so settings that ask for another are refused."""
    advice = "Give its file as data_path, to load it that way."
    settings, account = asdict(source.reading), _account(row)
    columns = {name: settings[f"field_{name}"] for name in ("passage", "choices")}
    named = {name: column for name, column in columns.items() if column not in (AUTO, None)}
    for name, column in {**source.fields, **named}.items():
        if folded(column) not in (folded(name), folded(dataset.fields.get(name, ""))):
            raise InputError(
                f'field_{name}: "{source.name}" was not loaded with "{column}" as its {name}. '
                + advice
            )
    undoing = {*account.get("shapes", {}).values()}
    for key, given in settings.items():
        setting = f"{key}: {json.dumps(given)}"
        is_chosen = key in ANSWER_SETTINGS and given not in (AUTO, None)
        if setting in undoing or (is_chosen and account.get("settings", {}).get(key) != given):
            raise InputError(f'"{source.name}" was not loaded with {setting}. {advice}')
    if source.reading.shuffle_choices and "choices" not in dataset.fields:
        raise InputError(f'shuffle_choices: "{source.name}" was loaded with no options. {advice}')


def _warn_of_hidden_parts(tx: Session, dataset: Dataset) -> None:
    """Release 0.1.0 put options and passages in `metadata`, where no model sees them."""
    [first] = sample_rows(tx.db, dataset.checksum, 1)
    if hidden := unshown_columns(json.loads(first["metadata"] or "{}")):
        tx.listener.notice(
            f'"{dataset.name}" was loaded by an earlier irwh, which left {quoted(hidden)} out of '
            "the prompts. To show that to the model, load the file again."
        )


def _with_other_order(tx: Session, row: Row, seed: int) -> Dataset:
    """The version with its options shuffled. It has a name of its own, so the old one stays."""
    key = digest([row["checksum"], seed])
    known = rows(tx.db, "from loads where source_key = ? limit 1", [key])
    if known and is_stored(tx.db, known[0]["dataset_checksum"], known[0]["n_rows"]):
        load = known[0]
    else:
        from irwh.load.conversion import add_reshuffled

        account = _account(row)
        notes = [note for note in account["notes"] if not note.startswith(SHUFFLED)]
        account |= {"shuffle_seed": seed, "notes": [*notes, f"{SHUFFLED} {seed}"]}
        load = {
            name: row[name] for name in ("source", "n_dropped", "dropped", "fields", "revision")
        }
        load |= add_reshuffled(tx, row["checksum"], seed) | {"reading": json.dumps(account)}
    name = f"{row['name']}-seed{seed}"
    return add_load(tx, load | {"name": name, "source_key": key, "loaded_at": now()})


def _tell_what_changed(tx: Session, load: Row) -> None:
    """Warn before a config turns from a stored version to one that is read in another way."""
    size = load["n_rows"] + load["n_dropped"]
    known_as = {"name": load["name"], "source": load["source"], "size": size}
    earlier = rows(tx.db, sql_file("load/earlier_loads"), known_as)
    if any(row["dataset_checksum"] == load["dataset_checksum"] for row in earlier):
        return
    for warning in _account(load).get("warnings", []):
        tx.listener.notice(f'"{load["name"]}": {warning}')
    if not earlier:
        return
    before = _account(earlier[0]).get("shapes", {})
    new = {what: undo for what, undo in _account(load)["shapes"].items() if what not in before}
    if new:
        version = f"{earlier[0]['name']}@{earlier[0]['dataset_checksum'][:12]}"
        ways = [f"set dataset: {version} with no data_path"]
        ways += [f"set {' and '.join(dict.fromkeys(new.values()))}"] if all(new.values()) else []
        tx.listener.notice(
            f'"{load["name"]}" is now read differently from {version}: {"; ".join(new)}. That '
            "makes a new version, with new runs, and every prompt that changed is paid for again. "
            f"To keep the old reading, {', or '.join(reversed(ways))}."
        )


def add_load(tx: Session, load: Row) -> Dataset:
    """Add to `loads`, unless this source is known and its version is the name's latest."""
    query = "select dataset_checksum, source_key from loads where name = ? order by loaded_at desc"
    earlier = tx.db.execute(query, [load["name"]]).fetchall()
    checksum = load["dataset_checksum"]
    if (checksum, load["source_key"]) not in earlier or earlier[0][0] != checksum:
        parsed = {name: json.loads(load[name]) for name in ("dropped", "fields", "reading")}
        tx.append_rows("loads", [load | parsed])
    return _dataset(load, checksum)


def _account(row: Row) -> Row:
    """Empty for a version that release 0.1.0 loaded."""
    account: Row = json.loads(row["reading"] or "{}")
    return account


def _dataset(row: Row, checksum: str) -> Dataset:
    dropped, fields = (json.loads(row[name] or "{}") for name in ("dropped", "fields"))
    account = _account(row)
    notes = [*account.get("notes", ()), *(f"warning: {w}" for w in account.get("warnings", ()))]
    sizes = row["n_rows"], row["n_with_insight"]
    unused = account.get("unused", [])
    origin = row["revision"], account.get("distilled", {}).get("label")
    return Dataset(row["name"], checksum, *sizes, dropped, fields, unused, notes, *origin)
