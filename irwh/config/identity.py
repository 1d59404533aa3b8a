"""What makes two requests the same request. A change here makes users pay twice."""

from irwh.config.schema import RunConfig
from irwh.hashing import digest
from irwh.providers import named_provider, urls


def model_key(config: RunConfig, dataset_checksum: str) -> str:
    """A hash of the user's settings that can change an answer."""
    provider = named_provider(config)
    url = provider.request_url(config)
    settings = {
        "provider": config.provider,
        "endpoint": url and urls.canonical(url),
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
