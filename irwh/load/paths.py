"""Finding a column, or a value nested in one, by a name as people spell it."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from irwh.load.records import Record, folded

_SHOWN_COLUMNS = 40
_SHOWN_NAME_CHARS = 60


class ColumnPath(NamedTuple):
    """A column, and the steps to a value nested in it."""

    name: str
    steps: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join((self.name, *self.steps))

    def value_in(self, record: Record) -> Any:
        return descend(record.get(self.name), self.steps)


def descend(value: Any, steps: tuple[str, ...]) -> Any:
    """The value at a nested path. A name applied to a list applies to each of its members."""
    for place, step in enumerate(steps):
        if isinstance(value, dict):
            keys = [step] if step in value else matches([step], value)
            value = value[keys[0]] if keys else None
        elif not isinstance(value, list):
            return None
        elif re.fullmatch(r"-?\d{1,9}", step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            return [descend(each, steps[place:]) for each in value]
    return value


def matches(names: Collection[str], columns: Collection[str]) -> list[str]:
    sought = set(map(folded, names))
    return [column for column in columns if folded(column) in sought]


def find_path(path: str, columns: Collection[str]) -> ColumnPath | None:
    nested = re.findall(r"[^.\[\]*]+", path.removeprefix("$."))
    for name, *steps in ([path], nested or [path]):
        found = [name] if name in columns else matches([name], columns)
        if len(found) == 1:
            return ColumnPath(found[0], tuple(steps))
    return None


def present(names: str, examples: Record) -> list[ColumnPath]:
    """Those of a group of names that the file has. A path counts if the example has a value."""
    found: list[ColumnPath] = []
    for name in names.split():
        if "." not in name:
            found += map(ColumnPath, matches([name], examples))
        elif (path := find_path(name, examples)) and not is_blank(path.value_in(examples)):
            found.append(path)
    return found


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, list):
        return all(map(is_blank, value))
    return value is None or value == {}


def quoted(columns: Collection[str]) -> str:
    shown = ", ".join(f'"{name[:_SHOWN_NAME_CHARS]}"' for name in list(columns)[:_SHOWN_COLUMNS])
    return shown + (", ..." if len(columns) > _SHOWN_COLUMNS else "")
