"""The values of a JSON file, read one at a time."""

import re
from collections.abc import Iterator
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from irwh.load.limits import (
    MAX_DOCUMENT_BYTES,
    MAX_DOCUMENT_VALUES,
    MAX_ROW_BYTES,
    row_too_large,
    within_row_limit,
)
from irwh.load.records import JSON, Unreadable
from irwh.load.text_files import text_blocks

_SPACE = re.compile(r"\s*")
# An error this near the end of the buffer may only mean that a token is cut in two.
_LONGEST_TOKEN = len("-Infinity")


def json_values(path: Path) -> Iterator[tuple[Any, int]]:
    """Each member of the file's list, or else each value in the file, with its size."""
    return within_row_limit(lambda: _Buffer(path).values())


def invalid_json(line: int, error: JSONDecodeError) -> Unreadable:
    advice = "Write each backslash twice" if "escape" in error.msg else "Correct or remove it"
    cause = error.msg.removesuffix(" at")
    return Unreadable(f"line {line} is not valid JSON: {cause} at column {error.colno}. {advice}.")


class _Buffer:
    """A sliding window on the file, which holds at least a whole row beyond `position`."""

    def __init__(self, path: Path) -> None:
        self._blocks = text_blocks(path)
        self._text = ""
        self._position = 0
        self._n_lines_before = 0
        self._has_end = False

    def values(self) -> Iterator[tuple[Any, int]]:
        if self._next_character() == "[":
            yield from self._members()
            if self._next_character():
                raise self._expected("the end of the file, after one list")
            return
        # The first object may wrap the whole table.
        self._fill(MAX_DOCUMENT_BYTES)
        if sum(map(self._text.count, ",[{")) > MAX_DOCUMENT_VALUES:
            raise document_too_large()
        while self._next_character():
            yield self._value()

    def _members(self) -> Iterator[tuple[Any, int]]:
        self._position += 1
        if self._next_character() != "]":
            yield self._value()
            while self._next_character() == ",":
                self._position += 1
                self._next_character()
                yield self._value()
            if self._next_character() != "]":
                raise self._expected("a comma or ]")
        self._position += 1

    def _value(self) -> tuple[Any, int]:
        start = self._position
        try:
            value, self._position = JSON.raw_decode(self._text, start)
        except JSONDecodeError as error:
            is_cut = "Unterminated" in error.msg or error.pos > len(self._text) - _LONGEST_TOKEN
            if self._has_end or not is_cut:
                raise invalid_json(self._n_lines_before + error.lineno, error) from None
            if len(self._text) - start >= MAX_DOCUMENT_BYTES:
                raise document_too_large() from None
            line = self._n_lines_before + self._text.count("\n", 0, start) + 1
            raise row_too_large(f"the record at line {line}") from None
        return value, self._position - start

    def _next_character(self) -> str:
        """Skip white space, and give what follows it: "" at the end of the file."""
        while True:
            if not self._has_end and len(self._text) - self._position <= MAX_ROW_BYTES:
                self._fill(2 * MAX_ROW_BYTES)
            character = self._text[self._position : self._position + 1]
            if not character.isspace():
                return character
            if space := _SPACE.match(self._text, self._position):
                self._position = space.end()

    def _fill(self, n_chars: int) -> None:
        self._n_lines_before += self._text.count("\n", 0, self._position)
        pieces = [self._text[self._position :]]
        n_held = len(pieces[0])
        while n_held < n_chars and not self._has_end:
            pieces.append(next(self._blocks, ""))
            n_held += len(pieces[-1])
            self._has_end = not pieces[-1]
        self._text, self._position = "".join(pieces), 0

    def _expected(self, what: str) -> Unreadable:
        error = JSONDecodeError(f"Expecting {what}", self._text, self._position)
        return invalid_json(self._n_lines_before + error.lineno, error)


def document_too_large() -> Unreadable:
    return Unreadable(
        f"over the limit of {MAX_DOCUMENT_BYTES:,} bytes or {MAX_DOCUMENT_VALUES:,} values for one "
        "JSON object. Save the rows as JSONL, or as a plain list."
    )
