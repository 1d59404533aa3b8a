"""Export, import and verify."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from irwh.errors import InputError, IrwhError
from irwh.exchange.export import check_destination, write_export
from irwh.score.judge import open_scored
from irwh.store.db import value
from irwh.store.focus import hide_other_runs
from irwh.store.snapshot import read_snapshot
from irwh.store.store import Location, Store
from irwh.text import plain
from irwh.workflow.naming import named_runs
from irwh.workflow.session import opened


def export(
    folder: Path,
    names: Sequence[str] | None,
    config: str | None,
    with_views: bool,
    location: Location,
) -> str:
    with opened(location) as store:
        check_destination(folder, store.root)
        run_ids = named_runs(store, names, config) or None
        if not (run_ids or folder.exists()):
            _refuse_run_as_folder(store, folder)
        with open_scored(store, run_ids) as db:
            if run_ids:
                hide_other_runs(db)
            counts = write_export(db, folder, with_views)
    return (
        f"Wrote {len(counts)} Parquet files to {folder}: {counts['trials']:,} trials and "
        f"{counts['responses']:,} responses."
    )


def _refuse_run_as_folder(store: Store, folder: Path) -> None:
    """With the folder forgotten, every run would be exported, and perhaps then shared."""
    with store.connect(through="plan") as db:
        if value(
            db, "select count(*) from runs where ? in (run_id, experiment_name)", [str(folder)]
        ):
            raise InputError(
                f'"{folder}" is a run. The folder comes first: irwh export DIR {folder}. To '
                "export every run to a folder of that name, make it first."
            )


def import_paths(paths: Sequence[Path], location: Location) -> tuple[str, int]:
    """Import all of the paths or none. Gives what to print, and the exit code."""
    from irwh.exchange.merge import incoming_files, is_mergeable, merge, merge_text, model_keys
    from irwh.exchange.old_run import draft_old_run, old_run_text

    with opened(location) as store, ExitStack() as stack:
        folders = [
            folder for path in paths if not is_mergeable(path) for folder in _old_folders(path)
        ]
        sources = {
            path: stack.enter_context(incoming_files(path)) for path in paths if is_mergeable(path)
        }
        for key in sorted({key for files in sources.values() for key in model_keys(files)}):
            _lock_model(stack, store, key)
        store.adopt_dead_journals()
        with store.transaction() as tx:
            tx.db.execute("set preserve_insertion_order = false")
            merges = [merge(tx, path, files) for path, files in sources.items()]
            tx.db.execute("reset preserve_insertion_order")
            olds = [draft_old_run(tx, folder) for folder in folders]
            if not (merges or any(old.run_id for old in olds)):
                raise InputError(f"{folders[0]} has no rows in results.jsonl: nothing to import.")
            tx.commit()
        stack.close()
        with open_scored(store, [old.run_id for old in olds if old.run_id]) as db:
            texts = [*map(merge_text, merges), *(old_run_text(db, old) for old in olds)]
    return plain("\n".join(texts)), 3 if any(old.differences for old in olds) else 0


def _old_folders(path: Path) -> Iterator[Path]:
    from irwh.exchange.old_folder import ROWS, find_folders

    found = list(find_folders(path.parent if path.name == ROWS and path.is_file() else path))
    if not found:
        what = (
            "is not a warehouse, an export or a tree of result folders"
            if os.path.lexists(path)
            else "does not exist"
        )
        raise InputError(f"{path} {what}. For a dataset use irwh load.")
    return iter(found)


def _lock_model(stack: ExitStack, store: Store, model_key: str) -> None:
    try:
        stack.enter_context(store.model_lock(model_key).acquire(blocking=False))
    except TimeoutError:
        raise IrwhError(
            f"A fetch for one of these models ({model_key}) is running here, and nothing was "
            "imported. Stop it with Ctrl-C, import, and rerun it: it will skip what was imported."
        ) from None


def verify(location: Location, drop: bool) -> str:
    from irwh.exchange.verify import drop_damaged, find_damage

    with opened(location) as store:
        if not store.root.exists():
            raise InputError(f"There is no warehouse at {store.root}. Check --warehouse.")
        if drop and (dropped := drop_damaged(store)):
            return "\n  ".join(["Dropped:", *dropped]) + "\nNow import a backup, and verify again."
        if damage := find_damage(store):
            raise IrwhError(
                "\n  ".join([f"{store.root} is damaged:", *damage])
                + "\nCopy a damaged file back from a backup. To go on without it, or to fill the "
                "gap from an export, use irwh verify --drop-damaged."
            )
        parts = read_snapshot(store.root).parts
    n_responses = sum(part.rows for part in parts if part.table == "responses")
    return (
        f"No damage: {len(parts):,} files, {n_responses:,} responses; hashes, keys and links hold."
    )
