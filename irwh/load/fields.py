"""Which column holds each field of a problem."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from irwh.config.schema import AUTO
from irwh.errors import InputError, suggest
from irwh.load import shapes
from irwh.load.choice_columns import ChoiceColumns, find_choices
from irwh.load.grids import is_headerless
from irwh.load.paths import ColumnPath, find_path, is_blank, matches, present, quoted
from irwh.load.reading import Reading
from irwh.load.records import Record, Unreadable, folded

FIELDS = ("question_id", "question", "answer", "skill_text", "topic", "difficulty")
REQUIRED = ("question", "answer")
LABELS = ("topic", "difficulty")


class Layout(NamedTuple):
    """Where a file keeps the parts of its problems."""

    # The columns of `FIELDS`, the passage and the aliases, for those that the file has.
    chosen: dict[str, ColumnPath]
    choices: ChoiceColumns | None
    # The columns that may say which option is right, the likeliest first.
    answer_keys: list[ColumnPath]
    pictures: list[str]


def named_fields(fields: Mapping[str, str]) -> dict[str, str]:
    for field in fields:
        if field not in FIELDS:
            raise InputError(f'Unknown field "{field}". {suggest(field, FIELDS)}')
    return {field: column for field, column in fields.items() if column}


def known_names(named: Mapping[str, str]) -> set[str]:
    """The names by which a header is told from a title or a row of values."""
    groups = [group for field in FIELDS for group in shapes.USUAL_NAMES[field]]
    usual = [path.split(".")[0] for path in " ".join([*groups, shapes.ANSWER_KEYS]).split()]
    return set(map(folded, [*FIELDS, *usual, *named.values()]))


def choose_layout(
    examples: Record, named: Mapping[str, str], reading: Reading, may_have_choices: bool = True
) -> Layout:
    """`examples` holds each column of the file with one of its values."""
    # Configs saved by the original tool say `field_topic: topic` even if there is no such column.
    named = {field: name for field, name in named.items() if name != field or name in examples}
    if reading.field_passage not in (AUTO, None):
        named["passage"] = str(reading.field_passage)
    chosen = {field: _named_column(field, name, examples) for field, name in named.items()}
    free = _without(examples, chosen)
    # With no header the options are known by their place among all the columns.
    sought_in = examples if is_headerless(examples) else free
    choices = find_choices(sought_in, reading.field_choices) if may_have_choices else None
    if choices:
        free = {name: value for name, value in free.items() if name not in choices.whole_columns}
    if is_headerless(examples):
        chosen = _by_position(examples, choices) | chosen
    for field in FIELDS:
        if field not in chosen and (column := _usual_column(field, free, reading, bool(choices))):
            chosen[field] = column
    if "question" in chosen and reading.field_passage == AUTO:
        chosen |= _passage(_without(free, chosen), chosen["question"], bool(choices))
    if reading.answer_list in (AUTO, "any") and (
        aliases := _usual_column("aliases", _without(free, chosen) | _objects(examples), reading)
    ):
        chosen["aliases"] = aliases
    chosen = {field: _inner(field, column, examples) for field, column in chosen.items()}
    keys = [chosen["answer"]] if "answer" in chosen else []
    if choices and not choices.are_wrong and "answer" not in named:
        keys = list(dict.fromkeys([*keys, *present(shapes.ANSWER_KEYS, free)]))
    if "question" not in chosen or not (keys or (choices and not choices.are_wrong)):
        raise no_column("answer" if "question" in chosen else "question", examples)
    pictures = [name for name in free if re.fullmatch(shapes.PICTURES, folded(name))]
    ordered = {field: chosen[field] for field in shapes.USUAL_NAMES if field in chosen}
    return Layout(ordered, choices, keys, [] if reading.keeps_all_rows else pictures)


def unshown_columns(others: Record) -> list[str]:
    """Those of a problem's other columns that look like its options or its passage."""
    passages = present(" ".join(["passage", *shapes.USUAL_NAMES["passage"]]), others)
    choices = find_choices(others, AUTO)
    return list(map(str, [*passages, *(choices.paths if choices else ())]))


