"""The model services. To add one, subclass `HttpProvider` in a new file and list it here.

This package knows nothing of configs, runs or the warehouse, and the config's schema imports it.
So it must stay quick to import: aiohttp is loaded only when a connection is opened.
"""

from urllib.parse import urlsplit

from irwh.providers.anthropic import Anthropic
from irwh.providers.base import Provider, Settings, Workload
from irwh.providers.chat_stream import ChatStream
from irwh.providers.http_provider import HttpProvider
from irwh.providers.mock import Mock
from irwh.providers.ollama import Ollama
from irwh.providers.openai import OpenAICompatible
from irwh.providers.openrouter import OpenRouter

OpenAICompatible.stream_type = ChatStream

PROVIDERS: tuple[type[Provider], ...] = (Mock, Ollama, OpenRouter, OpenAICompatible, Anthropic)

# Every finish reason by which some service says that a reply was cut off at the token cap.
CUT_OFF_REASONS = tuple(sorted({reason for each in PROVIDERS for reason in each.cut_off_reasons}))


def provider_names() -> list[str]:
    return [provider.name for provider in PROVIDERS]


def batch_provider_names() -> list[str]:
    return [each.name for each in PROVIDERS if issubclass(each, HttpProvider) and each.batch_url]


def find_provider(name: object) -> type[Provider] | None:
    """The provider with this name or alias, if there is one."""
    for provider in PROVIDERS:
        if name == provider.name or name in provider.aliases:
            return provider
    return None


def named_provider(settings: Settings) -> type[Provider]:
    """The provider that validated settings name."""
    provider = find_provider(settings.provider)
    assert provider is not None
    return provider


def provider_for(settings: Settings, workload: Workload | None = None) -> Provider:
    """The provider that handles these settings. Making one reads no key and sends nothing.

    A general provider that is pointed at a host which one of its subclasses claims gives way to
    that subclass, so that the service's own safeguards apply under either name.
    """
    chosen = named_provider(settings)
    host = urlsplit(chosen.request_url(settings) or "").hostname
    for provider in PROVIDERS:
        if host in provider.claimed_hosts and issubclass(provider, chosen):
            chosen = provider
            break
    return chosen(settings, workload or Workload())
