"""Fetching what a run is missing: its provider, sender and ledger, put together and run."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import import_module
from threading import Thread

from irwh.fetch.budget import Budget
from irwh.fetch.cut_off_guard import CutOffGuard
from irwh.fetch.ledger import Ledger
from irwh.fetch.locks import sole_writer
from irwh.fetch.model_guard import ModelGuard
from irwh.fetch.outcome import FetchOutcome
from irwh.fetch.pending import Pending
from irwh.fetch.recorder import Recorder
from irwh.fetch.rows import Rows
from irwh.fetch.sender import Sender, SendOptions
from irwh.fetch.stage import Stage
from irwh.fetch.supervisor import InterimTables, Supervisor
from irwh.listener import FetchProgress, Listener
from irwh.plan.runs import Run
from irwh.providers import named_provider, provider_for
from irwh.providers.base import Provider, Workload
from irwh.providers.http_provider import HttpProvider
from irwh.providers.price_lists import PriceLists
from irwh.store.db import value
from irwh.store.session import Session
from irwh.store.store import Store

OPEN_FILES = 4096


def fetch_run(
    store: Store,
    run: Run,
    *,
    interim: Callable[[], str] | None = None,
    stage: Stage | None = None,
    tidy: Callable[[], None] | None = None,
    price_lists: PriceLists | None = None,
) -> FetchOutcome:
    """Fetch and store the run's missing responses. A second Ctrl-C raises `KeyboardInterrupt`.

    `interim` gives the table that is shown on the way, and `stage` limits the fetch to one look.
    `tidy` is called every few minutes.
    Pass the `price_lists` that `check_ready` was given, so that none is downloaded again.
    """
    config = run.config
    if issubclass(named_provider(config), HttpProvider):
        # Half of this import is OpenSSL reading certificates, which can overlap with the queries.
        Thread(target=import_module, args=["aiohttp"]).start()
    with sole_writer(store, run), store.open([run.run_id]) as session:
        pending = Pending(session.db, run, stage)
        if not pending.size:
            return FetchOutcome()
        cut_offs = CutOffGuard(session.db, run)
        if cut_offs.stop_reason:
            return FetchOutcome(stop_reason=cut_offs.stop_reason)
        longest = value(session.db, "select max(prompt_chars) from wanted_requests")
        workload = Workload(longest, pending.take_gold, store.listener.notice)
        provider = provider_for(config, workload)
        provider.check_ready()
        sender, ledger = _sender_and_ledger(
            store, session, run, pending, provider, cut_offs, price_lists
        )

        listener = store.listener if config.show_progress else Listener()
        tables = None
        if interim and config.show_progress and config.progress_summary_interval:
            tables = InterimTables(interim, config.progress_summary_interval)
        supervisor = Supervisor(sender, ledger, tidy or store.tidy, store.listener.notice, tables)
        progress = listener.fetching(config.label or config.model, pending.size)
        _send_supervised(provider, sender, ledger, supervisor, progress)
    return FetchOutcome(
        (ledger.fetch_id,),
        ledger.n_fresh,
        ledger.spent,
        stop_reason=ledger.disk_error or sender.stop_reason or cut_offs.stop_reason,
        is_interrupted=supervisor.n_signals > 0,
    )


def _sender_and_ledger(
    store: Store,
    session: Session,
    run: Run,
    pending: Pending,
    provider: Provider,
    cut_offs: CutOffGuard,
    price_lists: PriceLists | None,
) -> tuple[Sender, Ledger]:
    config = run.config
    budget = None if config.max_cost is None else Budget(store, run, provider, price_lists)
    guard = None
    if provider.is_self_hosted:
        query = "select distinct model_digest, reported_model from stored.responses"
        guard = ModelGuard(provider, session.db.execute(query).fetchall())
    options = SendOptions(
        parallel_workers=config.parallel_workers,
        requests_per_minute=config.requests_per_minute,
        request_timeout_s=config.request_timeout_s,
        max_retries=config.max_retries,
        retry_backoff_s=config.retry_backoff_s,
        continue_on_error=config.continue_on_error,
        server_queues=provider.queues_requests,
        # The first reply shows whether the price is right, and whether the model is the same.
        starts_alone=bool(budget or (guard and guard.expected_names)),
    )
    ledger = Ledger(store, session, run, provider.max_tokens)
    rows = Rows(ledger.fetch_id, budget.price if budget else provider.configured_price())
    # The lambda puts off reading `sender` until it exists.
    send = cut_offs.watching(guard.send if guard else provider.send, stop=lambda: sender.stop())
    sender: Sender = Sender(iter(pending), send, Recorder(rows, ledger, budget), options)
    return sender, ledger


def _send_supervised(
    provider: Provider,
    sender: Sender,
    ledger: Ledger,
    supervisor: Supervisor,
    progress: AbstractContextManager[FetchProgress],
) -> None:
    """Run the sender to its end on a thread of its own, then close the ledger."""

    async def send_all() -> None:
        async with provider.connect():
            await sender.run()

    with _more_open_files(), supervisor.catching_signals():
        try:
            # The calling thread cannot run the event loop: in a notebook it already runs one.
            with progress as report, ThreadPoolExecutor(1) as pool:
                sending = pool.submit(asyncio.run, send_all())
                try:
                    supervisor.until_done(sending, report)
                finally:
                    # Even after an error here, wait for the requests in flight: they are paid for.
                    sender.stop()
            sending.result()
        except Exception:
            # DuckDB turns the second Ctrl-C into an error of its own.
            if supervisor.n_signals > 1:
                raise KeyboardInterrupt from None
            raise
        finally:
            ledger.close()


@contextmanager
def _more_open_files() -> Iterator[None]:
    """Each request in flight holds a socket, and macOS allows a process 256 files by default."""
    if sys.platform == "win32":
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if not 0 <= soft < OPEN_FILES:
        yield
        return
    with suppress(ValueError):
        wanted = OPEN_FILES if hard < 0 else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
