"""The sender against a simulated server on a simulated clock: exact, instant and repeatable."""

import asyncio
import selectors
from collections import Counter, defaultdict
from dataclasses import dataclass
from random import Random

from irwh.config.schema import RunConfig
from irwh.fetch.recorder import Recorder
from irwh.fetch.rows import Rows
from irwh.fetch.sender import Sender, SendOptions
from irwh.providers.error_rules import classify
from irwh.providers.failures import Failure
from irwh.providers.replies import Reply
from irwh.providers.request import Message, Request

# How long a refusal or an error takes to come back: about what it takes on loopback.
ROUND_TRIP_S = 0.0003
_OPTION_KEYS = ("parallel_workers", "requests_per_minute", "request_timeout_s", "max_retries")
_OPTION_KEYS += ("retry_backoff_s", "continue_on_error")
DEFAULTS = {key: RunConfig.model_fields[key].default for key in _OPTION_KEYS}


class _JumpingSelector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "deadlock: nothing is running and no timer is set"
        self.now += timeout
        return []


class VirtualTimeLoop(asyncio.SelectorEventLoop):
    """Where a real loop would sleep until its next timer, this one moves its clock there."""

    def __init__(self):
        self._clock = _JumpingSelector()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now


def run_in_virtual_time(coroutine):
    loop = VirtualTimeLoop()
    try:
        return loop.run_until_complete(coroutine)
    finally:
        loop.close()


@dataclass
class Call:
    # The request's place among the requests, and the call's among all calls and this request's.
    item: int
    number: int
    attempt: int
    at: float


@dataclass
class Work:
    """A reply that takes this long to generate."""

    seconds: float = 0.1
    n_tokens: int = 10


def http_error(status, message="Something went wrong", wait_s=None, **fields):
    failure = classify(status, {"error": {"message": message, **fields}})
    failure.wait_s = wait_s
    return failure


class SimulatedServer:
    """Answers as `script(call)` says, with `Work` or a `Failure`.

    Above `capacity` at once it refuses with 429. Above `slots` at once it queues, and it goes on
    with a request whose client has timed out.
    """

    def __init__(self, script=lambda call: Work(), capacity=None, slots=None):
        self.script, self.capacity = script, capacity
        self.calls, self.asked, self.paid = [], Counter(), Counter()
        self.in_flight = self.peak = self.n_refused = 0
        self._slots = asyncio.Semaphore(slots or 10**6)
        self._working = set()

    async def send(self, request, timeout_s):
        if self.capacity and self.in_flight >= self.capacity:
            self.n_refused += 1
            outcome = http_error(429)
        else:
            item, now = int(request.prompt_hash), asyncio.get_running_loop().time()
            self.calls.append(Call(item, len(self.calls), self.asked[item], now))
            self.asked[item] += 1
            outcome = self.script(self.calls[-1])
        if isinstance(outcome, Failure):
            await asyncio.sleep(ROUND_TRIP_S)
            raise outcome
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        task = asyncio.create_task(self._work(item, outcome.seconds))
        self._working.add(task)
        await asyncio.wait([task], timeout=timeout_s)
        if not task.done():
            raise Failure("timeout", "timed out")
        return Reply("Final answer: 4", prompt_tokens=50, completion_tokens=outcome.n_tokens)

    async def drain(self):
        await asyncio.gather(*self._working)

    async def _work(self, item, seconds):
        async with self._slots:
            await asyncio.sleep(seconds)
        self.in_flight -= 1
        self.paid[item] += 1


class MemoryLedger:
    disk_error = None

    def __init__(self):
        self.tables = defaultdict(list)

    def has_room(self, in_flight):
        return True

    def add(self, table, row):
        self.tables[table].append(row)


@dataclass
class Simulated:
    responses: list
    failures: list
    stop_reason: str | None
    seconds: float


def requests(n):
    return (Request(str(item), "model", 0, (Message("user", "Hello"),), 5) for item in range(n))


def simulate(server, n, ledger=None, seed=0, **options):
    """Send `n` requests to the server, with a config's default settings but for `options`."""
    ledger = ledger or MemoryLedger()
    options = SendOptions(**DEFAULTS | options)
    sender = Sender(
        requests(n),
        lambda request: server.send(request, options.request_timeout_s),
        Recorder(Rows("fetch", None), ledger, None),
        options,
        Random(seed),
    )

    async def timed():
        await sender.run()
        seconds = asyncio.get_running_loop().time()
        await server.drain()
        return seconds

    seconds = run_in_virtual_time(timed())
    tables = ledger.tables
    return Simulated(tables["responses"], tables["failures"], sender.stop_reason, seconds)
