"""What every reader yields: records whose values keep their spelling."""

import json
import re
from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]
# Each record comes with its place for messages, such as "line 7", and its size in characters.
Records = Iterator[tuple[str, Record, int]]

# An integer with this many characters may not fit in a bigint, and stays text.
_LONG_INTEGER = 19


class Unreadable(Exception):
    """A fault in the data. Whoever knows the source's name reports it as an `InputError`."""


class ConvertedCell(str):
    """A spreadsheet cell that no longer holds what was typed: a date, or an error."""


def unstorable(place: str, error: Exception) -> Unreadable:
    return Unreadable(f"{place} cannot be stored: {error}. Correct or remove it.")


def _integer(text: str) -> int | str:
    return int(text) if len(text) < _LONG_INTEGER else text


# Decimals stay text, since DuckDB's reader and orjson both turn 2.50 into 2.5.
# NaN is how pandas writes a missing value.
JSON = json.JSONDecoder(
    parse_float=str,
    parse_int=_integer,
    parse_constant=lambda word: None if word == "NaN" else word,
    strict=False,
)


def folded(name: str) -> str:
    """A column's name, apart from case, spaces, dashes and underscores."""
    return re.sub(r"[\s_\-\ufeff\u200b]", "", name).casefold()
