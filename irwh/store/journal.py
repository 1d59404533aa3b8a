"""Journals: a model's rows reach an append-only file as they arrive, and roll into parts later."""

import os
import shutil
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from irwh.store.db import Connection, file_literal, literal, open_database
from irwh.store.schema import tables
from irwh.store.snapshot import Part, editing, read_snapshot
from irwh.store.transaction import Transaction

ROLL_ROWS = 10_000
ROLL_BYTES = 32 * 2**20
ROLL_SECONDS = 30.0
# Past this size rolling has fallen behind, and the writer should wait for it.
BACKLOG_BYTES = 2 * ROLL_BYTES
# DuckDB's JSON reader takes buffers of twice the longest line that it is told to expect.
_LEAST_LINE_BYTES = 4 * 2**20


@dataclass(frozen=True)
class JournalFile:
    """Named TABLE-MODEL_KEY-TIME-ID.jsonl. Its writer holds that model's lock while it lives."""

    file: Path

    @property
    def table(self) -> str:
        return self.file.stem.partition("-")[0]

    @property
    def model_key(self) -> str | None:
        """None for a journal of format 1, which was named TABLE-ID.jsonl."""
        return self.file.stem.partition("-")[2].rpartition("-")[0].rpartition("-")[0] or None


def journal_files(root: Path) -> list[JournalFile]:
    """Each model's newest first, so that a reader beside their writer sees no gap."""
    found = map(JournalFile, sorted((root / "journal").glob("*.jsonl"), reverse=True))
    return [journal for journal in found if journal.table in tables()]


class Lines:
    """The rows of a table in a file with a JSON object on each line.

    A line that a crash tore, or that is still being written, is skipped.
    """

    def __init__(self, table: str, file: Path) -> None:
        self._table, self._file = tables()[table], file
        self.n_read = self.n_whole_lines = 0
        self._longest = _LEAST_LINE_BYTES
        with file.open("rb", buffering=2**20) as lines:
            for line in lines:
                self.n_whole_lines += line.endswith(b"\n")
                self._longest = max(self._longest, len(line) + 1)

    def __iter__(self) -> Iterator[Any]:
        with _one_thread_database() as db:
            yield from self.batches(db)

    def batches(self, db: Connection) -> Iterator[Any]:
        from irwh.store.parquet import query_batches

        types = ", ".join(
            f'"{name}": {literal(kind)}' for name, kind in self._table.columns.items()
        )
        scan = (
            f"read_json({file_literal(self._file)}, columns = {{{types}}}, ignore_errors = true, "
            "format = 'newline_delimited', hive_partitioning = false, "
            f"maximum_object_size = {self._longest})"
        )
        for batch in query_batches(db.sql(f"from {scan} where {self._table.key[0]} is not null")):
            self.n_read += len(batch)
            yield batch


def _one_thread_database() -> Connection:
    """Each thread that reads a journal holds buffers of its own."""
    return open_database().execute("set threads = 1")


def roll(root: Path, journal: JournalFile, unrelated: set[Part] | None = None) -> None:
    """Store a journal's rows in parts, and then delete it. Doing this twice stores nothing twice.

    The parts in `unrelated` are known to share no key with it, and the new ones are added there.
    """
    unrelated = set() if unrelated is None else unrelated
    lines = Lines(journal.table, journal.file)
    if journal.file.stat().st_size:
        with closing(Transaction(root, [], _one_thread_database())) as tx:
            tx.append_batches(journal.table, lines.batches(tx.db))
            tx.parts = list(unrelated)
            with editing(root) as snapshot:
                tx.commit_to(snapshot)
            unrelated.update(tx.parts)
    if lines.n_read < lines.n_whole_lines:
        # No crash leaves a whole line unreadable, so keep the evidence for `irwh verify`.
        journal.file.replace(journal.file.with_suffix(".damaged"))
    journal.file.unlink(missing_ok=True)


class _Segment:
    """The file that a `Journal` is writing to."""

    def __init__(self, root: Path, table: str, model_key: str) -> None:
        name = f"{table}-{model_key}-{time.time_ns()}-{uuid.uuid4().hex[:8]}.jsonl"
        self.path = root / "journal" / name
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.file = self.path.open("a+b", buffering=0)
        self.rows = self.size = 0
        self.opened_at = time.monotonic()

    def close(self) -> JournalFile:
        with self.file:
            # If our lease ran out, another node has rolled and deleted this file. Restore it.
            if not self.path.exists():
                self.file.seek(0)
                with self.path.open("wb") as copy:
                    shutil.copyfileobj(self.file, copy)
        return JournalFile(self.path)


class Journal:
    """Appends a model's rows to a table. A row survives SIGKILL once `append` returns.

    The caller holds the model's lock. Any thread may append, while one thread calls `checkpoint`
    and at last `close`.
    """

    def __init__(self, root: Path, table: str, model_key: str) -> None:
        from orjson import dumps

        self._dumps = dumps
        self._root, self._table, self._model_key = root, table, model_key
        # The caller's keys are not in these parts, so a roll need not check them for repeats.
        self._unrelated = set(read_snapshot(root).parts)
        self._mutex = threading.Lock()
        self._segment = _Segment(root, table, model_key)

    @property
    def is_behind(self) -> bool:
        """Whether so much waits to be rolled that no more should be sent for now."""
        return self._segment.size >= BACKLOG_BYTES

    @property
    def is_full(self) -> bool:
        return self._segment.rows >= ROLL_ROWS or self._segment.size >= ROLL_BYTES

    def append(self, row: Mapping[str, Any]) -> int:
        """Write a row, and count its bytes. Text must be valid Unicode; columns may be left out."""
        line = self._dumps(row) + b"\n"
        with self._mutex:
            segment = self._segment
            try:
                written = 0
                while written < len(line):
                    written += segment.file.write(line[written:])
            except OSError:
                # Half a line would spoil the next one too.
                segment.file.truncate(segment.size)
                raise
            segment.rows += 1
            segment.size += len(line)
        return len(line)

    def checkpoint(self) -> None:
        """Flush to disk, or roll into a part if that is due."""
        full = self._segment
        is_old = full.rows > 0 and time.monotonic() - full.opened_at >= ROLL_SECONDS
        if not (is_old or self.is_full):
            os.fsync(full.file.fileno())
            return
        fresh = _Segment(self._root, self._table, self._model_key)
        with self._mutex:
            self._segment = fresh
        roll(self._root, full.close(), self._unrelated)

    def close(self) -> None:
        with self._mutex:
            roll(self._root, self._segment.close(), self._unrelated)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
