"""Merging another warehouse, or an export of one, into this one."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from irwh.errors import InputError
from irwh.exchange.export import INDEX
from irwh.resources import sql_file
from irwh.store.db import Connection, open_database, parquet_scan, rows, value
from irwh.store.journal import journal_query
from irwh.store.parts import write_parquet
from irwh.store.schema import tables
from irwh.store.snapshot import FORMAT, NAME, file_sha256, read_snapshot
from irwh.store.transaction import Transaction

Files = dict[str, list[Path]]

_KEY = "prompt_hash, model_key, repeat_idx"
# What is taken from a table where that is not simply every row with a new key.
_TAKEN = {
    # The settings of a run that is here already, and what a dataset's name means, stay as they are.
    "plans": "select * from incoming.plans anti join main.plans using (run_id)",
    "loads": sql_file("exchange/new_loads"),
    "responses": f"select * from incoming.responses anti join main.responses using ({_KEY})",
    "alternate_responses": f"""
        select *
        from (from incoming.alternate_responses union all from incoming.responses)
        anti join main.responses using ({_KEY}, fetch_id)
    """,
}


@dataclass(frozen=True)
class Merge:
    source: Path
    n_runs: int
    n_responses: int
    n_alternates: int
    # Incoming runs that now score a local response in place of their own, and how many times.
    affected: dict[str, int]


def is_mergeable(folder: Path) -> bool:
    return (folder / NAME).is_file() or (folder / INDEX).is_file() or _is_bare_export(folder)


def _is_bare_export(folder: Path) -> bool:
    return all((folder / f"{name}.parquet").is_file() for name in ("plans", "trials", "responses"))


@contextmanager
def incoming_files(source: Path) -> Iterator[Files]:
    """The Parquet files of each table in a warehouse or export, checked against their hashes."""
    if not (source / NAME).is_file():
        yield _export_files(source)
        return
    with tempfile.TemporaryDirectory(prefix="irwh-") as scratch:
        snapshot = read_snapshot(source)
        files: Files = {name: [] for name in tables()}
        for index, journal in enumerate(snapshot.journals):
            files[journal.table].append(Path(scratch, f"{index}.parquet"))
            with open_database() as db:
                write_parquet(db, journal_query(source, journal), files[journal.table][-1])
        for part in snapshot.parts:
            files[part.table].append(_checked(source / part.path, Path(part.path).stem))
        yield files


def _export_files(source: Path) -> Files:
    paths = {name: source / f"{name}.parquet" for name in tables()}
    if not (source / INDEX).is_file():
        return {name: [path] if path.is_file() else [] for name, path in paths.items()}
    try:
        index = json.loads((source / INDEX).read_bytes())
        version, sums = int(index["format"]), dict(index["sha256"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{source / INDEX} is damaged. Copy the export again.") from None
    if version > FORMAT:
        raise InputError(
            f"{source} has format {version}, and this irwh reads {FORMAT}. Upgrade irwh."
        )
    return {
        name: [_checked(path, sums[path.name])] if path.name in sums else []
        for name, path in paths.items()
    }


def _checked(file: Path, sha256: str) -> Path:
    if not file.is_file() or not file_sha256(file).startswith(sha256):
        raise InputError(f"{file} is missing or damaged, so nothing was imported. Copy it again.")
    return file


def model_keys(files: Files) -> set[str]:
    """The models whose responses are coming in."""
    if not files["responses"]:
        return set()
    with open_database() as db:
        query = f"select list(distinct model_key) from {parquet_scan(files['responses'])}"
        return set(value(db, query) or [])


def merge(tx: Transaction, source: Path, files: Files) -> Merge:
    """Draft all that is new. The caller holds the locks of `model_keys`."""
    db = tx.db
    _define_incoming(db, files)
    n_runs = value(
        db, "select count(distinct run_id) from incoming.plans anti join runs using (run_id)"
    )
    affected = rows(db, sql_file("exchange/affected_runs"))
    # Alternates come last: they are what `responses` then turns out to lack.
    added = {
        name: tx.append(name, _TAKEN.get(name, f"select * from incoming.{name}"))
        for name in sorted(tables(), key=lambda name: name == "alternate_responses")
    }
    return Merge(
        source,
        n_runs,
        added["responses"],
        added["alternate_responses"],
        {row["run_id"]: row["n_trials"] for row in affected},
    )


def _define_incoming(db: Connection, files: Files) -> None:
    db.execute("create schema if not exists incoming")
    for name, table in tables().items():
        query = f"select * from {parquet_scan(files[name])}" if files[name] else table.no_rows
        db.execute(f"create or replace view incoming.{name} as {query}")


def merge_text(merged: Merge) -> str:
    lines = [f"{merged.source}: {merged.n_runs:,} new runs, {merged.n_responses:,} new responses."]
    if merged.affected:
        lines.append(
            "  Where both had a response the local one stands, and the other is in "
            f"alternate_responses ({merged.n_alternates:,} added). So these runs may score "
            "differently here:"
        )
        lines += [f"    {run_id}: {count:,} trials" for run_id, count in merged.affected.items()]
    return "\n".join(lines)
