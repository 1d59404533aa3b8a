"""Records from what DuckDB reads: Parquet, data frames, and a user's select."""

from pathlib import Path
from typing import Any

import duckdb
import orjson

from irwh.load.limits import (
    MAX_COLUMNS,
    MAX_ROW_BYTES,
    MAX_ROWS,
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
    value,
)

_NESTED = {"list", "array", "struct", "map"}
# Inside a list or struct, values of these types reach Python just as they would through JSON.
_EXACT_TYPES = {"VARCHAR", "BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT"}
# Few enough to fit in memory when each is as large as a row may be.
_FETCH_ROWS = 32
# Each thread holds 2,048 rows at a time, however long they are.
_SCAN_SETTINGS = "set threads = 2; set memory_limit = '1GB'"


def relation_records(data: Path | object | None, sql: str | None = None) -> Records:
    """The rows of a Parquet file or a frame, or of `sql` with those as its `source`."""
    with open_database() as db:
        if not sql:
            db.execute(_SCAN_SETTINGS)
        try:
            if isinstance(data, Path):
                db.execute(f"create view source as from {parquet_scan([data])}")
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
        if value(db, f"select count(*) from (from irwh_selected limit {MAX_ROWS + 1})") > MAX_ROWS:
            raise too_many_rows()
        yield from _fetched(db, names, relation.types)
    except duckdb.OutOfMemoryException:
        raise Unreadable(
            f"out of memory while reading it. A row may be over the limit of {MAX_ROW_BYTES:,} "
            "bytes. If none is, save the rows as JSONL."
        ) from None
    except duckdb.Error as error:
        raise Unreadable(str(error)) from None


def _fetched(db: Connection, names: list[str], kinds: list[Any]) -> Records:
    aliases = [f"c{number}" for number in range(len(names))]
    cells = ", ".join(f"{_cell(c, kind)} as {c}" for c, kind in zip(aliases, kinds, strict=True))
    sizes = ", ".join(f"strlen({alias}::varchar)" for alias in aliases)
    # A row over the limit stays in DuckDB: only its size is fetched.
    kept = ", ".join(f"if(size <= {MAX_ROW_BYTES}, {alias}, null)" for alias in aliases)
    query = sql_file("load/sized_rows").format(
        aliases=", ".join(aliases), cells=cells, sizes=sizes, kept=kept
    )
    encoded = [name for name, kind in zip(names, kinds, strict=True) if _needs_json(kind)]
    result = db.execute(query)
    number, names_size = 0, sum(map(len, names))
    while rows := result.fetchmany(_FETCH_ROWS):
        for row in rows:
            number += 1
            record, size = dict(zip(names, row, strict=False)), row[-1]
            if size > MAX_ROW_BYTES:
                raise row_too_large(f"row {number}")
            for name in encoded:
                record[name] = JSON.decode(record[name] or "null")
            yield f"row {number}", record, size + names_size


def _cell(column: str, kind: Any) -> str:
    """SQL for a column's values, spelled as the checksum has them."""
    if _needs_json(kind):
        return f"to_json({column})::varchar"
    if kind.id in _NESTED:
        return column
    if kind.id in ("float", "double"):
        # A data frame holds whole numbers as floats once one of them is missing.
        return rf"nullif(regexp_replace({column}::varchar, '\.0$', ''), 'nan')"
    return f"{column}::varchar"


def _needs_json(kind: Any) -> bool:
    """Nested floats, dates and the like enter the checksum in DuckDB's JSON spelling."""
    return str(kind) == "JSON" or (kind.id in _NESTED and not _is_exact(kind))


def _is_exact(kind: Any) -> bool:
    if kind.id in ("list", "struct"):
        return all(name and _is_exact(member) for name, member in kind.children)
    return str(kind) in _EXACT_TYPES
