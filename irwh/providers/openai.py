"""OpenAI's chat completions API, which many other servers implement too."""

import re
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

from irwh.hashing import digest
from irwh.providers.batch_api import BatchProvider
from irwh.providers.bodies import Body, as_amount, as_count, as_object, as_objects, as_text, merged
from irwh.providers.chat_stream import ChatStream
from irwh.providers.cut_prompts import is_prompt_cut
from irwh.providers.error_rules import ErrorBody, mentions
from irwh.providers.failures import QUOTED_CHARS, Failure
from irwh.providers.http_provider import GENERIC_KEY_VARIABLE
from irwh.providers.loops import LOOP_ERROR, REPEAT_LIMIT
from irwh.providers.openai_batches import OpenAIBatches
from irwh.providers.replies import Reply
from irwh.providers.request import Request

# These models refuse `max_tokens`, and any temperature but their default.
_REASONING_MODEL = re.compile(r"(^|/)(o\d|gpt-5(?!.*-chat))")
# Finish reasons which mean that the server, and not the model, ended the reply.
_ERROR_REASONS = ("error", "insufficient_system_resource", "aborted", "abort")
# Errors which mean that the model's own output was cut off, and the finish reason that each gets.
_CUT_OFF_ERRORS = {
    "length": mentions("max_tokens_exceeded"),
    REPEAT_LIMIT: mentions(LOOP_ERROR),
}
_OLLAMA = "fp_ollama"
TICKS_PER_DOLLAR = 10**10


class OpenAICompatible(BatchProvider):
    name = "openai-compatible"
    base_url = "https://api.openai.com/v1"
    path = "/chat/completions"
    key_variable: ClassVar[str] = "OPENAI_API_KEY"
    # Some gateways pass on "max_tokens" from the service behind them, and Mistral calls a full
    # context "model_length".
    cut_off_reasons = ("length", "max_tokens", "model_length", REPEAT_LIMIT)
    stream_type = ChatStream
    batch_url = "/v1/chat/completions"
    batch_api = OpenAIBatches

    @classmethod
    def defaults(cls, model: str) -> dict[str, Any]:
        return {"temperature": None} if _REASONING_MODEL.search(model) else {}

    def key_variables(self) -> list[str]:
        if self.settings.provider != OpenAICompatible.name:
            # The config names a subclass, which is one service with a key of its own.
            return super().key_variables()
        if self.endpoint.host == urlsplit(self.base_url).hostname:
            return [GENERIC_KEY_VARIABLE, self.key_variable]
        return [GENERIC_KEY_VARIABLE]

    def check_settings(self) -> None:
        super().check_settings()
        if names := self.nonstandard_reasoning():
            self.notice_once(
                f'reasoning: chat completions have no setting for "{names[0]}". It is sent in a '
                '`reasoning` object, which most servers ignore. Use "effort", or put the '
                "server's own setting in extra_body."
            )

    def nonstandard_reasoning(self) -> list[str]:
        """The keys of `reasoning` that this API has no name for."""
        return list(self.output_controls()["reasoning"] or {})

    def extra_token_caps(self) -> list[Any]:
        return [*super().extra_token_caps(), self.extra_body.get("max_completion_tokens")]

    def output_controls(self) -> Body:
        """The token cap and the reasoning setting, under this API's names for them."""
        settings = self.settings
        # OpenAI's reasoning models refuse max_tokens, while Ollama and DeepSeek ignore its
        # successor, max_completion_tokens.
        takes_new_name = (
            self.endpoint.host.endswith(("api.openai.com", ".openai.azure.com"))
            or _REASONING_MODEL.search(settings.model)
            or self.extra_body.get("max_completion_tokens")
        )
        reasoning = dict(settings.reasoning or {})
        effort = reasoning.pop("effort", None)
        if reasoning.get("enabled") is False:
            effort, reasoning = "none", {}
        return {
            "max_completion_tokens" if takes_new_name else "max_tokens": settings.max_tokens,
            "reasoning_effort": effort,
            "reasoning": reasoning or None,
        }

    @cached_property
    def _shared_body(self) -> Body:
        """The part of the body that is the same for every request."""
        settings = self.settings
        body = {
            "model": settings.model,
            "temperature": settings.temperature,
            "top_k": settings.top_k,
        }
        return merged(body | self.output_controls(), self.extra_body)

    def body(self, request: Request) -> Body:
        messages = [{"role": role, "content": content} for role, content in request.messages]
        body = self._shared_body | {"messages": messages}
        if request.seed is not None:
            body["seed"] = request.seed
        return body

    async def post(self, body: Body) -> Reply:
        try:
            reply = await super().post(body)
        except Failure as failure:
            if failure.status == 500 and (reason := _cut_off_reason(failure.message)):
                # The model looped, and would again. The server kept none of its text.
                return Reply("", finish_reason=reason)
            is_refused = failure.kind in ("refused_parameter", "rejected") and "max_tokens" in body
            if not (is_refused and "max_completion_tokens" in failure.message):
                raise
            # A gateway serves an OpenAI reasoning model under a name that we did not recognise.
            # Rename the cap in this request and in all later ones.
            renamed = {"max_tokens": None, "max_completion_tokens": body["max_tokens"]}
            self._shared_body = merged(self._shared_body, renamed)
            return await self.post(merged(body, renamed))
        if reply.system_fingerprint == _OLLAMA:
            self._check_ollama(body, reply)
        return reply

    def _check_ollama(self, body: Body, reply: Reply) -> None:
        """Ollama's OpenAI-style API drops some settings and long prompts' text without a word."""
        advice = '"provider": "ollama" prevents that'
        if "top_k" in body:
            self.notice_once(f"Ollama's OpenAI-style API ignores top_k; {advice}.")
        n_tokens = reply.prompt_tokens or 0
        if is_prompt_cut(n_tokens, sum(len(message["content"]) for message in body["messages"])):
            message = f"Ollama cut the prompt to {n_tokens} tokens; {advice}"
            raise Failure("too_long", message, 200, billed=reply)

    def read_reply(self, body: Any) -> Reply:
        try:
            return super().read_reply(body)
        except Failure as failure:
            if failure.kind == "blank" and failure.billed and _has_hidden_reasoning(failure.billed):
                return failure.billed
            raise

    def parse(self, body: Any) -> Reply:
        choices = as_object(body).get("choices")
        if not (isinstance(choices, list) and choices):
            raise self.read_error(200, body)
        choice = as_object(choices[0])
        text, thought = _texts(as_object(choice.get("message")))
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
        if error and (reason := _cut_off_reason(error)):
            reply.finish_reason = reason
        elif error or reply.finish_reason in _ERROR_REASONS:
            failure = self.read_error(200, error or f"finish reason {reply.finish_reason}")
            failure.billed = reply if reply.raw_usage else None
            raise failure
        elif reply.system_fingerprint == _OLLAMA and not reply.finish_reason and (text or thought):
            # This is how Ollama's older versions end a loop.
            reply.finish_reason = REPEAT_LIMIT
        # Gemini adds the cause, as in "content_filter: RECITATION".
        if (reply.finish_reason or "").startswith("content_filter"):
            message = text[:QUOTED_CHARS] or f"finish reason {reply.finish_reason}"
            raise Failure("filtered", message, 200, billed=reply)
        return reply

    async def model_digest(self) -> str | None:
        """llama.cpp serves its one model under any name, and describes it in `meta`."""
        models = as_objects(as_object(await self.get("/models")).get("data"))
        if len(models) != 1 or not (meta := as_object(models[0].get("meta"))):
            return None
        return digest([models[0].get("id"), meta.get("n_params"), meta.get("size")])


