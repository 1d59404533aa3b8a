"""Notices and progress on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from irwh.listener import FetchProgress, Listener
from irwh.text import dollars, one_line, plain

LOG_EVERY_S = 10.0


class StderrListener(Listener):
    def notice(self, text: str) -> None:
        # A closed pipe or terminal must not end a fetch.
        with suppress(OSError):
            print(plain(text), file=sys.stderr, flush=True)

    @contextmanager
    def fetching(self, label: str, n_requests: int) -> Iterator[FetchProgress]:
        self.notice(f"Fetching {n_requests:,} responses from {one_line(label)}")
        show = self._bar if sys.stderr.isatty() else self._log
        with show(n_requests, time.monotonic()) as update:
            yield update

    @contextmanager
    def _log(self, n_requests: int, began: float) -> Iterator[FetchProgress]:
        line, logged_at = "", began

        def update(n_stored: int, n_failed: int, spent: float | None) -> None:
            nonlocal line, logged_at
            line = _progress_line(n_stored, n_failed, spent, n_requests, began)
            if time.monotonic() - logged_at >= LOG_EVERY_S:
                logged_at = time.monotonic()
                self.notice(line)

        try:
            yield update
        finally:
            self.notice(line)

    @contextmanager
    def _bar(self, n_requests: int, began: float) -> Iterator[FetchProgress]:
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.BarColumn(bar_width=16),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True, soft_wrap=False),
            auto_refresh=False,
            redirect_stdout=False,
        )
        task = bar.add_task("", total=n_requests)

        def update(n_stored: int, n_failed: int, spent: float | None) -> None:
            line = _progress_line(n_stored, n_failed, spent, n_requests, began)
            with suppress(OSError):
                bar.update(task, completed=n_stored + n_failed, description=line, refresh=True)

        bar.start()
        try:
            yield update
        finally:
            with suppress(OSError):
                bar.stop()


def _progress_line(
    n_stored: int, n_failed: int, spent: float | None, n_requests: int, began: float
) -> str:
    n_done = n_stored + n_failed
    rate = n_done / max(time.monotonic() - began, 1e-3)
    left = timedelta(seconds=round((n_requests - n_done) / rate)) if n_done else "-"
    facts = [
        f"{n_stored:,}/{n_requests:,}",
        f"{rate:,.1f}/s" if rate >= 1 else f"{rate * 60:.1f}/min",
        f"{left} left",
        f"cost {dollars(spent)}",
    ]
    if n_failed:
        facts.append(f"{n_failed:,} failed")
    return "  ".join(facts)
