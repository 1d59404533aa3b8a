"""Handing the pending requests of runs and jobs to a batch engine, as files of JSON lines."""

import math
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import orjson

from irwh.errors import InputError
from irwh.fetch.accounts import Account, holding_accounts
from irwh.fetch.batch_results import batch_provider, custom_id
from irwh.fetch.budget import Budget
from irwh.fetch.ledger import fetch_row
from irwh.fetch.locks import holding_model
from irwh.fetch.pending import Pending
from irwh.plan.runs import Run
from irwh.providers.base import Provider
from irwh.providers.http_provider import HttpProvider
from irwh.providers.request import Request
from irwh.resources import sql_file
from irwh.store.db import Row, now, value
from irwh.store.session import Session
from irwh.store.store import Store
from irwh.text import counted, dollars

# The most that a hosted Batch API takes in one file.
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
MAX_SHARDS = 100_000


@dataclass(frozen=True)
class BatchWritten:
    files: tuple[Path, ...]
    n_requests: int
    # The model's requests that earlier files still hold.
    n_held: int
    ceiling: float | None
    # Why some pending requests were not written.
    stop_reason: str | None

    def __str__(self) -> str:
        most = "" if self.ceiling is None else f", costing at most {dollars(self.ceiling)}"
        files = counted(len(self.files), "file")
        lines = [f"Wrote {counted(self.n_requests, 'request')} to {files}{most}."]
        lines += [f"  {file}" for file in self.files]
        if self.n_held:
            lines.append(
                f"{self.n_held:,} more are in earlier files: irwh batch read takes their output, "
                "and irwh batch release gives them up."
            )
        return "\n".join([*lines, *filter(None, [self.stop_reason])])


@dataclass(frozen=True)
class BatchReleased:
    n_released: int

    def __str__(self) -> str:
        return f"Released {self.n_released:,} requests, which can now be fetched or written again."


def write_batch(store: Store, run: Run, folder: Path, shards: int | None = None) -> BatchWritten:
    """`write_batches` for one run or job."""
    return write_batches(store, [run], folder, shards)[run.run_id]


def write_batches(
    store: Store, runs: Sequence[Run], folder: Path, shards: int | None = None
) -> dict[str, BatchWritten]:
    """Write the requests that are neither answered nor in a file, as far as `max_cost` allows."""
    providers = [batch_provider(run) for run in runs]
    for provider in providers:
        _check(provider, shards)
    written = {}
    with holding_accounts(store, runs) as accounts:
        for run, provider in zip(runs, providers, strict=True):
            account = accounts.get(run.run_id)
            with holding_model(store, run.model_key), store.open([run.run_id]) as session:
                try:
                    written[run.run_id] = _write(session, run, provider, account, folder, shards)
                except OSError as error:
                    raise InputError(f"Cannot write the batch in {folder}: {error}.") from None
    return written


def release_batch(store: Store, run: Run) -> BatchReleased:
    """Give up every batch that holds a request of this run. Its output can still be read."""
    with holding_model(store, run.model_key), store.open() as tx:
        held = dict(tx.db.execute(sql_file("fetch/batches_of_run"), [run.run_id]).fetchall())
        tx.append_rows("releases", [{"fetch_id": each, "released_at": now()} for each in held])
        tx.commit()
    return BatchReleased(sum(held.values()))


def _write(
    session: Session,
    run: Run,
    provider: HttpProvider,
    account: Account | None,
    folder: Path,
    shards: int | None,
) -> BatchWritten:
    """Stage the files, record the batch, and only then show the files.

    In the other order a kill could get the requests paid for twice. In this order it can leave
    recorded files staged, so those of earlier calls are shown too.
    """
    n_held = value(session.db, "select count(*) from batched where model_key = ?", [run.model_key])
    pending = Pending(session.db, run)
    ceilings: list[float | None] = []
    refusal = None
    if pending.size:
        budget = None
        if account and run.config.max_cost is not None:
            budget = Budget(session.db, run, provider, account)
        ceilings, refusal = _ceilings(pending, provider, budget)
    if ceilings:
        fetch = fetch_row(run, "batch")
        staging = _staging_folder(folder, run, fetch["fetch_id"])
        staging.mkdir(parents=True)
        lines = _lines(islice(pending, len(ceilings)), provider, fetch["fetch_id"])
        _write_files(lines, len(ceilings), shards, staging)
        _record(session, fetch, ceilings)
    files, n_shown = _show_staged(session, run, folder)
    most = sum(filter(None, ceilings)) if ceilings and ceilings[0] is not None else None
    return BatchWritten(files, n_shown, n_held + len(ceilings) - n_shown, most, refusal)


