"""Making the snapshot agree with the parts and journals on disk, which are the truth."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from irwh.listener import Listener
from irwh.store.checks import require_sound
from irwh.store.db import open_database
from irwh.store.journal import journal_files, roll
from irwh.store.locks import Lock, model_lock
from irwh.store.migrations import migrate
from irwh.store.schema import tables
from irwh.store.snapshot import (
    FORMAT,
    NAME,
    Part,
    Snapshot,
    editing,
    part_paths,
    read_snapshot,
    unlisted_parts,
)
from irwh.store.transaction import Transaction
from irwh.text import counted


def repair_snapshot(root: Path, listener: Listener) -> None:
    """Migrate, list the parts that are not listed, and forget cache files that are gone."""
    snapshot = read_snapshot(root)
    if not (
        snapshot.format < FORMAT or unlisted_parts(root, snapshot) or lost_cache(root, snapshot)
    ):
        return
    # Looked at again under the lock: another process may have been in the middle of a commit.
    with editing(root) as snapshot:
        snapshot.retire(lost_cache(root, snapshot))
        if snapshot.format < FORMAT:
            listener.notice(
                f"Upgrading {root} from warehouse format {snapshot.format} to {FORMAT}."
            )
        if unlisted := unlisted_parts(root, snapshot):
            n_added = _adopt(root, snapshot, unlisted)
            if n_added:
                listener.notice(
                    f"{root / NAME} was lost or out of date, and is rebuilt: it did not list "
                    f"{counted(len(unlisted), 'part')}, with {n_added['responses']:,} responses."
                )
        migrate(root, snapshot)


def lost_cache(root: Path, snapshot: Snapshot) -> list[Part]:
    """Listed cache parts that were deleted, or are from another version of the rules."""
    caches = [name for name, table in tables().items() if table.is_cache]
    present = {path for name in caches for path in part_paths(root, name)}
    return [part for part in snapshot.parts if part.table in caches and part.path not in present]


def roll_dead_journals(root: Path) -> None:
    """Roll the journals of each model whose lock nobody holds."""
    for key in {journal.model_key for journal in journal_files(root)}:
        lock = model_lock(root, key) if key else Lock(root, "format-1-journals")
        if lock.acquire(wait=False):
            try:
                roll_journals_of(root, key)
            finally:
                lock.release()


def roll_journals_of(root: Path, model_key: str | None) -> None:
    """For the holder of the model's lock, before it writes."""
    for journal in reversed(journal_files(root)):
        if journal.model_key == model_key:
            roll(root, journal)


def _adopt(root: Path, snapshot: Snapshot, unlisted: list[Part]) -> Counter[str]:
    """List the rows of these parts whose keys are new, and count them by table."""
    for part in unlisted:
        require_sound(root, part)
    missing = [part for part in snapshot.parts if not (root / part.path).exists()]
    snapshot.retire([*missing, *unlisted])
    # Largest first, so that a merged part is kept whole and those that it replaced drop out.
    unlisted = sorted(unlisted, key=lambda part: -(root / part.path).stat().st_size)
    with closing(Transaction(root, snapshot.parts, open_database())) as tx:
        for name in {part.table for part in unlisted}:
            tx.append_files(name, [tx.file(part) for part in unlisted if part.table == name])
        found: Counter[tuple[str, str | None]] = Counter()
        for draft in tx.drafts:
            found[draft.table, draft.partition] += draft.rows
        n_added = tx.commit_to(snapshot)
    # An old snapshot lists parts that were since merged and deleted. If fewer rows were found than
    # those held, they are really lost, and stay listed so that `irwh verify` names them.
    for part in missing:
        found[part.table, part.partition] -= part.rows
    snapshot.add([part for part in missing if found[part.table, part.partition] < 0])
    return n_added
