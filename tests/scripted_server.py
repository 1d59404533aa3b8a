"""A model server on loopback that answers as a script says, and counts what it was paid for."""

import asyncio
import json
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from http.client import responses

from scripted_streams import events_of


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    # From 0, among all calls and among those with this prompt.
    number: int
    attempt: int
    at: float

    @property
    def prompt(self):
        return self.body.get("prompt") or self.body["messages"][-1]["content"]


@dataclass
class Answer:
    """`body` is JSON or bytes. With `raw`, those pieces are sent instead, `delay_s` apart.

    A request for a stream gets a usual body as events, unless `is_streamable` is false.
    `until` holds the answer back until it returns true, so that a test need not guess at a delay.
    """

    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay_s: float = 0.0
    raw: list | None = None
    is_paid: bool = False
    until: object = None
    is_streamable: bool = True


def chat(
    text="Final answer: 4", finish="stop", delay_s=0.0, usage=(), message=(), until=None, **fields
):
    counts = {"prompt_tokens": 50, "completion_tokens": 10}
    said = {"role": "assistant", "content": text, **dict(message)}
    counts |= dict(usage or ())
    if type(counts["prompt_tokens"]) is type(counts["completion_tokens"]) is int:
        counts.setdefault("total_tokens", counts["prompt_tokens"] + counts["completion_tokens"])
    body = {
        "id": "chatcmpl-0",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": said, "finish_reason": finish}],
        "usage": None if usage is None else counts,
    }
    return Answer(body | fields, delay_s=delay_s, is_paid=bool(text), until=until)


def generated(text="Final answer: 4", delay_s=0.0):
    """Ollama's own shape."""
    body = {"model": "scripted", "response": text, "done": True, "done_reason": "stop"}
    counts = {"prompt_eval_count": 50, "eval_count": 10, "context": [1, 2, 3]}
    return Answer(body | counts, delay_s=delay_s, is_paid=True)


def chatted(text="Final answer: 4", delay_s=0.0):
    """The shape of Ollama's /api/chat."""
    answer = generated(text, delay_s)
    del answer.body["context"]
    answer.body["message"] = {"role": "assistant", "content": answer.body.pop("response")}
    return answer


def claude(text="Final answer: 4", stop="end_turn", thinking=None, usage=(), delay_s=0.0, **fields):
    """Anthropic's own shape."""
    thought = [{"type": "thinking", "thinking": thinking, "signature": "c2ln"}] if thinking else []
    body = {
        "id": "msg_0",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": thought + ([{"type": "text", "text": text}] if text else []),
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": {"input_tokens": 50, "output_tokens": 10} | dict(usage),
    }
    return Answer(body | fields, delay_s=delay_s, is_paid=True)


def error(status, message="Something went wrong", headers=(), **fields):
    return Answer({"error": {"message": message, **fields}}, status, dict(headers))


def cut_off():
    return Answer(raw=[b'HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"choices": [{"mess'])


def streamed(events, is_ended=True, delay_s=0.0):
    """These events as they are, and then the connection closes, with or without a proper end."""
    head = _stream_head(events, {"Connection": "close"})
    return Answer(raw=[head, *map(_chunk, events), *[_chunk(b"")] * is_ended], delay_s=delay_s)


def token_bucket(per_second, start):
    """Says whether a call at some time is within a rate, with a burst of one second's worth."""
    credit, last = per_second, start

    def allows(at):
        nonlocal credit, last
        credit, last = min(per_second, credit + (at - last) * per_second), at
        if credit < 1:
            return False
        credit -= 1
        return True

    return allows


class ScriptedServer:
    """Answers each POST with `script(call)`, and a GET from `pages`, by the end of its path.

    Above `capacity` at once it refuses with 429. Above `slots` at once it queues.
    """

    def __init__(self, script=lambda call: chat(), capacity=None, slots=None, ssl=None):
        self.script, self.capacity = script, capacity
        self.pages, self.gets, self.calls = {}, [], []
        self.asked, self.paid = Counter(), Counter()
        self.in_flight = self.peak = self.n_refused = 0
        self._slots = asyncio.Semaphore(slots or 10**6)
        self._ssl = ssl
        self._is_up = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self):
        self._thread.start()
        self._is_up.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def wait_for(self, n_calls, timeout_s=60):
        deadline = time.monotonic() + timeout_s
        while len(self.calls) < n_calls:
            assert time.monotonic() < deadline, f"only {len(self.calls)} calls came"
            time.sleep(0.002)

    async def _serve(self):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._talk, "127.0.0.1", 0, backlog=4096, ssl=self._ssl)
        self.port = server.sockets[0].getsockname()[1]
        self.url = f"http{'s' if self._ssl else ''}://127.0.0.1:{self.port}"
        self._is_up.set()
        await self._closing.wait()
        server.close()

    async def _talk(self, reader, writer):
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                method, path, _ = first.split()
                request = {}
                if method == "POST":
                    request = json.loads(body)
                    answer = await self._answer(path, headers, request)
                else:
                    self.gets.append((path, headers))
                    page = self.pages.get(path.rpartition("/")[2])
                    answer = Answer(page) if page else error(404, "No such page")
                if answer.raw is not None:
                    for piece in answer.raw:
                        writer.write(piece)
                        await writer.drain()
                        await asyncio.sleep(answer.delay_s)
                    return
                writer.write(_as_stream(answer, request) or _encoded(answer))
        except (asyncio.IncompleteReadError, OSError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def _answer(self, path, headers, body):
        if self.capacity and self.in_flight >= self.capacity:
            self.n_refused += 1
            return error(429, "Too many requests at once")
        call = Call(path, headers, body, len(self.calls), 0, time.monotonic())
        call.attempt = self.asked[call.prompt]
        self.asked[call.prompt] += 1
        self.calls.append(call)
        answer = self.script(call)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        while answer.until and not answer.until():
            await asyncio.sleep(0.002)
        if answer.delay_s and answer.raw is None:
            async with self._slots:
                await asyncio.sleep(answer.delay_s)
        self.in_flight -= 1
        self.paid[call.prompt] += answer.is_paid
        return answer


def _as_stream(answer, request):
    is_wanted = request.get("stream") and answer.status == 200 and answer.is_streamable
    if events := is_wanted and events_of(answer.body, request):
        return _stream_head(events, answer.headers) + b"".join(map(_chunk, [*events, b""]))
    return None


def _stream_head(events, headers):
    kind = "application/x-ndjson" if events[0].startswith(b"{") else "text/event-stream"
    return _head(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"} | headers)


def _chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def _head(status, headers):
    lines = [f"HTTP/1.1 {status} {responses.get(status, 'Other')}"]
    lines += [f"{name}: {given}" for name, given in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


def _encoded(answer):
    body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
    headers = {"Content-Type": "application/json", "Content-Length": len(body)} | answer.headers
    return _head(answer.status, headers) + body
