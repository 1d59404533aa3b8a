"""Fetching what a run is missing."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from threading import Thread

from irwh.fetch.locks import sole_writer
from irwh.fetch.work import Work, count_pending
from irwh.plan.runs import Run
from irwh.store.store import Store


@dataclass(frozen=True)
class FetchOutcome:
    # None if there was nothing to send.
    fetch_id: str | None = None
    n_fresh: int = 0
    spent: float | None = None
    # Why the fetch ended early, with the next step.
    stop_reason: str | None = None
    is_interrupted: bool = False
    is_decided: bool = False


def fetch_run(
    store: Store,
    run: Run,
    *,
    interim: Callable[[], str] | None = None,
    is_decided: Callable[[], bool] | None = None,
) -> FetchOutcome:
    """Fetch and store the run's missing responses. A second Ctrl-C raises `KeyboardInterrupt`.

    `interim` gives the table that is shown on the way, and `is_decided` says when to stop early.
    """
    # A finished run need not wait for another that is fetching from its model.
    with store.connect([run.run_id], through="fetch") as db:
        if not count_pending(db, run):
            return FetchOutcome()
    if run.config.provider != "mock":
        # Half of this import is OpenSSL reading certificates, which can overlap with the queries.
        Thread(target=import_module, args=["aiohttp"]).start()
    with sole_writer(store, run), store.connect([run.run_id], through="fetch") as db:
        work = Work(store.root, db, run)
        if not work.size:
            return FetchOutcome()
        if is_decided and is_decided():
            return FetchOutcome(is_decided=True)
        from irwh.fetch.session import Session

        session = Session(store, db, run, work)
        watch = session.fetch(interim, is_decided)
    ledger = session.ledger
    return FetchOutcome(
        ledger.fetch_id,
        ledger.n_fresh,
        ledger.spent,
        session.stop_reason,
        watch.n_signals > 0,
        watch.is_decided,
    )
