"""Reading long texts in a wanted order, in flat memory and with each part read once.

An `order by` would hold all the texts, and a query for each page of rows would read a shuffled
sample's parts again for every page.
"""

import json
import marshal
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from irwh.store.db import Connection, Row, literal, parquet_scan, streamed, value
from irwh.store.schema import tables

# Rows that are read before their turn wait in memory up to this size, and then on disk.
WAITING_BYTES = 32 * 2**20
_FETCH_ROWS = 64

Texts = tuple[Any, ...]


def texts_in_order(db: Connection, table: str, columns: str, keys: str) -> Iterator[Texts | None]:
    """For each row of the query `keys`, these columns of the table's row with that key, or None.

    `keys` has the table's key columns, and `position`, which counts its rows from 0.
    """
    located = f"computed.located_{uuid.uuid4().hex}"
    with db.cursor() as cursor, _WaitingRoom() as waiting:
        files = value(cursor, f"select stored.{table}_files()")
        n_rows, absent = _locate(cursor, table, keys, located, has_files=bool(files))
        arriving = _stored_rows(cursor, table, files, columns, located)
        for position in range(n_rows):
            if position in absent:
                yield None
                continue
            while position not in waiting:
                positions, texts = next(arriving)
                if positions == [position]:
                    yield texts
                    break
                waiting.add(positions, texts)
            else:
                yield waiting.take(position)
        cursor.execute(f"drop table {located}")


def with_texts(db: Connection, keys: list[Row], table: str, columns: Sequence[str]) -> list[Row]:
    """A few rows that hold the table's key, each with these columns of it, or else with nulls."""
    types = {name: tables()[table].columns[name] for name in tables()[table].key}
    listed = [{name: row[name] for name in types} | {"position": n} for n, row in enumerate(keys)]
    shape = [types | {"position": "bigint"}]
    parsed = f"from_json({literal(json.dumps(listed))}, {literal(json.dumps(shape))})"
    found = texts_in_order(
        db, table, ", ".join(columns), f"select unnest({parsed}, max_depth := 2)"
    )
    return [
        row | dict(zip(columns, texts or [None] * len(columns), strict=True))
        for row, texts in zip(keys, found, strict=True)
    ]


def files_holding(db: Connection, table: str, files: Sequence[Path], keys: str) -> list[Path]:
    """Those of a table's files that hold a row with one of the keys in this query."""
    key = ", ".join(tables()[table].key)
    query = (
        f"select distinct file_index from {parquet_scan(files)} semi join ({keys}) using ({key})"
    )
    return [files[index] for (index,) in sorted(db.execute(query).fetchall())]


def _locate(
    db: Connection, table: str, keys: str, located: str, has_files: bool
) -> tuple[int, set[int]]:
    """Note each key's file and row. Gives the number of keys, and the positions that have none."""
    key = ", ".join(tables()[table].key)
    scan = f"read_parquet(stored.{table}_files(), hive_partitioning = false)"
    stored = f"select {key}, file_index, file_row_number from {scan}"
    if not has_files:
        stored = f"select {key}, 0 as file_index, 0 as file_row_number from stored.{table}"
    db.execute(
        f"create table {located} as select position, file_index, file_row_number "
        f"from ({keys}) left join ({stored}) using ({key}) order by file_index"
    )
    query = f"select count(*), list(position) filter (where file_index is null) from {located}"
    [(n_rows, absent)] = db.execute(query).fetchall()
    return n_rows, set(absent or ())


def _stored_rows(
    db: Connection, table: str, files: list[str], columns: str, located: str
) -> Iterator[tuple[list[int], Texts]]:
    """Each wanted row with its positions, file by file, starting with the file needed first."""
    spans = db.execute(
        f"select file_index, min(file_row_number), max(file_row_number) from {located} "
        "where file_index is not null group by file_index order by min(position)"
    ).fetchall()
    for index, first, last in spans:
        positions: dict[int, list[int]] = dict(
            db.execute(
                f"select file_row_number, list(position) from {located} "
                f"where file_index = {index} group by file_row_number"
            ).fetchall()
        )
        # A join in place of this mask could reorder the rows, and then more would have to wait.
        mask = "".join("1" if row in positions else "0" for row in range(first, last + 1))
        result = db.execute(
            f"select file_row_number, {columns} from ({_numbered_rows(db, table, files[index])}) "
            f"where file_row_number between {first} and {last} "
            f"and try(get_bit(?::bit, (file_row_number - {first})::int)) = 1",
            [mask],
        )
        for row in streamed(result, _FETCH_ROWS):
            yield positions[row[0]], row[1:]


def _numbered_rows(db: Connection, table: str, file: str) -> str:
    """A query. An older export lacks the newer columns, which are null."""
    scan = f"read_parquet({literal(file)}, hive_partitioning = false)"
    present = db.sql(f"from {scan}").columns
    columns = tables()[table].columns.items()
    nulls = [f", null::{kind} as {name}" for name, kind in columns if name not in present]
    return f"select *, file_row_number{''.join(nulls)} from {scan}"


class _WaitingRoom(ExitStack):
    """Rows by the positions that want them."""

    def __init__(self) -> None:
        super().__init__()
        # A row and its size, or its place in the spill file.
        self._rows: dict[int, tuple[Texts, int] | int] = {}
        self._n_bytes = 0
        self._spill: BinaryIO | None = None

    def __contains__(self, position: int) -> bool:
        return position in self._rows

    def add(self, positions: list[int], texts: Texts) -> None:
        entry: tuple[Texts, int] | int
        if self._n_bytes < WAITING_BYTES:
            size = sum(len(text) for text in texts if text) // len(positions)
            self._n_bytes += size * len(positions)
            entry = texts, size
        else:
            self._spill = self._spill or self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            entry = self._spill.seek(0, 2)
            marshal.dump(texts, self._spill)
        for position in positions:
            self._rows[position] = entry

    def take(self, position: int) -> Texts:
        entry = self._rows.pop(position)
        if isinstance(entry, tuple):
            self._n_bytes -= entry[1]
            return entry[0]
        assert self._spill
        self._spill.seek(entry)
        texts: Texts = marshal.load(self._spill)
        return texts
