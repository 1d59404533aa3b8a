"""OpenRouter: chat completions that name the upstream host and the cost, and a price list."""

import re
from typing import Any, ClassVar

from irwh.errors import InputError
from irwh.providers.bodies import Body, as_object, as_objects, as_text
from irwh.providers.error_rules import ErrorBody, Rule, has_field, mentions
from irwh.providers.openai import OpenAICompatible
from irwh.providers.price_lists import PriceLists
from irwh.providers.prices import Price
from irwh.providers.replies import Reply
from irwh.providers.request import Request

# Without this, OpenRouter may drop the middle of a long prompt.
_NO_COMPRESSION = {"id": "context-compression", "enabled": False}
# These choose among a model's hosts, and are not in the price list.
_ROUTING_SUFFIX = re.compile(r":(nitro|floor|exacto)\b")


def _is_one_hosts_cap(body: ErrorBody) -> bool:
    """The chosen host allows less output than `max_tokens`. A retry may go to one that does."""
    is_about_cap = mentions(r"max_(completion_)?tokens.{0,60}(must|should) be (between|less|<|at)")
    is_about_prompt = mentions(r"context|\binputs?\b|prompt")
    return bool(body.values("provider_name")) and is_about_cap(body) and not is_about_prompt(body)


class OpenRouter(OpenAICompatible):
    name = "openrouter"
    base_url = "https://openrouter.ai/api/v1"
    claimed_hosts = ("openrouter.ai",)
    key_variable = "OPENROUTER_API_KEY"
    # A cache hit would return an earlier response as if it were a new sample.
    headers: ClassVar = {"X-OpenRouter-Cache": "false", "X-OpenRouter-Metadata": "enabled"}
    is_self_hosted = False
    error_rules = (
        Rule((400, 403), "filtered", has_field("patterns", "reasons")),
        Rule((402,), "rate_limit", mentions("openrouter_in_flight_budget")),
        Rule((402,), "rejected", mentions("weight_exceeds_budget")),
        Rule((403,), "no_credit", has_field("limit_source")),
        Rule((404,), "server_error", lambda body: True in body.values("retryable")),
        Rule((400,), "server_error", _is_one_hosts_cap),
    )

    def check_settings(self) -> None:
        super().check_settings()
        if not isinstance(self.extra_body.get("plugins", []), list):
            raise InputError('extra_body: "plugins" should be a list of objects.')

    def nonstandard_reasoning(self) -> list[str]:
        return []

    def output_controls(self) -> Body:
        settings = self.settings
        return {"max_tokens": settings.max_tokens, "reasoning": settings.reasoning or None}

    def body(self, request: Request) -> Body:
        body = super().body(request)
        plugins = body.get("plugins", [])
        if all(as_object(plugin).get("id") != _NO_COMPRESSION["id"] for plugin in plugins):
            body["plugins"] = [*plugins, _NO_COMPRESSION]
        return body

    def parse(self, body: Any) -> Reply:
        reply = super().parse(body)
        endpoints = as_object(as_object(body.get("openrouter_metadata")).get("endpoints"))
        for host in as_objects(endpoints.get("available")):
            if host.get("selected"):
                reply.upstream_provider = as_text(host.get("provider")) or reply.upstream_provider
        return reply

    def listed_price(self, lists: PriceLists) -> Price | None:
        listing = lists.get(self.endpoint, self.endpoint.sibling(self.path, "/models"))
        models = {model.get("id"): model for model in as_objects(as_object(listing).get("data"))}
        plain = _ROUTING_SUFFIX.sub("", self.settings.model)
        model = models.get(self.settings.model) or models.get(plain) or {}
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

    def highest(*names: str) -> float:
        return max(float(tier.get(name) or 0) for tier in tiers for name in names)

    worst = Price(
        highest("prompt", "input_cache_write"),
        highest("completion", "internal_reasoning"),
        highest("request"),
    )

    def listed(name: str) -> float | None:
        return None if pricing.get(name) is None else float(pricing[name])

    return Price(
        rates[0],
        rates[1],
        listed("request") or 0.0,
        worst,
        cache_read_token=listed("input_cache_read"),
        # Where writing costs nothing extra, the list may say 0 or give only a storage fee.
        cache_write_token=max(rates[0], listed("input_cache_write") or 0.0),
    )
