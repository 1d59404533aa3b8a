"""Ollama's own API, which unlike its OpenAI one can be told not to cut a prompt."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from irwh.fetch.failures import Failure, from_error
from irwh.fetch.providers.base import Body, Provider, merged
from irwh.fetch.replies import Reply, answered, as_count, as_object, as_objects, as_text
from irwh.fetch.work import Request

if TYPE_CHECKING:
    from irwh.fetch.http import Http

_TOP_LEVEL = {"options", "system", "template", "format", "raw", "think", "keep_alive", "suffix"}
_TOP_LEVEL |= {"truncate", "shift", "logprobs", "top_logprobs", "stream"}
_CONTEXT_STEP = 4096


class Ollama(Provider):
    holds_weights = True
    too_long_advice = 'Raise the context: "extra_body": {"options": {"num_ctx": N}}'

    @cached_property
    def _settings(self) -> Body:
        config = self.config
        # One size for the run, since a new one reloads the model. A short prompt gets a token
        # for each character; for a long one, that much memory would be waste.
        prompt_tokens = min(self.longest_prompt, max(8192, self.longest_prompt // 2))
        context = -(-(prompt_tokens + self.max_tokens + 256) // _CONTEXT_STEP) * _CONTEXT_STEP
        options = {
            "temperature": config.temperature,
            "top_k": config.top_k,
            "num_predict": config.max_tokens,
            "num_ctx": context,
        }
        # Ollama would ignore an option, such as num_ctx, that is outside of `options`.
        loose = {key: given for key, given in self.extra.items() if key not in _TOP_LEVEL}
        settings = {
            "model": config.model,
            "stream": False,
            "truncate": False,
            "shift": False,
            "think": self._think(),
            "options": merged(options, loose),
        }
        return merged(settings, {key: self.extra[key] for key in _TOP_LEVEL & set(self.extra)})

    def _think(self) -> Any:
        if not (reasoning := self.config.reasoning):
            return None
        if reasoning.get("enabled") is False or reasoning.get("effort") == "none":
            return False
        return reasoning.get("effort", True)

    def body(self, request: Request) -> Body:
        body = self._settings | {"prompt": request.text}
        return body if request.seed is None else merged(body, {"options": {"seed": request.seed}})

    def parse(self, body: Any) -> Reply:
        body = as_object(body)
        if body.get("error"):
            raise from_error(200, body)
        if body.get("done") is not True:
            raise Failure("cut_off", "the reply ended before it was done", 200)
        reply = Reply(
            response_text=as_text(body.get("response")) or "",
            reasoning_text=as_text(body.get("thinking")),
            finish_reason=as_text(body.get("done_reason")),
            reported_model=as_text(body.get("model")),
            prompt_tokens=as_count(body.get("prompt_eval_count")),
            completion_tokens=as_count(body.get("eval_count")),
            raw_usage={key: body[key] for key in body if key.endswith(("_count", "_duration"))},
        )
        return answered(reply, self.max_tokens)

    async def digest(self, http: "Http") -> str | None:
        listed = as_object(await http.json(self.endpoint.sibling("/generate", "/tags")))
        wanted = self.config.model.lower()
        for model in as_objects(listed.get("models")):
            if str(model.get("name") or model.get("model")).lower() in (wanted, f"{wanted}:latest"):
                return as_text(model.get("digest"))
        return None
