"""The requests that wait to be sent: new ones in their order, and retries by when they are due."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field

from irwh.providers.request import Request


@dataclass(slots=True, order=True)
class Queued:
    """A request, with what has happened to it so far."""

    due_at: float
    request: Request = field(compare=False)
    n_attempts: int = 0
    # Attempts that do not count against `max_retries`.
    n_free_retries: int = 0
    # Failed attempts that the provider may bill.
    n_unknown_bills: int = 0
    # Time spent waiting for `requests_per_minute`.
    slept_s: float = 0.0
    # The dollars that are reserved under `max_cost` for the current attempt.
    ceiling: float = 0.0


class Backlog:
    def __init__(self, requests: Iterator[Request]) -> None:
        self._requests = requests
        self._retries: list[Queued] = []
        self._head: Queued | None = None

    @property
    def next_retry_at(self) -> float | None:
        return self._retries[0].due_at if self._retries else None

    def peek(self, now: float, prefers_new: bool) -> Queued | None:
        """What to send next, which stays the same until `pop`. Due retries normally go first."""
        if self._head is None:
            is_retry_due = bool(self._retries) and self._retries[0].due_at <= now
            if (prefers_new or not is_retry_due) and (request := next(self._requests, None)):
                self._head = Queued(now, request)
            elif is_retry_due:
                self._head = heapq.heappop(self._retries)
        return self._head

    def pop(self) -> None:
        self._head = None

    def retry(self, queued: Queued, due_at: float) -> None:
        queued.due_at = due_at
        heapq.heappush(self._retries, queued)
