"""Reading a batch engine's output files into responses and failures."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from irwh.errors import InputError
from irwh.fetch.locks import holding_model
from irwh.fetch.rows import Rows
from irwh.lines import numbered_lines
from irwh.plan.runs import Run, stored_run
from irwh.providers import batch_provider_names, provider_for
from irwh.providers.bodies import as_count, as_object, parse_json
from irwh.providers.failures import Failure, printable
from irwh.providers.http_provider import HttpProvider
from irwh.providers.request import Request
from irwh.resources import sql_file
from irwh.store.db import Row
from irwh.store.journal import Lines
from irwh.store.session import Session
from irwh.store.store import Store
from irwh.text import counted

# Enough of the prompt's hash to be unique, and short enough for an id of 64 characters.
ID_DIGITS = 32
PAGE_BYTES = 16 * 2**20
MOST_NAMED = 20

Line = tuple[str, dict[str, Any]]


def custom_id(fetch_id: str, request: Request) -> str:
    return f"{request.prompt_hash[:ID_DIGITS]}-{request.repeat_idx}-{fetch_id}"


def batch_provider(run: Run) -> HttpProvider:
    """The run's provider. Raises `InputError` unless it can write and read batch files."""
    provider = provider_for(run.config)
    if isinstance(provider, HttpProvider) and provider.batch_url:
        return provider
    able = " or ".join(f'"{name}"' for name in batch_provider_names())
    raise InputError(
        f'{run.run_id} has provider "{run.config.provider}", which cannot write batch files. '
        f'Plan the run with "provider": {able}.'
    )


@dataclass
class BatchRead:
    # The runs, and the jobs, that some line answers.
    run_ids: list[str] = field(default_factory=list)
    job_ids: list[str] = field(default_factory=list)
    n_fresh: int = 0
    # Answers that were read before, and new ones whose key had been filled meanwhile.
    n_known: int = 0
    n_late: int = 0
    n_failed: int = 0
    first_failure: str | None = None
    n_foreign: int = 0
    # Where the first few foreign lines are, and why they are foreign.
    foreign: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Stored {counted(self.n_fresh, 'response')}; {self.n_known:,} stored already."]
        if self.n_late:
            lines.append(
                f"{self.n_late:,} came after their requests were fetched again, so were paid for "
                "twice. They are in alternate_responses."
            )
        if self.n_failed:
            lines.append(
                f"{counted(self.n_failed, 'line')} failed; what is still missing can be fetched or "
                "written again. "
                f"The first: {self.first_failure}"
            )
        if self.n_foreign:
            lines.append(f"Skipped {counted(self.n_foreign, 'foreign line')}:")
            lines += [f"  {line}" for line in self.foreign]
            if self.n_foreign > len(self.foreign):
                lines.append("  ...")
        return "\n".join(lines)


def read_batch(store: Store, paths: Sequence[Path]) -> BatchRead:
    """Store the lines of output files, or of folders of them. Rereading adds no response."""
    files = [file for path in paths for file in _files(Path(path))]
    with store.open() as tx:
        reader = _Reader(tx)
        tx.append_batches("responses", reader.responses(_pages(files)))
        tx.append_batches("failures", Lines("failures", reader.failures_file))
        result = reader.result
        if not reader.runs:
            named = "".join(f"\n  {line}" for line in result.foreign)
            raise InputError(
                f"No line answers a request that was written from {store.root}. Name the "
                f"engine's output files, and check --warehouse.{named}"
            )
        with ExitStack() as held:
            # In a fixed order, so that two of these commands cannot wait for each other.
            for model_key in sorted({run.model_key for run in reader.runs.values()}):
                held.enter_context(holding_model(store, model_key))
            n_added = tx.commit()
    for run in reader.runs.values():
        (result.job_ids if run.purpose else result.run_ids).append(run.run_id)
    # A released request may have been fetched meanwhile. Both answers were paid for.
    result.n_fresh, result.n_late = n_added["responses"], n_added["alternate_responses"]
    result.n_known -= result.n_fresh + result.n_late
    return result


def _files(path: Path) -> list[Path]:
    found = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{path} holds no .jsonl file. Name the engine's output files.")
    return found


