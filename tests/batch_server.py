"""OpenAI's and Anthropic's Batch APIs on loopback, which count what they are paid for."""

import json
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.parser import BytesParser
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PROMPT_TOKENS, OUTPUT_TOKENS = 50, 10
# What a script may return for a request, besides the text of its reply.
EXPIRED, CANCELLED, NO_LINE = object(), object(), object()


@dataclass
class Error:
    """For one request of a batch, for a whole batch, or for a call."""

    status: int
    message: str = "Something went wrong"
    code: str | None = None

    def body(self, is_anthropic):
        if is_anthropic:
            kind = {400: "invalid_request_error", 404: "not_found_error"}.get(self.status)
            error = {"type": kind or "api_error", "message": self.message}
            return {"type": "error", "error": error, "request_id": None}
        return {"error": {"message": self.message, "code": self.code}}


class HangUpError(Exception):
    """Raised by a hook, to close the connection with no answer."""


@dataclass
class Batch:
    id: str
    # As they were sent: each has a `custom_id`, and a `body` or `params`.
    entries: list
    # OpenAI's arguments to create. None at Anthropic.
    created_with: dict | None
    created_at: float = field(default_factory=time.time)
    is_cancelled: bool = False
    error: Error | None = None
    # Once it has ended: its lines of results, as bytes, and their counts by type.
    successes: list | None = None
    failures: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)

    @property
    def has_ended(self):
        return self.successes is not None


def prompt_of(body):
    return body["messages"][-1]["content"]


class BatchServer:
    """A batch ends when it is asked about and `may_end(batch)` holds.

    `script(prompt, attempt)` says what comes of each request, and `refuse(batch)` may give an
    `Error` that fails a whole batch at OpenAI. `before(step)` and `after(step)` are called around
    each call's work, and may return an `Error` as its answer or raise `HangUpError`.
    """

    def __init__(self, script=lambda prompt, attempt: "Final answer: 4"):
        self.script = script
        self.may_end = lambda batch: True
        self.refuse = self.before = self.after = lambda _: None
        # By id, oldest first.
        self.batches, self.files = {}, {}
        self.steps, self.headers = [], []
        self.asked, self.paid = Counter(), Counter()
        self.page_size = 100
        self._mutex = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add_batch(self, entries, created_with=None):
        batch = Batch(f"batch_{len(self.batches)}", entries, created_with)
        batch.error = self.refuse(batch)
        self.batches[batch.id] = batch
        return batch

    def end(self, batch):
        if batch.has_ended:
            return
        batch.successes = []
        entries = random.Random(0).sample(batch.entries, len(batch.entries))
        for entry in [] if batch.error else entries:
            body = entry.get("body") or entry["params"]
            result = self.script(prompt_of(body), self.asked[prompt_of(body)])
            self.asked[prompt_of(body)] += 1
            if result is NO_LINE:
                continue
            self.paid[prompt_of(body)] += isinstance(result, str)
            kind, line = (_openai_line if batch.created_with else _anthropic_line)(body, result)
            batch.counts[kind] += 1
            lines = batch.successes if kind == "succeeded" else batch.failures
            lines.append(json.dumps({"custom_id": entry["custom_id"], **line}).encode() + b"\n")
        for name, lines in {"output": batch.successes, "error": batch.failures}.items():
            self.files[f"file-{name}-{batch.id}"] = lines

    def answer(self, method, url, headers, body):
        """The JSON, the list of lines or the `Error` that a call gets."""
        parts = urlsplit(url)
        path = parts.path.removeprefix("/v1").removeprefix("/messages").strip("/").split("/")
        key = (method, path[0], *(["ID"] if path[1:] else []), *path[2:])
        if not (step := _STEPS.get(key)):
            return Error(404, "No such page")
        self.steps.append(step)
        self.headers.append(headers)
        if early := self.before(step):
            return early
        known = self.files if path[0] == "files" else self.batches
        if path[1:] and path[1] not in known:
            return Error(404, f"No such object: {path[1]}")
        given = {"id": path[1] if path[1:] else None, "query": dict(parse_qsl(parts.query))}
        with self._mutex:
            done = getattr(self, f"_{step}")(headers=headers, body=body, **given)
        return self.after(step) or done

    def _upload(self, headers, body, **_):
        head = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode()
        parts = BytesParser(policy=HTTP).parsebytes(head + body).iter_parts()
        form = {part.get_param("name", header="content-disposition"): part for part in parts}
        if form["purpose"].get_payload() != "batch":
            return Error(400, "purpose must be batch")
        if not form["file"].get_filename().endswith(".jsonl"):
            return Error(400, "The file must be .jsonl")
        file_id = f"file-{len(self.files)}"
        self.files[file_id] = form["file"].get_payload(decode=True).splitlines(keepends=True)
        return self._file(file_id)

    def _file(self, id, **_):
        facts = {"bytes": sum(map(len, self.files[id])), "created_at": 0, "filename": "a.jsonl"}
        return {"id": id, "object": "file", "purpose": "batch", "status": "processed", **facts}

    def _download(self, id, **_):
        return self.files[id]

    def _results(self, id, **_):
        batch = self.batches[id]
        return batch.successes + batch.failures if batch.has_ended else Error(400, "Not ended")

    def _create(self, body, **_):
        given = json.loads(body)
        if "requests" in given:
            return self._described(self.add_batch(given["requests"]))
        entries = [json.loads(line) for line in self.files[given["input_file_id"]]]
        return self._described(self.add_batch(entries, given))

    def _poll(self, id, **_):
        batch = self.batches[id]
        if batch.is_cancelled or batch.error or self.may_end(batch):
            self.end(batch)
        return self._described(batch)

    def _cancel(self, id, **_):
        self.batches[id].is_cancelled = True
        return self._described(self.batches[id])

    def _list(self, query, **_):
        ids = list(reversed(self.batches))
        if after := query.get("after") or query.get("after_id"):
            ids = ids[ids.index(after) + 1 :]
        page = ids[: min(int(query.get("limit", 20)), self.page_size)]
        return {
            "object": "list",
            "data": [self._described(self.batches[each]) for each in page],
            "has_more": len(page) < len(ids),
            "first_id": page[0] if page else None,
            "last_id": page[-1] if page else None,
        }

    def _described(self, batch):
        return _openai_batch(batch) if batch.created_with else _anthropic_batch(batch, self.url)


