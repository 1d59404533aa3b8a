"""The model key of a run or job. With `endpoint_name` it may be one that the warehouse has."""

import json
from collections.abc import Iterator
from contextlib import suppress

from pydantic import ValidationError

from irwh.config.identity import model_key
from irwh.config.schema import RunConfig
from irwh.providers import named_provider, provider_for, urls
from irwh.resources import sql_file
from irwh.store.db import rows
from irwh.store.session import Session


def planned_model_key(tx: Session, config: RunConfig, dataset_checksum: str) -> str:
    """The config's own key, unless it names an endpoint that was first used without a name.

    The name then takes over the key that the URL gave, so that responses and run ids stay. The
    plan records both, which is how the key is found again after the server has moved.
    """
    own_key, name = model_key(config, dataset_checksum), config.endpoint_name
    if name is None and provider_for(config).has_hidden_query:
        # A judge that is taken from a stored plan. Its key hashed the whole URL.
        stored = _fetched_keys(tx, config.model)
        keys = {key for key, earlier in stored if model_key(earlier, dataset_checksum) == own_key}
        return keys.pop() if len(keys) == 1 else own_key
    if name is None:
        return own_key
    fetched = list(_fetched_keys(tx, config.model))
    for key, earlier in fetched:
        if model_key(earlier, dataset_checksum) == own_key:
            return key
    # One URL may serve other weights under another name.
    named = {key for key, earlier in fetched if earlier.endpoint_name}
    unnamed = {key: earlier for key, earlier in fetched if key not in named}
    for address in [{}, *rows(tx.db, sql_file("plan/endpoint_urls"), {"name": name})]:
        by_url = config.model_copy(update=address | {"endpoint_name": None})
        if (key := model_key(by_url, dataset_checksum)) in unnamed:
            return key
    for earlier in unnamed.values():
        with_name = earlier.model_copy(update={"endpoint_name": name})
        if model_key(with_name, dataset_checksum) == own_key:
            url = named_provider(earlier).request_url(earlier) or ""
            tx.listener.notice(
                f'endpoint_name: "{name}" does not use the responses that {config.model} gave at '
                f"{urls.without_secrets(url)}. To keep them, if that was the same server, run "
                "irwh plan with that URL and a name that has fetched nothing yet."
            )
            break
    return own_key


def _fetched_keys(tx: Session, model: str) -> Iterator[tuple[str, RunConfig]]:
    for row in rows(tx.db, sql_file("plan/fetched_model_keys"), {"model": model}):
        # A newer version may have planned it.
        with suppress(ValidationError):
            yield row["model_key"], RunConfig.model_validate(json.loads(row["config"]))
