"""Putting requests in a batch, whether for a file or a service: ids, money, bytes and records."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import orjson

from irwh.errors import InputError
from irwh.fetch.accounts import Account
from irwh.fetch.budget import Budget
from irwh.plan.runs import Run
from irwh.providers import PROVIDERS, batch_provider_names, provider_for
from irwh.providers.base import Provider, Workload
from irwh.providers.batch_api import BatchApi, batch_api_of
from irwh.providers.http_provider import HttpProvider
from irwh.providers.openai_batches import OpenAIBatches
from irwh.providers.request import Request
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, now
from irwh.store.session import Session

# Enough of the prompt's hash to be unique, and short enough for an id of 64 characters.
ID_DIGITS = 32


def custom_id(fetch_id: str, request: Request) -> str:
    return f"{request.prompt_hash[:ID_DIGITS]}-{request.repeat_idx}-{fetch_id}"


def file_format(run: Run, workload: Workload | None = None) -> BatchApi:
    """For the run's batch files, at full price. Raises `InputError` if its provider has none."""
    provider = provider_for(_with_batch(run, False).config, workload)
    if isinstance(provider, HttpProvider) and provider.batch_url:
        return OpenAIBatches(provider)
    able = " or ".join(f'"{name}"' for name in batch_provider_names())
    raise InputError(
        f'{run.run_id} has provider "{run.config.provider}", which cannot write batch files. '
        f'Plan the run with "provider": {able}.'
    )


def service_api(
    run: Run, check_stop: Callable[[], None] = lambda: None, workload: Workload | None = None
) -> BatchApi:
    """The Batch API of the run's service, at its prices. Raises `InputError` if it has none."""
    provider = provider_for(_with_batch(run, True).config, workload)
    if isinstance(provider, HttpProvider) and (api := batch_api_of(type(provider))):
        return api(provider, check_stop)
    able = " or ".join(f'"{each.name}"' for each in PROVIDERS if batch_api_of(each))
    raise InputError(
        f'batch: provider "{provider.name}" has no Batch API. Remove batch, or use {able}.'
    )


def _with_batch(run: Run, batch: bool) -> Run:
    return replace(run, config=run.config.model_copy(update={"batch": batch}))


def reserve(
    db: Connection, run: Run, provider: Provider, account: Account | None, prompt_sizes: list[int]
) -> tuple[list[float | None], str | None]:
    """The most that each request can cost, as far as the cap goes, and why it goes no further."""
    if not (prompt_sizes and account and run.config.max_cost is not None):
        price, max_tokens = provider.configured_price(), provider.max_tokens
        return [price.ceiling(n, max_tokens) if price else None for n in prompt_sizes], None
    budget = Budget(db, run, provider, account)
    ceilings: list[float | None] = []
    for prompt_chars in prompt_sizes:
        if (ceiling := budget.reserve(prompt_chars)) is None:
            return ceilings, budget.refusal(prompt_chars)
        ceilings.append(ceiling)
    return ceilings, None


def entries(api: BatchApi, requests: Iterable[Request], fetch_id: str) -> Iterator[bytes]:
    return (orjson.dumps(api.entry(custom_id(fetch_id, each), each)) for each in requests)


class EntryWriter:
    """Deals entries out to files, in order."""

    def __init__(self, api: type[BatchApi], entries: Iterator[bytes]) -> None:
        self._api, self._entries = api, entries
        self._next = next(entries, None)

    def write(self, file: Path, max_requests: int, max_bytes: int) -> int:
        """Write as many as fit, or one that is too large alone, and count them."""
        api, n_written = self._api, 0
        with file.open("wb") as stream:
            stream.write(api.opening)
            while self._next and n_written < max_requests:
                entry = api.separator + self._next if n_written else self._next
                if n_written and stream.tell() + len(entry) + len(api.closing) > max_bytes:
                    break
                stream.write(entry)
                n_written += 1
                self._next = next(self._entries, None)
            stream.write(api.closing)
        return n_written


def record_batch(session: Session, fetch: Row, ceilings: list[float | None]) -> None:
    """Commit that the first requests of the queue are out, one for each ceiling."""
    parameters = {name: fetch[name] for name in ("model_key", "fetch_id")}
    parameters["ceilings"] = orjson.dumps(ceilings).decode()
    session.append("reservations", sql_file("fetch/batch_reservations"), parameters)
    session.append_rows("fetches", [fetch])
    session.commit()


def record_releases(session: Session, fetch_ids: Iterable[str]) -> None:
    """Commit that these batches are given up, which frees their requests and their ceilings."""
    session.append_rows("releases", [{"fetch_id": one, "released_at": now()} for one in fetch_ids])
    session.commit()
