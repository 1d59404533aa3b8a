"""The judge's settings: its own, and the few that it may take from the runs that it judges."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from irwh.config.files import SUFFIXES, find_config, read_config
from irwh.config.identity import model_key
from irwh.config.quoting import shown
from irwh.config.schema import RunConfig
from irwh.config.validation import Settings, checked, validated
from irwh.errors import suggest
from irwh.providers import named_provider

_URL_KEYS = ("api_base_url", "ollama_url")
# These belong to one endpoint, and go when another is named.
_ENDPOINT_KEYS = (
    *(*_URL_KEYS, "api_key_env", "api_key_header", "endpoint_name", "stream", "batch"),
    *("parallel_workers", "requests_per_minute"),
)
# What a run passes on to its judge. None of it can change a verdict, unless it names the model.
_INHERITED_KEYS = (
    *("provider", *_ENDPOINT_KEYS, "model", "prices", "max_cost", "request_timeout_s"),
    *("max_retries", "retry_backoff_s", "continue_on_error", "show_progress"),
)
JUDGE_KEYS = (
    *(*_INHERITED_KEYS, "label", "temperature", "top_k", "max_tokens", "reasoning"),
    *("extra_body", "sampling_seed", "fetch_tag"),
)


def judge_keys(given: Any, config_folder: Path = Path()) -> Settings:
    """The keys that a value of `judge` sets: a model's name, an object, or a file with one."""
    if isinstance(given, str) and given.lower().endswith(SUFFIXES):
        beside = config_folder / given
        is_beside = beside.is_file() and not Path(given).is_file()
        return file_keys(read_config(beside if is_beside else find_config(given)))
    if isinstance(given, str):
        return {"model": given}
    if not isinstance(given, Mapping):
        raise ValueError(f"{shown(given)} should be a model's name, an object or a file's name.")
    keys = checked(given)
    if unknown := [key for key in keys if key not in JUDGE_KEYS]:
        raise ValueError(
            f'"{unknown[0]}" is not a key of a judge. {suggest(unknown[0], JUDGE_KEYS)}'
        )
    return keys


def file_keys(content: Mapping[str, Any]) -> Settings:
    """A file that names its provider means the same beside any run, so it takes no run's URL."""
    keys = judge_keys(content)
    return dict.fromkeys(_URL_KEYS) | keys if "provider" in keys else keys


def inherited(run: Mapping[str, Any]) -> Settings:
    return {key: run[key] for key in _INHERITED_KEYS if key in run}


def overridden(base: Mapping[str, Any], given: Mapping[str, Any]) -> Settings:
    """Another endpoint does not get the base's key, nor another model its price and label."""

    def differ(*keys: str) -> bool:
        return any(_value(given, key) != _value(base, key) for key in keys if key in given)

    dropped: tuple[str, ...] = ()
    if differ("provider", *_URL_KEYS):
        dropped = (*_ENDPOINT_KEYS, "prices")
    if given.get("api_base_url" if base.get("provider") == "ollama" else "ollama_url"):
        # The base's provider would ignore that URL, and send to its default one.
        dropped += ("provider",)
    if differ("model"):
        dropped += ("prices", "label")
    return {key: value for key, value in base.items() if key not in dropped} | dict(given)


def _value(settings: Mapping[str, Any], key: str) -> Any:
    return settings.get(key) or RunConfig.model_fields[key].default


def configured_judge(run: Mapping[str, Any]) -> Settings:
    """The settings of the judge that a run's key `judge` names."""
    keys = judge_keys(run["judge"])
    if not keys.get("model"):
        raise ValueError('"model" is required.')
    return overridden(inherited(run), keys)


def one_judge(candidates: Iterable[Mapping[str, Any]]) -> RunConfig:
    """The checked judge that each of a study's runs arrives at."""
    # A job has no dataset, which a run's settings must name.
    judges = [validated({"dataset": "none", **each}, is_only_run=True) for each in candidates]
    for judge in judges:
        if named_provider(judge).answers_with_gold:
            raise ValueError(
                f'the provider "{judge.provider}" only repeats gold answers. Name the provider of '
                "a real model."
            )
    if len({model_key(judge, "") for judge in judges}) > 1:
        raise ValueError(
            "the runs would get different judges, whose errors could pass for an effect. Name one "
            "model for all of them, with its provider and URL."
        )
    return judges[0]


def settings_of(judge: Mapping[str, Any]) -> Settings:
    """The judge's own keys among a job's stored settings."""
    return {key: judge[key] for key in JUDGE_KEYS if key in judge}
