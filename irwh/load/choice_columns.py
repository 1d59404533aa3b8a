"""Which columns hold a problem's options."""

import re
from string import ascii_lowercase
from typing import NamedTuple

from irwh.config.schema import AUTO
from irwh.load import shapes
from irwh.load.grids import is_headerless
from irwh.load.paths import ColumnPath, find_path, is_blank, present, quoted
from irwh.load.records import Record, Unreadable, folded

HOW_TO_NAME = (
    "Name the column of the options, or several as A,B,C,D, with --field-choices (field_choices "
    "in a config). If there are none, give null."
)
_WRONG = re.compile(rf"({'|'.join(map(folded, shapes.WRONG_ANSWERS.split()))})s?\d*")
_SUFFIXES = (ascii_lowercase, [str(n) for n in range(27)], [str(n) for n in range(1, 28)])
# A question, two options and the answer.
_FEWEST_HEADERLESS_COLUMNS = 4


class ChoiceColumns(NamedTuple):
    # One column that holds all the options, or a column for each.
    paths: tuple[ColumnPath, ...]
    # Whether these are only the wrong options.
    are_wrong: bool = False
    # Whether an object's keys are the options, and its values their scores.
    are_scored: bool = False
    scores: ColumnPath | None = None
    # Columns such as "a" and "b" may be anything, so they count only if the answers fit them.
    is_tentative: bool = False
    # Options that every row shares, each after the file's word for it. `paths` is then the answer.
    classes: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return ", ".join(map(str, self.paths))

    @property
    def whole_columns(self) -> set[str]:
        return {path.name for path in (*self.paths, self.scores) if path and not path.steps}


def find_choices(examples: Record, named: str | None) -> ChoiceColumns | None:
    if named != AUTO:
        return _named(examples, named) if named else None
    found = [
        *(ChoiceColumns((path,)) for path in present(shapes.OPTION_LISTS, examples)),
        *(ChoiceColumns((p,), are_scored=True) for p in present(shapes.SCORED_OPTIONS, examples)),
        *(
            ChoiceColumns((path,), scores=scores)
            for options, scored in shapes.OPTIONS_AND_SCORES.items()
            for path in present(options, examples)
            for scores in present(scored, examples)
        ),
        *_series(examples),
    ]
    if wrong := [ColumnPath(name) for name in examples if _WRONG.fullmatch(folded(name))]:
        found.append(ChoiceColumns(tuple(wrong), are_wrong=True))
    lists = present(shapes.OPTIONS_IF_KEYED, examples)
    if not present(shapes.ANSWER_KEYS, examples):
        # Beside a plain "answer", "answers" are more likely its other forms.
        lists = [path for path in lists if "answer" not in folded(path.name)]
    found += [
        ChoiceColumns((path,), is_tentative=True)
        for path in lists
        if isinstance(path.value_in(examples), list)
    ]
    if is_headerless(examples):
        found += _between_question_and_letter(examples)
    filled = [each for each in found if not is_blank(each.paths[0].value_in(examples))]
    return next(iter(filled or found), None)


def _named(examples: Record, named: str) -> ChoiceColumns:
    names = [named] if find_path(named, examples) and "," not in named else named.split(",")
    paths = []
    for name in map(str.strip, names):
        if not (path := find_path(name, examples)):
            raise Unreadable(
                f'no column "{name}" for the options. Columns found: {quoted(examples)}. '
                + HOW_TO_NAME
            )
        paths.append(path)
    return ChoiceColumns(
        tuple(paths),
        are_wrong=all(_WRONG.fullmatch(folded(path.name)) for path in paths),
        are_scored=paths[0] in present(shapes.SCORED_OPTIONS, examples),
    )


def _series(examples: Record) -> list[ChoiceColumns]:
    """Runs of columns such as A, B, C or choice0, choice1."""
    by_name = {folded(name).strip("().:"): name for name in examples}
    found = []
    for prefix in [*map(folded, shapes.OPTION_PREFIXES.split()), ""]:
        for suffixes in _SUFFIXES if prefix else _SUFFIXES[:1]:
            paths = []
            for suffix in suffixes:
                if prefix + suffix not in by_name:
                    break
                paths.append(ColumnPath(by_name[prefix + suffix]))
            if len(paths) > 1:
                is_plain = prefix.startswith(("choice", "option"))
                found.append(ChoiceColumns(tuple(paths), is_tentative=not is_plain))
    return found


def _between_question_and_letter(examples: Record) -> list[ChoiceColumns]:
    names = [name for name, value in examples.items() if not is_blank(value)]
    if len(names) < _FEWEST_HEADERLESS_COLUMNS:
        return []
    ends_in_letter = re.fullmatch("[A-Za-z]", examples[names[-1]].strip())
    return [ChoiceColumns(tuple(map(ColumnPath, names[1:-1])))] if ends_in_letter else []
