"""What makes two requests the same request. A change here makes users pay twice."""

import hashlib
import json
from typing import Any

from irwh.config import urls
from irwh.config.schema import RunConfig

_BASE_URLS = {
    "openrouter": "https://openrouter.ai/api/v1",
    "openai-compatible": "https://api.openai.com/v1",
}


def _normalised(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _normalised(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_normalised(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def digest(value: Any) -> str:
    """SHA-256 of a value as compact JSON with sorted keys, in which 1.0 is 1."""
    text = json.dumps(_normalised(value), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def endpoint_url(config: RunConfig) -> str | None:
    """The whole URL that requests go to; the mock has none."""
    if config.provider == "mock":
        return None
    if config.provider == "ollama":
        return urls.with_path(config.ollama_url, "/api/generate")
    return urls.with_path(config.api_base_url or _BASE_URLS[config.provider], "/chat/completions")


def model_key(config: RunConfig, dataset_checksum: str) -> str:
    """A hash of the user's settings that can change an answer."""
    url = endpoint_url(config)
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
        # The mock answers with the gold, so its answers belong to one version of a dataset.
        "dataset": dataset_checksum if config.provider == "mock" else None,
    }
    # Unset keys are left out, so that adding a setting to irwh changes no existing key.
    return digest({name: given for name, given in settings.items() if given is not None})[:16]
