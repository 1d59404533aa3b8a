"""The keys inside `prompt_config`, and the top-level keys that are short for them."""

from typing import Any, Literal

from irwh.config.condition_names import numbered_recipes, with_numbers
from irwh.config.field_types import K, Name, Strict
from irwh.config.quoting import shown

MAX_COPIES = 1000
RECIPE_KEYS = ("sequence_by_k", "sequence", "conditions", "repeat_insight", "repeat_question")
SHORTHANDS = {
    "preamble": "Replaces the instruction in every prompt",
    "prompt_suffix": "Goes last in every prompt, such as /no_think",
    "system_prompt": "The system message of every prompt",
    "parts": "Text that recipes can place, in which {column} is an item's value",
}

# Parts as text or a list, or else turns: an object of roles and their parts, or a list of those.
Recipe = Any
# A number, "k", a list indexed by k, or an object keyed by k. Unset, the insight has
# "k" copies and the question one.
Copies = Any


class PromptConfig(Strict):
    mode: Literal["separate", "sequence", "full_block"] = "separate"
    repeat_insight: Copies = None
    repeat_question: Copies = None
    conditions: dict[K, dict[str, Copies]] | None = None
    sequence: Recipe | None = None
    sequence_by_k: dict[K, Recipe] | None = None
    # The names of conditions 0, 1, ..., where recipes were keyed by name.
    condition_names: list[Name] | None = None
    parts: dict[str, str] | None = None
    system_prompt: str | None = None
    separator: str = "Let me repeat it:"
    hint_delimiter: str | None = None
    problem_delimiter: str | None = None
    block_delimiter: str | None = None
    preamble: str | None = None
    prompt_suffix: str | None = None
    direct_template: str | None = None
    hinted_template: str | None = None
    sequence_template: str | None = None
    full_block_template: str | None = None

    def name_of(self, k: int) -> str | None:
        names = self.condition_names or []
        return names[k] if k < len(names) else None


def with_recipes(settings: dict[str, Any]) -> dict[str, Any]:
    """Fold the shorthands into prompt_config, and run every condition it lists by default."""
    prompt = settings.get("prompt_config") or {}
    if not isinstance(prompt, dict):
        raise ValueError(f"prompt_config: {shown(prompt)} should be an object.")
    prompt = prompt | {key: settings.pop(key) for key in SHORTHANDS if key in settings}
    prompt = {key: value for key, value in prompt.items() if value is not None}
    recipes = settings.pop("experiments", None)
    if recipes is not None:
        if not isinstance(recipes, dict) or not recipes:
            raise ValueError(
                f'experiments: {shown(recipes)} should be recipes by id, like {{"0": "{{q}}"}}.'
            )
        prompt |= {"mode": "sequence", "sequence_by_k": recipes}
        prompt.pop("condition_names", None)
    if isinstance(prompt.get("sequence_by_k"), dict):
        prompt |= numbered_recipes(prompt["sequence_by_k"])
    if isinstance(prompt.get("condition_names"), list):
        settings = with_numbers(settings, prompt["condition_names"])
    if "sequence" in prompt or "sequence_by_k" in prompt:
        prompt.setdefault("mode", "sequence")
    if settings.get("k_values") is None:
        for key in RECIPE_KEYS:
            if key != "sequence" and isinstance(listed := prompt.get(key), dict | list) and listed:
                settings["k_values"] = list(
                    listed if isinstance(listed, dict) else range(len(listed))
                )
                break
    return settings | {"prompt_config": prompt}
