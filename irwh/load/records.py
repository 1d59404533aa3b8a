"""What every reader yields: records whose values keep their spelling."""

import json
import re
from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]
# Each record comes with its place for messages, such as "line 7".
Records = Iterator[tuple[str, Record]]

MAX_ROW_BYTES = 10_000_000


class Unreadable(Exception):
    """A fault in the data. Whoever knows the source's name reports it as an `InputError`."""


class Suspect(str):
    """A spreadsheet cell that no longer holds what was typed: a date, or an error."""


def _integer(text: str) -> int | str:
    return int(text) if len(text) < 19 else text


# DuckDB's reader and orjson both turn 2.50 into 2.5. NaN is how pandas writes a missing value.
JSON = json.JSONDecoder(
    parse_float=str,
    parse_int=_integer,
    parse_constant=lambda word: None if word == "NaN" else word,
    strict=False,
)


def folded(name: str) -> str:
    """A column's name, apart from case, spaces, dashes and underscores."""
    return re.sub(r"[\s_\-\ufeff\u200b]", "", name).casefold()


def as_text(value: Any) -> Any:
    """The value with every scalar in it as text, so that all formats agree."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return [as_text(each) for each in value]
    if isinstance(value, dict):
        return {key: as_text(each) for key, each in value.items() if each is not None}
    return None if value is None else json.dumps(value)
