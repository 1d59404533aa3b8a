"""Records from JSON and JSON Lines."""

import re
from collections.abc import Collection, Iterable, Iterator
from json import JSONDecodeError
from typing import Any

from irwh.load.records import JSON, Records, Unreadable, folded

_SPACE = re.compile(r"\s*")


def line_records(lines: Iterable[str]) -> Records:
    for number, line in enumerate(lines, 1):
        # Files that were joined end to end have a byte order mark at each seam.
        if text := line.lstrip("\ufeff").strip():
            try:
                record = JSON.decode(text)
            except JSONDecodeError as error:
                raise _broken(number, error) from None
            yield _checked(f"line {number}", record)


def document_records(text: str, known: Collection[str], unwrap: bool) -> Records:
    """A list of objects, objects one after another, or with `unwrap` an object holding either."""
    found = list(json_values(text))
    if len(found) == 1 and isinstance(found[0], list):
        found = found[0]
    elif len(found) == 1 and isinstance(found[0], dict) and unwrap:
        found = _unwrapped(found[0], known)
    for number, record in enumerate(found, 1):
        yield _checked(f"record {number}", record)


def json_values(text: str) -> Iterator[Any]:
    end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = JSON.raw_decode(text, space.end())
        except JSONDecodeError as error:
            raise _broken(error.lineno, error) from None
        yield value


def _unwrapped(document: dict[str, Any], known: Collection[str]) -> list[Any]:
    values = list(document.values())
    n_known = sum(folded(key) in known for key in document)
    has_columns = n_known >= min(2, len(known))
    if values and all(isinstance(value, dict) for value in values):
        if has_columns:  # {column: {index: value}}, as pandas writes by default
            return [{key: document[key].get(index) for key in document} for index in values[0]]
        if any(folded(key) in known for key in values[0]):
            return [_with_id(key, record) for key, record in document.items()]
    lists = [value for value in values if isinstance(value, list)]
    if has_columns:
        if len(lists) == len(values) and len(set(map(len, lists))) == 1:
            return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
        return [document]
    tables = [each for each in lists if each and isinstance(each[0], dict)]
    return tables[0] if len(tables) == 1 else [document]


def _with_id(key: str, record: dict[str, Any]) -> dict[str, Any]:
    return record if "questionid" in map(folded, record) else {"question_id": key} | record


def _checked(place: str, record: Any) -> tuple[str, dict[str, Any]]:
    if not isinstance(record, dict):
        raise Unreadable(f'{place} is not an object like {{"question": ..., "answer": ...}}.')
    return place, record


def _broken(line: int, error: JSONDecodeError) -> Unreadable:
    advice = "Write each backslash twice" if "escape" in error.msg else "Mend or remove it"
    cause = error.msg.removesuffix(" at")
    return Unreadable(f"line {line} is not valid JSON: {cause} at column {error.colno}. {advice}.")
