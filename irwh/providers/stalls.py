"""Noticing a stream that has stalled."""

import asyncio

import aiohttp

from irwh.providers.failures import Failure
from irwh.providers.streams import Stream

# A reply that has begun, and then sends nothing for this long, has stalled.
STALL_S = 300.0
CHECK_S = 5.0


class StallWatch:
    """Fails a read that waits too long. One slow timer costs less than a timeout on each read.

    Silence before the first text is allowed: the server may queue, or the model think unseen.
    """

    def __init__(self, content: aiohttp.StreamReader, stream: Stream) -> None:
        self._content = content
        self._stream = stream
        self._loop = asyncio.get_running_loop()
        self._n_bytes = -1
        self._heard_at = self._loop.time()

    def __enter__(self) -> None:
        self._timer = self._loop.call_later(CHECK_S, self._check)

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()

    def _check(self) -> None:
        self._timer = self._loop.call_later(CHECK_S, self._check)
        if self._content.total_bytes != self._n_bytes:
            self._n_bytes, self._heard_at = self._content.total_bytes, self._loop.time()
            return
        try:
            self._stream.catch_up()
        except Failure as failure:
            self._content.set_exception(failure)
            return
        if self._stream.is_over or self._stream.has_error:
            self._content.set_exception(aiohttp.ClientPayloadError("it stayed open at the end"))
        elif self._stream.n_chars and self._loop.time() - self._heard_at >= STALL_S:
            message = f"the stream stalled: nothing more came for {STALL_S:g} s"
            self._content.set_exception(Failure("timeout", message, 200))
