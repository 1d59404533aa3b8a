"""A chat endpoint on loopback that answers at once, and takes as little CPU as Python allows.

python benchmarks/instant_server.py [short | think | field | plain]

All but `short` give replies of 20 to 100 KB, with the reasoning between <think> tags, in a
field of its own, or as ordinary text.
"""

import asyncio
import json
import random
import re
import sys

from worked_solutions import Passages, answer

_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")
_BODY = (
    b'{"id": "chatcmpl-0", "object": "chat.completion", "created": 0, "model": "gpt-4o-mini", '
    b'"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", %b}}], '
    b'"usage": {"prompt_tokens": 900, "completion_tokens": %d, "total_tokens": %d}}'
)
_MESSAGES = {
    "think": b'"content": "<think>\\n%b</think>\\n\\n%b"',
    "field": b'"reasoning_content": "%b", "content": "%b"',
    "plain": b'"content": "%b%b"',
}


def escaped(text):
    return json.dumps(text, ensure_ascii=False)[1:-1].encode()


def bodies(kind):
    """An endless supply of reply bodies."""
    while kind == "short":
        content = b'"content": "%b\\nFinal answer: 42"' % (b"We add the terms. " * 11)
        yield _BODY % (content, 50, 950)
    passages, draw = Passages(escaped), random.Random(1)
    while True:
        thought = passages.take(draw, draw.randrange(20_000, 100_000))
        ending = escaped(f"Final answer: $\\boxed{{{answer(draw)}}}$")
        message = _MESSAGES[kind] % (thought, passages.take(draw, 1000) + ending)
        yield _BODY % (message, len(message) // 4, 900 + len(message) // 4)


class Endpoint(asyncio.Protocol):
    def __init__(self, replies):
        self.replies = replies

    def connection_made(self, transport):
        self.transport = transport
        self.received = b""

    def data_received(self, data):
        self.received += data
        head, is_whole, body = self.received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if is_whole and len(body) >= (int(length[1]) if length else 0):
            self.received = b""
            reply = next(self.replies)
            self.transport.write(
                b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
                b"Content-Length: %d\r\n\r\n%b" % (len(reply), reply)
            )


async def serve(kind):
    replies = bodies(kind)
    next(replies)  # Writes the text before the first request comes.
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Endpoint(replies), "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1] if sys.argv[1:] else "short"))
