"""A row's passage as text: paragraphs, a table, or several columns one after another."""

import re
from typing import Any

from irwh.load import shapes
from irwh.load.cells import field_text
from irwh.load.paths import ColumnPath, matches
from irwh.load.records import Record

_PLACEHOLDER = re.compile(shapes.PLACEHOLDER)


def passage_text(record: Record, columns: tuple[ColumnPath, ...], place: str) -> str | None:
    values = (_with_table_lines(column, record, place) for column in columns)
    return (
        "\n\n".join(filter(None, (field_text(each, "passage", place) for each in values))) or None
    )


def with_numbers(text: str | None, numbers: Any) -> str | None:
    """The text with its placeholders, such as number0, filled in."""
    listed = (
        numbers if isinstance(numbers, list) else re.findall(r"[^\s,\[\]]+", str(numbers or ""))
    )
    by_place = {place: str(number).removesuffix(".0") for place, number in enumerate(listed)}
    return text and _PLACEHOLDER.sub(lambda found: by_place.get(int(found[1]), found[0]), text)


def _with_table_lines(column: ColumnPath, record: Record, place: str) -> Any:
    value = column.value_in(record)
    if isinstance(value, str) or not matches(shapes.TABLES.split(), [column.name]):
        return value
    if isinstance(value, dict):
        header = [value[key] for key in matches(shapes.TABLE_HEADER.split(), value)]
        body = [value[key] for key in matches(shapes.TABLE_ROWS.split(), value)]
        if body and isinstance(body[0], list):
            value = [*header, *body[0]]
    if not isinstance(value, list):
        return value
    return [
        " | ".join(field_text(cell, "passage", place) or "" for cell in row)
        if isinstance(row, list)
        else row
        for row in value
    ]
