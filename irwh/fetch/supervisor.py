"""What the calling thread does while requests are sent on another.

It reports progress, and checkpoints the ledger.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from irwh.fetch.control import Control
from irwh.fetch.ledger import Ledger
from irwh.fetch.sender import Sender

TICK_S = 0.1
CHECKPOINT_S = 0.5
TIDY_S = 120.0
# The share of the time that interim tables may take.
INTERIM_SHARE = 0.05
# How long one is assumed to take, until it has been timed.
ASSUMED_DURATION_S = 0.3


class InterimTables:
    """Makes a table of the results so far after every `interval` responses, if there is time."""

    def __init__(self, make: Callable[[], str], interval: int) -> None:
        self._make, self._interval = make, interval
        self._due_at = time.monotonic() + ASSUMED_DURATION_S / INTERIM_SHARE
        self._n_shown = 0
        self._has_failed = False

    def next_text(self, n_stored: int) -> str | None:
        began = time.monotonic()
        has_new_rows = n_stored // self._interval > self._n_shown // self._interval
        if self._has_failed or not has_new_rows or began < self._due_at:
            return None
        try:
            text = self._make()
        except Exception as error:
            # The fetch matters more than its table, so it goes on.
            self._has_failed = True
            return f"No more interim tables: {error}"
        self._n_shown = n_stored
        self._due_at = began + (time.monotonic() - began) / INTERIM_SHARE
        return text


class Supervisor:
    def __init__(
        self,
        sender: Sender,
        ledger: Ledger,
        control: Control,
        tidy: Callable[[], None],
        notice: Callable[[str], None],
        tables: InterimTables | None,
    ) -> None:
        self._sender, self._ledger, self._control = sender, ledger, control
        self._tidy, self._notice = tidy, notice
        self._tables = tables
        self._was_paused = False

    def until_done(self, sending: Future[None], report: Callable[[], None]) -> None:
        """`report` is called on every tick, and once more at the end."""
        ledger = self._ledger
        saved_at = tidied_at = time.monotonic()
        while True:
            wait([sending], 0 if ledger.needs_roll and not ledger.disk_error else TICK_S)
            # Read first, so that the last report holds the final counts.
            is_done = sending.done()
            report()
            if is_done:
                return
            if ledger.needs_roll or time.monotonic() - saved_at >= CHECKPOINT_S:
                ledger.checkpoint()
                saved_at = time.monotonic()
            if self._control.n_signals:
                if warning := self._control.warning():
                    self._notice(warning)
                continue
            if time.monotonic() - tidied_at >= TIDY_S:
                self._tidy()
                tidied_at = time.monotonic()
            self._report_pause()
            if self._tables and (text := self._tables.next_text(ledger.n_fresh)):
                self._notice(text)

    def _report_pause(self) -> None:
        reason = self._sender.pause_reason
        if reason and not self._was_paused:
            self._notice(f"{reason} Waiting to try again.")
        self._was_paused = reason is not None
