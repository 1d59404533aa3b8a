"""OpenAI's chat completions, and the many servers that speak them."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from irwh.config.identity import digest
from irwh.config.schema import OPENAI_REASONING_MODEL
from irwh.fetch.failures import Failure, from_error
from irwh.fetch.providers.base import Body, Provider, merged
from irwh.fetch.replies import (
    Reply,
    answered,
    as_amount,
    as_count,
    as_object,
    as_objects,
    as_text,
)
from irwh.fetch.work import Request

if TYPE_CHECKING:
    from irwh.fetch.http import Http

_BROKEN_FINISHES = ("error", "insufficient_system_resource", "aborted", "abort")


class OpenAICompatible(Provider):
    def own_settings(self) -> Body:
        """What this API calls the token cap and the reasoning control."""
        config = self.config
        is_openai = self.endpoint.host.endswith(("api.openai.com", ".openai.azure.com"))
        # Ollama and DeepSeek ignore the new name, and OpenAI's reasoning models refuse the old.
        is_new = is_openai or OPENAI_REASONING_MODEL.search(config.model)
        is_new = is_new or self.extra.get("max_completion_tokens")
        reasoning = dict(config.reasoning or {})
        effort = reasoning.pop("effort", None)
        if reasoning.get("enabled") is False:
            effort, reasoning = "none", {}
        return {
            "max_completion_tokens" if is_new else "max_tokens": config.max_tokens,
            "reasoning_effort": effort,
            "reasoning": reasoning or None,
        }

    @cached_property
    def _settings(self) -> Body:
        config = self.config
        common = {"model": config.model, "temperature": config.temperature, "top_k": config.top_k}
        return merged(common | self.own_settings(), self.extra)

    def body(self, request: Request) -> Body:
        body = self._settings | {"messages": [{"role": "user", "content": request.text}]}
        return body if request.seed is None else body | {"seed": request.seed}

    async def send(self, http: "Http", request: Request) -> Reply:
        body = self.body(request)
        try:
            reply = self.parse(await http.json(self.endpoint.url, body))
        except Failure as failure:
            is_renamed = failure.kind in ("refused_parameter", "rejected") and "max_tokens" in body
            if not (is_renamed and "max_completion_tokens" in failure.message):
                raise
            # An OpenAI model behind a gateway, under a name that does not give it away.
            self._settings.pop("max_tokens", None)
            self._settings["max_completion_tokens"] = body["max_tokens"]
            return await self.send(http, request)
        if reply.system_fingerprint == "fp_ollama":
            _refuse_cut_prompt(reply.prompt_tokens or 0)
        return reply

    def parse(self, body: Any) -> Reply:
        choices = as_object(body).get("choices")
        if not (isinstance(choices, list) and choices):
            raise from_error(200, body)
        choice = as_object(choices[0])
        message = as_object(choice.get("message"))
        text, thought = _texts(message)
        reply = Reply(
            response_text=text,
            reasoning_text=thought,
            finish_reason=as_text(choice.get("finish_reason")),
            reported_model=as_text(body.get("model")),
            upstream_provider=as_text(body.get("provider")),
            system_fingerprint=as_text(body.get("system_fingerprint")),
        )
        _add_usage(reply, as_object(body.get("usage")))
        error = choice.get("error") or body.get("error")
        if error or reply.finish_reason in _BROKEN_FINISHES:
            failure = from_error(200, error or f"finish reason {reply.finish_reason}")
            failure.billed = reply if reply.raw_usage else None
            raise failure
        if reply.finish_reason == "content_filter":
            raise Failure(
                "filtered", text[:200] or "finish reason content_filter", 200, None, reply
            )
        return answered(reply, self.max_tokens)

    async def digest(self, http: "Http") -> str | None:
        """llama.cpp serves its one model under any name, and describes it in `meta`."""
        listed = as_object(await http.json(self.endpoint.sibling("/chat/completions", "/models")))
        models = as_objects(listed.get("data"))
        if len(models) != 1 or not (meta := as_object(models[0].get("meta"))):
            return None
        return digest([models[0].get("id"), meta.get("n_params"), meta.get("size")])


def _texts(message: Body) -> tuple[str, str | None]:
    """The visible text and the reasoning."""
    content = message.get("content")
    thought = message.get("reasoning") or message.get("reasoning_content")
    if isinstance(content, list):
        content = _joined(content)
    if not thought and isinstance(details := message.get("reasoning_details"), list):
        thought = _joined(details)
    return as_text(content) or as_text(message.get("refusal")) or "", as_text(thought)


def _joined(parts: list[Any]) -> str:
    texts = (as_text(part.get("text") or part.get("summary")) for part in as_objects(parts))
    return "".join(filter(None, texts))


def _add_usage(reply: Reply, usage: Body) -> None:
    n_in, n_out = as_count(usage.get("prompt_tokens")), as_count(usage.get("completion_tokens"))
    # Gemini bills its thinking, and counts it in the total alone.
    if n_in is not None and (total := as_count(usage.get("total_tokens"))) and total > n_in:
        n_out = max(n_out or 0, total - n_in)
    # Some gateways fill in zeros for counts that they do not have.
    reply.prompt_tokens = n_in or None
    reply.completion_tokens = None if reply.response_text and not n_out else n_out
    output = as_object(usage.get("completion_tokens_details"))
    reply.reasoning_tokens = as_count(output.get("reasoning_tokens"))
    cached = as_object(usage.get("prompt_tokens_details")).get("cached_tokens")
    reply.cached_tokens = as_count(usage.get("prompt_cache_hit_tokens", cached))
    reply.cost = as_amount(usage.get("cost"))
    reply.cost_details = usage.get("cost_details")
    if usage.get("is_byok") and reply.cost is not None:
        reply.cost += as_amount(as_object(reply.cost_details).get("upstream_inference_cost")) or 0
    reply.raw_usage = usage or None


def _refuse_cut_prompt(n_tokens: int) -> None:
    """Ollama's OpenAI API cuts a prompt to its context. The one trace is a count of that size."""
    if n_tokens >= 2048 and n_tokens.bit_count() == 1:
        message = f'Ollama cut the prompt to {n_tokens} tokens; "provider": "ollama" prevents that'
        raise Failure("too_long", message, 200)
