"""Bookkeeping for each attempt: its rows go to the ledger, and its cost to the budget."""

from typing import Protocol

from irwh.fetch.backlog import Queued
from irwh.fetch.rows import Rows
from irwh.providers.failures import Failure
from irwh.providers.replies import Reply
from irwh.store.db import Row


class RowSink(Protocol):
    """What sending needs of a `Ledger`."""

    disk_error: str | None

    def has_room(self, in_flight: int) -> bool:
        """Whether one more request may start. False without a `disk_error` means "not now"."""

    def add(self, table: str, row: Row) -> None: ...


class SpendingCap(Protocol):
    """What sending needs of a `Budget`."""

    def reserve(self, prompt_chars: int) -> float | None: ...

    def settle(self, ceiling: float, row: Row) -> None: ...

    @property
    def has_requests_in_flight(self) -> bool: ...

    def refusal(self, prompt_chars: int) -> str: ...


class Recorder:
    def __init__(
        self, rows: Rows, ledger: RowSink, budget: SpendingCap | None, max_tokens: int = 0
    ) -> None:
        self._rows = rows
        self._budget = budget
        self._max_tokens = max_tokens
        self.ledger = ledger

    @property
    def may_free_money(self) -> bool:
        """Whether the study has a request in flight, which may cost less than it reserved."""
        return self._budget is not None and self._budget.has_requests_in_flight

    def reserve(self, queued: Queued) -> str | None:
        """Reserve the most that the request's next attempt can cost, or say why it does not fit."""
        if self._budget is None:
            return None
        ceiling = self._budget.reserve(queued.request.prompt_chars)
        if ceiling is None:
            return self._budget.refusal(queued.request.prompt_chars)
        queued.ceiling = ceiling
        # Written before sending, so that the cap still counts this request after a crash.
        row = self._rows.reservation(queued.request, queued.n_attempts + 1, ceiling)
        self.ledger.add("reservations", row)
        return None

    def response(self, queued: Queued, reply: Reply, latency_s: float) -> Row:
        row = self._rows.response(queued.request, reply, queued.n_attempts)
        row["latency_s"], row["rate_limit_sleep_s"] = latency_s, queued.slept_s
        self.ledger.add("responses", row)
        if self._budget:
            self._budget.settle(queued.ceiling, row)
        return row

    def failure(self, queued: Queued, failure: Failure, is_final: bool, latency_s: float) -> Row:
        request, attempt = queued.request, queued.n_attempts
        row = self._rows.failure(request, failure, attempt, is_final, latency_s)
        self.ledger.add("failures", row)
        if self._budget:
            self._budget.settle(queued.ceiling, row)
        elif row["is_bill_unknown"] and self._rows.price:
            # For a cap that the study gets later.
            ceiling = self._rows.price.ceiling(request.prompt_chars, self._max_tokens)
            self.ledger.add("reservations", self._rows.reservation(request, attempt, ceiling))
        return row
