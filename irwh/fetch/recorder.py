"""Bookkeeping for each attempt: its rows go to the ledger, and its cost to the budget."""

from typing import Protocol

from irwh.fetch.backlog import Job
from irwh.fetch.rows import Rows
from irwh.providers.failures import UNKNOWN_BILL, Failure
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

    def settle(self, ceiling: float, cost: float | None) -> None: ...

    def refusal(self, prompt_chars: int) -> str: ...


class Recorder:
    def __init__(self, rows: Rows, ledger: RowSink, budget: SpendingCap | None) -> None:
        self._rows = rows
        self._budget = budget
        self.ledger = ledger

    def reserve(self, job: Job) -> str | None:
        """Reserve the most that the job's next attempt can cost, or say why it does not fit."""
        if self._budget is None:
            return None
        ceiling = self._budget.reserve(job.request.prompt_chars)
        if ceiling is None:
            return self._budget.refusal(job.request.prompt_chars)
        job.ceiling = ceiling
        # Written before sending, so that the cap still counts this request after a crash.
        row = self._rows.reservation(job.request, job.n_attempts + 1, ceiling)
        self.ledger.add("reservations", row)
        return None

    def response(self, job: Job, reply: Reply, latency_s: float) -> Row:
        row = self._rows.response(job.request, reply, job.n_attempts)
        row["latency_s"], row["rate_limit_sleep_s"] = latency_s, job.slept_s
        self.ledger.add("responses", row)
        if self._budget:
            self._budget.settle(job.ceiling, row["cost"])
        return row

    def failure(self, job: Job, failure: Failure, is_final: bool) -> Row:
        row = self._rows.failure(job.request, failure, job.n_attempts, is_final)
        self.ledger.add("failures", row)
        # An attempt whose bill is unknown keeps its reservation.
        if self._budget and failure.kind not in UNKNOWN_BILL:
            self._budget.settle(job.ceiling, row["cost"])
        return row
