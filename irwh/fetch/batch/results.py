"""Reading the results of batches, from an engine or a service, into responses and failures."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from irwh.errors import InputError
from irwh.fetch.batch.entries import ID_DIGITS, custom_id, file_format
from irwh.fetch.locks import holding_model
from irwh.fetch.rows import Rows
from irwh.lines import numbered_lines
from irwh.plan.runs import Run, stored_run
from irwh.providers.base import Workload
from irwh.providers.batch_api import BatchApi
from irwh.providers.bodies import as_object, parse_json
from irwh.providers.credentials import Credentials
from irwh.providers.failures import Failure, printable
from irwh.providers.request import Request
from irwh.resources import sql_file
from irwh.store.db import Row
from irwh.store.journal import Lines
from irwh.store.session import Session
from irwh.store.store import Store
from irwh.text import counted

PAGE_BYTES = 16 * 2**20
MOST_NAMED = 20

Line = tuple[str, dict[str, Any]]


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
    n_foreign: int = 0
    # Where the first few foreign lines are, and why they are foreign.
    foreign: list[str] = field(default_factory=list)
    # Lines of a success as the service counts them, even if the reply is of no use.
    n_successes: int = 0
    # The first message of each kind of failure.
    failure_kinds: dict[str, str] = field(default_factory=dict)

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
                f"The first: {next(iter(self.failure_kinds.values()))}"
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
    # The runs that some line answers.
    runs: dict[str, Run] = {}
    with store.open() as tx:

        def format_of(run_id: str) -> BatchApi:
            runs[run_id] = stored_run(tx.db, run_id)
            return file_format(runs[run_id], Workload(notice=store.listener.notice))

        result = _Reader(tx, format_of, Credentials()).draft(files)
        if not runs:
            named = "".join(f"\n  {line}" for line in result.foreign)
            raise InputError(
                f"No line answers a request that was written from {store.root}. Name the "
                f"engine's output files, and check --warehouse.{named}"
            )
        with ExitStack() as held:
            # In a fixed order, so that two of these commands cannot wait for each other.
            for model_key in sorted({run.model_key for run in runs.values()}):
                held.enter_context(holding_model(store, model_key))
            n_added = tx.commit()
    for run in runs.values():
        (result.job_ids if run.purpose else result.run_ids).append(run.run_id)
    # A released request may have been fetched meanwhile. Both answers were paid for.
    result.n_fresh, result.n_late = n_added["responses"], n_added["alternate_responses"]
    result.n_known -= result.n_fresh + result.n_late
    return result


def draft_results(tx: Session, api: BatchApi, fetch_id: str, files: Sequence[Path]) -> BatchRead:
    """Draft the rows in a service's results for one batch. Lines of any other are foreign."""
    return _Reader(tx, lambda _: api, api.provider.credentials, fetch_id).draft(files)


def _files(path: Path) -> list[Path]:
    found = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{path} holds no .jsonl file. Name the engine's output files.")
    return found


def _pages(files: Sequence[Path], redact: Callable[[bytes], bytes]) -> Iterator[list[Line]]:
    """Each line's place and object, some megabytes at a time. A line that is not JSON is empty."""
    page: list[Line] = []
    n_bytes = 0
    for file in files:
        for number, line in numbered_lines(file):
            try:
                parsed = as_object(parse_json(redact(line)))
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

    def __init__(
        self,
        tx: Session,
        format_of: Callable[[str], BatchApi],
        credentials: Credentials,
        fetch_id: str | None = None,
    ) -> None:
        """`format_of` takes the id of a batch's run. With no `fetch_id`, it reads for all files."""
        self._tx, self._format_of, self._credentials = tx, format_of, credentials
        self._batches: dict[str, tuple[BatchApi, Rows]] = {}
        self._result = BatchRead()
        query = sql_file("fetch/batch_requests")
        tx.db.execute(
            f"create or replace table computed.batch_requests as {query}",
            {"id_digits": ID_DIGITS, "fetch_id": fetch_id},
        )

    def draft(self, files: Sequence[Path]) -> BatchRead:
        pages = _pages(files, self._credentials.redact_reply)
        failures_file = self._tx.space.new_file(".jsonl")
        self._tx.append_batches("responses", self._responses(pages, failures_file))
        self._tx.append_batches("failures", Lines("failures", failures_file))
        return self._result

    def _responses(self, pages: Iterator[list[Line]], failures_file: Path) -> Iterator[Any]:
        """Arrow batches. They pass through a file, so that they are typed as a journal's are."""
        page_file = self._tx.space.new_file(".jsonl")
        with failures_file.open("wb") as failures:
            for page in pages:
                with page_file.open("wb") as responses:
                    for table, row in self._rows(page):
                        file = responses if table == "responses" else failures
                        file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
                yield from Lines("responses", page_file)

    def _rows(self, page: list[Line]) -> Iterator[tuple[str, Row]]:
        asked = self._requests_of(page)
        for place, line in page:
            name = str(line.get("custom_id"))
            if not line:
                self._skip(place, "not a whole JSON object")
            elif not line.keys() & {"response", "error", "result"}:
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
        for row in self._tx.db.execute(query, [orjson.dumps(digits).decode()]).fetchall():
            fetch_id, run_id, prompt_hash, model_key, repeat_idx, prompt_chars = row
            request = Request(prompt_hash, model_key, repeat_idx, (), prompt_chars)
            asked[custom_id(fetch_id, request)] = fetch_id, run_id, request
        return asked

    def _skip(self, place: str, why: str) -> None:
        self._result.n_foreign += 1
        if len(self._result.foreign) < MOST_NAMED:
            self._result.foreign.append(printable(f"{place}: {why}"))

    def _row(self, line: Row, fetch_id: str, run_id: str, request: Request) -> tuple[str, Row]:
        if fetch_id not in self._batches:
            api = self._format_of(run_id)
            self._batches[fetch_id] = api, Rows(fetch_id, api.provider.configured_price())
        (api, rows), result = self._batches[fetch_id], self._result
        result.n_successes += api.is_success(line)
        try:
            reply = api.reply(line)
        except Failure as failure:
            failure.message = self._credentials.redact_message(failure.message)
            row = rows.failure(request, failure, 1, is_final=True)
            result.n_failed += 1
            result.failure_kinds.setdefault(row["kind"], row["message"])
            return "failures", row
        result.n_known += 1
        api.provider.warn_of_reasoning(reply)
        return "responses", rows.response(request, reply, 1)
