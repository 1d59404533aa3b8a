"""A warehouse folder: opening it, mending it, and the ways to add to it."""

import os
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

import duckdb

from irwh.errors import InputError
from irwh.listener import Listener
from irwh.store import repair, upkeep
from irwh.store.connection import ConnectionPool
from irwh.store.exports import is_export, read_index
from irwh.store.journal import Journal, journal_files
from irwh.store.location import holds_parts
from irwh.store.locks import Lock, model_lock
from irwh.store.migrations import readable_without_migrating
from irwh.store.session import Session
from irwh.store.snapshot import Snapshot, editing, read_snapshot, unlisted_parts

# What a full, read-only or forbidden disk raises.
DISK_ERRORS = (OSError, duckdb.IOException)


class Store:
    """The folder need not exist: it then reads as empty, and the first commit makes it."""

    def __init__(
        self, root: Path, listener: Listener | None = None, read_only: bool = False
    ) -> None:
        self.root = root.resolve()
        self.listener = listener or Listener()
        self._is_read_only = read_only
        self._pool = ConnectionPool()

    @property
    def can_update(self) -> bool:
        """Whether a command that reads may mend this warehouse and cache its grades."""
        return not self._is_read_only and holds_parts(self.root) and os.access(self.root, os.W_OK)

    def require_writable(self) -> None:
        if is_export(self.root):
            raise InputError(
                f"{self.root} is an export, which is read-only. To build on it, import it into a "
                f"warehouse: irwh import {self.root}"
            )

    def create(self) -> None:
        """Make the warehouse and say so, unless it is there."""
        self.require_writable()
        if not holds_parts(self.root):
            with editing(self.root):
                pass
            self.listener.notice(f"Created a new warehouse at {self.root}")

    def warm_up(self) -> None:
        """Prepare for `open` in the background, while the caller does other work."""
        self._pool.warm_up()

    def open(self, run_ids: Collection[str] | None = None) -> Session:
        """Every table and view as they stand now, rows in journals included. Close it after use.

        With `run_ids` they hold just those runs, and only those runs' parts are read. Rows that
        are appended to the session are dropped unless it is committed.
        """
        self.mend()
        with ExitStack() as on_error:
            session = on_error.enter_context(Session(self.root, self.listener, self._pool))
            if is_export(self.root):
                snapshot, unlisted = read_index(self.root).snapshot, []
            else:
                session.read_journals(journal_files(self.root))
                snapshot = self.snapshot()
                unlisted = unlisted_parts(self.root, snapshot)
            session.read_parts(readable_without_migrating(session, snapshot), unlisted)
            session.show(run_ids)
            on_error.pop_all()
        return session

    def snapshot(self) -> Snapshot:
        snapshot = read_snapshot(self.root)
        snapshot.retire(repair.lost_cache(self.root, snapshot))
        return snapshot

    def journal(self, table: str, model_key: str) -> Journal:
        return Journal(self.root, table, model_key)

    def lock(self, name: str) -> Lock:
        return Lock(self.root, name)

    def model_lock(self, model_key: str) -> Lock:
        return model_lock(self.root, model_key)

    def roll_journals_of(self, model_key: str) -> None:
        """For the holder of the model's lock: whoever wrote these journals is dead."""
        repair.roll_journals_of(self.root, model_key)

    def mend(self) -> None:
        """Migrate, rebuild the snapshot, and roll dead journals, as far as the disk allows.

        Whatever is left is made up for in each session, which only takes longer.
        """
        if self.can_update:
            with suppress(*DISK_ERRORS):
                repair.repair_snapshot(self.root, self.listener)
                repair.roll_dead_journals(self.root)

    def tidy(self) -> None:
        """Merge small parts and delete old files. On a full disk that waits for a later command."""
        self.mend()
        if self.can_update:
            for chore in (upkeep.sweep, upkeep.compact):
                with suppress(*DISK_ERRORS):
                    chore(self.root)
