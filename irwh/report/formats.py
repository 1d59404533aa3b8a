"""A query's rows as a table for people, or whole as JSON, JSON lines or CSV."""

import csv
import re
import shutil
from collections.abc import Iterator
from typing import Any, Literal, TextIO

import duckdb

from irwh.store.db import identifier

Format = Literal["table", "json", "jsonl", "csv"]
TABLE_ROWS = 200
# A spreadsheet runs text that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"[\t\r]|\s*[=@]|\s*[+-](?!(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)")


def write_rows(result: duckdb.DuckDBPyRelation, output: Format, stream: TextIO) -> None:
    if output == "table":
        width = shutil.get_terminal_size().columns if stream.isatty() else 10_000
        result.show(max_rows=TABLE_ROWS, max_width=width)
    elif output == "csv":
        _write_csv(result, stream)
    elif output == "jsonl":
        stream.writelines(f"{line}\n" for line in _json_objects(result))
    else:
        opening = "[\n"
        for line in _json_objects(result):
            stream.write(opening + line)
            opening = ",\n"
        stream.write("[]\n" if opening == "[\n" else "\n]\n")


def _streamed(result: duckdb.DuckDBPyRelation) -> Iterator[tuple[Any, ...]]:
    while batch := result.fetchmany(2048):
        yield from batch


def _json_objects(result: duckdb.DuckDBPyRelation) -> Iterator[str]:
    # Selecting from the result numbers its repeated column names, so that no value is lost.
    result = result.select("*")
    fields = []
    for name, kind in zip(map(identifier, result.columns), result.types, strict=True):
        # JSON has no NaN or infinity.
        finite = f"if(isfinite({name}), {name}, null)" if kind in ("FLOAT", "DOUBLE") else name
        fields.append(f"{name} := {finite}")
    return (
        line for (line,) in _streamed(result.select(f"to_json(struct_pack({', '.join(fields)}))"))
    )


def _write_csv(result: duckdb.DuckDBPyRelation, stream: TextIO) -> None:
    def as_text(row: tuple[str | None, ...] | list[str]) -> list[str | None]:
        return [f"'{cell}" if cell and _FORMULA.match(cell) else cell for cell in row]

    # With this line ending the writer quotes a lone carriage return too.
    writer = csv.writer(stream, lineterminator="\r\n")
    rows = _streamed(result.select("columns(*)::varchar"))
    first = next(rows, None)
    writer.writerow(as_text(result.columns))
    if first is not None:
        writer.writerow(as_text(first))
        writer.writerows(map(as_text, rows))
