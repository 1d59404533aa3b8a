"""A provider's reply, and the rows that it or a failure becomes."""

import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import orjson

from irwh.fetch.failures import Failure, printable
from irwh.store.db import Row, now

if TYPE_CHECKING:
    from irwh.fetch.prices import Price
    from irwh.fetch.work import Request

CHARS_PER_TOKEN = 4
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(slots=True)
class Reply:
    """What the provider said. Whatever it left out is None."""

    response_text: str
    reasoning_text: str | None = None
    finish_reason: str | None = None
    reported_model: str | None = None
    upstream_provider: str | None = None
    system_fingerprint: str | None = None
    model_digest: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None
    cost_details: Any = None
    raw_usage: Any = None


def parse_json(data: bytes) -> Any:
    """JSON that can be stored: broken UTF-8 and lone surrogates become U+FFFD, and NaN null."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        try:
            text = data.decode("utf-8-sig", "replace")
            loose = json.loads(text, strict=False, parse_constant=lambda _: None)
            return orjson.loads(_SURROGATE.sub("\ufffd", json.dumps(loose, ensure_ascii=False)))
        except RecursionError:
            raise ValueError("nested too deeply") from None


def as_object(given: Any) -> dict[str, Any]:
    return given if isinstance(given, dict) else {}


def as_objects(given: Any) -> list[dict[str, Any]]:
    return [as_object(each) for each in given] if isinstance(given, list) else []


def as_text(given: Any) -> str | None:
    return given if isinstance(given, str) and given else None


def as_amount(given: Any) -> float | None:
    return given if type(given) in (int, float) and 0 <= given < 2**40 else None


def as_count(given: Any) -> int | None:
    return None if as_amount(given) is None else int(given)


def estimated_tokens(n_chars: int) -> int:
    return n_chars and max(1, round(n_chars / CHARS_PER_TOKEN))


def answered(reply: Reply, max_tokens: int) -> Reply:
    """The reply, unless it is blank for no reason. Output spent on reasoning is a paid result."""
    if reply.response_text.strip() or reply.reasoning_text or reply.finish_reason == "length":
        return reply
    if (reply.completion_tokens or 0) >= max_tokens:
        return reply
    message = f"the reply was blank, with finish reason {reply.finish_reason or 'null'}"
    raise Failure("blank", message, 200, billed=reply)


@dataclass(frozen=True)
class Rows:
    """Makes the rows of one fetch."""

    fetch_id: str
    model_key: str
    price: "Price | None"

    def key(self, request: "Request") -> Row:
        return {
            "prompt_hash": request.prompt_hash,
            "model_key": self.model_key,
            "repeat_idx": request.repeat_idx,
            "fetch_id": self.fetch_id,
        }

    def response(self, request: "Request", reply: Reply, attempts: int) -> Row:
        visible = estimated_tokens(len(reply.response_text))
        n_in, n_out = reply.prompt_tokens, reply.completion_tokens
        if n_in is None:
            n_in = estimated_tokens(request.prompt_chars)
        if n_out is None:
            hidden = reply.reasoning_tokens or estimated_tokens(len(reply.reasoning_text or ""))
            n_out = visible + hidden
        cost, source = reply.cost, None if reply.cost is None else "reported"
        if cost is None and self.price:
            cost, source = self.price.cost(n_in, n_out), "priced"
        return self.key(request) | {
            "response_text": reply.response_text,
            "reasoning_text": reply.reasoning_text,
            "finish_reason": reply.finish_reason,
            "reported_model": reply.reported_model,
            "upstream_provider": reply.upstream_provider,
            "system_fingerprint": reply.system_fingerprint,
            "model_digest": reply.model_digest,
            "prompt_tokens": n_in,
            "completion_tokens": n_out,
            "reasoning_tokens": reply.reasoning_tokens,
            "visible_output_tokens": visible,
            "cached_tokens": reply.cached_tokens,
            "total_tokens": n_in + n_out,
            "is_usage_estimated": reply.prompt_tokens is None or reply.completion_tokens is None,
            "cost": cost,
            "cost_currency": source and "USD",
            "cost_source": source,
            "cost_details": reply.cost_details,
            "raw_usage": reply.raw_usage,
            "attempts": attempts,
            "fetched_at": now(),
        }

    def failure(self, request: "Request", failure: Failure, attempt: int, is_final: bool) -> Row:
        billed = failure.billed
        return self.key(request) | {
            "attempt": attempt,
            "status": failure.status,
            "kind": failure.kind,
            "message": printable(failure.message),
            "cost": self.response(request, billed, attempt)["cost"] if billed else None,
            "is_final": is_final,
            "failed_at": now(),
        }
