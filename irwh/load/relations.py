"""Records from what DuckDB reads: Parquet, data frames, and a user's select."""

from pathlib import Path
from typing import Any

import duckdb
import orjson

from irwh.load.column_types import needs_json, row_size, spelled
from irwh.load.limits import (
    MAX_COLUMNS,
    MAX_ROW_BYTES,
    MAX_ROWS,
    MAX_VECTOR_BYTES,
    row_too_large,
    too_many_columns,
    too_many_rows,
)
from irwh.load.records import JSON, Records, Unreadable, unstorable
from irwh.resources import sql_file
from irwh.store.db import (
    Connection,
    file_literal,
    identifier,
    literal,
    open_database,
    parquet_scan,
    streamed,
    value,
)

# Few enough to fit in memory when each is as large as a row may be.
_FETCH_ROWS = 32
# Each of DuckDB's threads holds this many rows at a time, however long they are.
_VECTOR_ROWS = 2048
_SCAN_SETTINGS = "set threads = 2; set memory_limit = '1GB'; set disable_parquet_prefetching = true"


def relation_records(data: list[Path] | object | None, sql: str | None = None) -> Records:
    """The rows of Parquet files or a frame, or of `sql` with those as its `source`."""
    with open_database() as db:
        if not sql:
            db.execute(_SCAN_SETTINGS)
        try:
            if isinstance(data, list):
                scan = parquet_scan(data, "union_by_name = true")
                db.execute(f"create view source as from {scan}")
            elif data is not None:
                db.register("source", data)
        except duckdb.Error as error:
            raise Unreadable(f"cannot be read as a table: {error}") from None
        yield from _selected(db, sql or "from source")


def reshaped_records(records: Records, sql: str, scratch: Path) -> Records:
    """The rows of `sql`, with these records as its `source`."""
    file = scratch / "source.jsonl"
    shape = _write_source(records, file)
    if not shape:
        return
    # DuckDB's own type detection would read some text as dates, and respell it.
    columns = ", ".join(f"{literal(name)}: {literal(_type(kind))}" for name, kind in shape.items())
    scan = f"read_ndjson({file_literal(file)}, columns = {{{columns}}}, hive_partitioning = false)"
    with open_database() as db:
        try:
            db.execute(f"create view source as from {scan}")
        except duckdb.Error as error:
            raise Unreadable(f"its columns do not make a table: {error}") from None
        yield from _selected(db, sql)
    file.unlink()


def _write_source(records: Records, file: Path) -> Any:
    """Write the records as JSONL, and give the shape that holds them all."""
    shape: Any = None
    with file.open("wb") as out:
        for place, record, _ in records:
            shape = _widened(shape, record)
            try:
                line = orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
            except orjson.JSONEncodeError as error:
                raise unstorable(place, error) from None
            if len(line) > MAX_ROW_BYTES:
                raise row_too_large(place)
            out.write(line)
    return shape


def _widened(shape: Any, cell: Any) -> Any:
    """The narrowest shape that holds both: a type's name, or a list or dict of shapes."""
    if cell is None:
        return shape
    if isinstance(cell, dict) and isinstance(shape, dict | None):
        shape = shape or {}
        for key, each in cell.items():
            shape[key] = _widened(shape.get(key), each)
        if len(shape) > MAX_COLUMNS:
            raise too_many_columns()
        return shape
    if isinstance(cell, list) and isinstance(shape, list | None):
        [inner] = shape or [None]
        for each in cell:
            inner = _widened(inner, each)
        return [inner]
    kind = {bool: "boolean", int: "bigint"}.get(type(cell), "varchar")
    return kind if shape in (None, kind) else "varchar"


def _type(shape: Any) -> str:
    if isinstance(shape, list):
        return f"{_type(shape[0])}[]"
    if shape and isinstance(shape, dict):
        members = ", ".join(f"{identifier(key)} {_type(each)}" for key, each in shape.items())
        return f"struct({members})"
    return shape or "varchar"


def _selected(db: Connection, sql: str) -> Records:
    try:
        if [each.type for each in db.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
            raise Unreadable("the SQL must be one select, such as: select * from source")
        relation = db.sql(sql)
        names = relation.columns
        if len(names) > MAX_COLUMNS:
            raise too_many_columns()
        if len(set(names)) < len(names):
            raise Unreadable(f"the select repeats a name among {', '.join(names)}. Rename one.")
        relation.create_view("irwh_selected")
        size = row_size(relation.types)
        _check_limits(db, size)
        yield from _fetched(db, names, relation.types, size)
    except duckdb.OutOfMemoryException:
        raise Unreadable(
            f"out of memory while reading it. A row may be over the limit of {MAX_ROW_BYTES:,} "
            "bytes. If none is, save the rows as JSONL."
        ) from None
    except duckdb.Error as error:
        raise Unreadable(str(error)) from None


def _check_limits(db: Connection, size: str) -> None:
    """Measure before fetching: DuckDB copies results past its memory limit, a vector at a time."""
    query = sql_file("load/measure_rows").format(size=size)
    limits = {"n_largest": _VECTOR_ROWS, "most_rows": MAX_ROWS + 1}
    [(n_rows, largest)] = db.execute(query, limits).fetchall()
    if n_rows > MAX_ROWS:
        raise too_many_rows()
    if largest and largest[0] > MAX_ROW_BYTES:
        numbered = f"select row_number() over () as number, {size} as size from irwh_selected"
        number = value(db, f"select min(number) from ({numbered}) where size > {MAX_ROW_BYTES}")
        raise row_too_large(f"row {number}")
    if sum(largest) > MAX_VECTOR_BYTES:
        raise Unreadable(
            f"its {_VECTOR_ROWS:,} largest rows are together over the limit of "
            f"{MAX_VECTOR_BYTES:,} bytes. Save the rows as JSONL, and load that with no select."
        )


def _fetched(db: Connection, names: list[str], kinds: list[Any], size: str) -> Records:
    cells = ", ".join(spelled(f"#{number}", kind) for number, kind in enumerate(kinds, 1))
    result = db.execute(f"select {cells}, {size} from irwh_selected")
    encoded = [name for name, kind in zip(names, kinds, strict=True) if needs_json(kind)]
    names_size = sum(map(len, names))
    for number, row in enumerate(streamed(result, _FETCH_ROWS), 1):
        record = dict(zip(names, row, strict=False))
        for name in encoded:
            record[name] = JSON.decode(record[name] or "null")
        yield f"row {number}", record, row[-1] + names_size
