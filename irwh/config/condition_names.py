"""Conditions that a config names. They get the numbers 0, 1, ... in order."""

import re
from collections.abc import Sequence
from typing import Any

from irwh.config.quoting import shown
from irwh.errors import suggest

MAX_NAME_CHARS = 60
_NUMBER = re.compile(r"\s*[-+]?[0-9][0-9_.]*\s*")


def _is_name(key: Any) -> bool:
    return isinstance(key, str) and not _NUMBER.fullmatch(key)


def numbered_recipes(recipes: dict[Any, Any]) -> dict[str, Any]:
    """The keys of prompt_config for recipes that are keyed by name. Empty if they have numbers."""
    if not any(map(_is_name, recipes)):
        return {}
    for key in recipes:
        if isinstance(key, bool) or key is None:
            raise ValueError(
                f"experiments: YAML read a name as {shown(key)}. Put quotes around the name."
            )
        if not _is_name(key):
            raise ValueError(
                f"experiments: {shown(key)} is a number among names. Name every condition, or none."
            )
        if not re.fullmatch(rf"\w[\w .+-]{{0,{MAX_NAME_CHARS - 1}}}(?<! )", key):
            raise ValueError(
                f"experiments: {shown(key)} cannot be a condition's name. Use up to "
                f"{MAX_NAME_CHARS} letters, digits, spaces and _ . + -."
            )
    return {"sequence_by_k": dict(enumerate(recipes.values())), "condition_names": list(recipes)}


def with_numbers(settings: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """The settings with each name in `k_values` and `contrasts` as its place in `names`."""

    def number(where: str, key: Any) -> Any:
        if not _is_name(key):
            return key
        if key not in names:
            advice = suggest(key, filter(_is_name, names))
            raise ValueError(f"{where}: no condition is named {shown(key)}. {advice}")
        return names.index(key)

    def weights(where: str, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        numbered = {str(number(where, key)): weight for key, weight in given.items()}
        if len(numbered) < len(given):
            raise ValueError(f"{where}: {shown(given)} names a condition twice.")
        return numbered

    settings = dict(settings)
    if isinstance(listed := settings.get("k_values"), list):
        settings["k_values"] = [number("k_values", key) for key in listed]
    if isinstance(contrasts := settings.get("contrasts"), dict):
        settings["contrasts"] = {
            name: weights(f"contrasts.{name}", given) for name, given in contrasts.items()
        }
    return settings
