"""Options for a file that lists none, and whose answers are classes such as 0 and 1."""

import json
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa

from irwh.load import shapes
from irwh.load.answer_keys import LEAST_FIT, AnswerKey, is_withheld
from irwh.load.choice_columns import ChoiceColumns
from irwh.load.fields import Layout, is_class_number
from irwh.load.multiple_choice import MultipleChoice
from irwh.load.paths import ColumnPath, matches
from irwh.load.reading import Reading
from irwh.load.records import Record, Records, Unreadable

_SURVEY_ROWS = 1000
# This share of the questions decides what kind they are.
_MOST = 0.7
_MOST_CLASSES = 5
_END_CHARS = 500
_WORDS = {
    word
    for each in (shapes.NUMBERED_YES_NO, *shapes.CLASSES)
    for pair in each.items()
    for word in pair
}
_YES_OR_NO = re.compile(rf"(?i)(?:^|[.,:\n]\s*)(?:{shapes.YES_NO_OPENERS.replace(' ', '|')})\b")
_ASKS_ITSELF = re.compile(r"(?i)[?？]|\b(?:true|false|yes)\b")


def may_be_classes(head: list[Record], layout: Layout) -> bool:
    """Whether the first answers make it worth reading on."""
    column = layout.chosen["answer"]
    golds = [_spelled(gold) for row in head if not is_withheld(gold := column.value_in(row))]
    return bool(layout.wording) or _are_numbered(column, golds) or _WORDS.issuperset(golds)


def find_classes(
    records: Records, layout: Layout, reading: Reading, file: Path | None
) -> MultipleChoice | None:
    """None where the answers stand as they are. `file` may say what its class numbers mean."""
    column = layout.chosen["answer"]
    golds, questions = [], []
    for _, record, _ in islice(records, _SURVEY_ROWS):
        if not is_withheld(gold := column.value_in(record)):
            golds.append(_spelled(gold))
            questions.append(_ends(str(layout.chosen["question"].value_in(record))))
    if not golds:
        return None
    is_numbered = _are_numbered(column, golds)
    classes = _published_classes(file, column) if is_numbered else {}
    classes = classes or _usual_classes(golds, questions, layout)
    if not classes:
        if is_numbered:
            raise Unreadable(
                f'"{column}" holds the numbers of classes or options, and the file does not say '
                "what they mean. Name the options' columns with --field-choices, or turn the "
                "numbers into words with --sql. If they are the answers themselves, use "
                f"--field-answer {column}."
            )
        return None
    columns = ChoiceColumns((column,), classes=tuple(classes.items()))
    seed = reading.seed if reading.shuffle_choices else None
    return MultipleChoice(columns, AnswerKey(column, "class", False), seed, accepts_any=False)


def _ends(text: str) -> str:
    """What a long question asks is at its start or its end."""
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]} {text[-_END_CHARS:]}"


def _spelled(gold: object) -> str:
    return str(gold).strip().lower()


def _are_numbered(column: ColumnPath, golds: list[str]) -> bool:
    is_class = matches(shapes.CLASS_NAMES.split(), [column.name])
    return bool(is_class) and all(map(is_class_number, golds))


def _usual_classes(golds: list[str], questions: list[str], layout: Layout) -> dict[str, str]:
    distinct = set(golds)
    if distinct <= {"0", "1"}:
        # Elsewhere 1 may be a number, or mean "wrong", "not entailed" or the second option.
        is_yes_no = len(distinct) > 1 and _mostly(_YES_OR_NO, questions)
        return shapes.NUMBERED_YES_NO if is_yes_no else {}
    asks = _mostly(_ASKS_ITSELF, questions) or _mostly(_YES_OR_NO, questions)
    if not layout.wording and (asks or len(distinct) == 1):
        return {}
    fits = [sum(g in each or g in each.values() for g in golds) for each in shapes.CLASSES]
    if max(fits) >= LEAST_FIT * len(golds):
        return shapes.CLASSES[fits.index(max(fits))]
    are_few = 1 < len(distinct) <= min(_MOST_CLASSES, len(golds) / 2)
    if layout.wording and are_few and all(re.fullmatch(r"[a-z][a-z_ -]+", g) for g in distinct):
        return {gold: gold.replace("_", " ") for gold in sorted(distinct)}
    return {}


def _mostly(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return sum(map(bool, map(pattern.search, texts))) >= _MOST * len(texts)


def _published_classes(file: Path | None, column: ColumnPath) -> dict[str, str]:
    """The names that Hugging Face's Parquet files keep for a `ClassLabel` column."""
    from pyarrow.parquet import read_schema

    if not file:
        return {}
    try:
        features = json.loads(read_schema(file).metadata[b"huggingface"])["info"]["features"]
        names = [name.replace("_", " ") for name in features[column.name]["names"]]
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}
    # Names such as "1", "A" or "choice2" stand for options that are somewhere else.
    if any(re.fullmatch(r".|.*\d", name) for name in names):
        return {}
    return {str(number): name for number, name in enumerate(names)}
