"""What the calling thread does while the requests run on another."""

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
INTERIM_SHARE = 0.05
DECISION_SHARE = 0.1
# Between two looks at the stopping rule go at most this many requests, or this share more.
DECISION_REQUESTS = 40
DECISION_GROWTH = 0.2


class _Chore:
    """Work that may take a share of the time, judged by how long it last took."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._due_at = time.monotonic() + 0.3 / share
        self.n_rows = 0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    @contextmanager
    def doing(self, n_rows: int) -> Iterator[None]:
        began = time.monotonic()
        self.n_rows = n_rows
        yield
        self._due_at = began + (time.monotonic() - began) / self._share


class Watch:
    def __init__(
        self,
        sender: Sender,
        ledger: Ledger,
        tidy: Callable[[], None],
        notice: Callable[[str], None],
        interim: Callable[[], str] | None,
        interval: int,
        is_decided: Callable[[], bool] | None,
    ) -> None:
        self._sender, self._ledger, self._tidy = sender, ledger, tidy
        self._interim, self._interval, self._ask = interim, interval, is_decided
        self._tables, self._decisions = _Chore(INTERIM_SHARE), _Chore(DECISION_SHARE)
        self._notice = notice
        self._trouble: str | None = None
        self.n_signals = 0
        self.is_decided = False
        if is_decided:
            sender.allow(DECISION_REQUESTS)

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM stops the sending, and the second raises."""

        def on_signal(*_: object) -> None:
            self.n_signals += 1
            if self.n_signals > 1:
                self._sender.leave()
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
            wait([sending], TICK_S)
            progress(ledger.n_fresh, sender.n_given_up, ledger.spent)
            if sending.done():
                return
            if time.monotonic() - saved_at >= CHECKPOINT_S:
                ledger.checkpoint()
                saved_at = time.monotonic()
            if self.n_signals:
                if not has_warned:
                    self._notice(
                        f"Storing the {sender.in_flight} in flight. Ctrl-C again leaves at once."
                    )
                has_warned = True
                continue
            if time.monotonic() - tidied_at >= TIDY_S:
                self._tidy()
                tidied_at = time.monotonic()
            self._tell_trouble()
            try:
                self._decide()
            except Exception:
                # Ctrl-C reaches the grader's processes too.
                if not self.n_signals:
                    raise
            self._show_interim()

    def _tell_trouble(self) -> None:
        if (trouble := self._sender.trouble) and not self._trouble:
            self._notice(f"{trouble} Waiting to try again.")
        self._trouble = trouble

    def _decide(self) -> None:
        sender, n_rows = self._sender, self._ledger.n_fresh
        is_held = sender.n_started >= sender.allowed
        if not self._ask or self.is_decided or not (is_held or self._decisions.is_due):
            return
        if n_rows > self._decisions.n_rows:
            with self._decisions.doing(n_rows):
                self.is_decided = self._ask()
        if self.is_decided:
            sender.stop()
        else:
            more = max(DECISION_REQUESTS, DECISION_GROWTH * sender.n_started)
            sender.allow(sender.n_started + more)

    def _show_interim(self) -> None:
        n_rows, every = self._ledger.n_fresh, self._interval
        if not (self._interim and every and self._tables.is_due):
            return
        if n_rows // every > self._tables.n_rows // every:
            with self._tables.doing(n_rows):
                try:
                    self._notice(self._interim())
                except Exception as error:
                    # A table is no reason to end a night's fetch.
                    self._notice(f"No more interim tables: {error}")
                    self._interim = None
