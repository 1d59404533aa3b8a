"""A circuit breaker: it pauses all sending during an outage, and ends a hopeless fetch."""

import math

from irwh.fetch.retry import RetryPolicy

# An "idle failure" is a retryable one that leaves no other request in flight.
# This many, with no reply between them, are an outage.
OUTAGE_FAILURES = 3
# The fetch ends after this many rejected prompts with no reply between them, or after this many
# idle failures more than `max_retries`.
MAX_STREAK = 20
# The user is told of a pause that is at least this long.
NOTICEABLE_PAUSE_S = 1.0


class CircuitBreaker:
    def __init__(self, retry: RetryPolicy) -> None:
        self._retry = retry
        self._n_rejected = 0
        self.n_idle_failures = 0
        self.paused_until = -math.inf
        # The failure that is holding up every request, for the user.
        self.pause_reason: str | None = None

    @property
    def is_outage(self) -> bool:
        return self.n_idle_failures >= OUTAGE_FAILURES

    @property
    def is_hopeless(self) -> bool:
        return (
            self._n_rejected >= MAX_STREAK
            or self.n_idle_failures >= MAX_STREAK + self._retry.max_retries
        )

    def answered(self) -> None:
        self.n_idle_failures = self._n_rejected = 0
        self.pause_reason = None

    def rejected(self) -> None:
        self._n_rejected += 1

    def failed_while_idle(self, now: float, asked_wait_s: float, reason: str) -> None:
        """Pause for as long as the server asked. In an outage, back off `max_retries` times."""
        self.n_idle_failures += 1
        n_pauses = self.n_idle_failures - OUTAGE_FAILURES + 1
        pause_s = asked_wait_s
        if 0 < n_pauses <= self._retry.max_retries:
            pause_s = max(pause_s, self._retry.backoff_s(n_pauses))
        if pause_s:
            self.paused_until = now + pause_s
        if pause_s >= NOTICEABLE_PAUSE_S:
            self.pause_reason = reason
