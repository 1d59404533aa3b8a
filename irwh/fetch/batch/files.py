"""Handing the pending requests of runs and jobs to a batch engine, as files of JSON lines."""

import math
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from irwh.errors import InputError
from irwh.fetch.accounts import Account, holding_accounts
from irwh.fetch.batch.entries import (
    EntryWriter,
    entries,
    file_format,
    record_batch,
    record_releases,
    reserve,
)
from irwh.fetch.ledger import fetch_row
from irwh.fetch.locks import holding_model
from irwh.fetch.pending import Pending
from irwh.plan.runs import Run
from irwh.providers.base import Provider, Workload
from irwh.providers.batch_api import BatchApi
from irwh.providers.openai_batches import OpenAIBatches
from irwh.resources import sql_file
from irwh.store.db import value
from irwh.store.session import Session
from irwh.store.store import Store
from irwh.text import counted, dollars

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
    # Answers that a service had finished by the time that it cancelled their batch.
    n_stored: int = 0

    def __str__(self) -> str:
        text = f"Released {self.n_released:,} requests, which can now be fetched or written again."
        if self.n_stored:
            text += f" Stored {counted(self.n_stored, 'response')} that the service had finished."
        return text


def write_batches(
    store: Store, runs: Sequence[Run], folder: Path, shards: int | None = None
) -> dict[str, BatchWritten]:
    """Write the requests that are neither answered nor in a file, as far as `max_cost` allows."""
    formats = [file_format(run, Workload(notice=store.listener.notice)) for run in runs]
    for api in formats:
        _check(api.provider, shards)
    written = {}
    with holding_accounts(store, runs) as accounts:
        for run, api in zip(runs, formats, strict=True):
            account = accounts.get(run.run_id)
            with holding_model(store, run.model_key), store.open([run.run_id]) as session:
                try:
                    written[run.run_id] = _write(session, run, api, account, folder, shards)
                except OSError as error:
                    raise InputError(f"Cannot write the batch in {folder}: {error}.") from None
    return written


def release_batch(store: Store, run: Run) -> BatchReleased:
    """Give up every batch that holds a request of this run. A file's output can still be read.

    A batch at a service is cancelled, and what it had finished is stored.
    """
    from irwh.fetch.batch.watch import cancel_batches

    n_cancelled, n_stored = cancel_batches(store, run)
    with holding_model(store, run.model_key), store.open() as tx:
        held = dict(tx.db.execute(sql_file("fetch/batches_of_run"), [run.run_id]).fetchall())
        record_releases(tx, held)
    return BatchReleased(n_cancelled + sum(held.values()), n_stored)


def _write(
    session: Session,
    run: Run,
    api: BatchApi,
    account: Account | None,
    folder: Path,
    shards: int | None,
) -> BatchWritten:
    """Stage the files, record the batch, and only then show the files.

    In the other order a kill could get the requests paid for twice. In this order it can leave
    recorded files staged, so those of earlier calls are shown too.
    """
    query = "select count(*) from batched anti join remote_batches using (fetch_id)"
    n_held = value(session.db, f"{query} where model_key = ?", [run.model_key])
    pending = Pending(session.db, run)
    ceilings, refusal = reserve(session.db, run, api.provider, account, pending.prompt_sizes())
    if ceilings:
        fetch = fetch_row(run, "batch")
        staging = _staging_folder(folder, run, fetch["fetch_id"])
        staging.mkdir(parents=True)
        lines = entries(api, islice(pending, len(ceilings)), fetch["fetch_id"])
        _write_files(lines, len(ceilings), shards, staging)
        record_batch(session, fetch, ceilings)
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
    provider.check_settings()


def _write_files(entries: Iterator[bytes], n: int, shards: int | None, folder: Path) -> None:
    """Even shards if their number is given, and else files as large as the API takes."""
    writer, n_written = EntryWriter(OpenAIBatches, entries), 0
    for number in count():
        if n_written == n:
            return
        limits = OpenAIBatches.max_requests, OpenAIBatches.max_bytes
        if shards:
            limits = math.ceil(n * (number + 1) / min(shards, n)) - n_written, sys.maxsize
        n_written += writer.write(folder / str(number), *limits)
