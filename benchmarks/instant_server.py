"""A chat endpoint on loopback that answers at once, and takes as little CPU as Python allows."""

import asyncio
import json
import re

_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")
_BODY = json.dumps(
    {
        "id": "chatcmpl-0",
        "object": "chat.completion",
        "created": 0,
        "model": "gpt-4o-mini",
        "choices": [
            {
                "index": 0,
                "finish_reason": "stop",
                "message": {
                    "role": "assistant",
                    "content": "We add the terms. " * 11 + "\nFinal answer: 42",
                },
            }
        ],
        "usage": {"prompt_tokens": 900, "completion_tokens": 50, "total_tokens": 950},
    }
).encode()
_REPLY = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (
    len(_BODY),
    _BODY,
)


class Endpoint(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport
        self.received = b""

    def data_received(self, data):
        self.received += data
        head, is_whole, body = self.received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if is_whole and len(body) >= (int(length[1]) if length else 0):
            self.received = b""
            self.transport.write(_REPLY)


async def serve():
    server = await asyncio.get_running_loop().create_server(Endpoint, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve())
