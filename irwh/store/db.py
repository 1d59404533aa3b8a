"""A configured DuckDB connection, and the few helpers that every stage uses on one."""

import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb

from irwh.store.memory import limit_memory

Connection = duckdb.DuckDBPyConnection
Row = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any] | None

_BYTES_PER_CLAIMED_ROW = 16


def open_database() -> Connection:
    spill = Path(tempfile.gettempdir()) / f"irwh-spill-{uuid.uuid4().hex}"
    db = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "temp_directory": str(spill),
            # This cache would fill the whole memory limit with replies that are read once.
            "enable_external_file_cache": False,
        },
    )
    db.execute("set enable_progress_bar = false")
    limit_memory(db)
    return db


def streamed(result: Connection, batch_rows: int) -> Iterator[tuple[Any, ...]]:
    """The rows of the query that was just executed, fetched this many at a time."""
    while batch := result.fetchmany(batch_rows):
        yield from batch


def rows(db: Connection, query: str, parameters: Parameters = None) -> list[Row]:
    result = db.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def value(db: Connection, query: str, parameters: Parameters = None) -> Any:
    """The first column of the first row, or None if there is no row."""
    found = db.execute(query, parameters).fetchall()
    return found[0][0] if found else None


def literal(text: str | Path) -> str:
    """A string literal, for the places where DuckDB takes no bound parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def literals(texts: Iterable[str | Path]) -> str:
    return "[" + ", ".join(map(literal, texts)) + "]"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_literal(path: Path) -> str:
    """A literal that names just this file to a reader, which takes `*`, `?` and `[` as a glob."""
    text = str(path)
    # DuckDB splits a glob at backslashes, finds nothing, and then tries the text as a plain path.
    if os.sep == "\\" or "\\" not in text:
        text = text.replace("[", "[[]").replace("*", "[*]").replace("?", "[?]")
    return literal(text)


def file_list(paths: Iterable[Path]) -> str:
    return f"[{', '.join(map(file_literal, paths))}]"


def parquet_scan(paths: Iterable[Path], *options: str) -> str:
    """A scan that also offers the columns `file_index` and `file_row_number`."""
    # Without this option, a parent folder named like `k=1` would become a column.
    arguments = [file_list(paths), "hive_partitioning = false", *options]
    return f"read_parquet({', '.join(arguments)})"


def text_scan(paths: Sequence[Path], *options: str) -> str:
    """`parquet_scan` for files of long text, which a join should stream and never hash."""
    # DuckDB builds a join's hash table from the side with fewer rows, however long they are.
    # An inflated row estimate makes it choose the other side.
    n_bytes = sum(path.stat().st_size for path in paths if path.exists())
    claimed = f"explicit_cardinality = {n_bytes // _BYTES_PER_CLAIMED_ROW}"
    return parquet_scan(paths, claimed, *options)


def now() -> datetime:
    """The time as the tables hold it: UTC, with no zone attached."""
    return datetime.now(UTC).replace(tzinfo=None)
