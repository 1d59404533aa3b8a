"""Merging another warehouse, or an export of one, into this one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from irwh.errors import InputError
from irwh.exchange.verify import damaged_files
from irwh.resources import sql_file
from irwh.store.connection import Files
from irwh.store.db import open_database, parquet_scan, rows, value
from irwh.store.schema import fact_tables, tables
from irwh.store.session import Session
from irwh.store.store import Store

# Other tables gain every row with a new key. These have their own query, so that a merge changes
# neither the settings of a local run nor the version that a dataset's name means.
_TAKEN = {
    "plans": "from computed.incoming_plans anti join main.plans using (run_id)",
    "loads": sql_file("exchange/new_loads"),
    "alternate_responses": sql_file("exchange/new_alternates"),
}


@dataclass(frozen=True)
class Merge:
    source: Path
    n_runs: int
    n_responses: int
    n_alternates: int
    # Incoming runs that now score a local response in place of their own, and how many times.
    affected: dict[str, int]

    def __str__(self) -> str:
        lines = [f"{self.source}: {self.n_runs:,} new runs, {self.n_responses:,} new responses."]
        if self.affected:
            lines.append(
                "  Where both had a response the local one stands, and the other is in "
                f"alternate_responses ({self.n_alternates:,} added). So these runs may score "
                "differently here:"
            )
            lines += [f"    {run_id}: {count:,} trials" for run_id, count in self.affected.items()]
        return "\n".join(lines)


@contextmanager
def incoming_files(source: Path) -> Iterator[Files]:
    """The Parquet files of each table in a warehouse or export, checked against their hashes."""
    store = Store(source, read_only=True)
    for part in damaged_files(store):
        if part.table in fact_tables():
            raise InputError(
                f"{source / part.path} is missing or damaged, so nothing was imported. "
                "Copy it again."
            )
    with store.open() as session:
        yield session.files()


def model_keys(files: Files) -> set[str]:
    """The models whose responses are coming in."""
    if not files["responses"]:
        return set()
    with open_database() as db:
        query = f"select list(distinct model_key) from {parquet_scan(files['responses'])}"
        return set(value(db, query) or [])


def merge(tx: Session, source: Path, files: Files) -> Merge:
    """Draft all that is new. The caller holds the locks of `model_keys`."""
    db = tx.db
    for name in ("trials", "responses", *_TAKEN):
        query = tables()[name].no_rows
        if files[name]:
            scan = parquet_scan(files[name], "union_by_name = true")
            query = tables()[name].with_all_columns(scan)
        db.execute(f"create or replace view computed.incoming_{name} as {query}")
    n_runs = value(db, f"select count(distinct run_id) from ({_TAKEN['plans']})")
    affected = rows(db, sql_file("exchange/affected_runs"))
    before = tx.n_drafted()
    for name in fact_tables():
        if name in _TAKEN:
            tx.append(name, _TAKEN[name])
        else:
            tx.append_files(name, files[name])
    added = tx.n_drafted() - before
    return Merge(
        source,
        n_runs,
        added["responses"],
        added["alternate_responses"],
        {row["run_id"]: row["n_trials"] for row in affected},
    )