def _pages(files: Sequence[Path]) -> Iterator[list[Line]]:
    """Each line's place and object, some megabytes at a time. A line that is not JSON is empty."""
    page: list[Line] = []
    n_bytes = 0
    for file in files:
        for number, line in numbered_lines(file):
            try:
                parsed = as_object(parse_json(line))
            except ValueError:
                parsed = {}
            page.append((f"{file}:{number}", parsed))
            n_bytes += len(line)
            if n_bytes >= PAGE_BYTES:
                yield page
                page, n_bytes = [], 0
    yield page


class _Reader:
    """Turns lines into the rows of responses, and gathers those of failures in a file."""

    def __init__(self, tx: Session) -> None:
        self._db = tx.db
        self._page_file = tx.space.new_file(".jsonl")
        self._batches: dict[str, tuple[HttpProvider, Rows]] = {}
        self.failures_file = tx.space.new_file(".jsonl")
        # The runs that some line answers.
        self.runs: dict[str, Run] = {}
        self.result = BatchRead()
        tx.db.execute(
            f"create table computed.batch_requests as {sql_file('fetch/batch_requests')}",
            {"id_digits": ID_DIGITS},
        )

    def responses(self, pages: Iterator[list[Line]]) -> Iterator[Any]:
        """Arrow batches. They pass through a file, so that they are typed as a journal's are."""
        with self.failures_file.open("wb") as failures:
            for page in pages:
                with self._page_file.open("wb") as responses:
                    for table, row in self._rows(page):
                        file = responses if table == "responses" else failures
                        file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
                yield from Lines("responses", self._page_file)

    def _rows(self, page: list[Line]) -> Iterator[tuple[str, Row]]:
        asked = self._requests_of(page)
        for place, line in page:
            name = str(line.get("custom_id"))
            if not line:
                self._skip(place, "not a whole JSON object")
            elif "response" not in line and "error" not in line:
                self._skip(place, "neither a response nor an error; is this an input file?")
            elif name not in asked:
                self._skip(place, f'no request has the custom_id "{name[:100]}"')
            else:
                yield self._row(line, *asked[name])

    def _requests_of(self, page: list[Line]) -> dict[str, tuple[str, str, Request]]:
        """By custom_id: the batch, the run, and the request without its messages."""
        digits = [str(line.get("custom_id"))[:ID_DIGITS] for _, line in page]
        wanted = """select unnest(from_json(?, '["varchar"]'))"""
        query = f"select * exclude (digits) from computed.batch_requests where digits in ({wanted})"
        asked = {}
        for row in self._db.execute(query, [orjson.dumps(digits).decode()]).fetchall():
            fetch_id, run_id, prompt_hash, model_key, repeat_idx, prompt_chars = row
            request = Request(prompt_hash, model_key, repeat_idx, (), prompt_chars)
            asked[custom_id(fetch_id, request)] = fetch_id, run_id, request
        return asked

    def _skip(self, place: str, why: str) -> None:
        self.result.n_foreign += 1
        if len(self.result.foreign) < MOST_NAMED:
            self.result.foreign.append(printable(f"{place}: {why}"))

    def _row(self, line: Row, fetch_id: str, run_id: str, request: Request) -> tuple[str, Row]:
        if fetch_id not in self._batches:
            run = self.runs[run_id] = stored_run(self._db, run_id)
            provider = batch_provider(run)
            rows = Rows(fetch_id, provider.configured_price())
            self._batches[fetch_id] = provider, rows
        provider, rows = self._batches[fetch_id]
        response = as_object(line.get("response"))
        status = as_count(response.get("status_code"))
        try:
            if line.get("error") or status != 200:
                error = line.get("error") or response.get("body")
                failure = provider.read_error(status or 200, error)
                failure.status = status
                raise failure
            reply = provider.read_reply(response.get("body"))
        except Failure as failure:
            row = rows.failure(request, failure, 1, is_final=True)
            self.result.n_failed += 1
            self.result.first_failure = self.result.first_failure or row["message"]
            return "failures", row
        self.result.n_known += 1
        return "responses", rows.response(request, reply, 1)
