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
# A value with no more words than this may be a name, a count or an id.
_PROSE_WORDS = 5
_TASK_PARTS = ("passage", "question")


class Layout(NamedTuple):
    """Where a file keeps the parts of its problems."""

    # The columns of `FIELDS`, the passage and the aliases, for those that the file has.
    chosen: dict[str, ColumnPath]
    choices: ChoiceColumns | None
    # The columns that may say which option is right, the likeliest first.
    answer_keys: list[ColumnPath]
    pictures: list[str]
    # All the columns that make the passage, in order. `chosen` has the main one.
    passages: tuple[ColumnPath, ...] = ()
    # The question as it is shown, with {} for its column's text.
    wording: str | None = None
    # The column of the numbers that fill the question's placeholders.
    numbers: ColumnPath | None = None


def named_fields(fields: Mapping[str, str]) -> dict[str, str]:
    for field in fields:
        if field not in FIELDS:
            raise InputError(f'Unknown field "{field}". {suggest(field, FIELDS)}')
    return {field: column for field, column in fields.items() if column}


def known_names(named: Mapping[str, str]) -> set[str]:
    """The names by which a header is told from a title or a row of values."""
    groups = [group for field in FIELDS for group in shapes.USUAL_NAMES[field]]
    groups += [shapes.ANSWER_KEYS, *(task.question for task in shapes.TASKS)]
    usual = [path.split(".")[0] for path in " ".join(groups).split()]
    return set(map(folded, [*FIELDS, *usual, *named.values()]))


def choose_layout(
    examples: Record, named: Mapping[str, str], reading: Reading, may_have_choices: bool = True
) -> Layout:
    """`examples` holds each column of the file with one of its values."""
    # Configs saved by the original tool say `field_topic: topic` even if there is no such column.
    named = {field: name for field, name in named.items() if name != field or name in examples}
    chosen = {field: _named_column(field, name, examples) for field, name in named.items()}
    passages, wording = _named_passages(reading.field_passage, examples), None
    if passages:
        chosen["passage"] = passages[0]
    elif reading.field_passage and "question" not in chosen and (task := _task(examples, reading)):
        chosen |= {part: present(getattr(task, part), examples)[0] for part in _TASK_PARTS}
        wording = task.wording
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
    if "answer" not in chosen and not choices and reading.field_choices:
        chosen |= dict(zip(["answer"], present(shapes.CLASS_NAMES, free), strict=False))
    numbers = None
    if "question" in chosen and reading.field_passage == AUTO and not wording:
        rest = _without(free, chosen)
        chosen |= _passage(rest, chosen["question"], bool(choices))
        if passages := _with_tables(chosen.get("passage"), rest):
            chosen.setdefault("passage", passages[0])
        if re.search(shapes.PLACEHOLDER, str(chosen["question"].value_in(examples))):
            numbers = next(iter(present(shapes.NUMBERS, rest)), None)
    elif wording:
        passages = [chosen["passage"]]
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
    pictures = [] if reading.keeps_all_rows else pictures
    parts = tuple(_inner("passage", column, examples) for column in passages)
    return Layout(ordered, choices, keys, pictures, parts, wording, numbers)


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
            found = [each for each in found if not is_class_number(each.value_in(examples))]
        if len(found) > 1 and field not in (*LABELS, "aliases"):
            either = " or ".join(f'"{name}"' for name in examples if ColumnPath(name) in found)
            raise Unreadable(f"the {field} could be {either}. {how_to_name(field)}")
        if found and field == "question" and reading.field_passage is not None:
            return _instruction_for(found[0], examples) or found[0]
        if found:
            return found[0] if len(found) == 1 else None
    return None


def is_class_number(value: object) -> bool:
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
    for column in present(shapes.PASSAGE_IF_PROSE, free):
        if len(str(column.value_in(free)).split(maxsplit=_PROSE_WORDS)) > _PROSE_WORDS:
            return {"passage": column}
    return {}


def _task(examples: Record, reading: Reading) -> shapes.Task | None:
    """The first whose columns the file has, unless another column asks the question."""
    for task in shapes.TASKS:
        names = [task.passage, task.question, *task.beside.split()]
        found = [column for name in names for column in present(name, examples)[:1]]
        if len(found) == len(names) and not is_blank(found[1].value_in(examples)):
            asked = _usual_column("question", examples, reading)
            if asked is None or asked in found:
                return task
    return None


def _with_tables(passage: ColumnPath | None, free: Record) -> list[ColumnPath]:
    """The passage's columns in the order of showing. A table's mere name is no table."""
    main = [passage] if passage else []
    before = shapes.BEFORE_PASSAGE.get(folded(passage.name), "") if passage else ""
    tables = [
        column
        for column in present(shapes.TABLES, free)
        if re.search(r"[\n|\[]", str(column.value_in(free)))
    ]
    if tables:
        tables = [
            *present(shapes.BEFORE_TABLE, free),
            tables[0],
            *present(shapes.AFTER_TABLE, free),
        ]
    return [*present(before, free), *main, *tables]


def _named_passages(named: str | None, examples: Record) -> list[ColumnPath]:
    if named is None or named == AUTO:
        return []
    names = [named] if named in examples else named.split(",")
    return [_named_column("passage", name.strip(), examples) for name in names]


def _inner(field: str, column: ColumnPath, examples: Record) -> ColumnPath:
    """The path to the text, if the column holds objects."""
    value = column.value_in(examples)
    if field == "passage" and matches(shapes.TABLES.split(), [column.name]):
        return column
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
