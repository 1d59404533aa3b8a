"""The HTTP server.

Each connection has a thread, but studies are read on the thread that calls `serve`. So they need
no lock, Ctrl-C stops a long query, and the list of studies answers while a large one opens.
"""

import errno
import re
import secrets
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from queue import Empty, SimpleQueue
from socketserver import ThreadingTCPServer
from typing import Any

from irwh.api.warehouse import Warehouse
from irwh.errors import InputError, IrwhError
from irwh.view import guards
from irwh.view.address import Query
from irwh.view.labelling import Labelling
from irwh.view.overview import NotFoundError
from irwh.view.pages import Pages
from irwh.view.rendering import render, script, stylesheet
from irwh.view.users import is_other_user

HOST = "127.0.0.1"
IDLE_CONNECTION_S = 30
MAX_FORM_BYTES = 10_000
_STOP_POLL_S = 0.1

# Gives the message for an error that is no fault in irwh, such as a damaged file.
Explain = Callable[[Exception], IrwhError | None]


@dataclass(frozen=True)
class Response:
    text: str
    status: HTTPStatus = HTTPStatus.OK
    content_type: str = "text/html"
    policy: str = guards.POLICY
    location: str | None = None


def _refused(status: HTTPStatus, reason: str) -> Response:
    return Response(reason, status, "text/plain")


class Viewer(ThreadingTCPServer):
    """Listens from the moment it is made. Port 0 takes a free one."""

    daemon_threads = True
    # On Windows this would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"
    request_queue_size = 64

    def __init__(
        self, warehouse: Warehouse, port: int, explain: Explain, is_shared: bool = False
    ) -> None:
        """Unless it `is_shared`, the machine's other users are refused."""
        self.is_shared = is_shared
        self.pages = Pages(warehouse.path)
        self._labelling = Labelling(warehouse, self.pages.overview)
        self._explain = explain
        self._jobs: SimpleQueue[tuple[Callable[[], Response], Future[Response]]] = SimpleQueue()
        self._is_stopped = False
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            is_taken = error.errno == errno.EADDRINUSE
            cause = "is already in use" if is_taken else f"cannot be used ({error.strerror})"
            raise InputError(
                f"Port {port} {cause}. Choose another with --port, or a free one with --port 0."
            ) from None

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_address[1]}/"

    def serve(self) -> None:
        """Answer until `stop`. While nobody asks, prepare the latest studies."""
        threading.Thread(target=self.serve_forever, args=[_STOP_POLL_S], daemon=True).start()
        try:
            # If a step fails, the page that needs it will say why.
            warm_up: list[Callable[[], object]] = []
            self._attempt(lambda: warm_up.extend(self.pages.warm_up()))
            while not self._is_stopped:
                if warm_up and self._jobs.empty():
                    self._attempt(warm_up.pop(0))
                    continue
                # An endless wait would miss a signal that came just before it.
                with suppress(Empty):
                    work, answer = self._jobs.get(timeout=_STOP_POLL_S)
                    answer.set_result(self._attempt(work))
        finally:
            self.shutdown()
            self.pages.overview.close()
            self.pages.studies.keep_at_most(0)

    def stop(self) -> None:
        self._is_stopped = True

    def get(self, path: str, query: Query) -> Response:
        pages = self.pages
        if path == "/viewer.css":
            return Response(stylesheet(), content_type="text/css")
        if path == "/viewer.js":
            return Response(script(), content_type="text/javascript")
        if path == "/":
            try:
                return Response(pages.home())
            except Exception as error:
                return self._error_page(error)
        if path == "/report":
            return self._in_turn(lambda: Response(pages.report(query), policy=guards.REPORT_POLICY))
        routes = {
            "/findings": pages.findings,
            "/items": pages.items,
            "/item": pages.item,
            "/passage": pages.passage,
            "/label": self._labelling.page,
        }
        if path not in routes:
            return self._error_page(NotFoundError("There is no such page."))
        return self._in_turn(lambda: Response(routes[path](query)))

    def post(self, path: str, form: Query) -> Response:
        routes = {"/review": self._labelling.start, "/label": self._labelling.store}
        if path not in routes:
            return self._error_page(NotFoundError("There is no such form."))
        token = form.text("token") or ""
        if not secrets.compare_digest(token.encode(), self._labelling.token.encode()):
            reason = "Nothing was stored, as this page is from an earlier irwh view. Load it again."
            return _refused(HTTPStatus.FORBIDDEN, reason)
        return self._in_turn(
            lambda: Response("", HTTPStatus.SEE_OTHER, location=routes[path](form))
        )

    def _in_turn(self, work: Callable[[], Response]) -> Response:
        answer: Future[Response] = Future()
        self._jobs.put((work, answer))
        return answer.result()

    def _attempt(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except Exception as error:
            if not isinstance(error, InputError):
                # A study may be left half computed.
                self.pages.studies.keep_at_most(0)
            return self._error_page(error)

    def _error_page(self, error: Exception) -> Response:
        explained = self._explain(error)
        status = HTTPStatus.INTERNAL_SERVER_ERROR
        if isinstance(error, InputError):
            is_absent = isinstance(error, NotFoundError)
            status = HTTPStatus.NOT_FOUND if is_absent else HTTPStatus.BAD_REQUEST
        details = None if explained else "".join(traceback.format_exception(error))
        message = str(explained or "This is a fault in irwh.")
        return Response(render("error", status=status, message=message, details=details), status)


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    timeout = IDLE_CONNECTION_S

    def handle(self) -> None:
        # The user has gone on to another page.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        if reason := self._refusal():
            self._send(_refused(HTTPStatus.FORBIDDEN, reason))
        else:
            path, _, query = self.path.partition("?")
            self._send(self.server.get(path, Query(query)))

    do_HEAD = do_GET

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if reason := self._refusal():
            self._send(_refused(HTTPStatus.FORBIDDEN, reason))
        elif not re.fullmatch("[0-9]{1,9}", length) or int(length) > MAX_FORM_BYTES:
            reason = f"A form should state its length, of at most {MAX_FORM_BYTES:,} bytes."
            self._send(_refused(HTTPStatus.BAD_REQUEST, reason))
        else:
            form = self.rfile.read(int(length)).decode(errors="replace")
            self._send(self.server.post(self.path, Query(form)))

    def log_message(self, format: str, *args: Any) -> None:
        """Only the command line prints."""

    def _refusal(self) -> str | None:
        ports = self.client_address[1], self.server.server_address[1]
        if not self.server.is_shared and is_other_user(*ports):
            return "Another user started this viewer. They can let you in with irwh view --shared."
        return guards.refusal(self.command, self.headers)

    def _send(self, response: Response) -> None:
        body = response.text.encode(errors="backslashreplace")
        self.send_response(response.status)
        headers = guards.HEADERS | {
            "Content-Type": f"{response.content_type}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": response.policy,
        }
        if response.location:
            headers["Location"] = response.location
        for name, text in headers.items():
            self.send_header(name, text)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
