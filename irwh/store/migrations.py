"""Bringing a warehouse of an older format up to date.

A step adds parts and edits the snapshot, which is then saved in one rename. No row is deleted
before that, so after a kill the warehouse is still in the old format and the step runs again.
"""

import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from irwh.errors import IrwhError
from irwh.store.checks import require_sound
from irwh.store.db import open_database
from irwh.store.journal import journal_files
from irwh.store.snapshot import FORMAT, Part, Snapshot, part_paths
from irwh.store.transaction import Draft, Transaction


def migrate(root: Path, snapshot: Snapshot) -> None:
    """Run every step from the snapshot's format on. The caller is editing the snapshot."""
    while snapshot.format < FORMAT:
        _STEPS[snapshot.format](root, snapshot)
        snapshot.format += 1
    _delete_replaced_secrets(root, snapshot)


def readable_without_migrating(tx: Transaction, snapshot: Snapshot) -> Snapshot:
    """For an export or a read-only warehouse: older rows are read from a copy with no secrets."""
    if snapshot.format == FORMAT:
        return snapshot
    from irwh.store.stored_urls import holds_secrets, planned_values

    values = planned_values(tx.file(part) for part in snapshot.parts if part.table == "plans")
    parts = []
    for part in snapshot.parts:
        if holds_secrets(part.table, tx.file(part), values):
            copies = _copy_without_secrets(tx, part, values)
            parts += [
                Part(each.table, each.partition, str(each.file), each.rows) for each in copies
            ]
        else:
            parts.append(part)
    return replace(snapshot, parts=parts)


def _from_format_1(root: Path, snapshot: Snapshot) -> None:
    """Format 2 has more columns in `plans`, small row groups, and no `judged/` markers."""
    _refuse_beside_older_fetch(root)
    _rewrite_outdated_parts(root, snapshot)
    shutil.rmtree(root / "judged", ignore_errors=True)


def _from_format_2(root: Path, snapshot: Snapshot) -> None:
    """Format 3 has more tables, more columns in the small ones, and no secrets from URLs."""
    _rewrite_outdated_parts(root, snapshot)


_STEPS: dict[int, Callable[[Path, Snapshot], None]] = {1: _from_format_1, 2: _from_format_2}


def _rewrite_outdated_parts(root: Path, snapshot: Snapshot) -> None:
    """Replace the parts that lack a column or have large row groups. New columns are null."""
    from irwh.store.parquet import is_well_formed

    for part in snapshot.parts:
        require_sound(root, part)
    outdated = [part for part in snapshot.parts if not is_well_formed(root / part.path, part.table)]
    snapshot.retire(outdated)
    values = _values_on_disk(root)
    with closing(Transaction(root, snapshot.parts, open_database())) as tx:
        for part in outdated:
            tx.drafts += _copy_without_secrets(tx, part, values)
        tx.commit_to(snapshot)


def _delete_replaced_secrets(root: Path, snapshot: Snapshot) -> None:
    """Replaced parts usually stay for a day. After a kill here, their copies are adopted."""
    from irwh.store.stored_urls import COLUMNS, holds_secrets

    values = _values_on_disk(root)
    for table in COLUMNS:
        for path in snapshot.retired.keys() & part_paths(root, table):
            if holds_secrets(table, root / path, values):
                (root / path).unlink()


def _values_on_disk(root: Path) -> tuple[str, ...]:
    from irwh.store.stored_urls import planned_values

    return planned_values(root / path for path in part_paths(root, "plans"))


def _copy_without_secrets(tx: Transaction, part: Part, values: tuple[str, ...]) -> list[Draft]:
    from irwh.store.parquet import file_batches
    from irwh.store.stored_urls import without_secrets

    batches = (without_secrets(part.table, each, values) for each in file_batches(tx.file(part)))
    return tx.write(part.table, batches)


def _refuse_beside_older_fetch(root: Path) -> None:
    """In format 1 a live writer holds a file lock with its journal's name."""
    from filelock import FileLock

    for journal in journal_files(root):
        try:
            with FileLock(root / "locks" / f"{journal.file.stem}.lock", blocking=False):
                pass
        except TimeoutError:
            raise IrwhError(
                f"An older irwh is fetching into {root}, so it cannot be upgraded yet. "
                "Let that finish, or stop it with Ctrl-C, and run this again."
            ) from None
