"""The rows of `responses`, `failures` and `reservations` that a request's outcome becomes."""

from dataclasses import dataclass, replace

from irwh.fetch.unknown_bill import is_bill_unknown
from irwh.providers.bodies import as_object
from irwh.providers.failures import Failure, printable
from irwh.providers.prices import Price
from irwh.providers.replies import Reply
from irwh.providers.request import Request
from irwh.store.db import Row, now

CHARS_PER_TOKEN = 4


def estimated_tokens(n_chars: int) -> int:
    if not n_chars:
        return 0
    return max(1, round(n_chars / CHARS_PER_TOKEN))


@dataclass(frozen=True)
class Rows:
    """Makes the rows of one fetch."""

    fetch_id: str
    price: Price | None

    def reservation(self, request: Request, attempt: int, ceiling: float) -> Row:
        return self._key(request) | {"attempt": attempt, "ceiling": ceiling}

    def response(self, request: Request, reply: Reply, attempts: int) -> Row:
        visible = estimated_tokens(len(reply.response_text))
        n_in, n_out = reply.prompt_tokens, reply.completion_tokens
        if n_in is None:
            n_in = estimated_tokens(request.prompt_chars)
        if n_out is None:
            hidden = reply.reasoning_tokens or estimated_tokens(len(reply.reasoning_text or ""))
            n_out = visible + hidden
        cost, source = reply.cost, None if reply.cost is None else "reported"
        details = reply.cost_details
        if cost is None and self.price:
            cost, source = self.price.reply_cost(reply, n_in, n_out), "priced"
            if reply.cached_tokens or reply.cache_write_tokens:
                # Which condition hits the cache depends on the order of sending, so a comparison
                # of costs must be able to undo it.
                uncached = replace(reply, cached_tokens=None, cache_write_tokens=None)
                saving = self.price.reply_cost(uncached, n_in, n_out) - cost
                details = as_object(details) | {"cache_saving": saving}
        return self._key(request) | {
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
            "cost_currency": "USD" if source else None,
            "cost_source": source,
            "cost_details": details,
            "raw_usage": reply.raw_usage,
            "attempts": attempts,
            "fetched_at": now(),
        }

    def failure(
        self,
        request: Request,
        failure: Failure,
        attempt: int,
        is_final: bool,
        latency_s: float = 0.0,
    ) -> Row:
        billed = failure.billed
        return self._key(request) | {
            "attempt": attempt,
            "status": failure.status,
            "kind": failure.kind,
            "message": printable(failure.message),
            "cost": self.response(request, billed, attempt)["cost"] if billed else None,
            "is_final": is_final,
            "failed_at": now(),
            "is_bill_unknown": is_bill_unknown(failure, latency_s),
        }

    def _key(self, request: Request) -> Row:
        return {
            "prompt_hash": request.prompt_hash,
            "model_key": request.model_key,
            "repeat_idx": request.repeat_idx,
            "fetch_id": self.fetch_id,
        }
