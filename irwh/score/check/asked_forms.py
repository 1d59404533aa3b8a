"""Whether an answer of the right value lacks a form that the question asks for and the gold has."""

import re
from collections.abc import Iterator

from irwh.score.check.prose import items
from irwh.score.check.syntax import Node, UnreadableError

# The macro `asks_for_form` must match each of these questions, or the checker is not given them.
_FACTORS = re.compile(
    r"(?i)\bfactor(?:i[sz]|ed\b)|(?:^|[.,:?] |\n|\b(?:completely|fully|and) )factor\b"
    r"|\bproduct of (?:\w+ )?(?:prime|factor)"
)
_EXPANSION = re.compile(r"(?i)\bexpand")
_SIMPLEST = re.compile(r"(?i)\bsimplif|\bsimplest form")
_ORDER = re.compile(
    r"(?i)\bsort\b|\b(?:list|give|write|enter|arrange|put|answers?)\b[^.?]*"
    r"\b(?:ascending|descending|increasing|decreasing) order"
)
# What the question says, and how a number in that form is written.
_NOTATIONS = [
    (re.compile(asked, re.IGNORECASE), re.compile(written))
    for asked, written in {
        r"\bin scientific notation": r"(?<![\d.])[1-9](?:\.\d+)? ?(?:\* ?10\^|[eE][-+]?\d)",
        r"\bas an? (?:\w+ )?fraction\b(?! or)": r"/|\\frac",
        r"\bas a decimal\b(?! or)": r"\d*\.\d",
        r"\bas a mixed number\b(?! or)": r"\d ?\\frac|\d \d+/",
    }.items()
]
# An answer with more than this many times the gold's numbers and symbols is not simplified.
_MAX_SIZE_RATIO = 2


def lacks_asked_form(gold: str, answer: str, question: str) -> bool:
    if any(
        asked.search(question) and written.search(gold) and not written.search(answer)
        for asked, written in _NOTATIONS
    ):
        return True
    if _ORDER.search(question) and is_reordered(gold, answer):
        return True
    if not any(asked.search(question) for asked in (_FACTORS, _EXPANSION, _SIMPLEST)):
        return False
    ours, theirs = _sole_value(gold), _sole_value(answer)
    if not ours or not theirs:
        return False
    if _FACTORS.search(question) and _n_factors(theirs) < _n_factors(ours):
        return True
    if _EXPANSION.search(question) and _multiplies_sum(theirs) and not _multiplies_sum(ours):
        return True
    return bool(_SIMPLEST.search(question)) and _size(theirs) > _MAX_SIZE_RATIO * _size(ours)


def is_reordered(gold: str, answer: str) -> bool:
    """Whether two lists have the same items in another order."""
    ours, theirs = (
        [part.strip(" []'\"").lower() for part in re.split(r",? and |,", text)]
        for text in (gold, answer)
    )
    return ours != theirs and sorted(ours) == sorted(theirs)


def _sole_value(text: str) -> Node | None:
    """The one expression in a text: of an equation, its last side."""
    try:
        found = items(text)
    except UnreadableError:
        return None
    if len(found) != 1:
        return None
    tree = found[0].tree
    return tree.args[-1] if tree.kind == "relation" else tree


def _n_factors(tree: Node) -> int:
    if tree.kind == "^" and tree.args[1].kind == "number" and tree.args[1].text.isdecimal():
        return _n_factors(tree.args[0]) * int(tree.args[1].text)
    if tree.kind in ("*", "-"):
        return sum(map(_n_factors, tree.args))
    return 1


def _nodes(tree: Node) -> Iterator[Node]:
    yield tree
    for branch in tree.args:
        yield from _nodes(branch)


def _multiplies_sum(tree: Node) -> bool:
    return any(
        factor.kind == "+"
        for node in _nodes(tree)
        for factor in {"*": node.args, "^": node.args[:1]}.get(node.kind, ())
    )


def _size(tree: Node) -> int:
    return sum(not node.args for node in _nodes(tree))
