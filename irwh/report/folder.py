"""A run's result folder: the original tool's four files, and the manifest."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from irwh.errors import IrwhError
from irwh.report.cache import ReportCache
from irwh.report.data import REPORT_VIEWS
from irwh.resources import sql_file
from irwh.score.result_texts import result_texts
from irwh.store.db import Connection, literal
from irwh.store.views import compute_once

CONFIG, MANIFEST, AGGREGATES = "config.json", "manifest.json", "aggregate_summary.json"
RESULTS, ITEMS = "results.jsonl", "per_item_summary.jsonl"
_WITH_TEXTS = b'%b,"question":%b,"skill_text":%b,"response_text":%b,"reasoning_text":%b}\n'

# A run's id, and a line of one of its files.
Lines = Iterator[tuple[str, bytes]]


def write_folders(
    db: Connection, cache: ReportCache, output_roots: Mapping[str, Path], complete: Collection[str]
) -> dict[str, Path]:
    """Write ROOT/RUN_ID/ for each run. Each file is replaced whole or not at all.

    The rows of a `complete` run are not written again if they are there already.
    """
    folders = {run_id: _folder(root, run_id) for run_id, root in output_roots.items()}
    if not folders:
        return {}
    with ExitStack() as stack:
        drafts = {
            run_id: Path(stack.enter_context(TemporaryDirectory(prefix=".irwh-", dir=folder)))
            for run_id, folder in folders.items()
        }
        _write_documents(db, cache, "report/folder_settings", (CONFIG, MANIFEST), drafts)
        stale = [
            run_id
            for run_id, draft in drafts.items()
            if run_id not in complete or not _has_rows(folders[run_id], draft / MANIFEST)
        ]
        if stale:
            compute_once(db, "scores")
        # The statistics are computed while the trials' rows are written. The report is read next,
        # and a thread is free for its views while the contrasts are computed.
        cursor, needs = stack.enter_context(db.cursor()), (*REPORT_VIEWS, "repetition_deltas")
        summarising = stack.enter_context(ThreadPoolExecutor(1)).submit(
            _write_documents,
            cursor,
            cache,
            "report/folder_aggregates",
            (AGGREGATES,),
            drafts,
            needs,
        )
        if stale:
            _write_lines(_result_lines(db, stale), drafts, RESULTS)
            _write_lines(_lines(db, "report/folder_items", stale), drafts, ITEMS)
        summarising.result()
        for run_id, draft in drafts.items():
            # `_has_rows` trusts the other files only if the manifest is newer, so it goes last.
            (draft / MANIFEST).touch()
            for file in sorted(draft.iterdir(), key=lambda file: file.name == MANIFEST):
                file.replace(folders[run_id] / file.name)
    return folders


def _folder(root: Path, run_id: str) -> Path:
    folder = root / run_id
    if folder.name != run_id or run_id == "..":
        raise IrwhError(f'The run id "{run_id}" cannot be the name of a folder.')
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _write_documents(
    db: Connection,
    cache: ReportCache,
    query: str,
    names: Sequence[str],
    folders: Mapping[str, Path],
    needs: Sequence[str] = (),
) -> None:
    """The query gives each run's id, and then the JSON of each of these files."""

    def documents() -> str:
        compute_once(db, *needs)
        return json.dumps(db.execute(sql_file(query), [list(folders)]).fetchall())

    for run_id, *texts in json.loads(cache.text([query, list(folders)], documents)):
        for name, text in zip(names, texts, strict=True):
            indented = json.dumps(json.loads(text), indent=2, ensure_ascii=False)
            (folders[run_id] / name).write_bytes(f"{indented}\n".encode())


def _has_rows(folder: Path, manifest: Path) -> bool:
    """Whether a complete run's rows are as they were left with this same manifest.

    The manifest names the config, the responses and the scoring rules, which decide every row.
    """
    try:
        written_at = (folder / MANIFEST).stat().st_mtime_ns
        return (folder / MANIFEST).read_bytes() == manifest.read_bytes() and all(
            (folder / name).stat().st_mtime_ns <= written_at for name in (RESULTS, ITEMS)
        )
    except FileNotFoundError:
        return False


def _lines(db: Connection, query: str, run_ids: Sequence[str]) -> Lines:
    """A query's rows as JSON objects, run by run. Its first column is `run_id`."""
    # The rows wait on disk, so that their sort has freed its memory before any long text is read.
    with TemporaryDirectory(prefix="irwh-") as scratch, db.cursor() as cursor:
        file = Path(scratch, "lines.jsonl")
        cursor.execute(f"copy ({sql_file(query)}) to {literal(file)} (format json)", [run_ids])
        with file.open("rb", buffering=2**20) as lines:
            for line in lines:
                # A run's id has nothing that JSON would escape.
                yield line.split(b'"', 4)[3].decode(), line


def _result_lines(db: Connection, run_ids: Sequence[str]) -> Lines:
    texts = result_texts(db, run_ids, "encode(to_json({})::varchar)")
    lines = _lines(db, "report/folder_results", run_ids)
    for (run_id, line), (question, insight, response, reasoning) in zip(lines, texts, strict=True):
        values = question or b"null", insight or b"null", response or b'""', reasoning or b'""'
        yield run_id, _WITH_TEXTS % (line.removesuffix(b"}\n"), *values)


def _write_lines(lines: Lines, folders: Mapping[str, Path], name: str) -> None:
    for run_id, own in groupby(lines, itemgetter(0)):
        with (folders[run_id] / name).open("wb", buffering=2**20) as file:
            file.writelines(map(itemgetter(1), own))
