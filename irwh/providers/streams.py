"""Putting a streamed reply together into the body that a plain request would have got."""

import json
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat
from typing import Any, ClassVar

import orjson

from irwh.providers.bodies import Body
from irwh.providers.failures import Failure

# Events are parsed about this many bytes at a time, which is much cheaper than one by one.
BATCH_BYTES = 2**16
MAX_TOKEN_EVENT_BYTES = 1000
# White space and a byte order mark, which may come before a reply.
BLANK_BYTES = b" \t\r\n\xef\xbb\xbf"
_DATA_LINE = re.compile(rb"\ndata:(.*)")
# A field that holds a piece of some API's text, and is not empty.
_TEXT_FIELD = re.compile(
    rb'"(?:content|reasoning|reasoning_content|refusal|response|summary|text|thinking)": ?'
    rb'"((?:[^"\\]|\\.)++)"'
)


class Stream(ABC):
    """One reply as it arrives. A subclass says what the events of its API mean."""

    # Sent beside "stream": true, by those APIs that otherwise leave the token counts out.
    usage_request: ClassVar[Body] = {}
    # The bytes that end an event.
    separator: ClassVar[bytes]

    def __init__(self) -> None:
        # The characters that are kept so far.
        self.n_chars = 0
        # The server did answer with a stream.
        self.is_used = False
        # The event that ends the stream has come.
        self.is_over = False
        self.has_error = False
        self._unparsed = bytearray()
        self._parse_at = BATCH_BYTES
        self._texts: dict[str, list[str]] = defaultdict(list)

    @staticmethod
    @abstractmethod
    def recognises(content_type: str, start: bytes) -> bool:
        """Whether a reply is a stream. A server may ignore the request and send plain JSON."""

    @abstractmethod
    def events(self, block: bytes) -> list[Any]:
        """The JSON of some whole events."""

    @abstractmethod
    def take(self, events: list[Body]) -> None:
        """Note what these events say: `keep` their text, and set `is_over` and `has_error`."""

    @abstractmethod
    def body(self) -> Body:
        """The plain body, once no more will come. Raises `unfinished()` if some is missing."""

    @property
    def size(self) -> int:
        """About how many bytes are held. The envelopes of events, far larger, are let go."""
        return self.n_chars + len(self._unparsed)

    def keep(self, name: str, pieces: list[Any]) -> None:
        """Add to one of the reply's texts. Pieces that are not strings are left out."""
        try:
            text = "".join(pieces)
        except TypeError:
            text = "".join(piece for piece in pieces if isinstance(piece, str))
        if text:
            self._texts[name].append(text)
            self.n_chars += len(text)

    def text(self, name: str) -> str:
        return "".join(self._texts[name])

    def feed(self, data: bytes) -> None:
        self.is_used = True
        self._unparsed += data
        if len(self._unparsed) >= self._parse_at:
            self.catch_up()

    def catch_up(self) -> None:
        """Parse every whole event that has come."""
        data = bytes(self._unparsed)
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n")
        block, _, rest = data.rpartition(self.separator)
        self._unparsed = bytearray(rest)
        # Doubling keeps the time linear when one event is huge.
        self._parse_at = max(BATCH_BYTES, 2 * len(rest))
        if not block:
            return
        try:
            events = self.events(_merge_alike(block, self.separator))
        except (ValueError, RecursionError):
            raise Failure("cut_off", "the stream has an event that is not JSON", 200) from None
        self.take([event for event in events if type(event) is dict])

    def finish(self) -> bytes:
        """The plain body's JSON."""
        self._unparsed += self.separator
        self.catch_up()
        try:
            return orjson.dumps(body := self.body())
        except orjson.JSONEncodeError:
            # This writes half a surrogate pair, which then joins its other half.
            return json.dumps(body).encode()


class EventStream(Stream):
    """Server-sent events, whose data is JSON."""

    separator = b"\n\n"

    @staticmethod
    def recognises(content_type: str, start: bytes) -> bool:
        # Gateways mislabel replies both ways. Events start with data:, event:, id:, retry: or ":".
        return start[:1] in (b"d", b"e", b"i", b"r", b":")

    def events(self, block: bytes) -> list[Any]:
        lines = _DATA_LINE.findall(b"\n" + block)
        if lines and lines[-1].strip() == b"[DONE]":
            self.is_over = True
            lines.pop()
        try:
            return _parse_all(lines)
        except orjson.JSONDecodeError:
            # An event may be empty, or have its data on several lines.
            events = (_DATA_LINE.findall(b"\n" + event) for event in block.split(b"\n\n"))
            texts = (b"\n".join(lines).strip() for lines in events)
            return [_parse_loosely(text) for text in texts if text not in (b"", b"[DONE]")]


class LineStream(Stream):
    """One JSON object on each line."""

    separator = b"\n"

    @staticmethod
    def recognises(content_type: str, start: bytes) -> bool:
        return content_type.endswith("ndjson")

    def events(self, block: bytes) -> list[Any]:
        lines = block.split(b"\n")
        try:
            return _parse_all(lines)
        except orjson.JSONDecodeError:
            return [_parse_loosely(line) for line in lines if line.strip()]


def unfinished() -> Failure:
    return Failure("cut_off", "the stream ended before the reply did", 200)


def _merge_alike(block: bytes, separator: bytes) -> bytes:
    """Make one event of a run of events that differ only in their piece of text.

    Most servers repeat one envelope around every token. Cutting that out as bytes costs a
    fraction of parsing it. A block that is not so regular is returned as it is.
    """
    # A regular expression finds the separators several times as fast as `bytes.split`.
    events = re.split(separator, block)
    sample = events[len(events) // 2]
    if len(sample) > MAX_TOKEN_EVENT_BYTES or len(texts := [*_TEXT_FIELD.finditer(sample)]) != 1:
        return block
    head, tail = sample[: texts[0].start(1)], sample[texts[0].end(1) :]

    def first_alike(ordered: Iterable[bytes]) -> int:
        return next(n for n, e in enumerate(ordered) if e.startswith(head) and e.endswith(tail))

    first, end = first_alike(events), len(events) - first_alike(reversed(events))
    run = events[first:end]
    headless = map(bytes.removeprefix, run, repeat(head))
    text = b"".join(map(bytes.removesuffix, headless, repeat(tail)))
    if len(text) != sum(map(len, run)) - len(run) * len(head + tail):
        return block
    try:
        # This fails if an event with more fields lies inside the run.
        orjson.loads(b'"%b"' % text)
    except orjson.JSONDecodeError:
        return block
    return separator.join([*events[:first], head + text + tail, *events[end:]])


def _parse_all(texts: list[bytes]) -> list[Any]:
    events: list[Any] = orjson.loads(b"[%b]" % b",".join(texts))
    return events


def _parse_loosely(text: bytes) -> Any:
    """Accepts what `parse_json` does, which later repairs the whole body."""
    return json.loads(text.decode(errors="replace"), strict=False)
