"""Records from what DuckDB reads: Parquet, data frames, and a user's select."""

from pathlib import Path
from typing import Any

import duckdb
import orjson

from irwh.load.records import JSON, Records, Unreadable
from irwh.store.db import Connection, file_literal, identifier, literal, open_database, parquet_scan

_NESTED = {"list", "array", "struct", "map"}


def relation_records(data: Path | object | None, sql: str | None = None) -> Records:
    """The rows of a Parquet file or a frame, or of `sql` with those as its `source`."""
    with open_database() as db:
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
    shape: Any = None
    with file.open("wb") as out:
        for _, record in records:
            shape = _widened(shape, record)
            out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
    if not shape:
        return
    # DuckDB's own guess would read some text as dates, and respell it.
    columns = ", ".join(f"{literal(name)}: {literal(_type(kind))}" for name, kind in shape.items())
    scan = f"read_ndjson({file_literal(file)}, columns = {{{columns}}}, hive_partitioning = false)"
    with open_database() as db:
        try:
            db.execute(f"create view source as from {scan}")
        except duckdb.Error as error:
            raise Unreadable(f"its columns do not make a table: {error}") from None
        yield from _selected(db, sql)


def _widened(shape: Any, value: Any) -> Any:
    """The narrowest shape that holds both: a type's name, or a list or dict of shapes."""
    if value is None:
        return shape
    if isinstance(value, dict) and isinstance(shape, dict | None):
        shape = shape or {}
        return shape | {key: _widened(shape.get(key), each) for key, each in value.items()}
    if isinstance(value, list) and isinstance(shape, list | None):
        [inner] = shape or [None]
        for each in value:
            inner = _widened(inner, each)
        return [inner]
    kind = {bool: "boolean", int: "bigint"}.get(type(value), "varchar")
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
        if len(set(names)) < len(names):
            raise Unreadable(f"the select repeats a name among {', '.join(names)}. Rename one.")
        cells = [_as_json(f"#{n}", kind) for n, kind in enumerate(relation.types, 1)]
        relation.create_view("irwh_selected")
        result = db.execute(f"select json_array({', '.join(cells)}) from irwh_selected")
        number = 0
        while batch := result.fetchmany(2048):
            for (row,) in batch:
                number += 1
                yield f"row {number}", dict(zip(names, JSON.decode(row), strict=True))
    except duckdb.Error as error:
        raise Unreadable(str(error)) from None


def _as_json(column: str, kind: Any) -> str:
    if kind.id in _NESTED or str(kind) == "JSON":
        return column
    if kind.id in ("float", "double"):
        # A data frame holds whole numbers as floats once one of them is missing.
        return rf"nullif(regexp_replace({column}::varchar, '\.0$', ''), 'nan')"
    return f"{column}::varchar"
