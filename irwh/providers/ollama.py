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
from irwh.providers.loops import LOOP_ERROR, REPEAT_LIMIT, ends_in_loop
from irwh.providers.replies import Reply
from irwh.providers.request import Request
from irwh.providers.streams import LineStream, unfinished
from irwh.providers.urls import with_path

# The keys of `extra_body` that Ollama reads at the top of a request. The rest go in `options`.
_TOP_LEVEL = {"options", "system", "template", "format", "raw", "think", "keep_alive", "suffix"}
_TOP_LEVEL |= {"truncate", "shift", "logprobs", "top_logprobs", "stream"}
_GENERATE_ONLY = ("system", "template", "raw", "suffix")
_THINK_KEYS = ("enabled", "effort")
CHAT_PATH = "/api/chat"

# The context allows a token for each character of a prompt up to this length. That would waste
# memory on a longer prompt, which gets a token for every LONG_PROMPT_CHARS_PER_TOKEN.
SHORT_PROMPT_CHARS = 8192
LONG_PROMPT_CHARS_PER_TOKEN = 2
TEMPLATE_TOKENS = 256
CONTEXT_STEP = 4096


def _texts(body: Body) -> tuple[Any, Any]:
    """The visible text and the reasoning, from either endpoint."""
    if isinstance(message := body.get("message"), dict):
        return message.get("content"), message.get("thinking")
    return body.get("response"), body.get("thinking")


class OllamaStream(LineStream):
    def __init__(self) -> None:
        super().__init__()
        self._last: Body = {}

    def take(self, events: list[Body]) -> None:
        texts = [_texts(event) for event in events]
        self.keep("response", [text for text, _ in texts if text])
        self.keep("thinking", [thought for _, thought in texts if thought])
        for event in events:
            if self.is_over or self.has_error:
                break
            # An error line does not name the model.
            self._last = {"model": self._last.get("model")} | event
            self.is_over, self.has_error = event.get("done") is True, bool(event.get("error"))

    def body(self) -> Body:
        texts = {name: self.text(name) for name in ("response", "thinking")}
        return self._last | texts | {"message": None}


class Ollama(HttpProvider):
    name = "ollama"
    # Requests with a system prompt or turns go to CHAT_PATH, under the same model key.
    path = "/api/generate"
    stream_type = OllamaStream
    cut_off_reasons = ("length", REPEAT_LIMIT)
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

    def check_settings(self) -> None:
        super().check_settings()
        if not isinstance(self.extra_body.get("options", {}), dict):
            raise InputError(
                'extra_body: "options" should be an object, such as {"num_ctx": 8192}.'
            )
        if unsent := [name for name in self.settings.reasoning or {} if name not in _THINK_KEYS]:
            self.notice_once(
                f'reasoning: Ollama has no setting for "{unsent[0]}", so it is not sent. Its '
                '`think` takes only "enabled" or an "effort".'
            )

    def body(self, request: Request) -> Body:
        if [message.role for message in request.messages] == ["user"]:
            body = self._shared_body | {"prompt": request.messages[0].content}
        else:
            body = self._chat_body(request)
        if request.seed is None:
            return body
        return merged(body, {"options": {"seed": request.seed}})

    def url_for(self, body: Body) -> str:
        return self._chat_url if "messages" in body else self.endpoint.url

    async def post(self, body: Body) -> Reply:
        try:
            return await super().post(body)
        except Failure as failure:
            if LOOP_ERROR not in failure.message:
                raise
            # Without a stream, the error comes in place of the text.
            return Reply("", finish_reason=REPEAT_LIMIT)

    def parse(self, body: Any) -> Reply:
        body = as_object(body)
        text, thought = (as_text(each) or "" for each in _texts(body))
        reason = as_text(body.get("done_reason"))
        if error := body.get("error"):
            if LOOP_ERROR not in str(error):
                raise self.read_error(200, {"error": error})
            reason = REPEAT_LIMIT
        elif body.get("done") is not True:
            # Older versions end a loop with no word. A proxy may end any stream like that.
            if not ends_in_loop(thought + text):
                raise unfinished()
            reason = REPEAT_LIMIT
        return Reply(
            response_text=text,
            reasoning_text=thought or None,
            finish_reason=reason,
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
    def _chat_url(self) -> str:
        return self.endpoint.sibling(self.path, CHAT_PATH)

    def _chat_body(self, request: Request) -> Body:
        """`truncate: false` matters here too: without it Ollama drops the oldest turns."""
        for name in _GENERATE_ONLY:
            if self._shared_body.get(name):
                message = f'Ollama ignores "{name}" in extra_body beside a system prompt or turns'
                raise Failure("refused_parameter", message)
        return self._shared_body | {"messages": [each._asdict() for each in request.messages]}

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
