"""Which model judges a study, and whether requests could be sent to it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from irwh.config import judge as judge_config
from irwh.config.resolve import ConfigSource, read_source, resolve
from irwh.config.schema import RunConfig
from irwh.config.validation import Settings
from irwh.errors import InputError
from irwh.providers import provider_for, urls
from irwh.providers.http_provider import HttpProvider
from irwh.store.db import Connection, value

# A config with one of these describes runs, and any other describes a judge.
_DATA_KEYS = ("dataset", "data_path", "data_sql", "grid", "experiments")


def describes_runs(config: ConfigSource) -> bool:
    _, given = read_source(config)
    return any(key in given for key in _DATA_KEYS)


def chosen_judge(
    db: Connection, runs: Sequence[Settings], config: ConfigSource, flags: Mapping[str, Any]
) -> RunConfig:
    """The judge that a config or flags name, else the runs' own, else the one that ran last.

    `runs` holds the settings of the runs that are open on `db`.
    """
    flags = dict(flags)
    try:
        named = flags.pop("judge", None)
        keys = judge_config.judge_keys(named or {}) | judge_config.judge_keys(flags)
        bases = _judges_in(config, runs) if config is not None else []
        if not bases and keys.get("model"):
            bases = list(map(judge_config.inherited, runs))
        if not (bases := bases or _configured(runs) or _last_judge(db)):
            raise ValueError("name its model with --model or --config. This study has none yet.")
        return judge_config.one_judge(judge_config.overridden(base, keys) for base in bases)
    except ValueError as error:
        raise InputError(f"judge: {error}") from None


def refuse_shared_key(judge: RunConfig, runs: Sequence[RunConfig]) -> None:
    """Raise if the judge would get, by default, the key that a run sends to another server."""
    server, keys = _server_and_keys(judge)
    if judge.api_key_env or not keys:
        return
    known = [_server_and_keys(run) for run in runs]
    holders = [other for other, others_keys in known if keys & others_keys]
    if holders and server not in holders:
        raise InputError(
            f"judge: it would send {server} the key that the runs send {holders[0]}. Name the "
            "variable with the judge's own key in api_key_env. If it needs none, any value will do."
        )


def _server_and_keys(config: RunConfig) -> tuple[str, set[str]]:
    provider = provider_for(config)
    # A missing key is reported when it is needed.
    with suppress(InputError):
        if isinstance(provider, HttpProvider):
            server = urls.canonical(provider.endpoint.url).split("/")[2]
            return server, set(provider.credentials.secrets[:1])
    return "", set()


def _judges_in(config: ConfigSource, runs: Sequence[Settings]) -> list[Settings]:
    """The judge that a config describes. A model grades its own replies only if it is asked to."""
    if not describes_runs(config):
        own = {"model": None} | judge_config.file_keys(read_source(config)[1])
        return [judge_config.overridden(judge_config.inherited(run), own) for run in runs]
    others = [dict(each) for each in resolve(config)]
    own_models = list(map(_served_model, runs))
    return _configured(others) or [
        judge_config.inherited(other) for other in others if _served_model(other) not in own_models
    ]


def _served_model(run: Settings) -> list[Any]:
    stored = urls.without_url_secrets(run)
    return [stored.get(key) for key in ("provider", "api_base_url", "ollama_url", "model")]


def _configured(runs: Sequence[Settings]) -> list[Settings]:
    return [judge_config.configured_judge(run) for run in runs if run.get("judge")]


def _last_judge(db: Connection) -> list[Settings]:
    stored = value(db, "select arg_max(config, planned_at) from jobs where purpose = 'judge'")
    return [judge_config.settings_of(json.loads(stored))] if stored else []
