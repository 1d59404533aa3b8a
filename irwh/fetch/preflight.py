"""What must hold before anything is stored or sent."""

from collections.abc import Sequence

from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.fetch.budget import required_price
from irwh.fetch.providers import provider_for
from irwh.fetch.work import count_pending
from irwh.plan.runs import Run
from irwh.store.db import Connection

# What `extra_body` may hold under these names, since irwh reads one whole reply to its own prompt.
_FIXED = {"model": (), "messages": (), "prompt": (), "stream": (False,), "n": (1,)}


def check_ready(db: Connection, runs: Sequence[Run]) -> None:
    """Raise `InputError` if a run that has something to fetch could not."""
    for run in runs:
        try:
            _check(run.config)
        except InputError:
            if count_pending(db, run):
                raise
        if run.config.max_cost is not None and count_pending(db, run):
            required_price(provider_for(run.config))


def _check(config: RunConfig) -> None:
    check_body(config)
    endpoint = provider_for(config).endpoint
    endpoint.authorization()
    if endpoint.url:
        endpoint.proxy()
        endpoint.ca_bundle()


def check_body(config: RunConfig) -> None:
    extra = config.extra_body or {}
    for name, allowed in _FIXED.items():
        if name in extra and extra[name] not in allowed:
            raise InputError(
                f'extra_body: "{name}" is set by irwh, which sends each prompt to `model` for one '
                "whole reply. Remove it; `repeats` draws several replies."
            )
    if not isinstance(extra.get("plugins", []), list):
        raise InputError('extra_body: "plugins" should be a list of objects.')
    if not isinstance(extra.get("options", {}), dict):
        raise InputError('extra_body: "options" should be an object, such as {"num_ctx": 8192}.')
