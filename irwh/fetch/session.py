"""One fetch: its provider, sender and ledger, put together and run."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

from irwh.fetch.budget import Budget
from irwh.fetch.failures import Failure
from irwh.fetch.ledger import Ledger
from irwh.fetch.prices import configured_price
from irwh.fetch.providers import provider_for
from irwh.fetch.replies import Reply, Rows
from irwh.fetch.sender import Sender
from irwh.fetch.watch import Watch
from irwh.fetch.weights import Weights
from irwh.fetch.work import Request, Work
from irwh.listener import Listener
from irwh.plan.runs import Run
from irwh.store.db import Connection, value
from irwh.store.store import Store

if TYPE_CHECKING:
    from irwh.fetch.http import Http

OPEN_FILES = 4096


class Session:
    def __init__(self, store: Store, db: Connection, run: Run, work: Work) -> None:
        self._store, self._work = store, work
        config = self._config = run.config
        longest = value(db, "select max(prompt_chars) from trials where run_id = ?", [run.run_id])
        provider = self._provider = provider_for(config, longest)
        self._authorization = provider.endpoint.authorization()
        budget = None if config.max_cost is None else Budget(store, run, provider)
        self._weights = Weights(db, run.model_key, provider) if provider.holds_weights else None
        self.ledger = Ledger(store, run, provider.max_tokens)
        price = budget.price if budget else configured_price(provider)
        rows = Rows(self.ledger.fetch_id, run.model_key, price)
        # The first reply shows whether the price is true, and whether the model is the same.
        starts_alone = bool(budget or (self._weights and self._weights.names))
        self._sender = Sender(config, iter(work), rows, self.ledger, budget, starts_alone)

    @property
    def stop_reason(self) -> str | None:
        return self.ledger.disk_error or self._sender.stop_reason

    def fetch(
        self, interim: Callable[[], str] | None, is_decided: Callable[[], bool] | None
    ) -> Watch:
        config = self._config
        interval = config.progress_summary_interval if config.show_progress else 0
        watch = Watch(
            self._sender,
            self.ledger,
            self._store.tidy,
            self._store.listener.notice,
            interim,
            interval,
            is_decided,
        )
        listener = self._store.listener if config.show_progress else Listener()
        fetching = listener.fetching(config.label or config.model, self._work.size)
        _allow_open_files()
        with watch.catching_signals():
            try:
                # The loop has a thread of its own, since in a notebook this one already runs one.
                with fetching as progress, ThreadPoolExecutor(1) as pool:
                    sending = pool.submit(asyncio.run, self._send_all())
                    try:
                        watch.until_done(sending, progress)
                    finally:
                        # Whatever went wrong here, the requests in flight are paid for.
                        self._sender.stop()
                sending.result()
            except Exception:
                # DuckDB turns the second Ctrl-C into an error of its own.
                if watch.n_signals > 1:
                    raise KeyboardInterrupt from None
                raise
            finally:
                self.ledger.close()
        return watch

    async def _send_all(self) -> None:
        provider = self._provider
        if not provider.endpoint.url:
            await self._sender.run(partial(provider.send, cast("Http", None)))
            return
        from irwh.fetch.http import Http

        key = {"Authorization": self._authorization} if self._authorization else {}
        timeout_s = self._config.request_timeout_s
        async with Http(provider.endpoint, provider.headers | key, timeout_s) as http:
            await self._sender.run(partial(self._send, http))

    async def _send(self, http: "Http", request: Request) -> Reply:
        try:
            return await (self._weights or self._provider).send(http, request)
        except Failure as failure:
            failure.message = http.scrubbed(failure.message)
            if failure.kind == "too_long":
                advice = self._provider.too_long_advice
                failure.message = f"{failure.message[:800].rstrip('.')}. {advice}."
            raise


def _allow_open_files() -> None:
    """Each request in flight holds a socket, and macOS allows a process 256 files at first."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            with suppress(ValueError):
                wanted = OPEN_FILES if hard < 0 else min(OPEN_FILES, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
