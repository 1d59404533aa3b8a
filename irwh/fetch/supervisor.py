"""What the calling thread does while requests are sent on another.

It handles signals, reports progress, and checkpoints the ledger.
"""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager

from irwh.fetch.ledger import Ledger
from irwh.fetch.sender import Sender
from irwh.listener import FetchProgress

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
        tidy: Callable[[], None],
        notice: Callable[[str], None],
        tables: InterimTables | None,
    ) -> None:
        self._sender, self._ledger = sender, ledger
        self._tidy, self._notice = tidy, notice
        self._tables = tables
        self._was_paused = False
        self.n_signals = 0

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM stops the sending; the second raises `KeyboardInterrupt`."""

        def on_signal(*_: object) -> None:
            self.n_signals += 1
            if self.n_signals > 1:
                self._sender.abort()
                raise KeyboardInterrupt
            self._sender.stop()

        is_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        before = {number: signal.signal(number, on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def until_done(self, sending: Future[None], progress: FetchProgress) -> None:
        sender, ledger = self._sender, self._ledger
        saved_at = tidied_at = time.monotonic()
        has_warned = False
        while True:
            wait([sending], 0 if ledger.needs_roll and not ledger.disk_error else TICK_S)
            # Read first, so that the last report holds the final counts.
            is_done = sending.done()
            progress(ledger.n_fresh, sender.n_given_up, ledger.spent)
            if is_done:
                return
            if ledger.needs_roll or time.monotonic() - saved_at >= CHECKPOINT_S:
                ledger.checkpoint()
                saved_at = time.monotonic()
            if self.n_signals:
                if not has_warned:
                    self._notice(
                        f"Waiting to store the {sender.in_flight} in flight. "
                        "Ctrl-C again exits at once."
                    )
                has_warned = True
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
