"""Adaptive concurrency: as many requests in flight as the server neither queues nor refuses.

Two limits apply at once, like delay-based and loss-based congestion control in TCP.
`LatencyLimit` notices a server that queues, and `RefusalLimit` one that refuses.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

MAX_IN_FLIGHT = 256
FIRST_LIMIT = 4
# With `parallel_workers` set the start is higher, if the timeout would survive a queue.
HIGH_FIRST_LIMIT = 16
HIGH_START_MIN_TIMEOUT_S = 30

# The replies that judge a limit: half the limit, at least this many, and at most the limit.
MIN_ROUND_REPLIES = 8
# Those replies are the front of any queue. So after a doubling that only made requests wait,
# they take about 1.5 times as long, not twice.
QUEUED_SLOWDOWN = 1.4
NO_SLOWDOWN = 1.2
# Queueing is ignored while replies are quicker than this.
HARMLESS_LATENCY_S = 0.25
# The part of a request's time that does not depend on the reply's length, counted in tokens.
OVERHEAD_TOKENS = 20
# "Headroom" is the timeout over a round's slowest latency. This much is needed to:
HEADROOM_AFTER_TIMEOUT = 2  # go above one request again, once a request has timed out
HEADROOM_TO_DOUBLE = 2.5  # double, when latency has not been seen to stay flat
HEADROOM_TO_IGNORE_QUEUE = 4
HEADROOM_TO_QUADRUPLE = 10

# A full server refuses consecutive requests. Chance failures seldom come this many in a row.
FULL_STREAK = 3
# The replies between two probes for more capacity double up to the larger of these two.
MAX_PROBE_REPLIES = 64
MAX_PROBE_ROUNDS = 8
# A probe's extra requests double in each round, at most this often.
MAX_PROBE_DOUBLINGS = 12

# When nothing has been answered for the larger of these two, the requests in flight may hang.
STALL_S = 15.0
STALL_LATENCIES = 2


@dataclass(slots=True)
class _Round:
    """The replies to the requests that started under one setting of the latency limit."""

    number: int
    reached_limit: bool = False
    n_replies: int = 0
    n_tokens: int = 0
    total_s: float = 0.0
    slowest_s: float = 0.0


class LatencyLimit:
    """Hill climbing over powers of two: double while latency per token stays flat, else halve."""

    def __init__(self, ceiling: int, first_limit: int, timeout_s: float) -> None:
        self._ceiling = ceiling
        self._timeout_s = timeout_s
        # A level is a number of halvings from the ceiling, so level 0 is the highest limit.
        self._first_level = max(0, math.ceil(math.log2(ceiling / first_limit)))
        self._seconds_per_token: dict[int, float] = {}
        self._has_timed_out = False
        self._round = _Round(0)
        self.restart()

    def restart(self) -> None:
        self._begin_round(self._first_level)

    def started(self, in_flight: int) -> int:
        """Note a start, and return the number of its round."""
        if in_flight >= self.limit:
            self._round.reached_limit = True
        return self._round.number

    def answered(self, round_number: int, latency_s: float, n_tokens: int) -> None:
        current = self._round
        if round_number != current.number:
            return
        current.n_replies += 1
        current.n_tokens += n_tokens + OVERHEAD_TOKENS
        current.total_s += latency_s
        current.slowest_s = max(current.slowest_s, latency_s)
        if current.n_replies >= max(self.limit // 2, min(self.limit, MIN_ROUND_REPLIES)):
            self._begin_round(max(0, self._level - self._doublings()))

    def timed_out(self, round_number: int) -> None:
        if round_number == self._round.number and self.limit > 1:
            self._has_timed_out = True
            self._begin_round(self._level + 1)

    def _doublings(self) -> int:
        """Judge the round: how often to double the limit, or -1 to halve it."""
        current, level, seen = self._round, self._level, self._seconds_per_token
        if not current.reached_limit:
            return 0
        per_token = seen[level] = current.total_s / current.n_tokens
        at_lower_limit = seen.get(level + 1) or seen.get(level + 2)
        headroom = self._timeout_s / current.slowest_s if current.slowest_s else math.inf
        if self.limit == 1:
            return 0 if self._has_timed_out and headroom < HEADROOM_AFTER_TIMEOUT else 1
        if at_lower_limit and per_token > at_lower_limit * QUEUED_SLOWDOWN:
            is_quick = current.slowest_s < HARMLESS_LATENCY_S
            return 1 if is_quick and headroom > HEADROOM_TO_IGNORE_QUEUE else -1
        is_flat = bool(at_lower_limit and per_token < at_lower_limit * NO_SLOWDOWN)
        if headroom < HEADROOM_TO_DOUBLE and not is_flat:
            # If the server queues, a doubling would time out. Measure a lower limit to find out.
            return -1 if level else 0
        # Replies that all took about the same time did not wait for each other.
        is_uniform = current.slowest_s < current.total_s / current.n_replies * NO_SLOWDOWN
        shows_no_queue = is_uniform and (is_flat or not at_lower_limit)
        if shows_no_queue and headroom > HEADROOM_TO_QUADRUPLE and level - 1 not in seen:
            return 2
        return 1

    def _begin_round(self, level: int) -> None:
        self._level = level
        self.limit: int = math.ceil(self._ceiling / 2**level)
        self._round = _Round(self._round.number + 1)


class RefusalLimit:
    """Holds at the most that the server accepted, and probes for more with exponential backoff."""

    def __init__(self) -> None:
        self._refused: deque[int] = deque(maxlen=MAX_IN_FLIGHT)
        self.restart()

    def restart(self) -> None:
        self.limit = math.inf
        # What was in flight when the server was last full, or 0 if it has not been.
        self._capacity = 0
        self._replies_before_probe = 0
        self._n_replies = 0

    def answered(self) -> None:
        self._n_replies += 1
        into_probe = self._n_replies - self._replies_before_probe
        if self._capacity and into_probe >= 0:
            n_rounds = into_probe // max(self._capacity, FIRST_LIMIT)
            self.limit = self._capacity + 2 ** min(n_rounds, MAX_PROBE_DOUBLINGS)

    def refused(self, sequence_number: int, others_in_flight: int) -> None:
        self._refused.append(sequence_number)
        if not self._is_in_streak(sequence_number):
            return
        capacity = max(1, int(min(others_in_flight, self.limit)))
        if abs(capacity - self._capacity) > 1:
            wait = capacity
        elif self.limit > self._capacity:
            # A probe found the same capacity as before.
            wait = 2 * self._replies_before_probe
        else:
            wait = self._replies_before_probe
        longest_wait = max(MAX_PROBE_REPLIES, MAX_PROBE_ROUNDS * capacity)
        self._replies_before_probe = max(capacity, min(wait, longest_wait))
        self.limit = self._capacity = capacity
        self._n_replies = 0

    def _is_in_streak(self, sequence_number: int) -> bool:
        """Refusals do not come back in the order of sending, so look on both sides."""
        streak = 0
        for number in range(sequence_number - FULL_STREAK + 1, sequence_number + FULL_STREAK):
            streak = streak + 1 if number in self._refused else 0
            if streak == FULL_STREAK:
                return True
        return False


class Slot(NamedTuple):
    """One attempt's place among those in flight."""

    sequence_number: int
    round_number: int


