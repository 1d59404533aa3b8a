"""Running the checker in child processes, which a hard pair can kill without harm."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Self

from irwh.errors import IrwhError
from irwh.listener import Listener

# Whether the answer is right, the rule, and whether that is in doubt.
Verdict = tuple[bool, str, bool]
CPU_SECONDS = 5.0
PAIRS_PER_WORKER = 200
# Few enough that a child's replies fit in the pipe while it is still being written to.
PAIRS_PER_MESSAGE = 50
QUIET_SECONDS = 3.0


class _Worker:
    """One child, started on demand. It ends when its input closes, so also with its parent."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None

    def check(self, pairs: Sequence[Sequence[str]]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        while len(verdicts) < len(pairs):
            verdicts += self._check_until_killed(pairs[len(verdicts) :])
        return verdicts

    def _check_until_killed(self, pairs: Sequence[Sequence[str]]) -> Iterator[Verdict]:
        # Not multiprocessing, which would run the user's own script again in each child.
        process = self.process = self.process or subprocess.Popen(
            [sys.executable, "-P", "-m", "irwh.score.check", str(CPU_SECONDS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.writelines(json.dumps(pair).encode() + b"\n" for pair in pairs)
            process.stdin.flush()
        for _ in pairs:
            if not (reply := process.stdout.readline()):
                yield self._verdict_on_death(process.wait())
                return
            yield tuple(json.loads(reply))

    def _verdict_on_death(self, code: int) -> Verdict:
        self.stop()
        if code == (-signal.SIGPROF if os.name == "posix" else 1):
            return False, "timeout", True
        # Any other death says nothing about the answer, so no verdict may be stored.
        raise IrwhError(f"The answer checker stopped with status {code}. Run the command again.")

    def stop(self) -> None:
        if process := self.process:
            self.process = None
            with suppress(BrokenPipeError), process:
                process.kill()


class Workers:
    """A pool sized for `n_pairs`, which reports its progress once the wait is long."""

    def __init__(self, n_pairs: int, listener: Listener) -> None:
        self._listener = listener
        size = min(os.cpu_count() or 1, 8, 1 + n_pairs // PAIRS_PER_WORKER)
        self._all = [_Worker() for _ in range(size)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._all:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)
        self._n_pairs = n_pairs
        self._n_done = 0
        self._reported_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._all:
            if process := worker.process:
                process.kill()
        self._threads.shutdown()
        for worker in self._all:
            worker.stop()

    def check(self, pairs: Sequence[Sequence[str]]) -> list[Verdict]:
        """The verdict on each (gold, answer, options), in order."""
        verdicts = []
        messages = [
            pairs[start : start + PAIRS_PER_MESSAGE]
            for start in range(0, len(pairs), PAIRS_PER_MESSAGE)
        ]
        for found in self._threads.map(self._check_some, messages):
            verdicts += found
            self._n_done += len(found)
            if time.monotonic() - self._reported_at > QUIET_SECONDS:
                self._reported_at = time.monotonic()
                self._listener.notice(f"Checking answers: {self._n_done:,} of {self._n_pairs:,}")
        return verdicts

    def _check_some(self, pairs: Sequence[Sequence[str]]) -> list[Verdict]:
        worker = self._idle.get()
        try:
            return worker.check(pairs)
        finally:
            self._idle.put(worker)
