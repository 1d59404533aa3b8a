"""How a file says which option is right: by a letter, an index from 0 or 1, or the text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from irwh.config.schema import AUTO
from irwh.load.choice_columns import HOW_TO_NAME
from irwh.load.fields import Layout, no_column
from irwh.load.options import LETTERS, Options, UnclearOptions, options_of
from irwh.load.paths import ColumnPath, is_blank
from irwh.load.reading import Reading
from irwh.load.records import Records, Unreadable
from irwh.load.written_lists import unpacked

# The share of a column's answers that must name an option. The other rows are left out.
LEAST_FIT = 0.9
# The survey of a file ends after a multiple of this many rows, once nothing is in doubt.
_SURVEY_ROWS = 1000
# The order gives the answer away if one place holds this share of the right options, and luck
# would do that less often than this.
_GIVEAWAY_SHARE = 0.9
_GIVEAWAY_LUCK = 0.001
_FEWEST_TENTATIVE_TEXTS = 3
_LETTER = re.compile(r"(?i:option |choice )?[(\[]?([A-Za-z])(?:\s?[)\].:]\s*(.*))?", re.DOTALL)
_INDEX = re.compile(r"(\d{1,3})(?:\.0+)?")
_HOW_TO_SAY = "Say which with --answer-format (answer_format in a config)"


def _by_letter(gold: str, options: Options) -> int | None:
    if gold in options.labels:
        return options.labels.index(gold)
    label, _, text = gold.partition(": ")
    if (label, text) in (pairs := list(zip(options.labels, options.texts, strict=False))):
        return pairs.index((label, text))
    if not (found := _LETTER.fullmatch(gold)):
        return None
    letter = found[1].upper()
    place = options.labels.index(letter) if letter in options.labels else LETTERS.index(letter)
    return place if not found[2] or [found[2]] == options.texts[place : place + 1] else None


def _by_text(gold: str, options: Options) -> int | None:
    if gold in options.texts:
        return options.texts.index(gold)
    loose = [_loosely(text) for text in options.texts]
    return loose.index(_loosely(gold)) if _loosely(gold) in loose else None


def _loosely(text: str) -> str:
    return text.casefold().removesuffix(".0").rstrip(".")


def _by_class(gold: str, options: Options) -> int | None:
    word = gold.lower()
    return options.labels.index(word) if word in options.labels else _by_text(gold, options)


def _by_index(first: int) -> Callable[[str, Options], int | None]:
    return lambda gold, _: int(found[1]) - first if (found := _INDEX.fullmatch(gold)) else None


FORMATS = {"letter": _by_letter, "text": _by_text, "index0": _by_index(0), "index1": _by_index(1)}
_READERS = FORMATS | {"class": _by_class}
FORMAT_WORDS = {
    "class": "one of a few classes, which are shown as options",
    "letter": "the option's letter or label",
    "text": "the option's text",
    "index0": "an index from 0",
    "index1": "an index from 1",
}


def right_places(gold: Any, options: Options, answer_format: str) -> tuple[int, ...]:
    """The options that the gold names: several if all are to be picked, none if it does not fit."""
    members = gold if isinstance(gold, list) else [gold]
    places = [_READERS[answer_format](str(each).strip(), options) for each in members]
    if places == [None] and isinstance(gold, str):
        listed = unpacked(gold)
        if answer_format == "letter" and re.fullmatch(r"[A-Z](?:[,; ]*[A-Z])+", gold.strip()):
            letters = re.findall("[A-Z]", gold)
            listed = letters if letters == sorted(set(letters)) else None
        if isinstance(listed, list):
            return right_places(listed, options, answer_format)
    found = {place for place in places if place is not None and 0 <= place < len(options.texts)}
    return tuple(sorted(found)) if len(found) == len(places) else ()


def is_withheld(gold: Any) -> bool:
    """Test splits often have -1 for an answer that is not published."""
    return is_blank(gold) or gold in (-1, "-1")


@dataclass(frozen=True)
class AnswerKey:
    # None where the options carry scores.
    column: ColumnPath | None
    format: str
    gives_answer_away: bool


class _Survey:
    """Counts how well each column, in each format, names the options of the rows seen."""

    def __init__(self, layout: Layout, answer_format: str) -> None:
        self.columns = layout.answer_keys
        self.formats = list(FORMATS) if answer_format == AUTO else [answer_format]
        self.n_rows = self.most_options = 0
        self.n_golds: Counter[ColumnPath] = Counter()
        self.places: dict[tuple[ColumnPath | None, str], Counter[tuple[int, ...]]]
        self.places = defaultdict(Counter)
        # A hash of what each column and format picked in every row.
        self.picks: dict[tuple[ColumnPath, str], int] = defaultdict(int)
        self.misfits: dict[ColumnPath, str] = {}

    def add(self, place: str, record: dict[str, Any], options: Options) -> None:
        self.n_rows += 1
        self.most_options = max(self.most_options, len(options.texts))
        if options.right:
            self.places[None, "scores"][tuple(options.right[:1])] += 1
        for column in self.columns:
            if is_withheld(gold := column.value_in(record)):
                continue
            self.n_golds[column] += 1
            fits = {name: right_places(gold, options, name) for name in self.formats}
            for name, places in fits.items():
                self.picks[column, name] = hash((self.picks[column, name], places))
                if places:
                    self.places[column, name][places] += 1
            if not any(fits.values()):
                self.misfits.setdefault(column, f', such as "{str(gold)[:40]}" in {place}')

    def best_formats(self, column: ColumnPath) -> list[str]:
        """The formats that fit the most rows. On a tie, letters win."""
        fits = {name: self.places[column, name].total() for name in self.formats}
        most = max(fits.values())
        if not most or most < LEAST_FIT * self.n_golds[column]:
            return []
        best = [name for name, n_fitting in fits.items() if n_fitting == most]
        if "letter" in best:
            return ["letter"]
        # Where two formats pick the same options, as for 0, 1, 2, there is nothing to settle.
        return best[:1] if len({self.picks[column, name] for name in best}) == 1 else best

    def key(self) -> AnswerKey | None:
        for column in sorted(self.columns, key=lambda each: -self.n_golds[each]):
            if len(best := self.best_formats(column)) == 1:
                return AnswerKey(column, best[0], self._is_lopsided(self.places[column, best[0]]))
        if places := self.places[None, "scores"]:
            # Scored options tend to list the right one first, so one fixed place is enough.
            return AnswerKey(None, "scores", len(places) == 1 or self._is_lopsided(places))
        return None

    def _is_lopsided(self, places: Counter[tuple[int, ...]]) -> bool:
        most = max(places.values())
        luck = float(self.most_options) ** (1 - most)
        return most >= _GIVEAWAY_SHARE * places.total() and luck < _GIVEAWAY_LUCK


def find_answer_key(records: Records, layout: Layout, reading: Reading) -> AnswerKey | None:
    """None if the columns turn out to hold no options."""
    assert layout.choices
    survey = _Survey(layout, reading.answer_format)
    unclear, n_unclear = None, 0
    for place, record, _ in records:
        try:
            options = options_of(record, layout.choices, place)
        except UnclearOptions as error:
            options, unclear, n_unclear = None, unclear or error, n_unclear + 1
        if not options:
            continue
        if layout.choices.are_wrong:
            return AnswerKey(layout.answer_keys[0], "text", gives_answer_away=True)
        survey.add(place, record, options)
        is_due = survey.n_rows % _SURVEY_ROWS == 0
        if is_due and (key := survey.key()) and not key.gives_answer_away:
            break
    key = survey.key()
    if layout.choices.is_tentative:
        is_weak = key and key.format == "text" and survey.most_options < _FEWEST_TENTATIVE_TEXTS
        if is_weak or not (key or any(map(survey.best_formats, survey.columns))):
            return None
    if unclear and survey.n_rows < LEAST_FIT * (survey.n_rows + n_unclear):
        raise unclear
    if key or not survey.n_rows:
        return key
    if not survey.n_golds:
        raise no_column("answer", record) if not survey.columns else _no_answers(survey)
    raise _unsettled(survey, layout)


def _no_answers(survey: _Survey) -> Unreadable:
    return Unreadable(
        f'no row has an answer in "{survey.columns[0]}". Publishers often withhold those of a test '
        "split: load another split, or name the column with --field-answer."
    )


def _unsettled(survey: _Survey, layout: Layout) -> Unreadable:
    for column in survey.columns:
        if best := survey.best_formats(column):
            either = " or ".join(FORMAT_WORDS[name] for name in best)
            return Unreadable(f'"{column}" could be {either}. {_HOW_TO_SAY}: {" or ".join(best)}.')
    [(column, _)] = survey.n_golds.most_common(1)
    return Unreadable(
        f'the answers in "{column}" do not name the options in "{layout.choices}" in any one way'
        f"{survey.misfits.get(column, '')}. Name the column that does with --field-answer. "
        + HOW_TO_NAME
    )
