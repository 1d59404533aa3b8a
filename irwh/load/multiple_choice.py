"""A row with options, as the `choices`, `answer` and `accepted_answers` of its problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irwh.load.answer_keys import AnswerKey, is_withheld, right_places
from irwh.load.cells import field_text
from irwh.load.choice_columns import ChoiceColumns
from irwh.load.options import LETTERS, UnclearOptions, are_shown_in, options_of
from irwh.load.records import Record
from irwh.load.shuffle import shuffled_order

MISFIT = "an answer that is not among the options"


class Lettered(NamedTuple):
    choices: list[str] | None
    answer: str
    accepted_answers: list[str] | None


@dataclass(frozen=True)
class MultipleChoice:
    columns: ChoiceColumns
    key: AnswerKey
    # None keeps the file's order.
    seed: int | None
    # Whether one of several listed letters is enough. Otherwise all are to be picked.
    accepts_any: bool

    def read(self, record: Record, question: str, place: str) -> Lettered | str | None:
        """The row's options and letter, or why it is left out. None if it has no options."""
        try:
            options = options_of(record, self.columns, place)
        except UnclearOptions:
            return "options that cannot be told apart"
        if not options:
            return None
        texts = options.texts
        right: Sequence[int]
        if self.key.column is None:
            if not (right := options.right or ()):
                return "no answer"
        elif self.columns.are_wrong:
            if not (text := field_text(self.key.column.value_in(record), "choices", place)):
                return "no answer"
            texts, right = [text, *(wrong for wrong in texts if wrong != text)], [0]
        elif is_withheld(gold := self.key.column.value_in(record)):
            return "no answer"
        elif not (right := right_places(gold, options, self.key.format)):
            return MISFIT
        if not 1 < len(texts) <= len(LETTERS):
            return f"one option, or more than {len(LETTERS)}"
        if "" in texts:
            return "a blank option"
        is_any = self.accepts_any or self.key.column is None
        if len(right) == 1 and texts.count(texts[right[0]]) > 1:
            right, is_any = [n for n, text in enumerate(texts) if text == texts[right[0]]], True
        if are_shown_in(question, texts):
            return lettered(question, texts, right, is_any, None)._replace(choices=None)
        return lettered(question, texts, right, is_any, self.seed)


def lettered(
    question: str, texts: list[str], right: Sequence[int], is_any: bool, seed: int | None
) -> Lettered:
    if seed is not None:
        order = shuffled_order(question, texts, seed)
        texts, right = [texts[place] for place in order], sorted(map(order.index, right))
    letters = [LETTERS[place] for place in right]
    if is_any and len(letters) > 1:
        return Lettered(texts, letters[0], letters)
    return Lettered(texts, ", ".join(letters), None)