def no_column(field: str, examples: Record) -> Unreadable:
    header = "It has no header, so its columns are numbered. " if is_headerless(examples) else ""
    return Unreadable(
        f"no {field} column. {header}Columns found: {quoted(examples)}. {how_to_name(field)}"
    )


def how_to_name(field: str) -> str:
    flag = field.replace("_", "-")
    none = " If there is none, give null." if field == "passage" else ""
    return f"Name the one to use with --field-{flag} (field_{field} in a config).{none}"


def _without(examples: Record, chosen: Mapping[str, ColumnPath]) -> Record:
    taken = {column.name for column in chosen.values() if not column.steps}
    return {name: value for name, value in examples.items() if name not in taken}


def _objects(examples: Record) -> Record:
    return {name: value for name, value in examples.items() if isinstance(value, dict)}


def _by_position(examples: Record, choices: ChoiceColumns | None) -> dict[str, ColumnPath]:
    """With no header, two columns beside any options are the question and the answer."""
    options = choices.whole_columns if choices else set()
    filled = [name for name in examples if name not in options and not is_blank(examples[name])]
    return dict(zip(REQUIRED, map(ColumnPath, filled), strict=True)) if len(filled) == 2 else {}


def _usual_column(
    field: str, examples: Record, reading: Reading, has_choices: bool = False
) -> ColumnPath | None:
    for group in (field, *shapes.USUAL_NAMES[field]):
        found = present(group, examples)
        if group in shapes.CLASS_NAMES.split() and not has_choices:
            found = [each for each in found if not _is_class(each.value_in(examples))]
        if len(found) > 1 and field not in (*LABELS, "aliases"):
            either = " or ".join(f'"{name}"' for name in examples if ColumnPath(name) in found)
            raise Unreadable(f"the {field} could be {either}. {how_to_name(field)}")
        if found and field == "question" and reading.field_passage is not None:
            return _instruction_for(found[0], examples) or found[0]
        if found:
            return found[0] if len(found) == 1 else None
    return None


def _is_class(value: object) -> bool:
    return bool(re.fullmatch(r"-?\d{1,2}", str(value).strip()))


def _instruction_for(column: ColumnPath, examples: Record) -> ColumnPath | None:
    """The column that asks the question, if this one is only what it is asked about."""
    for question, passage in shapes.PASSAGE_OF.items():
        if folded(column.name) == passage:
            filled = (c for c in present(question, examples) if not is_blank(c.value_in(examples)))
            return next(filled, None)
    return None


def _passage(free: Record, question: ColumnPath, has_choices: bool) -> dict[str, ColumnPath]:
    own = shapes.PASSAGE_OF.get(folded(question.name), "")
    last = shapes.PASSAGE_WITH_OPTIONS if has_choices else ""
    for group in (own, "passage", *shapes.USUAL_NAMES["passage"], last):
        found = present(group, free)
        found = [each for each in found if not is_blank(each.value_in(free))] or found[:1]
        if len(found) > 1:
            either = " or ".join(f'"{column}"' for column in found)
            raise Unreadable(f"the passage could be {either}. {how_to_name('passage')}")
        if found:
            return {"passage": found[0]}
    return {}


def _inner(field: str, column: ColumnPath, examples: Record) -> ColumnPath:
    """The path to the text, if the column holds objects."""
    value = column.value_in(examples)
    first = value[0] if isinstance(value, list) and value else value
    if isinstance(first, dict) and not first.keys() >= set(shapes.ANSWER_KINDS):
        for name in shapes.INNER_NAMES.get(field, "").split():
            if keys := matches([name], first):
                return ColumnPath(column.name, (*column.steps, keys[0]))
    return column


def _named_column(field: str, path: str, examples: Record) -> ColumnPath:
    if found := find_path(path, examples):
        return found
    raise Unreadable(
        f'no column "{path}" for the {field}. Columns found: {quoted(examples)}. '
        + how_to_name(field)
    )
