"""`grid`: factors and their levels, crossed into the cells of a study."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import PurePosixPath
from typing import Any

from irwh.config.quoting import shown
from irwh.config.spellings import modernised
from irwh.errors import suggest
from irwh.providers.urls import without_url_secrets

# A longer value is named by its start, so that it fits in a table.
MAX_LEVEL_CHARS = 24
_CANNOT_VARY = {
    "model": "List the models under `models`, which is crossed with the grid",
    "label": "Give it in an entry of `models`",
    "experiment_name": "Each cell is named after its levels",
    "max_cost": "A study has one cap; set it at the top",
    "factors": "The grid sets it",
    "grid": "List every factor in one grid",
}
_CANNOT_VARY["models"] = _CANNOT_VARY["model"]


@dataclass(frozen=True)
class Level:
    factor: str
    name: str
    settings: dict[str, Any]


Cell = tuple[Level, ...]


def cells(grid: Any, flags: dict[str, Any], keys: Collection[str]) -> Iterator[Cell]:
    """Each combination of levels; without a grid, one empty cell. `keys` are a run's keys.

    A flag for a factor picks the level of that name or value, and is then taken out of `flags`.
    The flag `factors` picks by name, which also serves a factor that is not a key.
    """
    if grid is None:
        return iter([()])
    if not isinstance(grid, dict) or not grid:
        raise ValueError(
            f'grid: {shown(grid)} should give each key its values, like {{"temperature": [0, 1]}}.'
        )
    factors = [_levels(factor, given, flags, keys) for factor, given in grid.items()]
    if isinstance(flags.get("factors"), dict):
        wanted = dict(flags["factors"])
        factors = [_wanted_levels(levels, wanted) for levels in factors]
        flags["factors"] = wanted
    set_by = Counter(key for levels in factors for key in varied_keys(levels))
    if twice := [key for key, count in set_by.items() if count > 1]:
        raise ValueError(f'grid: two factors set "{twice[0]}". Keep it in one.')
    return product(*factors)


def varied_keys(levels: Collection[Level]) -> list[str]:
    return list(dict.fromkeys(key for level in levels for key in level.settings))


def cell_name(study: object, cell: Cell) -> str:
    """The name of a cell's runs, by which a user can ask for just those."""
    return "_".join([*([str(study)] if study else []), *(level.name for level in cell)])


def _levels(factor: str, given: Any, flags: dict[str, Any], keys: Collection[str]) -> list[Level]:
    where = f"grid.{factor}"
    if not isinstance(given, list | dict) or not given:
        raise ValueError(f"{where}: {shown(given)} should be a list of values, or name each one.")
    named = given if isinstance(given, dict) else _named(factor, given)
    if factor in flags:
        named = _picked(factor, named, flags.pop(factor))
    if factor not in keys and not (
        isinstance(given, dict) and all(_is_settings(each, keys) for each in given.values())
    ):
        raise ValueError(
            f'{where}: "{factor}" is not a key. {suggest(factor, keys)} A factor with a name of '
            'its own gives each level an object of keys, like {"short": {"max_tokens": 100}}.'
        )
    levels = [_level(factor, str(name), value, keys) for name, value in named.items()]
    for key in varied_keys(levels):
        if key in _CANNOT_VARY:
            raise ValueError(f'{where}: a grid cannot vary "{key}". {_CANNOT_VARY[key]}.')
    seen: dict[str, str] = {}
    for level in levels:
        effective = {key: value for key, value in level.settings.items() if key not in flags}
        first = seen.setdefault(json.dumps(effective, sort_keys=True), level.name)
        if first != level.name:
            raise ValueError(f'{where}: "{first}" and "{level.name}" are the same. Keep one.')
    return levels


def _wanted_levels(levels: list[Level], wanted: dict[str, Any]) -> list[Level]:
    """The level that `wanted` names for this factor, which is taken out of it, or else all."""
    if (factor := levels[0].factor) not in wanted:
        return levels
    name = _words(wanted.pop(factor))
    if picked := [level for level in levels if level.name == name]:
        return picked
    names = [level.name for level in levels]
    raise ValueError(f'factors: {factor} has no level "{name}". {suggest(name, names)}')


def _is_settings(value: Any, keys: Collection[str]) -> bool:
    return isinstance(value, dict) and (not value or any(key in keys for key in value))


def _level(factor: str, name: str, value: Any, keys: Collection[str]) -> Level:
    if factor == "data_path":
        return Level("dataset", name, {"dataset": name, "data_path": value})
    return Level(factor, name, modernised({factor: value} if factor in keys else value))


def _picked(factor: str, named: Mapping[str, Any], flag: Any) -> dict[str, Any]:
    """The level that a flag means, or else the flag's own value as the only level."""
    for name, value in named.items():
        if flag in (name, value) or _words(flag) == _words(value):
            return {name: value}
    return _named(factor, [flag])


def _named(factor: str, values: list[Any]) -> dict[str, Any]:
    """Each value under a short name, which is numbered where the names would be the same."""
    names = [_short_name(factor, value) for value in values]
    if len(set(names)) < len(names):
        names = [f"{name} ({number})" for number, name in enumerate(names, start=1)]
    return dict(zip(names, values, strict=True))


def _short_name(factor: str, value: Any) -> str:
    if factor == "data_path" and isinstance(value, str):
        return PurePosixPath(value).name.partition(".")[0] or value
    value = without_url_secrets({factor: value})[factor]
    text = " ".join(_words(value).split()) or "empty"
    if len(text) <= MAX_LEVEL_CHARS or factor == "dataset":
        return text
    return f"{text[: MAX_LEVEL_CHARS - 3].rstrip()}..."


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={_words(each)}" for key, each in value.items())
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value)
