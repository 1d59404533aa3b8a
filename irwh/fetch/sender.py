"""The scheduler: it starts each request when every limit allows, and acts on its outcome."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from irwh.fetch.backlog import Backlog, Queued
from irwh.fetch.circuit_breaker import CircuitBreaker
from irwh.fetch.concurrency import Concurrency, Slot
from irwh.fetch.pacing import Pacer
from irwh.fetch.recorder import Recorder
from irwh.fetch.retry import RetryPolicy
from irwh.fetch.unknown_bill import is_bill_unknown
from irwh.listener import Delays
from irwh.providers.failures import GIVE_UP, STOP, Failure
from irwh.providers.replies import Reply
from irwh.providers.request import Request
from irwh.store.db import Row

# How soon the ledger or the budget is asked again after it says "not now".
POLL_S = 0.02
# If the server asks for a longer wait than this, the fetch stops.
MAX_ASKED_WAIT_S = 3600.0
# A request counts as stuck after this long, and this many times the slowest reply so far.
STUCK_S = 10.0
STUCK_LATENCIES = 2

Send = Callable[[Request], Awaitable[Reply]]


@dataclass(frozen=True)
class SendOptions:
    """The first six are the config keys of the same names."""

    parallel_workers: int | None
    requests_per_minute: float | None
    request_timeout_s: float
    max_retries: int
    retry_backoff_s: float
    continue_on_error: bool
    server_queues: bool = False
    # Send one request at a time until the first reply has come.
    starts_alone: bool = False


class _Tasks:
    """The sender's attempts and its one timer, on the running event loop."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self._finished: asyncio.Future[None] = self.loop.create_future()
        self._running: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None

    def add(self, task: asyncio.Task[None]) -> None:
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def set_timer(self, when: float, action: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_at(when, action)

    def finish(self, error: Exception | None = None) -> None:
        if self._finished.done():
            return
        if error:
            self._finished.set_exception(error)
        else:
            self._finished.set_result(None)

    async def until_finished(self) -> None:
        await self._finished

    async def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)


