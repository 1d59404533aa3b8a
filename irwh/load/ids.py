"""Reading a file of question ids."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irwh.load.cells import field_text
from irwh.load.delimited import DELIMITERS, head_lines
from irwh.load.files import file_records, format_of, reading
from irwh.load.json_stream import json_values
from irwh.load.limits import MAX_COLUMNS, MAX_DOCUMENT_BYTES, too_many_columns, within_row_limit
from irwh.load.records import Unreadable, folded
from irwh.load.text_files import first_text, text_lines

_COLUMN = folded("question_id")
_ONE_ID = re.compile(r'"([^"]*)"|([^,;\t]*)')
# Each value comes with its place for messages.
_Values = Iterator[tuple[str, Any]]


def read_ids(path: Path) -> list[str]:
    """Ids one a line, in a JSON list or in a table's `question_id`: in order, without repeats."""
    ids: dict[str, None] = {}
    n_chars = 0
    with reading(path):
        for place, value in _values(path):
            if (text := field_text(value, "question_id", place)) and text not in ids:
                ids[text] = None
                n_chars += len(text)
                if n_chars > MAX_DOCUMENT_BYTES:
                    raise Unreadable(f"the ids are over the limit of {MAX_DOCUMENT_BYTES:,} bytes.")
        if not ids:
            raise Unreadable("no ids. Give one a line, a JSON list, or a question_id column.")
    return list(ids)


def _values(path: Path) -> _Values:
    kind = format_of(path)
    if kind == "json" and not re.match(r"\[?\s*\{", first_text(path)):
        return (("the list", value) for value, _ in json_values(path))
    if kind == "delimited" and not _has_header(path):
        return _lines(path)
    return _column(path)


def _has_header(path: Path) -> bool:
    cells = (cell for line in head_lines(path) for cell in re.split(f'[{DELIMITERS}"]', line))
    return _COLUMN in map(folded, cells)


def _lines(path: Path) -> _Values:
    for number, line in enumerate(within_row_limit(lambda: text_lines(path)), 1):
        text = line.strip().rstrip(",;").strip()
        if text.startswith(("# ", "```")):
            continue
        if not (found := _ONE_ID.fullmatch(text)):
            raise Unreadable(
                f'line {number}, "{text[:60]}", may be several values. Give one id a line, in '
                "double quotes if it holds a comma, semicolon or tab, or add a header that names "
                "the question_id column."
            )
        yield f"line {number}", found[1] or found[2]


def _column(path: Path) -> _Values:
    names: dict[str, str] = {}
    for place, record, _ in file_records([path], {_COLUMN}):
        names |= {key: folded(key) for key in record if key not in names}
        if len(names) > MAX_COLUMNS:
            raise too_many_columns()
        yield from ((place, value) for key, value in record.items() if names[key] == _COLUMN)
    if names and _COLUMN not in names.values():
        raise Unreadable(f"no question_id column. Columns found: {', '.join(names)}. Rename one.")
