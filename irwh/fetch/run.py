"""Fetching what a run or job is missing: its provider, sender and ledger, put together and run."""

import asyncio
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from irwh.fetch.accounts import Account, holding_accounts
from irwh.fetch.budget import Budget
from irwh.fetch.control import Control
from irwh.fetch.cut_off_guard import CutOffGuard
from irwh.fetch.ledger import Ledger
from irwh.fetch.locks import WaitEndedError, holding_model
from irwh.fetch.model_guard import ModelGuard
from irwh.fetch.outcome import FetchOutcome
from irwh.fetch.pending import Pending
from irwh.fetch.recorder import Recorder
from irwh.fetch.rows import Rows
from irwh.fetch.sender import Sender, SendOptions
from irwh.fetch.stage import Stage
from irwh.fetch.supervisor import InterimTables, Supervisor
from irwh.listener import Listener
from irwh.plan.runs import Run
from irwh.providers import provider_for
from irwh.providers.base import Provider, Workload
from irwh.providers.price_lists import PriceLists
from irwh.store.db import value
from irwh.store.session import Session
from irwh.store.store import Store

OPEN_FILES = 4096
FAILED_FAST = "Another run stopped, under --fail-fast."


def fetch_run(
    store: Store,
    run: Run,
    *,
    interim: Callable[[], str] | None = None,
    stage: Stage | None = None,
    tidy: Callable[[], None] | None = None,
    price_lists: PriceLists | None = None,
    accounts: Mapping[str, Account] | None = None,
    control: Control | None = None,
    label: str | None = None,
) -> FetchOutcome:
    """Fetch and store the run's missing responses. A second Ctrl-C raises `KeyboardInterrupt`.

    `interim` gives the table that is shown on the way, and `stage` limits the fetch to one look.
    `tidy` is called every few minutes.
    Pass the `price_lists` that `check_ready` was given, so that none is downloaded again.
    The fetches of one command share a `control`, and the `accounts` that the command holds.
    """
    config, control = run.config, control or Control()
    if control.is_stopping:
        return control.outcome
    with ExitStack() as held:
        if accounts is None:
            accounts = held.enter_context(holding_accounts(store, [run]))
        try:
            held.enter_context(holding_model(store, run.model_key, lambda: control.is_stopping))
        except WaitEndedError:
            return control.outcome
        session = held.enter_context(store.open([run.run_id]))
        pending = Pending(session.db, run, stage)
        if not pending.size:
            return FetchOutcome()
        cut_offs = CutOffGuard(session.db, run)
        if cut_offs.stop_reason:
            _fail_fast(run, control, cut_offs.stop_reason)
            return FetchOutcome(stop_reason=cut_offs.stop_reason)
        query = "select max(prompt_chars) from wanted_requests where run_id = ?"
        longest = value(session.db, query, [run.run_id])
        provider = provider_for(config, Workload(longest, pending.take_gold, store.listener.notice))
        provider.check_ready()
        account, budget = accounts.get(run.run_id), None
        if config.max_cost is not None:
            budget = Budget(session.db, run, provider, accounts[run.run_id], price_lists)
            held.callback(budget.close)
        sender, ledger = _sender_and_ledger(
            store, session, run, pending, provider, cut_offs, budget
        )

        def own_stop_reason() -> str | None:
            return ledger.disk_error or sender.stop_reason or cut_offs.stop_reason

        listener = store.listener if config.show_progress else Listener()
        tables = None
        if interim and config.show_progress and config.progress_summary_interval:
            tables = InterimTables(interim, config.progress_summary_interval)
        notice = store.listener.notice
        supervisor = Supervisor(sender, ledger, control, tidy or store.tidy, notice, tables)
        label = label or config.display_name

        @contextmanager
        def reporting() -> Iterator[Callable[[], None]]:
            def report() -> None:
                _fail_fast(run, control, own_stop_reason())
                listener.delayed(label, sender.delays())
                progress(ledger.n_fresh, sender.n_given_up, ledger.spent)

            with listener.fetching(label, pending.size) as progress:
                yield report

        _send_supervised(provider, sender, ledger, supervisor, control, reporting())
        if account and not budget:
            # It has no cap, but other runs of its study do.
            account.settle(0.0, ledger.spent or 0.0, n_ended=0)
    return FetchOutcome(
        (ledger.fetch_id,),
        ledger.n_fresh,
        ledger.spent,
        stop_reason=own_stop_reason() or control.stop_reason,
        is_interrupted=control.n_signals > 0,
    )


def _fail_fast(run: Run, control: Control, stop_reason: str | None) -> None:
    if stop_reason and not run.config.continue_on_error:
        control.stop(FAILED_FAST)


def _sender_and_ledger(
    store: Store,
    session: Session,
    run: Run,
    pending: Pending,
    provider: Provider,
    cut_offs: CutOffGuard,
    budget: Budget | None,
) -> tuple[Sender, Ledger]:
    config = run.config
    guard = None
    if provider.is_self_hosted:
        query = "select distinct model_digest, reported_model from stored.responses"
        own = session.db.execute(f"{query} where model_key = ?", [run.model_key])
        guard = ModelGuard(provider, own.fetchall())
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
    recorder = Recorder(rows, ledger, budget, provider.max_tokens)
    sender: Sender = Sender(iter(pending), send, recorder, options)
    return sender, ledger


def _send_supervised(
    provider: Provider,
    sender: Sender,
    ledger: Ledger,
    supervisor: Supervisor,
    control: Control,
    progress: AbstractContextManager[Callable[[], None]],
) -> None:
    """Run the sender to its end on a thread of its own, then close the ledger."""

    async def send_all() -> None:
        async with provider.connect():
            await sender.run()

    with more_open_files(), control.catching_signals(), control.controlling(sender):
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
            if control.n_signals > 1:
                raise KeyboardInterrupt from None
            raise
        finally:
            ledger.close()


@contextmanager
def more_open_files() -> Iterator[None]:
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
