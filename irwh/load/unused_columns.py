"""Signs, in a file's first rows, that a column holds a part of each problem and is not shown."""

import re
from collections.abc import Sequence
from statistics import median
from typing import Any

from irwh.load import shapes
from irwh.load.choice_columns import HOW_TO_NAME
from irwh.load.fields import how_to_name
from irwh.load.paths import is_blank, quoted
from irwh.load.problems import Converter
from irwh.load.records import Unreadable, folded
from irwh.load.written_lists import unpacked

# A column is long text if its middle value has this many words.
_LONG_WORDS = 25
# Questions cannot stand alone if this share of them repeat another, or point to a text.
_LEAST_DEPENDENT = 0.3
# A question with more words than this may hold the text that it points to.
_SHORT_QUESTION_WORDS = 40
# Fewer answers than this may all be small numbers by chance.
_FEWEST_INDEXES = 8
_POINTS_TO_TEXT = re.compile(shapes.POINTS_TO_TEXT, re.IGNORECASE)
_NOT_SHOWN = re.compile(shapes.NOT_SHOWN.replace(" ", "|"))
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\s\u3040-\u9fff]+")


def long_unused(converter: Converter) -> list[str]:
    """The unused columns that may be a passage, by the first rows."""
    if "passage" in converter.filled:
        return []
    return [
        name
        for name, values in _unused(converter).items()
        if not _NOT_SHOWN.search(folded(name)) and _is_long(values, _questions(converter))
    ]


def check_passage_is_shown(converter: Converter, names: list[str]) -> None:
    """`names` are the long columns that are not."""
    questions = _questions(converter)
    n_repeats = len(questions) - len(set(questions))
    n_pointing = sum(
        _n_words(text) <= _SHORT_QUESTION_WORDS and bool(_POINTS_TO_TEXT.search(text))
        for text in questions
    )
    # Rows that are copies of one another repeat their long text too.
    n_texts = len({str(record.get(names[0])) for record in converter.head})
    n_repeats = n_repeats if n_texts > len(set(questions)) else 0
    if max(n_repeats, n_pointing) >= _LEAST_DEPENDENT * len(questions):
        sign = "repeat" if n_repeats > n_pointing else "refer to a text that is not shown"
        raise Unreadable(
            f"the questions {sign}, so the passage may be in {quoted(names)}. "
            + how_to_name("passage")
        )


def check_answers_are_no_indexes(converter: Converter) -> None:
    """For a file with no options: small numbers may point into a list, or stand for a word."""
    if not (unused := _unused(converter)):
        return
    column = converter.layout.chosen["answer"]
    golds = [str(column.value_in(record)) for record in converter.head]
    if len(golds) < _FEWEST_INDEXES or not all(re.fullmatch(r"\d\d?", gold) for gold in golds):
        return
    for name, values in unused.items():
        if folded(name) in (folded(column.name) + end for end in ("text", "name")) and not any(
            str(value)[:1].isdigit() for value in values
        ):
            raise Unreadable(f'the answer could be "{column}" or "{name}". {how_to_name("answer")}')
        if not _NOT_SHOWN.search(folded(name)) and all(map(_indexes, golds, values)):
            raise Unreadable(
                f'the answers may be indexes into "{name}", which is not shown. {HOW_TO_NAME}'
            )
    for stem in dict.fromkeys(name[:-1] for name in unused if name[-1:].isdigit()):
        series = [name for name in unused if name[:-1] == stem]
        if len(series) >= max(2, *map(int, golds)) and not _NOT_SHOWN.search(folded(stem)):
            raise Unreadable(
                f"the answers may be indexes into {quoted(series)}, which are not shown. "
                + HOW_TO_NAME
            )


def check_alternatives_are_no_options(converter: Converter) -> None:
    """Were a row's options read as its alternative answers, every one of them would be right."""
    column = converter.layout.chosen["answer"]
    if not converter.answer_lists["any"] or folded(str(column)) != "answers":
        return
    lists = [unpacked(column.value_in(record)) for record in converter.head]
    sizes = {len(set(map(str, each))) if isinstance(each, list) else 0 for each in lists}
    if len(lists) >= _FEWEST_INDEXES and len(sizes) == 1 and (size := sizes.pop()) > 2:
        raise Unreadable(
            f'"{column}" holds {size} texts in every row, so they may be options. If so, use '
            f"--field-choices {column}, and name the column of the right one with --field-answer. "
            "If any one of them is right, use --answer-list any."
        )


def _indexes(gold: str, value: Any) -> bool:
    members = unpacked(value)
    return isinstance(members, list) and len(members) >= max(int(gold), 2)


def _unused(converter: Converter) -> dict[str, list[Any]]:
    return {name: [row.get(name) for row in converter.head] for name in converter.unused()}


def _questions(converter: Converter) -> list[str]:
    return [str(converter.layout.chosen["question"].value_in(row)) for row in converter.head]


def _is_long(values: Sequence[Any], questions: Sequence[str]) -> bool:
    """A value that quotes its question is another form of it, and no passage."""
    texts = ("" if is_blank(value) else str(value) for value in values)
    pairs = zip(texts, questions, strict=True)
    return (
        median(0 if asked[:60] in text else _n_words(text) for text, asked in pairs) >= _LONG_WORDS
    )


def _n_words(text: str) -> int:
    return len(_WORD.findall(text[:1000]))
