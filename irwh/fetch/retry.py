"""Whether a failed request is retried, and when: capped exponential backoff with jitter."""

from dataclasses import dataclass
from random import Random

from irwh.fetch.backlog import Queued
from irwh.providers.failures import GIVE_UP, Failure

# The wait doubles up to the smaller of these two, unless the first wait is longer still.
MAX_BACKOFF_S = 15.0
MAX_BACKOFF_FACTOR = 30
# Each wait is lengthened by a random share, up to this.
JITTER = 0.5
# How many 429s of one request may be blamed on our own probing of the server's capacity.
MAX_FREE_RETRIES = 5
# Each retry after an unknown bill may be paid for again, so there are at most this many.
MAX_UNKNOWN_BILL_RETRIES = 2


@dataclass(frozen=True)
class RetryPolicy:
    max_retries: int
    first_backoff_s: float
    random: Random

    def backoff_s(self, n_failures: int) -> float:
        """The wait after this many failures in a row."""
        # The exponent is bounded only so that the power cannot overflow.
        factor = min(2.0 ** min(max(n_failures - 1, 0), 64), MAX_BACKOFF_FACTOR)
        wait_s = max(self.first_backoff_s, min(self.first_backoff_s * factor, MAX_BACKOFF_S))
        return wait_s * self.random.uniform(1, 1 + JITTER)

    def grant_free_retry(self, queued: Queued) -> None:
        """Do not count the request's last attempt against `max_retries`, up to a limit."""
        queued.n_free_retries = min(queued.n_free_retries + 1, MAX_FREE_RETRIES)

    def gives_up(self, queued: Queued, failure: Failure) -> bool:
        return (
            failure.kind in GIVE_UP
            or queued.n_attempts - queued.n_free_retries > self.max_retries
            or queued.n_unknown_bills > MAX_UNKNOWN_BILL_RETRIES
        )

    def wait_s(self, queued: Queued, failure: Failure) -> float:
        """The backoff, or the wait that the server asked for if that is longer."""
        return max(self.backoff_s(queued.n_attempts - queued.n_free_retries), failure.wait_s or 0)
