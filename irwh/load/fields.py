"""Which column holds each field of a problem."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from irwh.errors import InputError, suggest
from irwh.load.records import Unreadable, folded

# Each field's usual names, in groups. A group is tried only if no earlier one is in the file.
USUAL_NAMES = {
    "question_id": ("source_question_id",),
    "question": ("problem problem_text question_text problem_statement", "prompt query input"),
    "answer": (
        "final_answer gold_answer correct_answer expected_answer ground_truth gold",
        "reference_answer answers target",
        "solution",
    ),
    "skill_text": ("insight insights hint hints", "skill"),
    "topic": ("subject", "category subfield domain"),
    "difficulty": ("level",),
}
FIELDS = tuple(USUAL_NAMES)
REQUIRED = ("question", "answer")
LABELS = ("topic", "difficulty")
_SHOWN_COLUMNS = 40
_SHOWN_NAME_CHARS = 60


class ColumnPath(NamedTuple):
    """A column, and the steps to a value nested in it."""

    name: str
    steps: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join((self.name, *self.steps))


def named_fields(fields: Mapping[str, str]) -> dict[str, str]:
    for field in fields:
        if field not in FIELDS:
            raise InputError(f'Unknown field "{field}". {suggest(field, FIELDS)}')
    return {field: column for field, column in fields.items() if column}


def known_names(named: Mapping[str, str]) -> set[str]:
    usual = [name for groups in USUAL_NAMES.values() for group in groups for name in group.split()]
    return set(map(folded, [*FIELDS, *usual, *named.values()]))


def choose_columns(columns: Collection[str], named: Mapping[str, str]) -> dict[str, ColumnPath]:
    # Configs saved by the original tool say `field_topic: topic` even if there is no such column.
    chosen = {
        field: _named_column(field, name, columns)
        for field, name in named.items()
        if name != field or name in columns
    }
    taken = {column.name for column in chosen.values() if not column.steps}
    free = [column for column in columns if column not in taken]
    for field in FIELDS:
        if field not in chosen and (name := _usual_column(field, free)) is not None:
            chosen[field] = ColumnPath(name)
    for field in REQUIRED:
        if field not in chosen:
            raise Unreadable(f"no {field} column. {_found(columns)} {how_to_name(field)}")
    return {field: chosen[field] for field in FIELDS if field in chosen}


def how_to_name(field: str) -> str:
    flag = field.replace("_", "-")
    return f"Name the one to use with --field-{flag} (field_{field} in a config)."


def descend(value: Any, steps: tuple[str, ...]) -> Any:
    """The value at a nested path. A name applied to a list applies to each of its members."""
    for place, step in enumerate(steps):
        if isinstance(value, dict):
            keys = [step] if step in value else _matches([step], value)
            value = value[keys[0]] if keys else None
        elif not isinstance(value, list):
            return None
        elif re.fullmatch(r"-?\d{1,9}", step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            return [descend(each, steps[place:]) for each in value]
    return value


def _matches(names: Collection[str], columns: Collection[str]) -> list[str]:
    sought = set(map(folded, names))
    return [column for column in columns if folded(column) in sought]


def _usual_column(field: str, columns: Collection[str]) -> str | None:
    for group in (field, *USUAL_NAMES[field]):
        found = _matches(group.split(), columns)
        if len(found) > 1 and field not in LABELS:
            either = " or ".join(f'"{column}"' for column in found)
            raise Unreadable(f"the {field} could be {either}. {how_to_name(field)}")
        if found:
            return found[0] if len(found) == 1 else None
    return None


def _named_column(field: str, path: str, columns: Collection[str]) -> ColumnPath:
    nested = re.findall(r"[^.\[\]*]+", path.removeprefix("$."))
    for name, *steps in ([path], nested or [path]):
        found = [name] if name in columns else _matches([name], columns)
        if len(found) == 1:
            return ColumnPath(found[0], tuple(steps))
    raise Unreadable(f'no column "{path}" for the {field}. {_found(columns)} {how_to_name(field)}')


def _found(columns: Collection[str]) -> str:
    shown = ", ".join(
        f'"{column[:_SHOWN_NAME_CHARS]}"' for column in list(columns)[:_SHOWN_COLUMNS]
    )
    return f"Columns found: {shown}{', ...' if len(columns) > _SHOWN_COLUMNS else ''}."
