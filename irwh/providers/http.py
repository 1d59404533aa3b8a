"""JSON over HTTP, under a wall-clock deadline and a cap on the reply's size."""

import asyncio
import errno
import math
import socket
import ssl
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, Self

import aiohttp
import orjson

from irwh.providers.bodies import Body, parse_json
from irwh.providers.chunks import ChunkJoiner
from irwh.providers.credentials import Credentials
from irwh.providers.endpoint import Endpoint
from irwh.providers.error_rules import classify
from irwh.providers.failures import Failure
from irwh.providers.stalls import StallWatch
from irwh.providers.streams import BLANK_BYTES, Stream

MAX_REPLY_BYTES = 64 * 2**20
CONNECT_S = 30
SEARCHED_ERROR_BYTES = 4000
# Probe after a minute of silence (macOS has the second name), each minute, five times.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}


class Http:
    """Requests to one endpoint. It follows no redirect, so a key goes to no other host."""

    def __init__(
        self,
        endpoint: Endpoint,
        timeout_s: float,
        headers: Mapping[str, str],
        credentials: Credentials,
        read_error: Callable[[int, Any], Failure],
    ) -> None:
        self._host = endpoint.host
        self._timeout_s = timeout_s
        self._credentials = credentials
        self._read_error = read_error
        # Given with each request, because aiohttp also sends a session's own headers to a proxy.
        self._headers = {"Content-Type": "application/json", **headers, **credentials.headers}
        connector = aiohttp.TCPConnector(
            limit=0, ssl=_ssl_context(endpoint), socket_factory=_keep_alive_socket
        )
        # aiohttp has no public hook for this. If it drops the name, streams only get slower.
        connector._factory = partial(ChunkJoiner, asyncio.get_running_loop())  # type: ignore[assignment]
        self._session = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=endpoint.proxy(),
            timeout=aiohttp.ClientTimeout(
                total=timeout_s, sock_connect=CONNECT_S, ceil_threshold=math.inf
            ),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def json(self, url: str, body: Body | None = None, stream: Stream | None = None) -> Any:
        """POST the body, or GET without one. Anything but a 200 with valid JSON is a `Failure`.

        A reply that `stream` recognises is put together by it, into the same JSON.
        """
        try:
            async with self._session.request(
                "POST" if body else "GET",
                url,
                data=orjson.dumps(body) if body else None,
                headers=self._headers,
                allow_redirects=False,
            ) as reply:
                data = self._credentials.redact_reply(await self._read(reply, stream))
        except (aiohttp.ClientError, OSError) as error:
            raise self._transport_failure(error) from None
        if reply.status != 200:
            raise self._error(reply, data)
        try:
            return parse_json(data)
        except ValueError:
            raise Failure("cut_off", f"the reply is not valid JSON: {_text(data)}", 200) from None

    def _error(self, reply: aiohttp.ClientResponse, data: bytes) -> Failure:
        failure = self._read_error(reply.status, json_or_text(data))
        failure.error_text = _text(data[:SEARCHED_ERROR_BYTES])
        failure.wait_s = asked_wait(reply.headers, time.time()) or failure.wait_s
        if reply.status < 400 and (place := reply.headers.get("Location")):
            failure.message = f"redirected to {place}"
        return failure

    async def _read(self, reply: aiohttp.ClientResponse, stream: Stream | None) -> bytes:
        start = b""
        self._avoid_dead_connections(reply)
        if stream and reply.status == 200:
            # Some servers send white space while a request waits.
            while not start and not reply.content.at_eof():
                start = (await reply.content.readany()).lstrip(BLANK_BYTES)
            if stream.recognises(reply.content_type, start):
                return await _read_stream(reply, stream, start)
        chunks, size = [start], len(start)
        while not reply.content.at_eof():
            chunks.append(await reply.content.readany())
            size += len(chunks[-1])
            _check_size(size, reply)
        return b"".join(chunks)

    def _avoid_dead_connections(self, reply: aiohttp.ClientResponse) -> None:
        """llama.cpp says that a connection stays open, and closes it just after a stream.

        The next request on it would fail, and would count as an unknown bill.
        """
        if reply.headers.get("Server") == "llama.cpp":
            self._headers["Connection"] = "close"
            if reply.connection and reply.connection.protocol:
                reply.connection.protocol.force_close()

    def _transport_failure(self, error: Exception) -> Failure:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return Failure("certificate", str(error.certificate_error))
        if isinstance(error, aiohttp.ClientHttpProxyError):
            # Not str(error), which holds the proxy's URL with its password.
            return classify(error.status, f"the proxy said: {error.message}")
        if isinstance(error, aiohttp.ClientConnectorError):
            is_refused = error.errno == errno.ECONNREFUSED
            reason = "connection refused" if is_refused else error.strerror or error.os_error
            return Failure("connection", f"cannot connect to {error.host}:{error.port} ({reason})")
        if isinstance(error, aiohttp.ConnectionTimeoutError):
            return Failure("connection", f"cannot connect to {self._host} in {CONNECT_S} s")
        if isinstance(error, TimeoutError):
            return Failure("timeout", f"timed out after {self._timeout_s:g} s (request_timeout_s)")
        words = error.message if isinstance(error, aiohttp.ClientResponseError) else error
        return Failure("cut_off", f"the connection broke: {words}")


