"""OpenRouter: chat completions that name the upstream host and the cost, and a price list."""

from contextlib import suppress
from typing import Any, ClassVar

from irwh.fetch.failures import Failure
from irwh.fetch.prices import Price
from irwh.fetch.providers.base import Body
from irwh.fetch.providers.openai import OpenAICompatible
from irwh.fetch.replies import Reply, as_object, as_objects, as_text
from irwh.fetch.work import Request

_WHOLE_PROMPT = {"id": "context-compression", "enabled": False}
_LIST_TIMEOUT_S = 15
_price_lists: dict[str, list[Body]] = {}


class OpenRouter(OpenAICompatible):
    # A cache hit would repeat an old draw as a new one.
    headers: ClassVar = {"X-OpenRouter-Cache": "false", "X-OpenRouter-Metadata": "enabled"}
    holds_weights = False

    def own_settings(self) -> Body:
        return {"max_tokens": self.config.max_tokens, "reasoning": self.config.reasoning or None}

    def body(self, request: Request) -> Body:
        body = super().body(request)
        plugins = body.get("plugins", [])
        if all(as_object(plugin).get("id") != _WHOLE_PROMPT["id"] for plugin in plugins):
            body["plugins"] = [*plugins, _WHOLE_PROMPT]
        return body

    def parse(self, body: Any) -> Reply:
        reply = super().parse(body)
        endpoints = as_object(as_object(body.get("openrouter_metadata")).get("endpoints"))
        for host in as_objects(endpoints.get("available")):
            if host.get("selected"):
                reply.upstream_provider = as_text(host.get("provider")) or reply.upstream_provider
        return reply

    def listed_price(self) -> Price | None:
        from irwh.fetch.http import get_public

        url = self.endpoint.sibling("/chat/completions", "/models")
        if url not in _price_lists:
            _price_lists[url] = []
            with suppress(Failure):
                listed = get_public(self.endpoint, url, _LIST_TIMEOUT_S)
                _price_lists[url] = as_objects(as_object(listed).get("data"))
        listed = {model.get("id"): model for model in _price_lists[url]}
        # These suffixes choose among a model's hosts, and are not in the list.
        plain = self.config.model.removesuffix(":nitro").removesuffix(":floor")
        model = listed.get(self.config.model) or listed.get(plain) or {}
        try:
            return _price(model["pricing"])
        except (KeyError, TypeError, ValueError):
            return None


def _price(pricing: Body) -> Price | None:
    rates = [float(pricing["prompt"]), float(pricing["completion"])]
    # A router that picks the model lists -1.
    if not all(0 <= rate < 1 for rate in rates):
        return None
    tiers = [pricing, *as_objects(pricing.get("overrides"))]

    def dearest(*names: str) -> float:
        return max(float(tier.get(name) or 0) for tier in tiers for name in names)

    worst = Price(
        dearest("prompt", "input_cache_write"),
        dearest("completion", "internal_reasoning"),
        dearest("request"),
    )
    return Price(rates[0], rates[1], float(pricing.get("request") or 0), worst)
