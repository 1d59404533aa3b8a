"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from contextlib import suppress
from datetime import timedelta
from typing import Self

from irwh.fetch.failures import printable
from irwh.text import dollars

LOG_EVERY_S = 10.0


def say(text: str) -> None:
    # A closed pipe or terminal must not end a fetch.
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


class Progress:
    def __init__(self, label: str, total: int, is_shown: bool) -> None:
        self._label, self._total, self._is_shown = printable(label), total, is_shown
        self._began = self._logged = time.monotonic()
        self._line = ""
        self._bar = None
        if is_shown and sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.BarColumn(bar_width=16),
                progress.TextColumn("{task.description}", markup=False),
                console=Console(stderr=True, soft_wrap=False),
                auto_refresh=False,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task("", total=total)

    def __enter__(self) -> Self:
        if self._is_shown:
            say(f"Fetching {self._total:,} responses from {self._label}")
        if self._bar:
            self._bar.start()
        return self

    def update(self, n_fresh: int, n_failed: int, spent: float | None) -> None:
        now, done = time.monotonic(), n_fresh + n_failed
        rate = done / max(now - self._began, 1e-3)
        left = timedelta(seconds=round((self._total - done) / rate)) if done else "-"
        facts = [
            f"{n_fresh:,}/{self._total:,}",
            f"{rate:,.1f}/s" if rate >= 1 else f"{rate * 60:.1f}/min",
            f"{left} left",
            f"cost {dollars(spent)}",
        ]
        self._line = "  ".join(facts + [f"{n_failed:,} failed"] * bool(n_failed))
        if self._bar:
            with suppress(OSError):
                self._bar.update(self._task, completed=done, description=self._line, refresh=True)
        elif self._is_shown and now - self._logged >= LOG_EVERY_S:
            self._logged = now
            say(self._line)

    def __exit__(self, *_: object) -> None:
        if self._bar:
            with suppress(OSError):
                self._bar.stop()
        elif self._is_shown:
            say(self._line)
