"""All that the rest of irwh knows of a provider."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol

from irwh.errors import InputError
from irwh.providers.bodies import as_count, as_object
from irwh.providers.price_lists import PriceLists
from irwh.providers.prices import Price
from irwh.providers.replies import Reply
from irwh.providers.request import Request
from irwh.providers.urls import HIDDEN, query_values, without_secrets

# The keys of a request's body that irwh sets, with the values that `extra_body` may give them.
_RESERVED_KEYS = {"model": (), "messages": (), "prompt": (), "stream": (False,), "n": (1,)}
# Some models open and close the tag even when they do not reason.
_INLINE_REASONING = re.compile(r"\s*<think>\s*[^\s<]")


class ConfiguredPrices(Protocol):
    input_per_million: float
    output_per_million: float
    cache_read_per_million: float | None
    cache_write_per_million: float | None


class Settings(Protocol):
    """The config keys that providers read. A `RunConfig` has them all, and describes each."""

    provider: str
    model: str
    api_base_url: str | None
    ollama_url: str
    api_key_env: str | None
    api_key_header: str | None
    temperature: float | None
    top_k: int | None
    max_tokens: int
    reasoning: dict[str, Any] | None
    extra_body: dict[str, Any] | None
    stream: bool
    request_timeout_s: float

    @property
    def prices(self) -> ConfiguredPrices | None: ...


@dataclass(frozen=True)
class Workload:
    """What a provider may need to know of the requests that it will be sent."""

    # In characters.
    longest_prompt: int = 0
    # The gold answer to a request. Only a provider that `answers_with_gold` calls it.
    gold_of: Callable[[Request], str] | None = None
    # Tells the user something while the fetch goes on, such as that a setting is ignored.
    notice: Callable[[str], None] = lambda text: None


class Provider(ABC):
    """A source of replies. For a service that is reached over HTTP, subclass `HttpProvider`."""

    # The value of `provider` in a config, and older spellings of it.
    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    # Hosts that this class serves even when a config names its parent class.
    claimed_hosts: ClassVar[tuple[str, ...]] = ()
    # The finish reasons that mean that a reply was cut off at the token cap.
    cut_off_reasons: ClassVar[tuple[str, ...]] = ()
    # The server runs few requests at once and queues the rest, so sending starts with few.
    queues_requests: ClassVar[bool] = False
    # Replies come from the dataset and not from a model, so the dataset is in the model key.
    answers_with_gold: ClassVar[bool] = False
    # The prices of cached tokens as multiples of the input price, where `prices` leaves them out.
    # Discounts vary, so none is assumed. Services that count cache writes charge a quarter more.
    cache_read_factor: ClassVar[float] = 1.0
    cache_write_factor: ClassVar[float] = 1.25

    def __init__(self, settings: Settings, workload: Workload) -> None:
        self.settings = settings
        self.workload = workload
        self.extra_body = settings.extra_body or {}
        caps = [as_count(cap) or 0 for cap in self.extra_token_caps()]
        # The most output tokens that one request can be billed for.
        self.max_tokens = max([settings.max_tokens, *caps])
        self._told: set[str] = set()

    @classmethod
    def defaults(cls, model: str) -> dict[str, Any]:
        """Defaults for config keys, in place of the schema's."""
        return {}

    @classmethod
    def request_url(cls, settings: Settings) -> str | None:
        """The whole URL that requests go to. It is in the model key, so it must never change."""
        return None

    @property
    def is_self_hosted(self) -> bool:
        """Whether the user runs the server, so that a model's name may get other weights."""
        return False

    @property
    def has_hidden_query(self) -> bool:
        """Whether the URL comes from a stored plan, and so lacks the values of its query."""
        return HIDDEN in query_values(self.request_url(self.settings) or "")

    def extra_token_caps(self) -> list[Any]:
        """The values in `extra_body` that override `max_tokens`."""
        return [self.extra_body.get("max_tokens")]

    def check_settings(self) -> None:
        """Raise `InputError` if a setting would break requests. Say if one cannot be sent."""
        for name, allowed in _RESERVED_KEYS.items():
            if name in self.extra_body and self.extra_body[name] not in allowed:
                raise InputError(
                    f'extra_body: "{name}" is set by irwh, which sends each prompt to `model` for '
                    "one whole reply. Remove it; `repeats` draws several replies."
                )

    def check_ready(self) -> None:
        """Raise `InputError` if requests could not be sent. It sends nothing."""
        if self.has_hidden_query:
            url = self.request_url(self.settings) or ""
            raise InputError(
                f"{without_secrets(url)} is not the whole URL: the values in its query may be "
                "keys, so they were not stored. Run the original config again (irwh --config "
                "FILE), which fetches only what is missing."
            )
        self.check_settings()

    def notice_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self.workload.notice(f"{self.settings.model}: {text}")

    @cached_property
    def is_reasoning_off(self) -> bool:
        """Whether the config asks for no reasoning, in irwh's words or in a server's own."""
        reasoning, extra = self.settings.reasoning or {}, self.extra_body
        switches = (
            reasoning.get("enabled"),
            extra.get("think"),
            as_object(extra.get("chat_template_kwargs")).get("enable_thinking"),
        )
        return (
            any(switch is False for switch in switches)
            or "none" in (reasoning.get("effort"), extra.get("reasoning_effort"))
            or as_object(extra.get("thinking")).get("type") == "disabled"
        )

    def warn_of_reasoning(self, reply: Reply) -> None:
        """Say so if the reply has reasoning that the config turned off."""
        if self.is_reasoning_off and (
            reply.reasoning_tokens
            or (reply.reasoning_text or "").strip()
            or _INLINE_REASONING.match(reply.response_text)
        ):
            self.notice_once(
                "reasoning is turned off in the config, but a reply came with reasoning. The model "
                "or its server ignores that setting, so these are not results without reasoning."
            )

    def connect(self) -> AbstractAsyncContextManager[None]:
        """The context in which `send` and `model_digest` may be called."""
        return nullcontext()

    @abstractmethod
    async def send(self, request: Request) -> Reply:
        """Make one attempt. Raises `Failure`, whose message holds no key."""

    async def model_digest(self) -> str | None:
        """An identifier of the weights that the server has loaded, if it reports one."""
        return None

    def configured_price(self) -> Price | None:
        prices = self.settings.prices
        if prices is None:
            return None

        def cache_rate(given: float | None, factor: float) -> float:
            return (prices.input_per_million * factor if given is None else given) / 1e6

        return Price(
            prices.input_per_million / 1e6,
            prices.output_per_million / 1e6,
            cache_read_token=cache_rate(prices.cache_read_per_million, self.cache_read_factor),
            cache_write_token=cache_rate(prices.cache_write_per_million, self.cache_write_factor),
        )

    def listed_price(self, lists: PriceLists) -> Price | None:
        """The price that the service publishes for the model."""
        return None

    def price(self, lists: PriceLists) -> Price | None:
        """The config's price, else the published one."""
        return self.configured_price() or self.listed_price(lists)
