"""Config keys given as flags: `--sample-size 100` is `"sample_size": 100`."""

import json
import re
import textwrap
from collections.abc import Collection, Sequence
from typing import Any, Literal, get_args, get_origin

from irwh.config.files import parse_json_settings
from irwh.config.schema import RunConfig
from irwh.config.spellings import SWITCHES
from irwh.config.validation import KEYS, OUTER_KEYS
from irwh.errors import InputError, suggest

_FIELDS = RunConfig.model_fields
_JSON = {
    *("prompt_config", "prompt", "experiments", "parts", "grid", "factors"),
    *("reasoning", "extra_body", "prices", "contrasts"),
}
_LISTS = ("models", "primary", "outcomes", "index_fields")
_BOOLEAN = {
    *SWITCHES,
    *(key for key, field in _FIELDS.items() if field.annotation in (bool, bool | None)),
}


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def parse_flags(words: Sequence[str]) -> dict[str, Any]:
    names, settings = parse_names_and_flags(words)
    if names:
        # The message leaves the word out, as it may be an API key.
        raise InputError("A value has no flag before it. Name a config with --config NAME.")
    return settings


def parse_names_and_flags(words: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """The words that belong to no flag, and the settings."""
    names: list[str] = []
    settings: dict[str, Any] = {}
    rest = list(words)
    while rest:
        if not rest[0].startswith("--"):
            names.append(rest.pop(0))
            continue
        flag, has_value, text = rest.pop(0).partition("=")
        key = flag.removeprefix("--").replace("-", "_")
        if key.removeprefix("no_") in _BOOLEAN:
            is_spelled = not has_value and rest[:1] and rest[0].lower() in ("true", "false")
            word = (rest.pop(0) if is_spelled else text or "true").lower()
            is_on = {"true": True, "false": False}.get(word)
            if is_on is None:
                raise InputError(f"{flag} takes true, false or no value.")
            settings[key.removeprefix("no_")] = is_on != key.startswith("no_")
        elif key == "api_key":
            raise InputError("Keys come from the environment or .env; see --api-key-env.")
        elif key not in KEYS:
            raise InputError(f"Unknown flag {flag}. {suggest(flag, map(_flag, KEYS))}")
        elif not has_value and (not rest or rest[0].startswith("--")):
            raise InputError(f"{flag} needs a value.")
        else:
            settings[key] = _value(key, text if has_value else rest.pop(0))
    return names, settings


def _value(key: str, text: str) -> Any:
    if text.lower() in ("null", "none"):
        return None
    is_judge_object = key == "judge" and text.lstrip().startswith("{")
    if key in _JSON or is_judge_object or (key in _LISTS and text.startswith(("[", '{"'))):
        try:
            return parse_json_settings(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{_flag(key)}: {error}") from None
    if key == "primary":
        # A comma inside braces belongs to a recipe, as in "{i,i,q} against {i,q}".
        return [name.strip() for name in re.split(r",(?![^{]*\})", text)]
    return [name.strip() for name in text.split(",")] if key in _LISTS else text


def describe_keys() -> dict[str, tuple[str, str]]:
    """Each key with its default as JSON, and its meaning."""
    keys = {}
    for key, field in _FIELDS.items():
        default = "{}" if key == "prompt_config" else ""
        if not (field.is_required() or field.default is None or default):
            default = json.dumps(field.default)
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        keys[key] = (default, f"{field.description}{': ' if choices else ''}{', '.join(choices)}")
    return keys | {key: ("", meaning) for key, meaning in OUTER_KEYS.items()}


def flags_help(keys: Collection[str] = KEYS) -> str:
    lines = [
        textwrap.fill(
            meaning + (f" [{default}]" if default else ""),
            width=79,
            initial_indent=f"  {_flag(key):<29}",
            subsequent_indent=" " * 31,
        )
        for key, (default, meaning) in describe_keys().items()
        if key in keys
    ]
    return "\n".join(["Config keys as flags (objects are JSON; null unsets):", *lines])
