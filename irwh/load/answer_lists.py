"""A row with several answers, as the `answer` and `accepted_answers` of its problem."""

import re
from itertools import permutations
from typing import Any

from irwh.config.schema import AUTO
from irwh.load.cells import field_text
from irwh.load.written_lists import unpacked

_FORMULA = re.compile(r"[\\=^<>]|\$.*\$|\b(?:sqrt|sin|cos|tan|log|ln|exp)\(")
# A longer list has too many orders to store.
_MOST_REORDERED = 5
_WORD = re.compile(r"[^\W\d_]{2}")
# These have letters, and are values all the same: "5 cm", "2*pi", "2xy+1", "true".
_VALUE = re.compile(
    r"(?i)[-+]?\d[\d.,/]* ?[a-z°/]+\d?|true|false|yes|no|-?inf(?:inity)?"
    r"|(?=.*[-+*/\d])(?:[-+*/()\d. ]|(?<![a-z])[a-z]{1,2}(?![a-z]))+"
)


def listed_answers(value: Any, mode: str, place: str) -> tuple[str, str, list[str] | None] | None:
    """How a list was read, the answer, and all that is accepted. None if it is no such list."""
    members = unpacked(value)
    if not isinstance(members, list):
        return None
    texts = [text for each in members if (text := _member_text(each, place))]
    is_written = isinstance(value, str)
    if mode == AUTO:
        # With no quotes in it, a text such as [2, 6] is maths, and may be an interval.
        if is_written and not re.match(r"""\[\s*["']""", value):
            return None
        mode = _meaning(texts)
    if not texts or (len(members) == 1 and not is_written):
        return None
    if mode == "any" or len(texts) == 1:
        return "any", texts[0], accepted(texts)
    joined = ", ".join(texts)
    if mode == "ordered":
        return mode, f"[{joined}]", [f"[{joined}]", f"({joined})"]
    return mode, joined, _in_any_order(texts)


def span_answers(spans: Any, kinds: Any, place: str) -> tuple[str, str, list[str] | None] | None:
    """As `listed_answers`, for the spans of one or more annotators in one list.

    Spans whose words lie within one another are forms of one part. Every part that is named more
    than half as often as the commonest belongs to the answer. Numbers and dates have one part.
    """
    members, kinds = unpacked(spans), unpacked(kinds)
    if not isinstance(members, list) or (isinstance(kinds, list) and set(kinds) != {"span"}):
        return listed_answers(spans, "any", place)
    parts: list[list[str]] = []
    for text in filter(None, (_member_text(each, place) for each in members)):
        if forms := next((part for part in parts if _overlap(part[0], text)), None):
            forms.append(text)
        else:
            parts.append([text])
    most = max(map(len, parts), default=0)
    needed = [part[0] for part in parts if 2 * len(part) > most]
    if len(needed) > 1:
        return "unordered", ", ".join(needed), _in_any_order(needed)
    return listed_answers(spans, "any", place)


def _in_any_order(texts: list[str]) -> list[str] | None:
    """The grader takes numbers and letters in any order, but words only in the gold's."""
    if len(texts) > _MOST_REORDERED or not any(map(_WORD.search, texts)):
        return None
    return accepted([", ".join(order) for order in permutations(texts)])


def _overlap(first: str, second: str) -> bool:
    one, other = (set(re.findall(r"\w+", text.casefold())) for text in (first, second))
    return one <= other or other <= one


def alias_texts(value: Any, place: str) -> list[str]:
    value = unpacked(value)
    if isinstance(value, str):
        value = re.split("[|;]", value)
    members = value if isinstance(value, list) else [value]
    return [text for each in members if (text := field_text(each, "answer", place))]


def accepted(texts: list[str]) -> list[str] | None:
    distinct = list(dict.fromkeys(texts))
    return distinct if len(distinct) > 1 else None


def _member_text(member: Any, place: str) -> str | None:
    if isinstance(member, list) and len(member) > 1:
        return f"[{', '.join(filter(None, (_member_text(each, place) for each in member)))}]"
    return field_text(member, "answer", place)


def _meaning(texts: list[str]) -> str:
    """Names and phrases are alternatives. Numbers and formulas are one answer, in their order."""
    if all(re.fullmatch("[A-J]", text) for text in texts):
        return "unordered"
    if len({text.casefold() for text in texts}) == 1 < len(set(texts)):
        return "any"
    has_phrase = any(_WORD.search(text) and not _VALUE.fullmatch(text) for text in texts)
    return "any" if has_phrase and not any(map(_FORMULA.search, texts)) else "ordered"
