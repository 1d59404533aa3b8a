"""Answers with a decimal comma, as spreadsheets in much of the world save them."""

import re
from collections.abc import Iterable

from irwh.load.records import Unreadable

_NUMBER = r"[-+−]?{}(?: ?[%€])?"
_WITH_COMMA = re.compile(
    _NUMBER.format(r"(?:\d+|[1-9]\d{0,2}(?:[. \xa0\u202f]\d{3})+)(?:,\d+(?:[eE][-+]?\d+)?)?")
)
_WITH_POINT = re.compile(_NUMBER.format(r"(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?"))


def with_decimal_point(answer: str) -> str:
    """1.250,5 as 1250.5. What is not such a number stays as it is."""
    if not _WITH_COMMA.fullmatch(answer):
        return answer
    return re.sub(r"[. \xa0\u202f](?=\d)", "", answer).replace(",", ".")


class DecimalMarks:
    """Watches the answers of a table for the mark that they use."""

    def __init__(self) -> None:
        # The first answer that reads only with a decimal comma, only with a point, or both ways.
        self._first: dict[str, str] = {}

    def add(self, answers: Iterable[str | None]) -> None:
        for answer in answers:
            if answer and ("," in answer or ("." in answer and "point" not in self._first)):
                comma, point = _WITH_COMMA.fullmatch(answer), _WITH_POINT.fullmatch(answer)
                if comma and point:
                    self._first.setdefault("either," if "," in answer else "either.", answer)
                elif comma or point:
                    self._first.setdefault("comma" if comma else "point", answer)

    def comma_example(self) -> str | None:
        """An answer that may have a decimal comma, unless another has a decimal point."""
        return None if "point" in self._first else self._first.get("comma")

    def is_comma(self) -> bool:
        """For a semicolon file, in which a comma is decimal unless the answers say otherwise."""
        first = self._first
        if "comma" in first and "point" in first:
            doubt = f'the answers have both "{first["comma"]}" and "{first["point"]}"'
        elif "comma" in first or "point" in first or not first:
            return "comma" in first
        else:
            doubt = f'the answer "{next(iter(first.values()))}" may have decimals or thousands'
        raise Unreadable(
            f"{doubt}, and semicolons suggest a decimal comma. Say which with --decimal-mark "
            "(decimal_mark in a config): comma or point."
        )
