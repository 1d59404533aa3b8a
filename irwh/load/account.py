"""The account of how a source was read, which `loads` keeps and the user is shown."""

import json
from typing import Any

from irwh.config.schema import AUTO
from irwh.load.answer_keys import FORMAT_WORDS
from irwh.load.paths import matches, quoted
from irwh.load.problems import PICTURE, Converter
from irwh.load.reading import ANSWER_SETTINGS
from irwh.load.row_checks import CONFLICT
from irwh.load.shuffle import SHUFFLED
from irwh.store.db import Row
from irwh.text import counted

_LIST_WORDS = {
    "any": "of which any one is right",
    "ordered": "that is the answer itself, in its order",
    "unordered": "that is the answer itself, in any order",
}


def account_of(
    converter: Converter, n_repeats: int, doubtful_comma: str | None, unshown: list[str]
) -> Row:
    """The columns `fields` and `reading` of `loads`."""
    chosen = converter.layout.chosen
    fields = {
        name: str(column)
        for name, column in chosen.items()
        if name in converter.filled or name not in ("passage", "aliases")
    }
    if "passage" in fields:
        fields["passage"] = ", ".join(map(str, converter.layout.passages))
    choice = converter.multiple_choice
    if choice:
        fields["choices"] = str(choice.columns)
        fields["answer"] = str(choice.key.column or choice.columns.scores or choice.columns)
        if converter.has_open_rows and str(chosen["answer"]) != fields["answer"]:
            fields["answer of a row with no options"] = str(chosen["answer"])
    reading: dict[str, Any] = {
        "unused": converter.unused(),
        "notes": _notes(converter),
        "warnings": _warnings(n_repeats, doubtful_comma, unshown),
        "settings": {key: getattr(converter.reading, key) for key in ANSWER_SETTINGS},
        "shapes": _shapes(converter),
        "shuffle_seed": choice.seed if choice else None,
    }
    return {"fields": json.dumps(fields), "reading": json.dumps(reading)}


def _notes(converter: Converter) -> list[str]:
    notes = []
    if choice := converter.multiple_choice:
        if choice.key.column:
            notes.append(f"the answer is {FORMAT_WORDS[choice.key.format]}, stored as a letter")
        if choice.seed is not None:
            why = ", since their order gives the answer away"
            notes.append(f"{SHUFFLED} {choice.seed}{why if choice.key.gives_answer_away else ''}")
    elif converter.reading.shuffle_choices:
        notes.append("nothing is shuffled, since no column holds options")
    notes += [
        f"in {counted(n, 'row')} the answer is a list {_LIST_WORDS[meaning]} (see --answer-list)"
        for meaning, n in converter.answer_lists.items()
    ]
    if column := converter.layout.numbers:
        notes.append(f'the placeholders in the questions are filled in from "{column}"')
    if converter.layout.wording not in (None, "{}"):
        notes.append("no column asks a question, so irwh words one")
    if converter.reading.decimal_mark == "comma":
        notes.append("the answers have a decimal comma: 1.250,5 is stored as 1250.5")
    return notes


def _warnings(n_repeats: int, doubtful_comma: str | None, unshown: list[str]) -> list[str]:
    repeats = (
        f"the question of an earlier row is repeated in {counted(n_repeats, 'row')}. Such "
        "duplicates are kept, but they are no new evidence."
    )
    comma = (
        f'answers such as "{doubtful_comma}" are kept as written. If the comma is decimal, use '
        "--decimal-mark comma."
    )
    passage = (
        f"the long text in {quoted(unshown)} is not shown to the model. If the questions need it, "
        "use --field-passage."
    )
    found = (repeats, n_repeats), (comma, doubtful_comma), (passage, unshown)
    return [text for text, applies in found if applies]


def _shapes(converter: Converter) -> dict[str, str]:
    """What is done here that release 0.1.0 did not do, each with the setting that undoes it."""
    chosen, filled = converter.layout.chosen, converter.filled
    has_lists = converter.answer_lists.keys() - {"unordered"} or "aliases" in filled
    is_instruction = "question" in chosen and matches(["instruction"], [chosen["question"].name])
    is_heuristic = "skill_text" in chosen and matches(["heuristic"], [chosen["skill_text"].name])
    is_inferred = converter.reading.field_passage == AUTO
    found = [
        (
            "passage" in filled or (is_instruction and is_inferred),
            "the passage and the question are both shown",
            "field_passage: null",
        ),
        (converter.layout.numbers, "placeholders are filled in", "field_passage: null"),
        (converter.multiple_choice, "the options are shown", "field_choices: null"),
        (has_lists, "lists of answers and aliases are understood", "answer_list: null"),
        (converter.reading.decimal_mark == "comma", "commas are decimal", "decimal_mark: null"),
        (converter.dropped[PICTURE], "rows with a picture are left out", "keep_all_rows: true"),
        (converter.dropped[CONFLICT], "rows that conflict are left out", "keep_all_rows: true"),
        (is_heuristic, "the heuristic is the insight", ""),
    ]
    return {what: setting for applies, what, setting in found if applies}
