"""Reading a batch engine's output files into responses and failures."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from irwh.errors import InputError
from irwh.fetch.locks import sole_writer
from irwh.fetch.rows import Rows
from irwh.plan.runs import Run, stored_run
from irwh.providers import batch_provider_names, provider_for
from irwh.providers.bodies import as_count, as_object, parse_json
from irwh.providers.failures import Failure, printable
from irwh.providers.http_provider import HttpProvider
from irwh.providers.request import Request
from irwh.store.db import Connection, Row
from irwh.store.journal import lines_query
from irwh.store.store import Store
from irwh.text import counted

# Enough of the prompt's hash to be unique, and short enough for an id of 64 characters.
ID_DIGITS = 32
PAGE_LINES = 5000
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
    run_ids: list[str] = field(default_factory=list)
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
    with store.connect() as db, tempfile.TemporaryDirectory(prefix="irwh-") as scratch:
        reader = _Reader(db, Path(scratch))
        lines = (line for file in files for line in _lines(file))
        while page := list(islice(lines, PAGE_LINES)):
            reader.read(page)
        result = reader.result
        if not reader.runs:
            named = "".join(f"\n  {line}" for line in result.foreign)
            raise InputError(
                f"No line answers a request that was written from {store.root}. Name the "
                f"engine's output files, and check --warehouse.{named}"
            )
        for run in {run.model_key: run for run in reader.runs.values()}.values():
            n_fresh, n_late = _store(store, run, Path(scratch), reader.longest_line)
            result.n_fresh += n_fresh
            result.n_late += n_late
            result.n_known -= n_fresh + n_late
    result.run_ids = list(reader.runs)
    return result


def _files(path: Path) -> list[Path]:
    found = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{path} holds no .jsonl file. Name the engine's output files.")
    return found


def _lines(file: Path) -> Iterator[Line]:
    """Each line's place and object. That of a line that is not JSON is empty."""
    try:
        with file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    try:
                        parsed = as_object(parse_json(line))
                    except ValueError:
                        parsed = {}
                    yield f"{file}:{number}", parsed
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None


class _Reader:
    """Turns lines into rows, in a scratch file for each table."""

    def __init__(self, db: Connection, scratch: Path) -> None:
        self._db, self._scratch = db, scratch
        self._batches: dict[str, tuple[HttpProvider, Rows]] = {}
        self._seen_runs: dict[str, Run] = {}
        # The runs that some line answers.
        self.runs: dict[str, Run] = {}
        self.result = BatchRead()
        self.longest_line = 0
        db.execute(f"""
            create temp table asked as
            select distinct left(prompt_hash, {ID_DIGITS}) as digits,
                fetch_id, run_id, prompt_hash, repeat_idx, prompt_chars
            from reservations
            inner join (select fetch_id, run_id from fetches where via = 'batch') using (fetch_id)
            inner join trials using (run_id, prompt_hash, repeat_idx)
        """)

    def read(self, page: list[Line]) -> None:
        digits = [str(line.get("custom_id"))[:ID_DIGITS] for _, line in page]
        query = """select * exclude (digits) from asked
            where digits in (select unnest(from_json(?, '["varchar"]')))"""
        asked = {}
        for row in self._db.execute(query, [orjson.dumps(digits).decode()]).fetchall():
            fetch_id, run_id, prompt_hash, repeat_idx, prompt_chars = row
            # Only the request's key and size are needed to store its outcome.
            request = Request(
                prompt_hash, self._run(run_id).model_key, repeat_idx, (), prompt_chars
            )
            asked[custom_id(fetch_id, request)] = fetch_id, run_id, request
        made: dict[str, list[Row]] = {"responses": [], "failures": []}
        for place, line in page:
            name = str(line.get("custom_id"))
            if not line:
                self._skip(place, "not a whole JSON object")
            elif "response" not in line and "error" not in line:
                self._skip(place, "neither a response nor an error; is this an input file?")
            elif name not in asked:
                self._skip(place, f'no request has the custom_id "{name[:100]}"')
            else:
                table, made_row = self._row(line, *asked[name])
                made[table].append(made_row)
        for table, found in made.items():
            lines = [orjson.dumps(each) + b"\n" for each in found]
            self.longest_line = max([self.longest_line, *map(len, lines)])
            with (self._scratch / table).open("ab") as file:
                file.writelines(lines)

    def _run(self, run_id: str) -> Run:
        if run_id not in self._seen_runs:
            self._seen_runs[run_id] = stored_run(self._db, run_id)
        return self._seen_runs[run_id]

    def _skip(self, place: str, why: str) -> None:
        self.result.n_foreign += 1
        if len(self.result.foreign) < MOST_NAMED:
            self.result.foreign.append(printable(f"{place}: {why}"))

    def _row(self, line: Row, fetch_id: str, run_id: str, request: Request) -> tuple[str, Row]:
        if fetch_id not in self._batches:
            run = self.runs[run_id] = self._run(run_id)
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
            row = rows.failure(request, failure, 1, is_final=False)
            self.result.n_failed += 1
            self.result.first_failure = self.result.first_failure or row["message"]
            return "failures", row
        self.result.n_known += 1
        return "responses", rows.response(request, reply, 1)


def _store(store: Store, run: Run, scratch: Path, longest_line: int) -> tuple[int, int]:
    """Add one model's rows, and count the new responses and the new alternates."""
    responses, failures = (
        f"(from ({lines_query(table, scratch / table, longest_line)}) where model_key = $key)"
        for table in ("responses", "failures")
    )
    key = {"key": run.model_key}
    unknown = f"from {responses} anti join responses using (prompt_hash, model_key, repeat_idx"
    with sole_writer(store, run), store.transaction() as tx:
        n_fresh = tx.append("responses", f"{unknown})", key)
        # A released request may have been fetched meanwhile. Both answers were paid for.
        n_late = tx.append("alternate_responses", f"{unknown}, fetch_id)", key)
        tx.append("failures", f"from {failures}", key)
        tx.commit()
    return n_fresh, n_late