def _texts(message: Body) -> tuple[str, str | None]:
    """The visible text and the reasoning."""
    content = message.get("content")
    thought = message.get("reasoning") or message.get("reasoning_content")
    if isinstance(content, list):
        # Mistral nests its reasoning in parts of the type "thinking".
        thoughts = [part.get("thinking") for part in as_objects(content)]
        thought = thought or "".join(as_text(each) or _joined(each) for each in thoughts)
        content = _joined(content)
    if not thought and isinstance(details := message.get("reasoning_details"), list):
        thought = _joined(details)
    return as_text(content) or as_text(message.get("refusal")) or "", as_text(thought)


def _joined(parts: Any) -> str:
    texts = (as_text(part.get("text") or part.get("summary")) for part in as_objects(parts))
    return "".join(filter(None, texts))


def _add_usage(reply: Reply, usage: Body) -> None:
    n_in, n_out = as_count(usage.get("prompt_tokens")), as_count(usage.get("completion_tokens"))
    # Gemini bills its thinking as output, but counts it only in total_tokens.
    if n_in is not None and (total := as_count(usage.get("total_tokens"))) and total > n_in:
        n_out = max(n_out or 0, total - n_in)
    # Some gateways fill in zeros for counts that they do not have.
    reply.prompt_tokens = n_in or None
    reply.completion_tokens = None if reply.response_text and not n_out else n_out
    output = as_object(usage.get("completion_tokens_details"))
    prompt = as_object(usage.get("prompt_tokens_details"))
    reply.reasoning_tokens = _count(output.get("reasoning_tokens"), usage.get("reasoning_tokens"))
    reply.cached_tokens = _count(usage.get("prompt_cache_hit_tokens"), prompt.get("cached_tokens"))
    reply.cache_write_tokens = as_count(prompt.get("cache_write_tokens"))
    reply.cost = _reported_cost(usage)
    reply.cost_details = usage.get("cost_details")
    reply.raw_usage = usage or None


def _count(*places: Any) -> int | None:
    """A count that services put in different places. One that they do not fill may hold 0."""
    return max((n for n in map(as_count, places) if n is not None), default=None)


def _reported_cost(usage: Body) -> float | None:
    """US dollars, from OpenRouter's `cost` or xAI's ticks."""
    if (cost := as_amount(usage.get("cost"))) is None:
        ticks = as_amount(usage.get("cost_in_usd_ticks"))
        return None if ticks is None else ticks / TICKS_PER_DOLLAR
    if usage.get("is_byok"):
        # With the user's own key for the host, `cost` is only the router's fee.
        cost += as_amount(as_object(usage.get("cost_details")).get("upstream_inference_cost")) or 0
    return cost


def _cut_off_reason(error: Any) -> str | None:
    body = ErrorBody(error)
    return next((reason for reason, applies in _CUT_OFF_ERRORS.items() if applies(body)), None)


def _has_hidden_reasoning(reply: Reply) -> bool:
    """Reasoning that is counted, or that shows as billed output beyond `completion_tokens`."""
    said = as_count(as_object(reply.raw_usage).get("completion_tokens")) or 0
    return bool(reply.reasoning_tokens) or (reply.completion_tokens or 0) > said
