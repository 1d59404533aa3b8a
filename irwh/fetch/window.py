"""How many requests to have in flight: as many as the server neither refuses nor queues."""

import math
from collections import deque

from irwh.config.schema import RunConfig

MOST = 256
FIRST = 4
# A stated ceiling allows a bolder start, if the deadline leaves room for a queue.
FIRST_UNDER_CEILING = 16
ROOMY_TIMEOUT_S = 30
# A full server refuses the replacement of a refused request too. Chance failures seldom line up.
WALL_STREAK = 3
# A window is judged by half of its replies, or by this many. Those are the front of any queue,
# so after a doubling that only made them wait they take about 1.5 times as long, not twice.
ROUND_REPLIES = 8
QUEUED_SLOWDOWN = 1.4
NO_SLOWDOWN = 1.2
HARMLESS_LATENCY_S = 0.25
# Stands for the part of a request's time that does not depend on the reply's length.
OVERHEAD_TOKENS = 20


class Ladder:
    """Doubles or halves the requests in flight, by whether the last doubling bought any speed."""

    def __init__(self, config: RunConfig) -> None:
        self._ceiling = config.parallel_workers or MOST
        self._timeout_s = config.request_timeout_s
        can_queue = config.provider != "ollama" and self._timeout_s >= ROOMY_TIMEOUT_S
        first = FIRST_UNDER_CEILING if config.parallel_workers and can_queue else FIRST
        self._first_rung = max(0, math.ceil(math.log2(self._ceiling / first)))
        # Seconds for a token, as last seen on each rung. Rung 0 is the ceiling.
        self._pace: dict[int, float] = {}
        self._round = 0
        self._has_timed_out = False
        self._seconds = self._slowest = 0.0
        self.restart()

    def restart(self) -> None:
        self._move(self._first_rung)

    def started(self, in_flight: int) -> int:
        """Note a request, and give the round that it belongs to."""
        self._is_full |= in_flight >= self.limit
        return self._round

    def answered(self, round_: int, latency_s: float, n_tokens: int) -> None:
        if round_ != self._round:
            return
        self._n += 1
        self._seconds += latency_s
        self._tokens += n_tokens + OVERHEAD_TOKENS
        self._slowest = max(self._slowest, latency_s)
        if self._n >= max(self.limit // 2, min(self.limit, ROUND_REPLIES)):
            self._move(max(0, self._rung + self._step()))

    def timed_out(self, round_: int) -> None:
        if round_ == self._round and self.limit > 1:
            self._has_timed_out = True
            self._move(self._rung + 1)

    def _step(self) -> int:
        """How many rungs to go down. Going up is negative."""
        if not self._is_full:
            return 0
        pace = self._pace[self._rung] = self._seconds / self._tokens
        below = self._pace.get(self._rung + 1) or self._pace.get(self._rung + 2)
        room = self._timeout_s / max(self._slowest, 1e-9)
        if self.limit == 1:
            return 0 if self._has_timed_out and room < 2 else -1
        if below and pace > below * QUEUED_SLOWDOWN:
            return -1 if self._slowest < HARMLESS_LATENCY_S and room > 4 else 1
        is_flat = bool(below and pace < below * NO_SLOWDOWN)
        # Were the server to queue, a doubling would pass the deadline: first see that it does not.
        if room < 2.5 and not is_flat:
            return 1 if self._rung else 0
        # Replies that all took as long as each other did not wait for each other.
        is_even = self._slowest < self._seconds / self._n * NO_SLOWDOWN and (is_flat or not below)
        return -2 if is_even and room > 10 and self._rung - 1 not in self._pace else -1

    def _move(self, rung: int) -> None:
        self._rung = rung
        self.limit: int = math.ceil(self._ceiling / 2**rung)
        self._round += 1
        self._is_full = False
        self._n = self._tokens = 0
        self._seconds = self._slowest = 0.0


class Wall:
    """Stays at the most that the server accepted, and tries for more ever less often."""

    def __init__(self) -> None:
        self._refused: deque[int] = deque(maxlen=MOST)
        self.restart()

    def restart(self) -> None:
        self.limit = math.inf
        self._height = self._patience = self._n_answered = 0

    def answered(self) -> None:
        self._n_answered += 1
        if self._height and (beyond := self._n_answered - self._patience) >= 0:
            self.limit = self._height + 2 ** min(beyond // max(self._height, FIRST), 12)

    def refused(self, number: int, in_flight: int) -> None:
        """`number` is the request's place in the order of sending; `in_flight` is without it."""
        self._refused.append(number)
        # Failures do not come back in the order of sending.
        near = range(number - WALL_STREAK + 1, number + WALL_STREAK)
        if "x" * WALL_STREAK not in "".join("x" if n in self._refused else "." for n in near):
            return
        height = max(1, int(min(in_flight, self.limit)))
        if abs(height - self._height) > 1:
            self._patience = height
        elif self.limit > self._height:
            self._patience *= 2
        self._patience = max(height, min(self._patience, max(64, 8 * height)))
        self.limit = self._height = height
        self._n_answered = 0
