"""Whether to ask one server for streams, as learned from its first replies."""

import re
import time
from collections.abc import Awaitable, Callable
from enum import Enum, auto

from irwh.providers.bodies import Body
from irwh.providers.failures import SLOW_FAILURE_S, Failure
from irwh.providers.loops import REPEAT_LIMIT
from irwh.providers.replies import Reply
from irwh.providers.streams import Stream

# Sends a body, and reads the reply through the stream if there is one.
Post = Callable[[Body, Stream | None], Awaitable[Reply]]

# After another status the model may have run, so the request is not just sent again.
_REFUSALS = (400, 403, 405, 406, 415, 422, 501)
# The kinds of an error that says nothing more definite, such as that the prompt is too long.
_VAGUE_KINDS = ("rejected", "refused_parameter", "forbidden", "not_found")
# A server that cannot stream may just crash. After this many, one retry is a plain request.
_CRASHES = (500, 502)
CRASHES_BEFORE_PLAIN = 2
_NAMES_USAGE_REQUEST = re.compile("stream_options|include_usage")
_NAMES_STREAMING = re.compile(r"(?<![a-z])stream(ing)?(?![a-z])", re.IGNORECASE)


class _Mode(Enum):
    STREAM = auto()
    # Without the stream's `usage_request`.
    BARE_STREAM = auto()
    PLAIN = auto()


class Streaming:
    """Asks for streams, and falls back where the server refuses them or leaves usage out."""

    def __init__(
        self, stream_type: type[Stream], post: Post, notice: Callable[[str], None]
    ) -> None:
        self._stream_type = stream_type
        self._post = post
        self._notice = notice
        self._mode = _Mode.STREAM
        # Streams work as well as this server allows, so one bad stream changes nothing.
        self._is_settled = False
        # The mode that was left for want of usage, until a plain reply shows if that helped.
        self._mode_without_usage: _Mode | None = None
        self._has_streamed = False
        self._n_crashes = 0
        self._has_answered_plainly = False

    async def post(self, body: Body) -> Reply:
        if self._n_crashes >= CRASHES_BEFORE_PLAIN and not self._has_streamed:
            self._n_crashes = 0
            try:
                return await self._post_plain(body)
            except Failure as failure:
                if not _demands_stream(failure):
                    raise
        return await self._post_in(self._mode, body)

    async def _post_in(self, mode: _Mode, body: Body) -> Reply:
        if mode is _Mode.PLAIN:
            return await self._post_plain(body)
        stream = self._stream_type()
        asked = (stream.usage_request if mode is _Mode.STREAM else {}) | body | {"stream": True}
        began = time.monotonic()
        try:
            reply = await self._post(asked, stream)
        except Failure as failure:
            self._has_streamed |= stream.n_chars > 0
            is_unbilled = not (stream.n_chars or failure.billed)
            is_quick = time.monotonic() - began < SLOW_FAILURE_S
            if is_unbilled and is_quick and (fallback := self._fallback(mode, stream, failure)):
                return await self._post_after_refusal(fallback, body, failure)
            if failure.status in _CRASHES and not (self._has_streamed or stream.is_used):
                self._n_crashes += 1
                if self._has_answered_plainly:
                    self._stop_streaming("answers plain requests, and fails on streamed ones")
            if stream.has_error and not failure.billed:
                failure.may_be_billed = bool(stream.n_chars) or failure.kind != "rate_limit"
            elif stream.is_over and stream.n_chars and failure.kind == "cut_off":
                self._stop_streaming("ended a stream without saying that the reply was whole")
            raise
        self._has_streamed = True
        if reply.completion_tokens is not None:
            self._is_settled = True
        elif stream.is_used and reply.finish_reason not in (None, REPEAT_LIMIT):
            why = "sent a stream with no token counts, so those are estimated"
            if self._stop_streaming(why):
                self._mode_without_usage = mode
        return reply

    def _fallback(self, mode: _Mode, stream: Stream, failure: Failure) -> _Mode | None:
        """The mode to try, if this failure may be a refusal to stream."""
        said = failure.error_text or failure.message
        is_refusal = failure.status in _REFUSALS or (failure.status == 500 and "support" in said)
        if not is_refusal or (self._is_settled and mode is self._mode):
            return None
        if mode is _Mode.STREAM and _NAMES_USAGE_REQUEST.search(said):
            return _Mode.BARE_STREAM
        if _NAMES_STREAMING.search(said):
            return _Mode.PLAIN
        is_vague = failure.kind in _VAGUE_KINDS or failure.status == 501
        if not is_vague or stream.is_used or (self._has_streamed and mode is self._mode):
            return None
        return _Mode.BARE_STREAM if mode is _Mode.STREAM and stream.usage_request else _Mode.PLAIN

    async def _post_after_refusal(self, mode: _Mode, body: Body, refusal: Failure) -> Reply:
        """The mode is kept only if it works, as the error may be about this prompt alone."""
        try:
            reply = await self._post_in(mode, body)
        except Failure as failure:
            if mode is _Mode.PLAIN and _demands_stream(failure):
                raise refusal from None
            raise
        if mode is _Mode.PLAIN:
            self._stop_streaming("refused to stream")
        elif self._mode is _Mode.STREAM:
            self._mode = mode
        return reply

    async def _post_plain(self, body: Body) -> Reply:
        try:
            reply = await self._post(body, None)
        except Failure as failure:
            if _demands_stream(failure) and self._mode_without_usage:
                self._resume_streaming(self._mode_without_usage, "takes only streamed requests")
                return await self.post(body)
            raise
        self._has_answered_plainly = True
        if self._mode_without_usage and reply.completion_tokens is None:
            self._resume_streaming(self._mode_without_usage, "counts no tokens in plain replies")
        return reply

    def _stop_streaming(self, why: str) -> bool:
        if self._is_settled or self._mode is _Mode.PLAIN:
            return False
        self._mode = _Mode.PLAIN
        self._notice(f"The server {why}. Later requests are not streamed, as with stream: false.")
        return True

    def _resume_streaming(self, mode: _Mode, why: str) -> None:
        if self._mode is _Mode.PLAIN:
            self._mode, self._is_settled = mode, True
            self._notice(f"The server {why}, so streaming goes on, with estimated token counts.")


def _demands_stream(failure: Failure) -> bool:
    """Whether the error to a plain request says that the server takes only streamed ones."""
    return failure.status in _REFUSALS and bool(_NAMES_STREAMING.search(failure.message))
