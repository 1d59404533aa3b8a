"""Rechecking a warehouse's files, hashes and keys."""

from collections.abc import Iterator
from pathlib import Path

from irwh.config.identity import model_key
from irwh.load.checksum import dataset_checksum
from irwh.plan.runs import stored_run
from irwh.resources import sql_file
from irwh.store.db import Connection, literal, rows, value
from irwh.store.schema import tables
from irwh.store.snapshot import Part, editing, file_sha256, publish, read_snapshot
from irwh.store.store import Store


def find_damage(store: Store) -> list[str]:
    """A sentence for each fault. The rows are checked once the files are known to be sound."""
    if damage := list(_damaged_files(store).values()):
        return damage
    with store.connect() as db:
        return [
            *_unreadable_lines(store),
            *_repeated_keys(db),
            *_changed_identities(db),
            *_broken_links(db),
        ]


def drop_damaged(store: Store) -> list[str]:
    """Take damaged files off the snapshot, so that an import or a fetch can fill the gap."""
    damaged = _damaged_files(store)
    if damaged:
        with editing(store.root) as snapshot:
            snapshot.parts = [part for part in snapshot.parts if part not in damaged]
            snapshot.journals = [part for part in snapshot.journals if part not in damaged]
            for file in filter(Path.exists, (store.root / part.path for part in damaged)):
                publish(file, store.root / "damaged" / file.name)
    return list(damaged.values())


def _damaged_files(store: Store) -> dict[Part, str]:
    snapshot, damaged = read_snapshot(store.root), {}
    for part in snapshot.parts:
        file = store.root / part.path
        held = ", ".join(filter(None, [f"{part.rows:,} rows of {part.table}", part.partition]))
        if not file.is_file():
            damaged[part] = f"{part.path} is missing ({held})."
        elif not file_sha256(file).startswith(file.stem):
            damaged[part] = f"{part.path} no longer matches its SHA-256 ({held})."
    for journal in snapshot.journals:
        # A live fetch may have rolled it since the snapshot was read.
        is_gone = not (store.root / journal.path).is_file()
        if is_gone and journal in read_snapshot(store.root).journals:
            damaged[journal] = f"{journal.path} is missing (the latest {journal.table})."
    return damaged


def _unreadable_lines(store: Store) -> Iterator[str]:
    for file in sorted(store.root.glob("journal/*.damaged")):
        yield f"journal/{file.name} has unreadable lines; the rest are stored. Delete it once seen."


def _repeated_keys(db: Connection) -> Iterator[str]:
    for table in tables().values():
        key = ", ".join(table.key)
        n_keys = f"select count(*) from (select distinct {key} from {table.name})"
        if count := value(db, f"select count(*) - ({n_keys}) from {table.name}"):
            yield f"{table.name} has {count:,} rows that repeat a key ({key})."


def _changed_identities(db: Connection) -> Iterator[str]:
    for dataset in rows(db, "select name, checksum from datasets"):
        problems = f"(from problems where dataset_checksum = {literal(dataset['checksum'])})"
        if dataset_checksum(db, problems) != dataset["checksum"]:
            yield f'The problems of "{dataset["name"]}" no longer match their checksum.'
    for row in rows(db, "select run_id, dataset_checksum from runs where origin = 'planned'"):
        run = stored_run(db, row["run_id"])
        if model_key(run.config, row["dataset_checksum"]) != run.model_key:
            yield f"The config of {run.run_id} no longer gives its model_key."


def _broken_links(db: Connection) -> Iterator[str]:
    for row in rows(db, sql_file("exchange/broken_links")):
        yield f"{row['n_rows']:,} {row['fault']}, such as {row['example']}."
