"""What must hold before anything is stored or sent."""

from collections.abc import Sequence
from importlib import import_module
from threading import Thread

from irwh.errors import InputError
from irwh.fetch.batch.entries import service_api
from irwh.fetch.budget import required_price
from irwh.fetch.pending import runs_with_unsent
from irwh.plan.runs import Run
from irwh.providers import named_provider, provider_for
from irwh.providers.batch_api import BatchApi
from irwh.providers.failures import Failure
from irwh.providers.http_provider import HttpProvider
from irwh.providers.price_lists import PriceLists
from irwh.store.db import Connection, value


def check_ready(db: Connection, runs: Sequence[Run], price_lists: PriceLists) -> list[Run]:
    """The runs that have something to send or wait for. Raises `InputError` if one could not."""
    run_ids = {run.run_id for run in runs_with_unsent(db, runs)}
    if batch_ids := {run.run_id for run in runs if run.config.batch}:
        run_ids |= batch_ids & set(value(db, "select list(run_id) from open_batches") or ())
    unfinished = [run for run in runs if run.run_id in run_ids]
    check_sendable(unfinished, price_lists)
    if any(issubclass(named_provider(run.config), HttpProvider) for run in unfinished):
        # Half of this import is OpenSSL reading certificates, which can overlap with other work.
        Thread(target=import_module, args=["aiohttp"]).start()
    return unfinished


def check_sendable(runs: Sequence[Run], price_lists: PriceLists) -> None:
    """Raise `InputError` for a missing key, a missing price or a missing Batch API."""
    for run in runs:
        provider = service_api(run).provider if run.config.batch else provider_for(run.config)
        provider.check_ready()
        if run.config.max_cost is not None:
            required_price(provider, price_lists)
    apis = [service_api(run) for run in runs if run.config.batch]
    for api in {api.provider.endpoint.url: api for api in apis}.values():
        _check_offered(api)


def _check_offered(api: BatchApi) -> None:
    """Many servers have OpenAI's chat API and not its Batch API. Other errors can wait."""
    try:
        api.check_offered()
    except Failure as failure:
        if failure.kind == "not_found" or failure.status in (200, 501):
            raise InputError(
                f"batch: {api.provider.endpoint.host} has no Batch API (listing its batches gave "
                f"HTTP {failure.status}). Remove batch, or use irwh batch write for an engine that "
                "takes files."
            ) from None