def json_or_text(data: bytes) -> Any:
    try:
        return parse_json(data)
    except ValueError:
        return _text(data)


def _text(data: bytes) -> str:
    return data.decode(errors="replace").strip()


async def _read_stream(reply: aiohttp.ClientResponse, stream: Stream, start: bytes) -> bytes:
    content = reply.content
    stream.feed(start)
    if content.at_eof():
        return stream.finish()
    try:
        with StallWatch(content, stream):
            while not content.at_eof():
                stream.feed(await content.readany())
                _check_size(stream.size, reply)
    except (aiohttp.ClientError, OSError):
        stream.catch_up()
        # Nothing is missing if the connection failed after the last event.
        if not (stream.is_over or stream.has_error):
            raise
    return stream.finish()


def _check_size(size: int, reply: aiohttp.ClientResponse) -> None:
    if size > MAX_REPLY_BYTES:
        message = f"the reply is over the limit of {MAX_REPLY_BYTES >> 20} MB"
        raise Failure("too_large", message, reply.status)


def _keep_alive_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Routers drop a silent connection after a few minutes, and a dead one would never fail."""
    family, kind, protocol, _, _ = address
    made = socket.socket(family, kind, protocol)
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, setting in _KEEP_ALIVE.items():
        # Each system has only some of these.
        with suppress(AttributeError, OSError):
            made.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), setting)
    return made


def get_public(endpoint: Endpoint, url: str, timeout_s: float) -> Any:
    """A blocking GET with no credentials."""

    async def get() -> Any:
        async with Http(endpoint, timeout_s, {}, Credentials(), classify) as http:
            return await http.json(url)

    # On another thread, since in a notebook this one already runs an event loop.
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, get()).result()


def asked_wait(headers: Mapping[str, str], now: float) -> float | None:
    """The seconds to wait that a reply's headers ask for. `now` is the Unix time."""
    given = headers.get("Retry-After", "")
    readings: list[Callable[[], float]] = [
        lambda: float(headers.get("retry-after-ms", "")) / 1000,
        lambda: float(given),
        lambda: parsedate_to_datetime(given).timestamp() - now,
    ]
    for read in readings:
        with suppress(ValueError, OverflowError):
            if 0 <= (seconds := read()) < math.inf:
                return seconds
    return None


def _ssl_context(endpoint: Endpoint) -> ssl.SSLContext | bool:
    if not endpoint.url.startswith("https:"):
        return True
    if bundle := endpoint.ca_bundle():
        if bundle.is_dir():
            return ssl.create_default_context(capath=bundle)
        return ssl.create_default_context(cafile=bundle)
    import certifi

    context = ssl.create_default_context()
    # On macOS, Python from python.org has no certificate authorities of its own.
    context.load_verify_locations(certifi.where())
    # OpenSSL reads these two from the process's environment, and so misses `.env`.
    # A path that cannot be read is ignored, as OpenSSL ignores it.
    if file := endpoint.variables.get("SSL_CERT_FILE"):
        with suppress(OSError):
            context.load_verify_locations(cafile=file)
    if folder := endpoint.variables.get("SSL_CERT_DIR"):
        with suppress(OSError):
            context.load_verify_locations(capath=folder)
    return context
