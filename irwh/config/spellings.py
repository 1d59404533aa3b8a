"""The original tool's older names and shorthands, turned into today's keys."""

from typing import Any

from irwh.providers import find_provider

NAMES = {"name": "experiment_name", "prompt": "prompt_config"}
PROMPT_NAMES = {
    "layout": "mode",
    "insight_repetitions": "repeat_insight",
    "problem_repetitions": "repeat_question",
    "repeat_problem": "repeat_question",
}
# Each switch, with the setting that it gives when true and when false.
SWITCHES: dict[str, tuple[str, Any, Any]] = {
    "allow_answer_leakage": ("answer_leakage", "keep", None),
    "skip_answer_leakage": ("answer_leakage", "substring", "keep"),
    "fail_fast": ("continue_on_error", False, True),
    "quiet": ("show_progress", False, True),
}


def renamed(given: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    spelled: dict[str, str] = {}
    for key, value in given.items():
        name = names.get(key, key)
        if name in settings and settings[name] != value:
            raise ValueError(
                f'duplicate key: "{spelled[name]}" and "{key}" set the same. Keep one.'
            )
        settings[name], spelled[name] = value, key
    return settings


def modernised(given: dict[str, Any]) -> dict[str, Any]:
    """One level of a config (its top, an entry of a list, or the flags) in today's keys."""
    settings = dict(given)
    for switch, (_, if_true, if_false) in SWITCHES.items():
        state = settings.get(switch)
        if state is not None and not isinstance(state, bool):
            raise ValueError(f"{switch}: {state!r} should be true or false.")
        settings[switch] = None if state is None else if_true if state else if_false
        if settings[switch] is None:
            del settings[switch]
    settings = renamed(settings, NAMES | {switch: to[0] for switch, to in SWITCHES.items()})
    if isinstance(prompt := settings.get("prompt_config"), dict):
        settings["prompt_config"] = renamed(prompt, PROMPT_NAMES)
    if isinstance(k_values := settings.get("k_values"), str | int):
        settings["k_values"] = str(k_values).strip("[]").replace(",", " ").split()
    if provider := find_provider(settings.get("provider")):
        settings["provider"] = provider.name
    return settings
