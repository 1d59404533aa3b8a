"""Following one batch at a service until its results are stored."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from irwh.errors import InputError, IrwhError
from irwh.fetch.batch.entries import record_releases, service_api
from irwh.fetch.batch.results import draft_results
from irwh.fetch.batch.search import BatchSearch
from irwh.fetch.batch.submit import record_created
from irwh.fetch.locks import holding_model
from irwh.plan.runs import Run
from irwh.providers.batch_api import QUEUE_FULL, BatchApi, BatchState
from irwh.providers.failures import Failure, printable
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, now, rows
from irwh.store.store import Store

# The wait between two looks at a batch starts at `retry_backoff_s` and doubles, within these.
MIN_WAIT_S = 0.01
MAX_WAIT_S = 60.0
_NO_LINE = Failure("server_error", "the batch ended with no result for this request")


@dataclass(frozen=True)
class Ending:
    """What came of a batch."""

    n_responses: int = 0
    spent: float | None = None
    # The first message of each kind of failure.
    failure_kinds: dict[str, str] = field(default_factory=dict)


def open_batches(db: Connection, run: Run) -> list[Row]:
    """Those that the run waits for. Under the model's lock, nobody is still creating one."""
    return rows(db, "from open_batches where run_id = ? order by submitted_at", [run.run_id])


def next_wait_s(run: Run, last_wait_s: float) -> float:
    return min(max(2 * last_wait_s, run.config.retry_backoff_s, MIN_WAIT_S), MAX_WAIT_S)


class BatchWatch:
    def __init__(
        self,
        store: Store,
        run: Run,
        api: BatchApi,
        batch: Row,
        is_stopping: Callable[[], bool] = lambda: False,
    ) -> None:
        """`batch` is a row of `open_batches`, and `run` is one that waits for it."""
        self._store, self._is_stopping = store, is_stopping
        self._run_ids = [run.run_id, *filter(None, [batch["sent_for"]])]
        self._search = BatchSearch(store, api, batch)
        self.run, self.api = run, api
        self.fetch_id: str = batch["fetch_id"]
        self.batch_id: str | None = batch["batch_id"]
        self.n_requests: int = batch["n_requests"]
        self.state: BatchState | None = None

    @property
    def name(self) -> str:
        return f"batch {printable(self.batch_id)}" if self.batch_id else "a batch with no stored id"

    def check(self) -> Ending | None:
        """Ask the service once, and store the results if they are ready. Raises `Failure`."""
        if not (batch_id := self.batch_id or self._find()):
            return self._release({}) if self._search.was_never_created else None
        self.state = state = self.api.state(batch_id)
        if not state.has_ended:
            return None
        if state.failure and state.failure.kind == QUEUE_FULL and not state.result_paths:
            return self._release({QUEUE_FULL: self._safe_message(state.failure)})
        return self._store_results(state)

    def progress(self) -> str:
        if self.state:
            done = f", with {self.state.n_succeeded:,} done" if self.state.n_succeeded else ""
            return f"is {printable(self.state.status)}{done}"
        if candidates := self._search.candidates:
            listed = printable(" or ".join(sorted(candidates)))
            return f"may be {listed}, which only the results can prove"
        return "is not in the service's list yet; if that lasts two minutes, it is sent again"

    def _safe_message(self, failure: Failure) -> str:
        return printable(self.api.provider.credentials.redact_message(failure.message))

    def _find(self) -> str | None:
        if batch_id := self._search.batch_id():
            with self._store.open([]) as session:
                record_created(session, self.fetch_id, batch_id)
            self.batch_id = batch_id
        return batch_id

    def _release(self, failure_kinds: dict[str, str]) -> Ending:
        with self._store.open([]) as session:
            record_releases(session, [self.fetch_id])
        return Ending(failure_kinds=failure_kinds)

    def _store_results(self, state: BatchState) -> Ending:
        """The batch stays open until each request has a row, so after a kill it is read again."""
        with self._store.open(self._run_ids) as tx:
            files = [tx.space.new_file(".jsonl") for _ in state.result_paths]
            for path, file in zip(state.result_paths, files, strict=True):
                self.api.http.download(path, file)
            read = draft_results(tx, self.api, self.fetch_id, files)
            with holding_model(self._store, self.run.model_key, self._is_stopping):
                tx.commit()
            if read.n_successes < state.n_succeeded:
                # The rest is paid for, so it must not be sent again.
                message = f"its results hold {read.n_successes:,} of {state.n_succeeded:,} replies"
                raise Failure("cut_off", message)
            cause = state.failure or _NO_LINE
            message = self._safe_message(cause)
            leftover = {"kind": cause.kind, "message": message, "failed_at": now()}
            own = {"fetch_id": self.fetch_id}
            if tx.append("failures", sql_file("fetch/batch_leftovers"), own | leftover):
                read.failure_kinds.setdefault(cause.kind, message)
                tx.commit()
            [totals] = rows(tx.db, sql_file("fetch/batch_totals"), own)
        return Ending(failure_kinds=read.failure_kinds, **totals)


def cancel_batches(store: Store, run: Run) -> tuple[int, int]:
    """Cancel the run's batches at its service, and count their unanswered and answered requests.

    Those that the service does not know are left open.
    """
    with holding_model(store, run.model_key), store.open([run.run_id]) as session:
        batches = open_batches(session.db, run)
    watches = [BatchWatch(store, run, service_api(run), batch) for batch in batches]
    if watches and watches[0].api.provider.has_hidden_query:
        # The service would not know the batches, and they would be freed while they still run.
        raise InputError(
            f"The batches of {run.run_id} cannot be cancelled without the values in its URL's "
            "query, which are not stored. Name its config: irwh batch release --config FILE."
        )
    n_unanswered = n_answered = 0
    wait_s = 0.0
    while watches:
        time.sleep(wait_s)
        wait_s = next_wait_s(run, wait_s)
        for watch in watches.copy():
            if ending := _cancel(store, watch):
                n_answered += ending.n_responses
                n_unanswered += watch.n_requests - ending.n_responses
            if ending or not watch.state:
                watches.remove(watch)
    return n_unanswered, n_answered


def _cancel(store: Store, watch: BatchWatch) -> Ending | None:
    """Look at the batch once, and cancel it if it is running. One that is unknown has no state."""
    notice = store.listener.notice
    try:
        if ending := watch.check():
            return ending
        if not watch.state:
            notice("A batch with no stored id cannot be cancelled. If it runs, it is billed.")
        elif not watch.state.status.startswith("cancel"):
            watch.api.cancel(watch.state.batch_id)
            notice(f"Cancelling {watch.name}, which can take ten minutes.")
    except Failure as failure:
        said = printable(failure.message).rstrip(".")
        is_incomplete = watch.state and watch.state.has_ended and failure.kind == "cut_off"
        if failure.kind != "not_found" and not is_incomplete:
            raise IrwhError(f"Cannot cancel {watch.name}, so it is not released: {said}.") from None
        notice(f"Giving up {watch.name}, which may have been billed: {said}.")
        watch.state = None
    return None