def _staging_folder(folder: Path, run: Run, fetch_id: str) -> Path:
    return folder / f".irwh-{run.model_key}-{fetch_id}"


def _show_staged(session: Session, run: Run, folder: Path) -> tuple[tuple[Path, ...], int]:
    """Move the staged files of batches that are out into the folder, and delete unrecorded ones.

    Gives those batches' files, and how many requests they hold.
    """
    query = "select fetch_id, count(*) from batched group by fetch_id"
    batches = dict(session.db.execute(query).fetchall())
    own = set(value(session.db, "select list(fetch_id) from stored.fetches") or ())
    files: list[Path] = []
    n_requests = 0
    for staging in sorted(folder.glob(_staging_folder(folder, run, "*").name)):
        fetch_id = staging.name.rpartition("-")[2]
        if fetch_id in batches:
            for draft in staging.iterdir():
                draft.rename(folder / f"batch-{fetch_id}-{draft.name}.jsonl")
            written = folder.glob(f"batch-{fetch_id}-*.jsonl")
            files += sorted(written, key=lambda file: int(file.stem.rpartition("-")[2]))
            n_requests += batches[fetch_id]
            staging.rmdir()
        elif fetch_id not in own:
            shutil.rmtree(staging)
    return tuple(files), n_requests


def _check(provider: Provider, shards: int | None) -> None:
    if shards is not None and not 1 <= shards <= MAX_SHARDS:
        raise InputError(f"--shards: {shards} should be from 1 to {MAX_SHARDS:,}.")
    provider.check_extra_body()


def _ceilings(
    pending: Pending, provider: Provider, budget: Budget | None
) -> tuple[list[float | None], str | None]:
    """The most that each request can cost, as far as the cap goes, and why it goes no further."""
    price = provider.configured_price()
    ceilings: list[float | None] = []
    for prompt_chars in pending.prompt_sizes():
        if not budget:
            ceilings.append(price.ceiling(prompt_chars, provider.max_tokens) if price else None)
        elif (ceiling := budget.reserve(prompt_chars)) is not None:
            ceilings.append(ceiling)
        else:
            return ceilings, budget.refusal(prompt_chars)
    return ceilings, None


def _lines(requests: Iterator[Request], provider: HttpProvider, fetch_id: str) -> Iterator[bytes]:
    for request in requests:
        line = {
            "custom_id": custom_id(fetch_id, request),
            "method": "POST",
            "url": provider.batch_url,
            "body": provider.body(request),
        }
        yield orjson.dumps(line) + b"\n"


def _write_files(lines: Iterator[bytes], n: int, shards: int | None, folder: Path) -> None:
    """Even shards if their number is given, and else files as large as the API takes."""
    files: list[Path] = []
    line = next(lines, None)
    n_written = 0
    while line:
        files.append(folder / str(len(files)))
        end = math.ceil(n * len(files) / min(shards, n)) if shards else n_written + MAX_REQUESTS
        with files[-1].open("wb") as file:
            while line and n_written < end:
                if not shards and file.tell() and file.tell() + len(line) > MAX_BYTES:
                    break
                file.write(line)
                n_written += 1
                line = next(lines, None)


def _record(session: Session, fetch: Row, ceilings: list[float | None]) -> None:
    parameters = {name: fetch[name] for name in ("model_key", "fetch_id")}
    parameters["ceilings"] = orjson.dumps(ceilings).decode()
    session.append("reservations", sql_file("fetch/batch_reservations"), parameters)
    session.append_rows("fetches", [fetch])
    session.commit()
