"""Journals: rows reach an append-only file as they arrive, and roll into parts later."""

import os
import shutil
import threading
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from irwh.store.db import file_literal, literal, open_database
from irwh.store.parts import Draft, place, write_parquet
from irwh.store.schema import tables
from irwh.store.snapshot import Part, editing, lock, read_snapshot, scratch_path

ROLL_ROWS = 10_000
ROLL_BYTES = 32 * 2**20
ROLL_SECONDS = 30.0


def journal_query(root: Path, journal: Part) -> str:
    """A journal's whole rows. A line that was torn by a crash, or is being written, is skipped."""
    file = root / journal.path
    return lines_query(journal.table, file, file.stat().st_size)


def lines_query(name: str, file: Path, longest_line: int) -> str:
    """The rows of a table that a file holds, as a JSON object a line."""
    table = tables()[name]
    columns = ", ".join(f'"{each}": {literal(kind)}' for each, kind in table.columns.items())
    longest_line = min(max(longest_line, 2**24), 2**30)
    return (
        f"select * from read_json({file_literal(file)}, columns = {{{columns}}}, "
        "format = 'newline_delimited', ignore_errors = true, hive_partitioning = false, "
        f"maximum_object_size = {longest_line}) where {table.key[0]} is not null"
    )


class _Segment:
    """One journal file. Its lock tells other processes that its writer is alive."""

    def __init__(self, root: Path, table: str, partition: str | None) -> None:
        name = f"{table}-{uuid.uuid4().hex}"
        self.entry = Part(table, partition, f"journal/{name}.jsonl")
        self.lock = lock(root, name)
        self.lock.acquire()
        (root / "journal").mkdir(exist_ok=True)
        self.file = (root / self.entry.path).open("ab", buffering=0)
        with editing(root) as snapshot:
            snapshot.journals.append(self.entry)
        self.rows = self.size = 0
        self.opened_at = time.monotonic()

    def finish(self, root: Path) -> None:
        self.file.close()
        try:
            _roll(root, self.entry)
        finally:
            self.lock.release()
        Path(self.lock.lock_file).unlink(missing_ok=True)


class Journal:
    """Appends rows to one partition of a table. A row survives SIGKILL once `append` returns.

    Keys are not checked here: the writer holds the partition's lock and writes each key once.
    Any thread may append, while one thread calls `checkpoint` and at last `close`.
    """

    def __init__(self, root: Path, table: str, partition: str | None) -> None:
        from orjson import dumps

        self._dumps = dumps
        self._root = root
        self._mutex = threading.Lock()
        self._segment = _Segment(root, table, partition)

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

    def checkpoint(self) -> bool:
        """Flush to disk, and roll into a part if that is due. Says whether it rolled."""
        full = self._segment
        is_old = full.rows > 0 and time.monotonic() - full.opened_at >= ROLL_SECONDS
        if not (is_old or full.rows >= ROLL_ROWS or full.size >= ROLL_BYTES):
            os.fsync(full.file.fileno())
            return False
        fresh = _Segment(self._root, full.entry.table, full.entry.partition)
        with self._mutex:
            self._segment = fresh
        full.finish(self._root)
        return True

    def close(self) -> None:
        with self._mutex:
            self._segment.finish(self._root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _roll(root: Path, journal: Part) -> None:
    """Swap a journal for a part with the same rows, in one change of the snapshot."""
    file = root / journal.path
    parts = []
    with file.open("rb") as lines:
        n_lines = sum(block.count(b"\n") for block in iter(lambda: lines.read(2**20), b""))
    if file.stat().st_size:
        draft = scratch_path(root, ".parquet")
        try:
            with open_database() as db:
                n_rows = write_parquet(db, journal_query(root, journal), draft)
            if n_rows:
                parts.append(place(root, Draft(journal.table, journal.partition, draft, n_rows)))
        finally:
            draft.unlink(missing_ok=True)
        if n_rows < n_lines:
            # No crash leaves a whole line unreadable, so keep the evidence for `irwh verify`.
            shutil.copyfile(file, file.with_suffix(".damaged"))
    with editing(root) as snapshot:
        snapshot.journals.remove(journal)
        snapshot.add(parts)
    file.unlink()


def adopt_dead_journals(root: Path) -> None:
    """Roll the journals whose writers died."""
    for journal in read_snapshot(root).journals:
        writer = lock(root, Path(journal.path).stem)
        try:
            writer.acquire(blocking=False)
        except TimeoutError:
            continue
        try:
            if journal in read_snapshot(root).journals:
                _roll(root, journal)
        finally:
            writer.release()
        Path(writer.lock_file).unlink(missing_ok=True)
