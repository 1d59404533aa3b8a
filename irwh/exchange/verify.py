"""Rechecking a warehouse's files, hashes and keys, and a bundle's findings."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from irwh.config.identity import decides_model_key, model_key
from irwh.errors import IrwhError
from irwh.exchange.recheck import recheck
from irwh.load.checksum import dataset_checksum
from irwh.plan.runs import NewerConfigError, stored_run
from irwh.resources import sql_file
from irwh.store.checks import fault_of
from irwh.store.db import Connection, literal, rows, value
from irwh.store.exports import README, ExportIndex, is_export, read_index
from irwh.store.files import file_sha256, publish
from irwh.store.schema import fact_tables, tables
from irwh.store.snapshot import Part, editing, read_snapshot, unlisted_parts
from irwh.store.store import Store


@dataclass(frozen=True)
class Verification:
    """`damage` has a sentence for each fault. With any in the files, no rows are checked."""

    damage: list[str]
    n_files: int = 0
    n_responses: int = 0
    # Parts that the snapshot did not list. Every command reads them, and lists them if it can.
    n_unlisted: int = 0
    # In a bundle, the rows of findings that were recomputed. Each that differs is in `damage`.
    n_findings: int | None = None
    # In a bundle, the labelled replies whose label nothing in it can confirm.
    n_trusted_labels: int = 0


def verify(store: Store) -> Verification:
    found = _verify_facts(store)
    index = read_index(store.root) if is_export(store.root) else None
    if not (index and index.bundle):
        return found
    found = replace(found, damage=[*found.damage, *_changed_documents(store.root, index)])
    try:
        checked = recheck(store, index.bundle, list(index.sha256))
    except (duckdb.Error, OSError):
        # A file that is missing or cannot be read has been named already.
        if not found.damage:
            raise
        return found
    return replace(
        found,
        damage=[*found.damage, *checked.differences],
        n_findings=checked.n_findings,
        n_trusted_labels=checked.n_trusted_labels,
    )


def _changed_documents(root: Path, index: ExportIndex) -> Iterator[str]:
    # Authors add their own notes to the README, which states no finding.
    for name in sorted(set(index.documents) - {README}):
        if not (root / name).is_file():
            yield f"{name} is missing."
        elif file_sha256(root / name) != index.documents[name]:
            yield f"{name} no longer matches its SHA-256."


def _verify_facts(store: Store) -> Verification:
    n_unlisted = len(unlisted_parts(store.root, read_snapshot(store.root)))
    damaged = damaged_files(store)
    if damage := [fault for part, fault in damaged.items() if not _is_cache(part)]:
        return Verification(damage)
    if damaged and store.can_update:
        with editing(store.root) as snapshot:
            snapshot.retire_cache()
    with store.open() as session:
        db = session.db
        damage = [
            *_unreadable_lines(store),
            *_repeated_keys(db),
            *_changed_identities(db),
            *_broken_links(db),
        ]
        files = session.files()
        n_files = sum(len(files[name]) for name in fact_tables())
        return Verification(
            damage, n_files, value(db, "select count(*) from responses"), n_unlisted
        )


def drop_damaged(store: Store) -> list[str]:
    """Take damaged files off the snapshot, so that an import or a rerun can fill the gap."""
    store.require_writable()
    damaged = damaged_files(store)
    if damaged:
        with editing(store.root) as snapshot:
            snapshot.parts = [part for part in snapshot.parts if part not in damaged]
            snapshot.retire_cache()
            for file in filter(Path.exists, (store.root / part.path for part in damaged)):
                publish(file, store.root / "damaged" / file.name)
    return [fault for part, fault in damaged.items() if not _is_cache(part)]


def damaged_files(store: Store) -> dict[Part, str]:
    """The files of a warehouse or an export that are missing or changed, each with a sentence."""
    root = store.root
    if is_export(root):
        hashes = read_index(root).sha256
        faults = {
            part: fault_of(root, part, hashes[part.path])
            for part in (Part(Path(name).stem, None, name) for name in hashes)
        }
    else:
        snapshot = store.snapshot()
        unlisted = unlisted_parts(root, snapshot)
        faults = {part: fault_of(root, part) for part in unlisted}
        if unlisted and not any(faults.values()):
            # An old snapshot may list parts that were since merged into the unlisted ones.
            with suppress(IrwhError):
                store.mend()
            snapshot = store.snapshot()
        faults |= {part: fault_of(root, part) for part in snapshot.parts}
    return {part: fault for part, fault in faults.items() if fault}


def _is_cache(part: Part) -> bool:
    return part.table in tables() and tables()[part.table].is_cache


def _unreadable_lines(store: Store) -> Iterator[str]:
    for file in sorted(store.root.glob("journal/*.damaged")):
        yield f"journal/{file.name} has unreadable lines; the rest are stored. Delete it once seen."


def _repeated_keys(db: Connection) -> Iterator[str]:
    for table in map(tables().__getitem__, fact_tables()):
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
        # Only the version that knows all of a run's settings can work out its key.
        with suppress(NewerConfigError):
            run = stored_run(db, row["run_id"])
            key = model_key(run.config, row["dataset_checksum"])
            if key != run.model_key and decides_model_key(run.config):
                yield f"The config of {run.run_id} no longer gives its model_key."


def _broken_links(db: Connection) -> Iterator[str]:
    for row in rows(db, sql_file("exchange/broken_links")):
        yield f"{row['n_rows']:,} {row['fault']}, such as {row['example']}."
