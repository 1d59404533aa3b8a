"""A chat endpoint on loopback that answers at once, and takes as little CPU as Python allows.

python benchmarks/instant_server.py [short | medium | think | field | plain] [TOKENS_PER_S]

`short` gives replies of 50 tokens and `medium` of 1,000. The rest give 20 to 100 KB, with the
reasoning between <think> tags, in a field of its own, or as ordinary text.

A stream has an event and an HTTP chunk for each token, as vLLM's has. They are all written at
once, or with TOKENS_PER_S one by one at that pace.
"""

import asyncio
import json
import random
import re
import sys
from itertools import repeat

from worked_solutions import Passages, answer

TOKEN_CHARS = 4
_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")
_WANTS_STREAM = re.compile(rb'"stream": ?true')
_PLAIN_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
_STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
)
_USAGE = b'"usage": {"prompt_tokens": 900, "completion_tokens": %d, "total_tokens": %d}'
_BODY = (
    b'{"id": "chatcmpl-0", "object": "chat.completion", "created": 0, "model": "gpt-4o-mini", '
    b'"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", %b}}], '
    + _USAGE
    + b"}"
)
_EVENT = (
    b'data: {"id":"chatcmpl-5f0c1b7e9a2d4c38b6e1f04a7d93c852","object":"chat.completion.chunk",'
    b'"created":1700000000,"model":"gpt-4o-mini",%b}\n\n'
)
_DELTA = b'"choices":[{"index":0,"delta":{"%b":"%b"},"logprobs":null,"finish_reason":null}]'
_FINISH = b'"choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}]'
_MESSAGES = {
    "think": b'"content": "<think>\\n%b</think>\\n\\n%b"',
    "field": b'"reasoning_content": "%b", "content": "%b"',
    "plain": b'"content": "%b%b"',
}
# The kinds that have the same text every time, and its count of tokens.
_FIXED = {
    "short": ("We add the terms. " * 11 + "\nFinal answer: 42", 50),
    "medium": ("We add the terms. " * 221 + "\nFinal answer: 42", 1000),
}


def escaped(text):
    return json.dumps(text, ensure_ascii=False)[1:-1].encode()


def bodies(kind):
    """An endless supply of reply bodies."""
    if kind in _FIXED:
        text, n_tokens = _FIXED[kind]
        yield from repeat(_BODY % (b'"content": "%b"' % escaped(text), n_tokens, 900 + n_tokens))
    passages, draw = Passages(escaped), random.Random(1)
    while True:
        thought = passages.take(draw, draw.randrange(20_000, 100_000))
        ending = escaped(f"Final answer: $\\boxed{{{answer(draw)}}}$")
        message = _MESSAGES[kind] % (thought, passages.take(draw, 1000) + ending)
        yield _BODY % (message, len(message) // 4, 900 + len(message) // 4)


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def token_events(text, field=b"content"):
    pieces = (text[start : start + TOKEN_CHARS] for start in range(0, len(text), TOKEN_CHARS))
    return b"".join(chunk(_EVENT % (_DELTA % (field, escaped(piece)))) for piece in pieces)


def last_events(n_tokens):
    usage = b'"choices":[],' + _USAGE % (n_tokens, 900 + n_tokens)
    return b"".join(map(chunk, (_EVENT % _FINISH, _EVENT % usage, b"data: [DONE]\n\n", b"")))


def streams(kind):
    """An endless supply of streamed replies, like those of `bodies`."""
    if kind in _FIXED:
        text, n_tokens = _FIXED[kind]
        yield from repeat(token_events(text) + last_events(n_tokens))
    field = b"reasoning_content" if kind == "field" else b"content"
    # Events are 60 times as large as their text, so this has less text to draw from.
    passages = Passages(lambda text: token_events(text, field), n_paragraphs=2000)
    draw, event_bytes = random.Random(1), len(token_events("word", field))
    opening, closing = ("<think>\n", "</think>\n\n") if kind == "think" else ("", "")
    while True:
        n_tokens = draw.randrange(21_000, 101_000) // TOKEN_CHARS
        thought = passages.take(draw, n_tokens * event_bytes)
        ending = token_events(f"{closing}Final answer: $\\boxed{{{answer(draw)}}}$")
        yield b"".join((token_events(opening), thought, ending, last_events(n_tokens)))


class Endpoint(asyncio.Protocol):
    def __init__(self, replies, streamed_replies, tokens_per_s):
        self.replies, self.streamed_replies = replies, streamed_replies
        self.tokens_per_s = tokens_per_s

    def connection_made(self, transport):
        self.transport = transport
        self.received = b""

    def data_received(self, data):
        self.received += data
        head, is_whole, body = self.received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if not (is_whole and len(body) >= (int(length[1]) if length else 0)):
            return
        self.received = b""
        if not _WANTS_STREAM.search(body):
            reply = next(self.replies)
            self.transport.write(_PLAIN_HEAD % len(reply) + reply)
        elif self.tokens_per_s:
            self.transport.write(_STREAM_HEAD)
            self.write_token(next(self.streamed_replies), 0, asyncio.get_running_loop().time())
        else:
            self.transport.write(_STREAM_HEAD + next(self.streamed_replies))

    def write_token(self, reply, start, due):
        end = reply.find(b"\n\n\r\n", start)
        end = len(reply) if end < 0 else end + 4
        self.transport.write(reply[start:end])
        if end < len(reply) and not self.transport.is_closing():
            due += 1 / self.tokens_per_s
            asyncio.get_running_loop().call_at(due, self.write_token, reply, end, due)


async def serve(kind="short", tokens_per_s=0):
    supplies = bodies(kind), streams(kind)
    for supply in supplies:
        next(supply)  # Writes the text before the first request comes.
    server = await asyncio.get_running_loop().create_server(
        lambda: Endpoint(*supplies, float(tokens_per_s)), "127.0.0.1", 0, backlog=1024
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
