"""Dates, which are compared by year, month and day, and never as arithmetic."""

import re
from typing import NamedTuple

from irwh.score.check.phrases import is_asserted

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_NAMES.split(), 1)
    for spelling in (name, name[:3])
} | {"sept": 9}
_NAME = rf"(?P<month>{'|'.join(_MONTHS)})\b\.?"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})"
_THEN_YEAR = r"(?: ?, ?| of | )" + _YEAR
# The first form that fits is taken, so 03/05/2024 is in March and 13/05/2024 in May.
_FORMS = [
    re.compile(rf"(?<![\w/.-]){form}(?![\w/]|[-.]\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?P<mark>[-/.]){_MONTH}(?P=mark){_DAY}",
        rf"{_MONTH}/{_DAY}/{_YEAR}",
        rf"{_DAY}(?P<mark>[-/.]){_MONTH}(?P=mark){_YEAR}",
        rf"{_YEAR}年 ?{_MONTH}月 ?{_DAY}日",
        rf"{_DAY}(?: of |[ -]){_NAME}(?:-|(?: ?, ?| of | )){_YEAR}",
        rf"{_NAME} (?:the )?{_DAY}(?:{_THEN_YEAR})?",
        rf"{_DAY}(?: of)? {_NAME}",
        rf"{_NAME}{_THEN_YEAR}",
    )
]
_LEAD = re.compile(r"(?i)^(?:(?:on|in|the|[a-z]+day,?) )+")


class Date(NamedTuple):
    year: int | None
    month: int | None
    day: int | None


def _date(found: re.Match[str]) -> Date:
    parts = (found.groupdict().get(name) for name in Date._fields)
    return Date(*(_MONTHS.get(part.lower()) or int(part) if part else None for part in parts))


def date_of(text: str) -> Date | None:
    """The date, if that is all the text is."""
    text = _LEAD.sub("", text)
    return next((_date(found) for form in _FORMS if (found := form.fullmatch(text))), None)


def _dates_in(text: str) -> list[re.Match[str]]:
    dates: list[re.Match[str]] = []
    for form in _FORMS:
        for found in form.finditer(text):
            if all(found.end() <= one.start() or one.end() <= found.start() for one in dates):
                dates.append(found)
    return sorted(dates, key=lambda found: found.start())


def is_unclear_date(gold: Date, text: str, is_stated: bool) -> bool:
    """Whether a text has no date, several with none marked, or the gold with its day first."""
    dates = _dates_in(text)
    swapped = gold._replace(month=gold.day, day=gold.month)
    if any(_date(found) == swapped and "/" in found[0] for found in dates):
        return True
    return not dates or (not is_stated and len(set(map(_date, dates))) > 1)


def states_date(gold: Date, text: str, question: str) -> bool:
    """Whether the one date that a text adds to the question's has each part that the gold has."""
    text = re.sub(r"[^\S\n]+", " ", text.replace("*", ""))
    dates, given = _dates_in(text), set(map(_date, _dates_in(question)))
    dates = [found for found in dates if _date(found) not in given] or dates
    return bool(dates) and all(
        all(ours in (None, theirs) for ours, theirs in zip(gold, _date(found), strict=True))
        and is_asserted(text[: found.start()], text[found.end() :], question)
        for found in dates
    )
