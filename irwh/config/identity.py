"""What makes two requests the same request. A change here makes users pay twice."""

from irwh.config.schema import RunConfig
from irwh.hashing import digest
from irwh.providers import named_provider, urls


def model_key(config: RunConfig, dataset_checksum: str) -> str:
    """A hash of the user's settings that can change an answer.

    To plan, call `planned_model_key`: a named endpoint may keep the key that its URL gave.
    """
    provider = named_provider(config)
    url = None if config.endpoint_name else provider.request_url(config)
    settings = {
        "provider": config.provider,
        "endpoint": url and urls.canonical(url),
        "endpoint_name": config.endpoint_name,
        "model": config.model,
        "temperature": config.temperature,
        "top_k": config.top_k,
        "max_tokens": config.max_tokens,
        "reasoning": config.reasoning or None,
        "extra_body": config.extra_body or None,
        "sampling_seed": config.sampling_seed,
        "fetch_tag": config.fetch_tag,
        # Gold answers belong to one version of a dataset.
        "dataset": dataset_checksum if provider.answers_with_gold else None,
    }
    # Unset keys are left out, so that adding a setting to irwh changes no existing key.
    return digest({name: given for name, given in settings.items() if given is not None})[:16]


def decides_model_key(stored: RunConfig) -> bool:
    """Whether `model_key` of a config that was read from a plan must give that plan's key."""
    url = named_provider(stored).request_url(stored)
    return not (stored.endpoint_name or urls.query_values(url or ""))
