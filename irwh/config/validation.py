"""Checking settings against the schema, with errors in a user's words."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from irwh.config.files import check_shape
from irwh.config.prompt_config import SHORTHANDS, PromptConfig
from irwh.config.quoting import shown
from irwh.config.recipes import compile_conditions
from irwh.config.schema import Prices, RunConfig
from irwh.config.secrets import refuse_keys
from irwh.config.spellings import NAMES, PROMPT_NAMES, SWITCHES, modernised
from irwh.errors import suggest

Settings = dict[str, Any]

# Keys that shape the list of runs or belong to prompt_config; no RunConfig has them.
OUTER_KEYS = {
    "experiments": "Recipes by condition id, or a list of runs",
    "models": "Model names, or objects with a label and their own settings",
    "grid": "Keys with their values, crossed with each other and with models",
    **SHORTHANDS,
}
KEYS = (*RunConfig.model_fields, *OUTER_KEYS, *NAMES, *SWITCHES)
_NULL_MEANS_NONE = (
    *("temperature", "output_root"),
    *("field_passage", "field_choices", "answer_list", "decimal_mark"),
)


def checked(given: Mapping[str, Any]) -> Settings:
    settings = {key: str(v) if isinstance(v, Path) else v for key, v in given.items()}
    check_shape(settings)
    refuse_keys(settings)
    return modernised(settings)


def validated(settings: Settings, is_only_run: bool) -> RunConfig:
    fields = RunConfig.model_fields
    # Null means the default, as in configs saved by the original tool.
    settings = {
        key: value
        for key, value in settings.items()
        if value is not None or key not in fields or key in _NULL_MEANS_NONE
    }
    if "data_path" in settings or "data_sql" in settings:
        settings.setdefault("dataset", "generic-jsonl")
    run = "" if is_only_run else f"in {settings.get('experiment_name') or settings.get('model')}, "
    try:
        config = RunConfig.model_validate(settings)
        compile_conditions(config)
    except ValidationError as error:
        # A misspelt key can also leave a required one missing, so report unknown keys first.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise ValueError(run + _explained(first)) from None
    except ValueError as error:
        raise ValueError(f"{run}{error}") from None
    return config


def _explained(error: Mapping[str, Any]) -> str:
    place = [str(step) for step in error["loc"] if "[" not in str(step) and step != "str"]
    key, kind = ".".join(place), error["type"]
    if kind == "extra_forbidden":
        return f'unknown key "{key}". {_nearest_key(place)}'
    if kind == "missing":
        return f'"{key}" is required. Set it in the config, or see irwh run --help.'
    reason = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not place:
        return f"{reason}."
    if place[-1] in ("api_base_url", "ollama_url") and "@" in str(error["input"]):
        return f"{key} {reason}."
    hint = " It is a proportion: 0.03 is 3 points." if key == "equivalence_margin" else ""
    joint = " " if reason.startswith("should") else ": "
    return f"{key}: {shown(error['input'])}{joint}{reason}.{hint}"


def _nearest_key(place: list[str]) -> str:
    prompt_keys = [*PromptConfig.model_fields, *PROMPT_NAMES]
    if len(place) == 1 and place[0] in prompt_keys:
        return 'It belongs inside "prompt_config".'
    valid = {"prompt_config": prompt_keys, "prices": list(Prices.model_fields)}
    return suggest(place[-1], valid.get(place[0], KEYS))
