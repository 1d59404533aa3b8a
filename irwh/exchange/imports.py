"""Importing warehouses, exports and the original tool's result folders, all of them or none."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from irwh.errors import InputError, IrwhError
from irwh.exchange.merge import Merge, incoming_files, merge, model_keys
from irwh.exchange.old_folder import ROWS, find_folders
from irwh.exchange.old_run import OldRun, draft_old_run, with_changes
from irwh.score.grading import open_graded
from irwh.store.location import is_warehouse
from irwh.store.store import Store


@dataclass(frozen=True)
class Imported:
    merges: list[Merge]
    old_runs: list[OldRun]

    @property
    def is_consistent(self) -> bool:
        """False if a result folder's own aggregates do not match its rows."""
        return not any(old.differences for old in self.old_runs)

    def __str__(self) -> str:
        return "\n".join(map(str, [*self.merges, *self.old_runs]))


def import_paths(store: Store, paths: Sequence[Path]) -> Imported:
    store.require_writable()
    folders = [folder for path in paths if not is_warehouse(path) for folder in _old_folders(path)]
    with ExitStack() as stack:
        sources = {
            path: stack.enter_context(incoming_files(path)) for path in paths if is_warehouse(path)
        }
        if sources:
            store.create()
        for key in sorted({key for files in sources.values() for key in model_keys(files)}):
            _lock_model(stack, store, key)
        with store.open() as tx:
            merges = [merge(tx, path, files) for path, files in sources.items()]
            olds = [draft_old_run(tx, folder) for folder in folders]
            if not (merges or any(old.run_id for old in olds)):
                raise InputError(f"{folders[0]} has no rows in {ROWS}: nothing to import.")
            store.create()
            tx.commit()
    if run_ids := [old.run_id for old in olds if old.run_id]:
        with open_graded(store, run_ids) as session:
            olds = [with_changes(session.db, old) for old in olds]
    return Imported(merges, olds)


def _old_folders(path: Path) -> list[Path]:
    found = list(find_folders(path.parent if path.name == ROWS and path.is_file() else path))
    if not found:
        what = (
            "is not a warehouse, an export with its export.json, or a tree of result folders"
            if os.path.lexists(path)
            else "does not exist"
        )
        raise InputError(f"{path} {what}. For a dataset use irwh load.")
    return found


def _lock_model(stack: ExitStack, store: Store, model_key: str) -> None:
    lock = store.model_lock(model_key)
    if not lock.acquire(wait=False):
        raise IrwhError(
            f"A fetch for one of these models ({model_key}) is running here, and nothing was "
            "imported. Stop it with Ctrl-C, import, and rerun it: it will skip what was imported."
        )
    stack.callback(lock.release)
    store.roll_journals_of(model_key)
