"""Notices and progress on stderr: bars on a terminal, and an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING

from irwh.listener import Delays, FetchProgress, Listener
from irwh.text import dollars, one_line, plain

if TYPE_CHECKING:
    from rich.live import Live

LOG_EVERY_S = 10.0
REDRAW_EVERY_S = 0.1


@dataclass
class _Fetch:
    label: str
    n_requests: int
    began: float = field(default_factory=time.monotonic)
    n_stored: int = 0
    n_failed: int = 0
    spent: float | None = None
    delays: Delays = field(default_factory=Delays)
    # Another fetch has run beside it, so its line says which it is.
    is_labelled: bool = False

    @property
    def n_done(self) -> int:
        return self.n_stored + self.n_failed

    def line(self) -> str:
        n_left, delays = self.n_requests - self.n_done, self.delays
        rate = self.n_done / max(time.monotonic() - self.began, 1e-3)
        facts = [f"{one_line(self.label)}:"] if self.is_labelled else []
        facts += [
            f"{self.n_stored:,}/{self.n_requests:,}",
            f"{rate:,.1f}/s" if rate >= 1 else f"{rate * 60:.1f}/min",
        ]
        if delays.n_stuck:
            # The rate so far says nothing of when these will end.
            facts.append(f"{delays.n_stuck:,} with no reply for {_clock(delays.longest_wait_s)}")
        else:
            facts.append(f"{_clock(n_left / rate) if rate else '-'} left")
        facts.append(f"cost {dollars(self.spent)}")
        if delays.n_retries:
            facts.append(f"{delays.n_retries:,} retried")
        if self.n_failed:
            facts.append(f"{self.n_failed:,} failed")
        return "  ".join(facts)


class StderrListener(Listener):
    """Fetches that overlap share one display, with a line for each."""

    def __init__(self) -> None:
        self._mutex = threading.RLock()
        self._fetches: dict[str, _Fetch] = {}
        self._live: Live | None = None
        self._shown_at = 0.0

    def notice(self, text: str) -> None:
        # A closed pipe or terminal must not end a fetch.
        with self._mutex, suppress(OSError):
            print(plain(text), file=sys.stderr, flush=True)

    @contextmanager
    def fetching(self, label: str, n_requests: int) -> Iterator[FetchProgress]:
        self.notice(f"Fetching {n_requests:,} responses from {one_line(label)}")
        fetch = _Fetch(label, n_requests)

        def update(n_stored: int, n_failed: int, spent: float | None) -> None:
            fetch.n_stored, fetch.n_failed, fetch.spent = n_stored, n_failed, spent
            self._show_if_due()

        self._begin(fetch)
        try:
            yield update
        finally:
            self._end(fetch)

    def delayed(self, label: str, delays: Delays) -> None:
        # A subclass may have its own `fetching`.
        if fetch := self._fetches.get(label):
            fetch.delays = delays

    def _begin(self, fetch: _Fetch) -> None:
        with self._mutex:
            self._fetches[fetch.label] = fetch
            if len(self._fetches) > 1:
                for each in self._fetches.values():
                    each.is_labelled = True
                return
            self._shown_at = fetch.began
            if sys.stderr.isatty():
                from rich.console import Console
                from rich.live import Live

                console = Console(stderr=True, soft_wrap=False)
                self._live = Live(
                    console=console, auto_refresh=False, transient=True, redirect_stdout=False
                )
                self._live.start()

    def _end(self, fetch: _Fetch) -> None:
        with self._mutex:
            self._fetches.pop(fetch.label, None)
            self._draw()
            if self._live and not self._fetches:
                with suppress(OSError):
                    self._live.stop()
                self._live = None
            self.notice(fetch.line())

    def _show_if_due(self) -> None:
        with self._mutex:
            if time.monotonic() - self._shown_at < (REDRAW_EVERY_S if self._live else LOG_EVERY_S):
                return
            self._shown_at = time.monotonic()
            if self._live:
                self._draw()
            else:
                self.notice("\n".join(fetch.line() for fetch in self._fetches.values()))

    def _draw(self) -> None:
        if not self._live:
            return
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        bars = Table.grid(padding=(0, 1))
        for fetch in self._fetches.values():
            bars.add_row(ProgressBar(fetch.n_requests, fetch.n_done, width=16), Text(fetch.line()))
        with suppress(OSError):
            self._live.update(bars, refresh=True)


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
