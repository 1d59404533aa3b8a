"""Storing the rows of one fetch as they arrive, and keeping its totals."""

import shutil
import uuid
from contextlib import suppress

from irwh.plan.environment import environment
from irwh.plan.runs import Run
from irwh.store.db import Row, now
from irwh.store.journal import Journal
from irwh.store.session import Session
from irwh.store.store import DISK_ERRORS, Store

# Disk space kept in reserve, for the snapshot, the locks and replies between two checks.
SPARE_BYTES = 2 * 2**20


def fetch_row(run: Run, via: str) -> Row:
    return {
        "fetch_id": uuid.uuid4().hex[:16],
        "run_id": run.run_id,
        "model_key": run.model_key,
        "via": via,
        "environment": environment(),
        "started_at": now(),
    }


class Ledger:
    """One thread adds rows, while another calls `checkpoint` and at last `close`."""

    def __init__(self, store: Store, session: Session, run: Run, max_tokens: int) -> None:
        self._store = store
        self._model_key = run.model_key
        self._journals: dict[str, Journal] = {}
        self._unsaved: list[tuple[str, Row]] = []
        self._row_bytes = min(8 * max_tokens, 2**23) + 2048
        self._room = 0
        self.disk_error: str | None = None
        self.n_fresh = 0
        self.spent: float | None = None
        fetch = fetch_row(run, "direct")
        self.fetch_id: str = fetch["fetch_id"]
        try:
            session.append_rows("fetches", [fetch])
            session.commit()
            self._journal("responses")
        except DISK_ERRORS as error:
            self._note(error)

    def has_room(self, in_flight: int) -> bool:
        """Whether one more request may start: rolling keeps up, and its reply fits on the disk."""
        if any(journal.is_behind for journal in self._journals.values()):
            return False
        # The disk is asked only now and then.
        self._room -= 1
        if self._room < in_flight and not self.disk_error:
            free = shutil.disk_usage(self._store.root).free
            self._room = min((free - SPARE_BYTES) // self._row_bytes, in_flight + 16)
            if self._room <= 0:
                self._note(f"only {free / 2**20:.1f} MB are free")
            return self._room > in_flight
        return not self.disk_error

    def add(self, table: str, row: Row) -> None:
        if table == "responses":
            self.n_fresh += 1
        if (cost := row.get("cost")) is not None:
            self.spent = (self.spent or 0.0) + cost
        try:
            self._row_bytes = max(self._row_bytes, self._journal(table).append(row))
        except DISK_ERRORS as error:
            self._unsaved.append((table, row))
            self._note(error)

    @property
    def needs_roll(self) -> bool:
        return any(journal.is_full for journal in list(self._journals.values()))

    def checkpoint(self) -> None:
        for journal in list(self._journals.values()):
            try:
                journal.checkpoint()
            except DISK_ERRORS as error:
                self._note(error)

    def close(self) -> None:
        self._close_journals()
        # A part is smaller than its journal, so there may be room now.
        unsaved, self._unsaved = self._unsaved, []
        for table, row in unsaved:
            try:
                self._journal(table).append(row)
            except DISK_ERRORS:
                if table == "responses":
                    self.n_fresh -= 1
        self._close_journals()

    def _close_journals(self) -> None:
        while self._journals:
            # A journal that cannot roll is still read, and a later command rolls it.
            with suppress(*DISK_ERRORS):
                self._journals.popitem()[1].close()

    def _journal(self, table: str) -> Journal:
        if table not in self._journals:
            self._journals[table] = self._store.journal(table, self._model_key)
        return self._journals[table]

    def _note(self, cause: object) -> None:
        self.disk_error = self.disk_error or (
            f"The disk of {self._store.root} is full or cannot be written ({cause}). "
            "Free some space, then run again."
        )
