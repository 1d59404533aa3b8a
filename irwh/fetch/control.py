"""Stopping all the fetches of a command together: on Ctrl-C, or under `--fail-fast`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from irwh.fetch.outcome import FetchOutcome
from irwh.fetch.sender import Sender


class Control:
    """Shared by threads and a signal handler, so it takes no lock and copies what it iterates."""

    def __init__(self) -> None:
        self._senders: set[Sender] = set()
        self._warning = threading.Lock()
        self.stop_reason: str | None = None
        self.n_signals = 0

    @property
    def is_stopping(self) -> bool:
        return bool(self.n_signals or self.stop_reason)

    @property
    def outcome(self) -> FetchOutcome:
        """That of a fetch which was stopped before it began."""
        return FetchOutcome(stop_reason=self.stop_reason, is_interrupted=self.n_signals > 0)

    def stop(self, reason: str | None = None) -> None:
        """Start no more requests, and finish those in flight."""
        self.stop_reason = self.stop_reason or reason
        for sender in self._senders.copy():
            sender.stop()

    def warning(self) -> str | None:
        """What to tell the user after the first signal. Only the first caller gets it."""
        if not self._warning.acquire(blocking=False):
            return None
        in_flight = sum(sender.in_flight for sender in self._senders.copy())
        return f"Waiting to store the {in_flight} in flight. Ctrl-C again exits at once."

    @contextmanager
    def controlling(self, sender: Sender) -> Iterator[None]:
        self._senders.add(sender)
        if self.is_stopping:
            sender.stop()
        try:
            yield
        finally:
            self._senders.discard(sender)

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM stops the sending; the second raises `KeyboardInterrupt`.

        Off the main thread this does nothing.
        """
        is_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        before = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _on_signal(self, *_: object) -> None:
        self.n_signals += 1
        if self.n_signals == 1:
            self.stop()
            return
        for sender in self._senders.copy():
            sender.abort()
        raise KeyboardInterrupt
