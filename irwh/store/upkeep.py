"""Housekeeping: merging small parts, deleting replaced ones, and rebuilding `irwh.duckdb`."""

import hashlib
import math
import shutil
import time
from collections import defaultdict
from pathlib import Path

from irwh.store.db import open_database, parquet_scan
from irwh.store.parts import Draft, place, write_parquet
from irwh.store.schema import tables
from irwh.store.snapshot import (
    NAME,
    Part,
    Snapshot,
    editing,
    lock,
    publish,
    read_snapshot,
    scratch_path,
)
from irwh.store.views import define_views, definitions, table_statement

MERGE_COUNT = 8
SMALL_ROWS = 8192
SMALL_BYTES = 16 * 2**20
GRACE_S = 24 * 3600
CATALOG = "irwh.duckdb"


def _mergeable(snapshot: Snapshot) -> list[list[Part]]:
    """Groups of small parts of like size, so that a row is rewritten only a few times."""
    tiers: dict[tuple[str, str | None, int], list[Part]] = defaultdict(list)
    for part in snapshot.parts:
        if part.rows < SMALL_ROWS and part.size < SMALL_BYTES:
            tiers[part.table, part.partition, int(math.log(part.rows, MERGE_COUNT))].append(part)
    return [parts for parts in tiers.values() if len(parts) >= MERGE_COUNT]


def compact(root: Path) -> None:
    for parts in _mergeable(read_snapshot(root)):
        file = scratch_path(root, ".parquet")
        try:
            with open_database() as db:
                scan = parquet_scan(root / part.path for part in parts)
                n_rows = write_parquet(db, f"select * from {scan}", file)
            with editing(root) as snapshot:
                # Another process may have merged some of them meanwhile.
                if set(parts) <= set(snapshot.parts):
                    merged = place(root, Draft(parts[0].table, parts[0].partition, file, n_rows))
                    snapshot.retire(parts)
                    snapshot.add([merged])
        finally:
            file.unlink(missing_ok=True)


def sweep(root: Path) -> None:
    """Delete replaced parts, and the scratch files of dead processes, after the grace period."""
    cutoff = time.time() - GRACE_S
    if any(when < cutoff for when in read_snapshot(root).retired.values()):
        with editing(root) as snapshot:
            for path in [path for path, when in snapshot.retired.items() if when < cutoff]:
                (root / path).unlink(missing_ok=True)
                del snapshot.retired[path]
    for leftover in (root / "tmp").glob("*"):
        if leftover.stat().st_mtime < cutoff:
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


def _stamp(root: Path, snapshot: Snapshot) -> str:
    """What the catalog depends on: where the warehouse is, its parts, and the SQL."""
    facts = [str(root), definitions(), *(part.path for part in snapshot.parts)]
    return hashlib.sha256("\n".join(facts).encode()).hexdigest()


def rebuild_catalog(root: Path) -> None:
    """Make `irwh.duckdb` show the current snapshot, unless it does."""
    stamp = root / f"{CATALOG}.stamp"
    is_built = (root / CATALOG).exists() and stamp.exists()
    if is_built and stamp.read_text() == _stamp(root, read_snapshot(root)):
        return
    if not (root / NAME).exists():
        with editing(root):
            pass
    with lock(root, "catalog"):
        snapshot = read_snapshot(root)
        draft = scratch_path(root, ".duckdb")
        try:
            with open_database(draft) as db:
                db.begin()
                for table in tables().values():
                    files = [
                        root / part.path for part in snapshot.parts if part.table == table.name
                    ]
                    db.execute(table_statement(table, files))
                define_views(db)
                db.commit()
            stamp.unlink(missing_ok=True)
            # The log of someone's changes to the old file must not be replayed on the new one.
            (root / f"{CATALOG}.wal").unlink(missing_ok=True)
            publish(draft, root / CATALOG)
            stamp.write_text(_stamp(root, snapshot))
        finally:
            draft.unlink(missing_ok=True)
