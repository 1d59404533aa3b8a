"""Anthropic's Messages API."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from irwh.errors import InputError
from irwh.providers.anthropic_batches import AnthropicBatches
from irwh.providers.batch_api import BatchProvider
from irwh.providers.bodies import Body, as_count, as_object, as_objects, as_text, merged
from irwh.providers.error_rules import Rule, mentions
from irwh.providers.failures import QUOTED_CHARS, Failure
from irwh.providers.prices import Price
from irwh.providers.replies import Reply
from irwh.providers.request import Request
from irwh.providers.streams import EventStream, unfinished

MIN_THINKING_TOKENS = 1024
# Writing to the cache for an hour costs this multiple of the input price.
HOUR_WRITE_FACTOR = 2
_REASONING_KEYS = ("enabled", "effort", "max_tokens")
# The prompt's tokens are the sum of these.
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
# A 400 names no faulty field, except at the start of its message.
_SETTING = r"(?m)^`?(temperature|top_[kp]|thinking|max_tokens|output_config|cache_control)\b"


class MessageStream(EventStream):
    def __init__(self) -> None:
        super().__init__()
        self._message: Body = {}
        self._ending: Body = {}
        self._totals: Body = {}
        self._error: Body = {}

    def take(self, events: list[Body]) -> None:
        pieces = []
        for event in events:
            kind = event.get("type")
            if kind == "content_block_delta":
                pieces.append(as_object(event.get("delta")))
            elif kind == "content_block_start":
                pieces.append(as_object(event.get("content_block")))
            elif kind == "message_start":
                self._message = as_object(event.get("message"))
            elif kind == "message_delta":
                self._ending = as_object(event.get("delta")) or self._ending
                self._totals = as_object(event.get("usage")) or self._totals
            elif kind == "message_stop":
                self.is_over = True
            elif event.get("error"):
                self._error, self.has_error = event, True
        for name in ("thinking", "text"):
            self.keep(name, [piece[name] for piece in pieces if name in piece])

    def body(self) -> Body:
        if self.has_error:
            return self._error
        if not self._ending.get("stop_reason"):
            raise unfinished()
        blocks = [{"type": name, name: self.text(name)} for name in ("thinking", "text")]
        # The first event counts only the first few tokens of output.
        usage = as_object(self._message.get("usage")) | {"output_tokens": None}
        usage |= {name: n for name, n in self._totals.items() if n is not None}
        return self._message | self._ending | {"content": blocks, "usage": usage}


class Anthropic(BatchProvider):
    name = "anthropic"
    base_url = "https://api.anthropic.com/v1"
    path = "/messages"
    key_variable = "ANTHROPIC_API_KEY"
    headers: ClassVar = {"anthropic-version": "2023-06-01"}
    cut_off_reasons = ("max_tokens", "model_context_window_exceeded")
    is_self_hosted = False
    batch_api = AnthropicBatches
    stream_type = MessageStream
    cache_read_factor = 0.1
    error_rules = (
        Rule((400,), "refused_parameter", mentions(_SETTING)),
        Rule((400,), "refused_parameter", mentions("extra inputs are not permitted")),
        Rule((400,), "refused_parameter", mentions("not supported (on|for) this model")),
        Rule((400,), "too_long", mentions("exceed context limit")),
    )

    @classmethod
    def defaults(cls, model: str) -> dict[str, Any]:
        # Newer models refuse a temperature, and so does every model while it thinks.
        return {"temperature": None}

    def auth_headers(self, key: str) -> dict[str, str]:
        return {self.settings.api_key_header or "x-api-key": key}

    def check_settings(self) -> None:
        super().check_settings()
        if "system" in self.extra_body:
            raise InputError('extra_body: "system" is set by irwh. Move it to system_prompt.')
        reasoning = self.settings.reasoning or {}
        if unknown := [name for name in reasoning if name not in _REASONING_KEYS]:
            raise InputError(
                f'reasoning: "{unknown[0]}" cannot be sent to Anthropic. Use '
                '{"effort": "low"}, {"max_tokens": 2000} or {"enabled": false}.'
            )
        budget = reasoning.get("max_tokens")
        if budget is not None and budget not in range(MIN_THINKING_TOKENS, self.max_tokens):
            raise InputError(
                f"reasoning: max_tokens is {budget!r}, but Anthropic needs a number from "
                f"{MIN_THINKING_TOKENS} that is below the run's max_tokens ({self.max_tokens})."
            )

    def configured_price(self) -> Price | None:
        price, given = super().configured_price(), self.settings.prices
        is_for_an_hour = as_object(self.extra_body.get("cache_control")).get("ttl") == "1h"
        if price and given and given.cache_write_per_million is None and is_for_an_hour:
            return replace(price, cache_write_token=HOUR_WRITE_FACTOR * price.input_token)
        return price

    def body(self, request: Request) -> Body:
        if request.seed is not None:
            self.notice_once("sampling_seed is not sent, as Anthropic's API takes no seed.")
        turns = [message._asdict() for message in request.messages if message.role != "system"]
        body = self._shared_body | {"messages": turns}
        if system := [content for role, content in request.messages if role == "system"]:
            body["system"] = [{"type": "text", "text": content} for content in system]
        return body

    def parse(self, body: Any) -> Reply:
        if not isinstance(as_object(body).get("content"), list):
            raise self.read_error(200, body)
        blocks, usage = as_objects(body["content"]), as_object(body.get("usage"))
        output = as_object(usage.get("output_tokens_details"))
        reply = Reply(
            response_text=_joined(blocks, "text"),
            reasoning_text=_joined(blocks, "thinking") or None,
            finish_reason=as_text(body.get("stop_reason")),
            reported_model=as_text(body.get("model")),
            prompt_tokens=sum(as_count(usage.get(name)) or 0 for name in _INPUT_COUNTS) or None,
            completion_tokens=as_count(usage.get("output_tokens")),
            reasoning_tokens=as_count(output.get("thinking_tokens")),
            cached_tokens=as_count(usage.get("cache_read_input_tokens")),
            cache_write_tokens=as_count(usage.get("cache_creation_input_tokens")),
            raw_usage=usage or None,
        )
        if reply.finish_reason == "refusal":
            why = as_text(as_object(body.get("stop_details")).get("explanation"))
            message = why or reply.response_text[:QUOTED_CHARS] or "stop reason refusal"
            raise Failure("filtered", message, 200, billed=reply)
        return reply

    @cached_property
    def _shared_body(self) -> Body:
        """The part of the body that is the same for every request."""
        settings = self.settings
        body = {
            "model": settings.model,
            "max_tokens": settings.max_tokens,
            "temperature": settings.temperature,
            "top_k": settings.top_k,
        }
        return merged(body | self._thinking(), self.extra_body)

    def _thinking(self) -> Body:
        """The `reasoning` setting, under this API's names for it."""
        if not (reasoning := self.settings.reasoning):
            return {}
        effort, budget = reasoning.get("effort"), reasoning.get("max_tokens")
        if reasoning.get("enabled") is False or effort == "none":
            return {"thinking": {"type": "disabled"}}
        thinking = {"type": "enabled", "budget_tokens": budget} if budget else {"type": "adaptive"}
        return {"thinking": thinking, "output_config": {"effort": effort} if effort else None}


def _joined(blocks: list[Body], kind: str) -> str:
    """A block of text or of thinking has its words in the field that is named as its type is."""
    return "".join(as_text(block.get(kind)) or "" for block in blocks if block.get("type") == kind)
