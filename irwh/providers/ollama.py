"""Ollama's own API, which unlike its OpenAI-style one can be told not to truncate a prompt."""

import math
from functools import cached_property
from typing import Any

from irwh.errors import InputError
from irwh.providers.base import Settings
from irwh.providers.bodies import Body, as_count, as_object, as_objects, as_text, merged
from irwh.providers.error_rules import Rule, mentions
from irwh.providers.failures import Failure
from irwh.providers.http_provider import HttpProvider
from irwh.providers.replies import Reply
from irwh.providers.request import Request
from irwh.providers.urls import with_path

# The keys of `extra_body` that Ollama reads at the top of a request. The rest go in `options`.
_TOP_LEVEL = {"options", "system", "template", "format", "raw", "think", "keep_alive", "suffix"}
_TOP_LEVEL |= {"truncate", "shift", "logprobs", "top_logprobs", "stream"}

# The context allows a token for each character of a prompt up to this length. That would waste
# memory on a longer prompt, which gets a token for every LONG_PROMPT_CHARS_PER_TOKEN.
SHORT_PROMPT_CHARS = 8192
LONG_PROMPT_CHARS_PER_TOKEN = 2
TEMPLATE_TOKENS = 256
CONTEXT_STEP = 4096


class Ollama(HttpProvider):
    name = "ollama"
    path = "/api/generate"
    cut_off_reasons = ("length",)
    queues_requests = True
    is_self_hosted = True
    error_rules = (Rule((500,), "refused_parameter", mentions("option .{1,60} must be of type")),)
    too_long_advice = 'Raise the context: "extra_body": {"options": {"num_ctx": N}}'

    @classmethod
    def request_url(cls, settings: Settings) -> str:
        return with_path(settings.ollama_url, cls.path)

    def extra_token_caps(self) -> list[Any]:
        options = as_object(self.extra_body.get("options"))
        return [*super().extra_token_caps(), options.get("num_predict")]

    def check_extra_body(self) -> None:
        super().check_extra_body()
        if not isinstance(self.extra_body.get("options", {}), dict):
            raise InputError(
                'extra_body: "options" should be an object, such as {"num_ctx": 8192}.'
            )

    def body(self, request: Request) -> Body:
        if [message.role for message in request.messages] != ["user"]:
            raise ValueError(f"{self.path} takes exactly one user message")
        body = self._shared_body | {"prompt": request.messages[0].content}
        if request.seed is None:
            return body
        return merged(body, {"options": {"seed": request.seed}})

    def parse(self, body: Any) -> Reply:
        body = as_object(body)
        if body.get("error"):
            raise self.read_error(200, body)
        if body.get("done") is not True:
            raise Failure("cut_off", "the reply ended before it was done", 200)
        return Reply(
            response_text=as_text(body.get("response")) or "",
            reasoning_text=as_text(body.get("thinking")),
            finish_reason=as_text(body.get("done_reason")),
            reported_model=as_text(body.get("model")),
            prompt_tokens=as_count(body.get("prompt_eval_count")),
            completion_tokens=as_count(body.get("eval_count")),
            raw_usage={key: body[key] for key in body if key.endswith(("_count", "_duration"))},
        )

    async def model_digest(self) -> str | None:
        listed = as_object(await self.get("/api/tags"))
        wanted = self.settings.model.lower()
        for model in as_objects(listed.get("models")):
            if str(model.get("name") or model.get("model")).lower() in (wanted, f"{wanted}:latest"):
                return as_text(model.get("digest"))
        return None

    @cached_property
    def _shared_body(self) -> Body:
        """The part of the body that is the same for every request."""
        settings, extra = self.settings, self.extra_body
        options = {
            "temperature": settings.temperature,
            "top_k": settings.top_k,
            "num_predict": settings.max_tokens,
            "num_ctx": self._context_tokens(),
        }
        extra_options = {key: given for key, given in extra.items() if key not in _TOP_LEVEL}
        body = {
            "model": settings.model,
            "stream": False,
            "truncate": False,
            "shift": False,
            "think": self._think(),
            "options": merged(options, extra_options),
        }
        return merged(body, {key: given for key, given in extra.items() if key in _TOP_LEVEL})

    def _context_tokens(self) -> int:
        """One size for all requests, because Ollama reloads the model when the size changes."""
        chars = self.workload.longest_prompt
        prompt_tokens = min(chars, max(SHORT_PROMPT_CHARS, chars // LONG_PROMPT_CHARS_PER_TOKEN))
        needed = prompt_tokens + self.max_tokens + TEMPLATE_TOKENS
        return math.ceil(needed / CONTEXT_STEP) * CONTEXT_STEP

    def _think(self) -> Any:
        if not (reasoning := self.settings.reasoning):
            return None
        if reasoning.get("enabled") is False or reasoning.get("effort") == "none":
            return False
        return reasoning.get("effort", True)
