"""Sending a run's requests: when each one starts, and what follows from its outcome."""

import asyncio
import heapq
import math
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from irwh.config.schema import RunConfig
from irwh.fetch.budget import Budget
from irwh.fetch.failures import GIVE_UP, STOP, UNKNOWN_BILL, Failure
from irwh.fetch.ledger import Ledger
from irwh.fetch.replies import Reply, Rows
from irwh.fetch.window import Ladder, Wall
from irwh.fetch.work import Request
from irwh.store.db import Row

LONGEST_BACKOFF_S = 15.0
LONGEST_ASKED_WAIT_S = 3600.0
# This many failures in a row, with nothing else in flight, are an outage.
OUTAGE = 3
STREAK = 20
# Refusals of one request that are put down to our own search for the server's capacity.
FREE_REFUSALS = 5

Send = Callable[[Request], Awaitable[Reply]]


@dataclass(slots=True, order=True)
class _Job:
    due_at: float
    request: Request = field(compare=False)
    attempt: int = 0
    n_excused: int = 0
    slept_s: float = 0.0
    ceiling: float = 0.0


class Sender:
    """Runs on one event loop. Other threads read its counts and call `stop`, `allow`, `leave`."""

    def __init__(
        self,
        config: RunConfig,
        requests: Iterator[Request],
        rows: Rows,
        ledger: Ledger,
        budget: Budget | None,
        starts_alone: bool,
    ) -> None:
        self._config, self._requests = config, requests
        self._rows, self._ledger, self._budget = rows, ledger, budget
        self._is_alone = starts_alone
        self._ladder = Ladder(config)
        self._wall = Wall()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._next: _Job | None = None
        self._retries: list[_Job] = []
        self._paused_until = self._next_start = self._latency_s = 0.0
        self._started_at = self._answered_at = time.monotonic()
        self._waiting_since: float | None = None
        self._widest = self._n_lone_failures = self._n_rejected = 0
        self._is_stopping = False
        self.allowed = math.inf
        self.in_flight = self.n_started = self.n_given_up = 0
        self.stop_reason: str | None = None
        # What is holding up every request just now.
        self.trouble: str | None = None

    async def run(self, send: Send) -> None:
        self._send = send
        self._finished = asyncio.get_running_loop().create_future()
        self._loop = asyncio.get_running_loop()
        self._pump()
        try:
            await self._finished
        finally:
            self._is_stopping = True
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            self._loop = None

    def stop(self) -> None:
        """Send no more, and finish with those in flight."""
        self._is_stopping = True
        self._call(self._pump)

    def allow(self, n_started: float) -> None:
        """Hold back the requests after this many."""
        self.allowed = n_started
        self._call(self._pump)

    def leave(self) -> None:
        """Drop the requests in flight."""
        self._is_stopping = True
        self._call(self._finish)

    def _call(self, action: Callable[[], None]) -> None:
        if loop := self._loop:
            with suppress(RuntimeError):  # The loop closed meanwhile.
                loop.call_soon_threadsafe(action)

    def _finish(self, error: Exception | None = None) -> None:
        if not self._finished.done():
            self._finished.set_exception(error) if error else self._finished.set_result(None)

    def _halt(self, reason: str | None) -> None:
        self._is_stopping = True
        self.stop_reason = self.stop_reason or reason

    def _pump(self) -> None:
        """Start every request that may start now."""
        try:
            while not self._is_stopping and self._start_next():
                pass
        except Exception as error:
            self._finish(error)
        if self._is_stopping and not self.in_flight:
            self._finish()

    def _start_next(self) -> bool:
        limit = 1 if self._is_alone else self._ladder.limit
        if self.in_flight >= limit or self.n_started >= self.allowed:
            return False
        now = time.monotonic()
        if self.in_flight >= self._wall.limit and not self._tries_wall(now):
            return False
        job = self._next = self._next or self._take(now)
        if job is None:
            if self._retries:
                self._wake_at(self._retries[0].due_at)
            elif not self.in_flight:
                self._halt(None)
            return False
        if now < (start := max(self._paused_until, self._next_start)):
            if self._config.requests_per_minute and now >= self._paused_until:
                self._waiting_since = self._waiting_since or now
            self._wake_at(start)
            return False
        if not self._can_afford(job):
            return False
        self._next = None
        self._launch(job, now)
        return True

    def _tries_wall(self, now: float) -> bool:
        """Requests that hang must not hold up the rest: in a silence, try one more now and then."""
        silence = self._started_at - self._answered_at
        due_at = self._started_at + max(LONGEST_BACKOFF_S, 2 * self._latency_s, silence)
        if now < due_at:
            self._wake_at(due_at)
            return False
        self._wall.limit = self.in_flight + 1
        return True

    def _take(self, now: float) -> _Job | None:
        is_due = bool(self._retries) and self._retries[0].due_at <= now
        # Only a fresh prompt tells an outage from a few prompts that always fail.
        is_fresh_first = not is_due or self._n_lone_failures >= OUTAGE
        if is_fresh_first and (request := next(self._requests, None)):
            return _Job(now, request)
        return heapq.heappop(self._retries) if is_due else None

    def _can_afford(self, job: _Job) -> bool:
        if not self._ledger.has_room(self.in_flight):
            if self._ledger.disk_error:
                self._halt(self._ledger.disk_error)
            return False
        if self._budget:
            ceiling = self._budget.reserve(job.request.prompt_chars)
            if ceiling is None:
                if not self.in_flight:
                    self._halt(self._budget.refusal(job.request.prompt_chars))
                return False
            job.ceiling = ceiling
            # Written first, so that the cap still counts this request after a crash.
            held = {"attempt": job.attempt + 1, "ceiling": ceiling}
            self._ledger.add("reservations", self._rows.key(job.request) | held)
        return True

    def _wake_at(self, when: float) -> None:
        assert self._loop
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(when - time.monotonic(), self._pump)

    def _launch(self, job: _Job, now: float) -> None:
        job.attempt += 1
        self.in_flight += 1
        self.n_started += 1
        self._started_at = now
        if self._waiting_since:
            job.slept_s += now - self._waiting_since
            self._waiting_since = None
        if rate := self._config.requests_per_minute:
            self._next_start = now + 60 / rate
        elif self.in_flight > self._widest:
            # New ground is taken step by step, so that a full server refuses few.
            self._widest = self.in_flight
            if (gap := min(self._latency_s / self.in_flight / 8, 0.05)) > 0.0005:
                self._next_start = now + gap
        round_ = self._ladder.started(self.in_flight)
        task = asyncio.create_task(self._attempt(job, self.n_started, round_))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _attempt(self, job: _Job, number: int, round_: int) -> None:
        began = time.monotonic()
        try:
            try:
                reply = await self._send(job.request)
            except Failure as failure:
                self.in_flight -= 1
                self._failed(job, failure, number, round_)
            else:
                self.in_flight -= 1
                self._answered(job, reply, time.monotonic() - began, round_)
        except Exception as error:
            self._is_stopping = True
            self._finish(error)
        self._pump()

    def _answered(self, job: _Job, reply: Reply, latency_s: float, round_: int) -> None:
        row = self._rows.response(job.request, reply, job.attempt)
        row["latency_s"], row["rate_limit_sleep_s"] = latency_s, job.slept_s
        self._ledger.add("responses", row)
        if self._budget:
            self._budget.settle(job.ceiling, row["cost"])
        if self._n_lone_failures and self._wall.limit == 1:
            # What was refused was not too many at once, but everything.
            self._wall.restart()
            self._ladder.restart()
        self._wall.answered()
        self._ladder.answered(round_, latency_s, row["completion_tokens"])
        self._latency_s, self._answered_at = latency_s, time.monotonic()
        self._n_lone_failures = self._n_rejected = 0
        self._is_alone = False
        self.trouble = None

    def _failed(self, job: _Job, failure: Failure, number: int, round_: int) -> None:
        config, kind = self._config, failure.kind
        is_our_doing = kind == "rate_limit" and self.in_flight and not config.parallel_workers
        if is_our_doing and job.n_excused < FREE_REFUSALS:
            job.n_excused += 1
        is_final = kind in GIVE_UP or job.attempt - job.n_excused > config.max_retries
        is_final = is_final and kind not in STOP
        row = self._rows.failure(job.request, failure, job.attempt, is_final)
        self._ledger.add("failures", row)
        if self._budget and kind not in UNKNOWN_BILL:
            self._budget.settle(job.ceiling, row["cost"])
        said = _in_words(row)
        if kind in STOP:
            self._halt(f"{said} {STOP[kind]}, then run again.")
            return
        if kind in GIVE_UP:
            self._n_rejected += kind == "rejected"
        else:
            self._slow_down(failure, said, number, round_)
        if self._n_rejected >= STREAK or self._n_lone_failures >= STREAK + config.max_retries:
            self._halt(f"Request after request failed. {said} Check the endpoint, then run again.")
        if not is_final:
            wait = max(self._backoff(job.attempt - job.n_excused), failure.wait_s or 0)
            job.due_at = time.monotonic() + wait
            heapq.heappush(self._retries, job)
            return
        self.n_given_up += 1
        if not config.continue_on_error:
            self._halt(f"{said} Run again to retry it; without --fail-fast the rest carry on.")

    def _slow_down(self, failure: Failure, said: str, number: int, round_: int) -> None:
        if (asked := failure.wait_s or 0) > LONGEST_ASKED_WAIT_S:
            self._halt(f"{said} It asks for a wait of {asked / 3600:.1f} hours: run again then.")
        if failure.kind == "timeout":
            self._ladder.timed_out(round_)
        self._wall.refused(number, self.in_flight)
        if self.in_flight:
            return
        self._n_lone_failures += 1
        n_pauses = self._n_lone_failures - OUTAGE + 1
        pause = self._backoff(n_pauses) if 0 < n_pauses <= self._config.max_retries else 0
        if pause := max(pause, asked):
            self._paused_until = time.monotonic() + pause
            self.trouble = said if pause >= 1 else self.trouble

    def _backoff(self, n_failures: int) -> float:
        first = self._config.retry_backoff_s
        longest = max(first, min(LONGEST_BACKOFF_S, first * 30))
        return min(first * 2.0 ** min(max(n_failures, 1) - 1, 30), longest) * random.uniform(1, 1.5)


def _in_words(row: Row) -> str:
    status = f", HTTP {row['status']}" if row["status"] else ""
    return f"Failed ({row['kind']}{status}): {row['message'].rstrip('.')}."
