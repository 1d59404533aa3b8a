"""The least time between the starts of two requests."""

import math

# While concurrency is at a new peak, starts are spaced so that a whole round of requests takes
# this share of one reply's latency. A full server then refuses a few requests, not a burst.
RAMP_SHARE = 1 / 8
MAX_RAMP_GAP_S = 0.05
# A shorter gap is not worth a timer.
MIN_RAMP_GAP_S = 0.0001


class Pacer:
    """Spaces starts evenly under `requests_per_minute`, and otherwise only while ramping up."""

    def __init__(self, requests_per_minute: float | None) -> None:
        self._interval_s = 60 / requests_per_minute if requests_per_minute else None
        self._peak_in_flight = 0
        self._waiting_since: float | None = None
        self.next_start_at = -math.inf

    def waiting(self, now: float) -> None:
        """Note that a request is ready, and is held only until `next_start_at`."""
        if self._interval_s and self._waiting_since is None:
            self._waiting_since = now

    def started(self, now: float, in_flight: int, latency_s: float) -> float:
        """Note a start, and return the seconds that it waited for `requests_per_minute`."""
        if self._interval_s:
            self.next_start_at = now + self._interval_s
        elif in_flight > self._peak_in_flight:
            self._peak_in_flight = in_flight
            gap_s = min(latency_s / in_flight * RAMP_SHARE, MAX_RAMP_GAP_S)
            if gap_s > MIN_RAMP_GAP_S:
                self.next_start_at = now + gap_s
        waited_s = 0.0 if self._waiting_since is None else now - self._waiting_since
        self._waiting_since = None
        return waited_s
