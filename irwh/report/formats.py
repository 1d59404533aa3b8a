"""A query's rows as a table for people, or whole as JSON, JSON lines or CSV."""

import csv
import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from io import StringIO
from itertools import chain, islice
from typing import Literal, TextIO

import duckdb

from irwh.report.layout import WIDTH, heading
from irwh.store.db import identifier
from irwh.text import plain

Format = Literal["table", "json", "jsonl", "csv"]
TABLE_ROWS = 200
STAGES = ("load", "plan", "fetch", "score", "summarise", "report")
# A spreadsheet runs text that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"[\t\r]|\s*[=@]|\s*[+-](?!(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)")


def write_rows(result: duckdb.DuckDBPyRelation, output: Format, stream: TextIO) -> None:
    if output == "table":
        width = shutil.get_terminal_size().columns if stream.isatty() else 10_000
        with redirect_stdout(StringIO()) as box:
            result.show(max_rows=TABLE_ROWS, max_width=width)
        stream.write(plain(box.getvalue()))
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


def _json_objects(result: duckdb.DuckDBPyRelation) -> Iterator[str]:
    # Selecting from the result numbers its repeated column names, so that no value is lost.
    result = result.select("*")
    fields = []
    for name, kind in zip(map(identifier, result.columns), result.types, strict=True):
        # JSON has no NaN or infinity.
        finite = f"if(isfinite({name}), {name}, null)" if kind in ("FLOAT", "DOUBLE") else name
        fields.append(f"{name} := {finite}")
    objects = result.select(f"to_json(struct_pack({', '.join(fields)}))")
    return (line for (line,) in objects.iter_rows())


def _write_csv(result: duckdb.DuckDBPyRelation, stream: TextIO) -> None:
    def as_text(row: Sequence[str | None]) -> list[str | None]:
        return [f"'{cell}" if cell and _FORMULA.match(cell) else cell for cell in row]

    # With this line ending the writer quotes a lone carriage return too.
    writer = csv.writer(stream, lineterminator="\r\n")
    rows = result.select("columns(*)::varchar").iter_rows()
    # A query that fails on its first rows prints no header.
    first = list(islice(rows, 1))
    writer.writerows(map(as_text, chain([result.columns], first, rows)))


def listing_text(described: Sequence[tuple[str, str, str | None]]) -> str:
    """Rows of `descriptions` by stage. Those with no stage are internal."""
    blocks = [
        f"{heading(stage or 'internal', WIDTH)}\n{definitions_text(entries)}"
        for stage in (*STAGES, None)
        if (entries := [(name, text) for name, text, own in described if own == stage])
    ]
    more = "irwh sql --describe NAME explains the columns, and --all lists the internal views too."
    return "\n\n".join([*blocks, textwrap.fill(more, WIDTH)])


def definitions_text(entries: Sequence[tuple[str, str]]) -> str:
    return "\n".join(
        textwrap.fill(text, WIDTH, initial_indent=f"{name:<23} ", subsequent_indent=" " * 24)
        for name, text in entries
    )
