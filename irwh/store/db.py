"""A configured DuckDB connection, and the few helpers that every stage uses on one."""

import tempfile
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb

Connection = duckdb.DuckDBPyConnection
Row = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any] | None

# Past this DuckDB spills to disk, which keeps memory flat as a warehouse grows.
MEMORY_LIMIT = "900MB"
# Beyond this many trials, so much spilling would cost more than a laptop's memory does.
MANY_TRIALS, WIDE_MEMORY_LIMIT = 1_500_000, "2800MB"


def open_database(path: Path | str = ":memory:") -> Connection:
    spill = Path(tempfile.gettempdir()) / f"irwh-spill-{uuid.uuid4().hex}"
    db = duckdb.connect(
        path,
        config={
            "autoinstall_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(spill),
        },
    )
    db.execute("set enable_progress_bar = false")
    return db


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
    return literal("".join(f"[{letter}]" if letter in "*?[" else letter for letter in str(path)))


def parquet_scan(paths: Iterable[Path]) -> str:
    # Without the option, a parent folder named like `k=1` would become a column.
    return f"read_parquet([{', '.join(map(file_literal, paths))}], hive_partitioning = false)"


def now() -> datetime:
    """The time as the tables hold it: UTC, with no zone attached."""
    return datetime.now(UTC).replace(tzinfo=None)
