"""The providers. A new one is a subclass of `Provider` in a file of its own, listed here."""

from irwh.config.schema import RunConfig
from irwh.fetch.endpoint import Endpoint
from irwh.fetch.providers.base import Provider
from irwh.fetch.providers.mock import Mock
from irwh.fetch.providers.ollama import Ollama
from irwh.fetch.providers.openai import OpenAICompatible
from irwh.fetch.providers.openrouter import OpenRouter

PROVIDERS: dict[str, type[Provider]] = {
    "mock": Mock,
    "ollama": Ollama,
    "openai-compatible": OpenAICompatible,
    "openrouter": OpenRouter,
}


def provider_for(config: RunConfig, longest_prompt: int = 0) -> Provider:
    """`longest_prompt` is in characters."""
    # OpenRouter cuts long prompts under whichever name it is reached.
    name = "openrouter" if Endpoint(config).host == "openrouter.ai" else config.provider
    return PROVIDERS[name](config, longest_prompt)
