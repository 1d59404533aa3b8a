"""Handing a run's pending requests to a batch engine, as files of JSON lines."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import orjson

from irwh.errors import InputError
from irwh.fetch.batch_results import batch_provider, custom_id
from irwh.fetch.budget import Budget
from irwh.fetch.ledger import fetch_row
from irwh.fetch.locks import sole_writer
from irwh.fetch.pending import Pending
from irwh.plan.runs import Run
from irwh.providers.base import Provider
from irwh.providers.http_provider import HttpProvider
from irwh.providers.request import Request
from irwh.store.db import Connection, Row, now, parquet_scan, value
from irwh.store.parts import write_parquet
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
    """Write the requests that are neither answered nor in a file, as far as `max_cost` allows."""
    provider = batch_provider(run)
    _check(provider, shards)
    with sole_writer(store, run), store.connect([run.run_id], through="fetch") as db:
        n_held = value(db, "select count(*) from batched")
        pending = Pending(store.root, db, run)
        if not pending.size:
            return BatchWritten((), 0, n_held, None, None)
        budget = None if run.config.max_cost is None else Budget(store, run, provider)
        ceilings, refusal = _ceilings(pending, provider, budget)
        if not ceilings:
            return BatchWritten((), 0, n_held, None, refusal)
        fetch = fetch_row(run, "batch")
        lines = _lines(islice(pending, len(ceilings)), provider, fetch["fetch_id"])
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".irwh-", dir=folder) as scratch:
                drafts = _write_files(lines, len(ceilings), shards, Path(scratch))
                # Recorded before the files appear, or a crash could get them paid for twice.
                _record(store, db, fetch, ceilings, Path(scratch))
                files = tuple(
                    draft.rename(folder / f"batch-{fetch['fetch_id']}-{index}.jsonl")
                    for index, draft in enumerate(drafts)
                )
        except OSError as error:
            raise InputError(f"Cannot write the batch in {folder}: {error}.") from None
    most = None if ceilings[0] is None else sum(filter(None, ceilings))
    return BatchWritten(files, len(ceilings), n_held, most, refusal)


def release_batch(store: Store, run: Run) -> BatchReleased:
    """Give up every batch that holds a request of this run. Its output can still be read."""
    with sole_writer(store, run), store.transaction() as tx:
        tx.db.execute(
            """create temp table held as from batched where fetch_id in (
                select fetch_id from batched
                semi join (from trials where run_id = ?) using (prompt_hash, model_key, repeat_idx)
            )""",
            [run.run_id],
        )
        n_released = value(tx.db, "select count(*) from held")
        tx.append("releases", "select distinct fetch_id, ? as released_at from held", [now()])
        tx.commit()
    return BatchReleased(n_released)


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


def _write_files(lines: Iterator[bytes], n: int, shards: int | None, folder: Path) -> list[Path]:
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
    return files


def _record(
    store: Store, db: Connection, fetch: Row, ceilings: list[float | None], scratch: Path
) -> None:
    held = scratch / "held.parquet"
    query = """
        select prompt_hash, $model_key as model_key, repeat_idx, $fetch_id as fetch_id,
            1 as attempt, ceiling
        from (from work order by position limit $n)
        positional join (select unnest(from_json($ceilings, '["double"]')) as ceiling)
    """
    parameters = {name: fetch[name] for name in ("model_key", "fetch_id")}
    parameters |= {"n": len(ceilings), "ceilings": orjson.dumps(ceilings).decode()}
    write_parquet(db, query, held, parameters)
    with store.transaction() as tx:
        tx.append_rows("fetches", [fetch])
        tx.append("reservations", f"from {parquet_scan([held])}")
        tx.commit()
