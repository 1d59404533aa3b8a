"""A stream of chat completion chunks, as OpenAI and the servers that follow it send them."""

from collections import defaultdict
from typing import Any, ClassVar

from irwh.providers.bodies import Body, as_objects
from irwh.providers.loops import ends_in_loop
from irwh.providers.streams import EventStream, unfinished

_TEXT_FIELDS = ("content", "reasoning", "reasoning_content", "refusal")
# The fields of a chunk that a reply is read from, beside its choices. The last value counts:
# some servers send running totals in `usage`.
_REPLY_FIELDS = frozenset({"usage", "error", "system_fingerprint", "model", "provider"})
_REPLY_FIELDS |= {"openrouter_metadata"}


class ChatStream(EventStream):
    usage_request: ClassVar = {"stream_options": {"include_usage": True}}

    def __init__(self) -> None:
        super().__init__()
        self._fields: Body = {}
        self._choice: Body = {}

    def take(self, events: list[Body]) -> None:
        pieces: dict[str, list[Any]] = defaultdict(list)
        fields = self._fields
        for event in events:
            try:
                choice = event["choices"][0]
                delta = choice["delta"].items()
            except (LookupError, TypeError, AttributeError):
                choice, delta = next(iter(as_objects(event.get("choices"))), {}), ()
            for name, piece in delta:
                if piece:
                    pieces[name].append(piece)
            if choice.get("finish_reason") or "error" in choice or "error" in event:
                self._take_ending(event, choice)
            for name in _REPLY_FIELDS:
                if event.get(name):
                    fields[name] = event[name]
        if any(type(piece) is list for piece in pieces["content"]):
            self._take_parts(pieces.pop("content"))
        for name in _TEXT_FIELDS:
            self.keep(name, pieces[name])
        details = [part for piece in pieces["reasoning_details"] for part in as_objects(piece)]
        self.keep("details", [part.get("text") or part.get("summary") for part in details])

    def _take_ending(self, event: Body, choice: Body) -> None:
        if self.has_error:
            return
        self._choice |= {
            name: choice[name] for name in ("finish_reason", "error") if choice.get(name)
        }
        if event.get("error") or choice.get("error") or choice.get("finish_reason") == "error":
            self.has_error = True
            # A running total from before the error is not the bill.
            self._fields.pop("usage", None)

    def _take_parts(self, pieces: list[Any]) -> None:
        """Mistral's content is text in some chunks, and a list of parts in others."""
        for piece in pieces:
            self.keep("content", [piece])
            for part in as_objects(piece):
                self.keep("content", [part.get("text")])
                self.keep(
                    "thinking", [each.get("text") for each in as_objects(part.get("thinking"))]
                )

    def body(self) -> Body:
        message: Body = {name: self.text(name) for name in _TEXT_FIELDS}
        if not (self._choice or self.has_error or self._is_aborted_loop(message)):
            raise unfinished()
        if details := self.text("details"):
            message["reasoning_details"] = [{"type": "reasoning.text", "text": details}]
        if thinking := self.text("thinking"):
            message["content"] = [
                {"type": "thinking", "thinking": [{"type": "text", "text": thinking}]},
                {"type": "text", "text": message["content"]},
            ]
        return self._fields | {"choices": [self._choice | {"message": message}]}

    def _is_aborted_loop(self, message: Body) -> bool:
        """Ollama gives no finish reason when it stops a loop, streamed or not."""
        is_ollama = self._fields.get("system_fingerprint") == "fp_ollama"
        return is_ollama and ends_in_loop(message["reasoning"] + message["content"])
