"""Housekeeping: merging small parts, and deleting files that nothing needs any more."""

import math
import shutil
import time
from collections import defaultdict
from contextlib import closing
from itertools import chain
from pathlib import Path

from irwh.store.checks import fault_of
from irwh.store.db import open_database
from irwh.store.journal import journal_files
from irwh.store.snapshot import Part, Snapshot, editing, read_snapshot
from irwh.store.transaction import Transaction

MERGE_COUNT = 8
SMALL_ROWS = 8192
SMALL_BYTES = 4 * 2**20
GRACE_S = 24 * 3600


def _mergeable(snapshot: Snapshot) -> list[list[Part]]:
    """Groups of small parts of like size, so that a row is rewritten only a few times."""
    tiers: dict[tuple[str, str | None, int], list[Part]] = defaultdict(list)
    for part in snapshot.parts:
        if part.rows < SMALL_ROWS and part.size < SMALL_BYTES:
            tiers[part.table, part.partition, int(math.log(part.rows, MERGE_COUNT))].append(part)
    return [parts for parts in tiers.values() if len(parts) >= MERGE_COUNT]


def compact(root: Path) -> None:
    for small in _mergeable(read_snapshot(root)):
        from irwh.store.parquet import file_batches, is_half_full

        # Merging would give a damaged part's rows a good hash.
        if any(fault_of(root, part) for part in small):
            continue
        # Text that repeats itself can fill a part and still be small on disk. Merging such parts
        # would give the same ones again, in every command.
        parts = [part for part in small if not is_half_full(root / part.path)]
        if len(parts) < MERGE_COUNT:
            continue
        with closing(Transaction(root, [], open_database())) as tx:
            batches = chain.from_iterable(file_batches(root / part.path) for part in parts)
            tx.drafts = tx.write(parts[0].table, batches)
            with editing(root) as snapshot:
                # Another process may have merged some of them meanwhile.
                if set(parts) <= set(snapshot.parts):
                    snapshot.retire(parts)
                    tx.parts = list(snapshot.parts)
                    tx.commit_to(snapshot)


def sweep(root: Path) -> None:
    """After the grace period, delete replaced parts, unused cache and dead processes' scratch."""
    # A fetch can last for days, and still read the files that it began with.
    if journal_files(root):
        return
    cutoff = time.time() - GRACE_S
    if any(when < cutoff for when in read_snapshot(root).retired.values()):
        with editing(root) as snapshot:
            for path in [path for path, when in snapshot.retired.items() if when < cutoff]:
                (root / path).unlink(missing_ok=True)
                del snapshot.retired[path]
    snapshot = read_snapshot(root)
    known = {root / path for path in (*snapshot.retired, *(part.path for part in snapshot.parts))}
    for leftover in (*root.glob("tmp/*"), *set(root.glob("cache/*/*/*")) - known):
        if leftover.stat().st_mtime >= cutoff:
            continue
        if leftover.is_dir():
            shutil.rmtree(leftover)
        else:
            leftover.unlink()