_STEPS = {
    ("POST", "files"): "upload",
    ("GET", "files", "ID"): "file",
    ("GET", "files", "ID", "content"): "download",
    ("POST", "batches"): "create",
    ("GET", "batches"): "list",
    ("GET", "batches", "ID"): "poll",
    ("GET", "batches", "ID", "results"): "results",
    ("POST", "batches", "ID", "cancel"): "cancel",
}


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            return
        try:
            answer = self.server.owner.answer(self.command, self.path, self.headers, body)
        except HangUpError:
            return
        status, kind = 200, "application/binary"
        if isinstance(answer, Error):
            status, answer = answer.status, answer.body("/messages" in self.path)
        if isinstance(answer, dict):
            answer, kind = [json.dumps(answer).encode()], "application/json"
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(sum(map(len, answer))))
        self.end_headers()
        self.wfile.writelines(answer)

    do_GET = do_POST = respond

    def log_message(self, *_):
        pass


def _openai_batch(batch):
    status = "cancelling" if batch.is_cancelled else "in_progress"
    if batch.has_ended:
        status = "expired" if batch.counts["expired"] else "completed"
        status = "failed" if batch.error else "cancelled" if batch.is_cancelled else status
    errors = batch.error and [{"code": batch.error.code, "message": batch.error.message}]
    return batch.created_with | {
        "id": batch.id,
        "object": "batch",
        "created_at": int(batch.created_at),
        "status": status,
        "errors": errors and {"object": "list", "data": errors},
        "output_file_id": f"file-output-{batch.id}" if batch.successes else None,
        "error_file_id": f"file-error-{batch.id}" if batch.failures else None,
        "request_counts": {
            "total": len(batch.entries),
            "completed": batch.counts["succeeded"],
            "failed": len(batch.failures),
        },
    }


def _openai_line(body, result):
    if result in (EXPIRED, CANCELLED):
        kind = "expired" if result is EXPIRED else "cancelled"
        error = {"code": f"batch_{kind}", "message": "This request could not be executed."}
        return kind, {"id": "req", "response": None, "error": error}
    if isinstance(result, Error):
        response = {"status_code": result.status, "body": result.body(is_anthropic=False)}
        return "errored", {"id": "req", "response": response, "error": None}
    message = {"role": "assistant", "content": result}
    completion = {
        "id": "chatcmpl",
        "object": "chat.completion",
        "created": 0,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {
            "prompt_tokens": PROMPT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": PROMPT_TOKENS + OUTPUT_TOKENS,
        },
    }
    response = {"status_code": 200, "request_id": "req", "body": completion}
    return "succeeded", {"id": "req", "response": response, "error": None}


def _anthropic_batch(batch, url):
    def at(seconds):
        return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")

    status = "canceling" if batch.is_cancelled else "in_progress"
    counts = {name: batch.counts[name] for name in ("succeeded", "errored", "canceled", "expired")}
    return {
        "id": batch.id,
        "type": "message_batch",
        "created_at": at(batch.created_at),
        "expires_at": at(batch.created_at + 86_400),
        "processing_status": "ended" if batch.has_ended else status,
        "request_counts": counts | {"processing": 0 if batch.has_ended else len(batch.entries)},
        "results_url": f"{url}/v1/messages/batches/{batch.id}/results" if batch.has_ended else None,
    }


def _anthropic_line(body, result):
    if result in (EXPIRED, CANCELLED):
        outcome = {"type": "expired" if result is EXPIRED else "canceled"}
    elif isinstance(result, Error):
        outcome = {"type": "errored", "error": result.body(is_anthropic=True)}
    else:
        message = {
            "id": "msg",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [{"type": "text", "text": result}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": PROMPT_TOKENS, "output_tokens": OUTPUT_TOKENS},
        }
        outcome = {"type": "succeeded", "message": message}
    return outcome["type"], {"result": outcome}