class Sender:
    """Runs on one event loop, whose clock is the only one that it reads.

    Other threads may read its counts, and call `stop` and `abort`.
    """

    def __init__(
        self,
        requests: Iterator[Request],
        send: Send,
        recorder: Recorder,
        options: SendOptions,
        random: Random | None = None,
    ) -> None:
        self._send = send
        self._recorder = recorder
        self._options = options
        self._backlog = Backlog(requests)
        self._retry = RetryPolicy(options.max_retries, options.retry_backoff_s, random or Random())
        self._breaker = CircuitBreaker(self._retry)
        self._pacer = Pacer(options.requests_per_minute)
        self._concurrency = Concurrency(
            options.parallel_workers,
            options.request_timeout_s,
            options.server_queues,
            options.starts_alone,
        )
        self._tasks: _Tasks | None = None
        self._is_stopping = False
        # When each attempt in flight began.
        self._began: dict[int, float] = {}
        self._slowest_s = 0.0
        self._n_retries = 0
        self.n_given_up = 0
        # Why the sender stopped early by itself, with the user's next step.
        self.stop_reason: str | None = None

    @property
    def in_flight(self) -> int:
        return self._concurrency.in_flight

    @property
    def pause_reason(self) -> str | None:
        """The failure that is holding up every request just now."""
        return self._breaker.pause_reason

    def delays(self) -> Delays:
        now = self._tasks.loop.time() if self._tasks else 0.0
        limit_s = max(STUCK_S, STUCK_LATENCIES * self._slowest_s)
        waits = [now - began for began in self._began.copy().values() if now - began >= limit_s]
        return Delays(self._n_retries, len(waits), max(waits, default=0.0))

    async def run(self) -> None:
        """Send until every request is answered or given up, or the sender is stopped."""
        tasks = self._tasks = _Tasks()
        try:
            self._start_ready()
            await tasks.until_finished()
        finally:
            self._is_stopping = True
            await tasks.cancel()

    def stop(self) -> None:
        """Start no more requests, and finish those in flight."""
        self._is_stopping = True
        self._call_on_loop(self._start_ready)

    def abort(self) -> None:
        """Stop, and drop the requests in flight."""
        self._is_stopping = True
        if self._tasks:
            self._call_on_loop(self._tasks.finish)

    def _call_on_loop(self, action: Callable[[], None]) -> None:
        if self._tasks:
            with suppress(RuntimeError):  # The loop has closed.
                self._tasks.loop.call_soon_threadsafe(action)

    def _stop_because(self, reason: str) -> None:
        self._is_stopping = True
        self.stop_reason = self.stop_reason or reason

    def _start_ready(self) -> None:
        """Start every request that may start now. Runs after each outcome and each timer."""
        tasks = self._tasks
        assert tasks
        try:
            while not self._is_stopping:
                now = tasks.loop.time()
                next_try_at = self._try_start(tasks, now)
                if next_try_at > now:
                    if next_try_at < math.inf:
                        tasks.set_timer(next_try_at, self._start_ready)
                    break
        except Exception as error:
            tasks.finish(error)
        if self._is_stopping and not self.in_flight:
            tasks.finish()

    def _try_start(self, tasks: _Tasks, now: float) -> float:
        """Start one request if it may, and return when to try again: inf for the next outcome."""
        if now < (slot_at := self._concurrency.next_slot_at()):
            return slot_at
        # In an outage new prompts go first, in case it is only a few prompts that always fail.
        queued = self._backlog.peek(now, prefers_new=self._breaker.is_outage)
        if queued is None:
            if (retry_at := self._backlog.next_retry_at) is not None:
                return retry_at
            if not self.in_flight:
                self._is_stopping = True
            return math.inf
        if now < self._breaker.paused_until:
            return self._breaker.paused_until
        if now < self._pacer.next_start_at:
            self._pacer.waiting(now)
            return self._pacer.next_start_at
        ledger = self._recorder.ledger
        if not ledger.has_room(self.in_flight):
            if ledger.disk_error:
                self._stop_because(ledger.disk_error)
            return now + POLL_S
        # Read on both sides of `reserve`, as other threads start and settle requests meanwhile.
        may_free_money = self._recorder.may_free_money
        if refusal := self._recorder.reserve(queued):
            if may_free_money or self._recorder.may_free_money:
                return now + POLL_S
            self._stop_because(refusal)
            return math.inf
        self._backlog.pop()
        slot = self._concurrency.start(now)
        queued.n_attempts += 1
        queued.slept_s += self._pacer.started(now, self.in_flight, self._concurrency.last_latency_s)
        tasks.add(tasks.loop.create_task(self._attempt(tasks, queued, slot)))
        return now

    async def _attempt(self, tasks: _Tasks, queued: Queued, slot: Slot) -> None:
        began = self._began[id(queued)] = tasks.loop.time()
        try:
            try:
                reply = await self._send(queued.request)
            except Failure as failure:
                self._concurrency.release()
                now = tasks.loop.time()
                self._failed(queued, slot, failure, now, now - began)
            else:
                self._concurrency.release()
                now = tasks.loop.time()
                self._answered(queued, slot, reply, now, now - began)
        except Exception as error:
            self._is_stopping = True
            tasks.finish(error)
        del self._began[id(queued)]
        self._start_ready()

    def _answered(
        self, queued: Queued, slot: Slot, reply: Reply, now: float, latency_s: float
    ) -> None:
        row = self._recorder.response(queued, reply, latency_s)
        self._slowest_s = max(self._slowest_s, latency_s)
        if self._breaker.n_idle_failures:
            self._concurrency.recovered()
        self._concurrency.answered(slot, now, latency_s, row["completion_tokens"])
        self._breaker.answered()

    def _failed(
        self, queued: Queued, slot: Slot, failure: Failure, now: float, latency_s: float
    ) -> None:
        kind = failure.kind
        queued.n_unknown_bills += is_bill_unknown(failure, latency_s)
        if kind == "rate_limit" and self.in_flight and not self._options.parallel_workers:
            # We chose to have this many in flight, so the refusal is not the request's fault.
            self._retry.grant_free_retry(queued)
        is_final = kind not in STOP and self._retry.gives_up(queued, failure)
        said = _describe(self._recorder.failure(queued, failure, is_final, latency_s))
        if kind in STOP:
            self._stop_because(f"{said} {STOP[kind]}, then run again.")
            return
        if kind == "rejected":
            self._breaker.rejected()
        elif kind not in GIVE_UP:
            self._slow_down(slot, failure, said, now)
        if self._breaker.is_hopeless:
            self._stop_because(
                f"Too many requests in a row failed. {said} Check the endpoint, then run again."
            )
        if not is_final:
            self._n_retries += 1
            self._backlog.retry(queued, now + self._retry.wait_s(queued, failure))
            return
        self.n_given_up += 1
        if not self._options.continue_on_error:
            self._stop_because(
                f"{said} Run again to retry it; without --fail-fast the rest carry on."
            )

    def _slow_down(self, slot: Slot, failure: Failure, said: str, now: float) -> None:
        asked_s = failure.wait_s or 0
        if asked_s > MAX_ASKED_WAIT_S:
            self._stop_because(
                f"{said} The server asks for a wait of {asked_s / 3600:.1f} hours: run again then."
            )
        self._concurrency.failed(slot, is_timeout=failure.kind == "timeout")
        if not self.in_flight:
            self._breaker.failed_while_idle(now, asked_s, said)


def _describe(failure: Row) -> str:
    status = f", HTTP {failure['status']}" if failure["status"] else ""
    return f"Failed ({failure['kind']}{status}): {failure['message'].rstrip('.')}."
