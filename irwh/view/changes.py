"""Seeing that the warehouse has changed, and who is fetching, without taking a lock."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from irwh.store.exports import is_export, read_index
from irwh.store.journal import journal_files
from irwh.store.locks import LEASE_S
from irwh.store.snapshot import read_snapshot

# Beside a fetch, a reading is kept this many times as long as it took, which leaves the fetch
# nearly all of the machine.
REST_FACTOR = 10


@dataclass(frozen=True)
class State:
    """What there is to read. Equal states give equal pages."""

    files: frozenset[tuple[str, int | str]]
    # The keys of the models that are being fetched.
    fetching: frozenset[str]


def read_state(root: Path, partitions: Collection[str] | None = None) -> State:
    """With `partitions`, it leaves out the files of other runs, models and datasets."""
    if is_export(root):
        return State(frozenset(read_index(root).sha256.items()), frozenset())

    def matters(partition: str | None) -> bool:
        return partitions is None or partition is None or partition in partitions

    files, fetching = set(), set()
    for journal in journal_files(root):
        # A journal or a lease can go at any moment.
        with suppress(FileNotFoundError):
            if matters(key := journal.model_key):
                files.add((journal.file.name, journal.file.stat().st_size))
                lease = root / "locks" / f"model-{key}.lease"
                if key and time.time() - lease.stat().st_mtime < LEASE_S:
                    fetching.add(key)
    files |= {(p.path, p.size) for p in read_snapshot(root).parts if matters(p.partition)}
    return State(frozenset(files), frozenset(fetching))


@dataclass
class Reading:
    """When something was read from the warehouse, and what reading it has cost."""

    state: State
    started_at: float = field(default_factory=time.time)
    cost_s: float = 0.0

    def is_due(self, now: State) -> bool:
        """Whether to read it again."""
        is_resting = time.time() - self.started_at < REST_FACTOR * self.cost_s
        is_same_fetch = bool(now.fetching) and now.fetching == self.state.fetching
        return now != self.state and not (is_same_fetch and is_resting)