class Concurrency:
    """Counts the requests in flight, and holds them to both limits."""

    def __init__(
        self, ceiling: int | None, timeout_s: float, server_queues: bool, starts_alone: bool
    ) -> None:
        starts_high = ceiling and not server_queues and timeout_s >= HIGH_START_MIN_TIMEOUT_S
        first_limit = HIGH_FIRST_LIMIT if starts_high else FIRST_LIMIT
        self._by_latency = LatencyLimit(ceiling or MAX_IN_FLIGHT, first_limit, timeout_s)
        self._by_refusals = RefusalLimit()
        self._awaits_first_reply = starts_alone
        self._last_start_at = self._last_reply_at = 0.0
        self.last_latency_s = 0.0
        self.in_flight = self.n_started = 0

    def next_slot_at(self) -> float:
        """When another request may start: -inf for at once, and inf for not until one ends."""
        if self.in_flight >= (1 if self._awaits_first_reply else self._by_latency.limit):
            return math.inf
        if self.in_flight < self._by_refusals.limit:
            return -math.inf
        # Requests that hang would fill the refusal limit until they time out. So in a stall one
        # more may start, at intervals that double.
        stalled_s = self._last_start_at - self._last_reply_at
        return self._last_start_at + max(STALL_S, STALL_LATENCIES * self.last_latency_s, stalled_s)

    def start(self, now: float) -> Slot:
        if not self.n_started:
            self._last_reply_at = now
        self._last_start_at = now
        self.in_flight += 1
        self.n_started += 1
        if self.in_flight > self._by_refusals.limit:
            self._by_refusals.limit = self.in_flight
        return Slot(self.n_started, self._by_latency.started(self.in_flight))

    def release(self) -> None:
        self.in_flight -= 1

    def recovered(self) -> None:
        """An outage drives the refusal limit to 1, which says nothing of the server's capacity."""
        if self._by_refusals.limit == 1:
            self._by_refusals.restart()
            self._by_latency.restart()

    def answered(self, slot: Slot, now: float, latency_s: float, n_tokens: int) -> None:
        self._by_refusals.answered()
        self._by_latency.answered(slot.round_number, latency_s, n_tokens)
        self.last_latency_s, self._last_reply_at = latency_s, now
        self._awaits_first_reply = False

    def failed(self, slot: Slot, is_timeout: bool) -> None:
        """Note a retryable failure, after `release`. Any kind may mean that the server is full."""
        if is_timeout:
            self._by_latency.timed_out(slot.round_number)
        self._by_refusals.refused(slot.sequence_number, self.in_flight)
