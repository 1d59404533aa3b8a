"""JSON over HTTP, under a wall-clock deadline and a cap on the reply's size."""

import asyncio
import errno
import ssl
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import aiohttp
import orjson

from irwh.fetch.endpoint import Endpoint
from irwh.fetch.failures import Failure, asked_wait, from_error
from irwh.fetch.replies import parse_json

MAX_REPLY_BYTES = 64 * 2**20
CONNECT_S = 30
# A shorter secret, or a word such as "placeholder", could be a part of a real answer.
_TELLING_SECRET = 12


def _trust(endpoint: Endpoint) -> ssl.SSLContext | bool:
    if not endpoint.url.startswith("https:"):
        return True
    if bundle := endpoint.ca_bundle():
        if bundle.is_dir():
            return ssl.create_default_context(capath=bundle)
        return ssl.create_default_context(cafile=bundle)
    from requests.utils import DEFAULT_CA_BUNDLE_PATH

    # Python from python.org has no authorities of its own on macOS.
    context = ssl.create_default_context()
    context.load_verify_locations(DEFAULT_CA_BUNDLE_PATH)
    return context


class Http:
    """Requests to one endpoint. It follows no redirect, so a key goes nowhere else."""

    def __init__(self, endpoint: Endpoint, headers: dict[str, str], timeout_s: float) -> None:
        self._host = endpoint.host
        self._timeout_s = timeout_s
        self._secrets = endpoint.secrets()
        self._telling = [
            secret.encode()
            for secret in self._secrets
            if len(secret) >= _TELLING_SECRET and not secret.isalpha()
        ]
        # Given with each request: aiohttp also sends a session's own headers to a proxy.
        self._headers = {"Content-Type": "application/json"} | headers
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_trust(endpoint)),
            cookie_jar=aiohttp.DummyCookieJar(),
            # Looked up once: with `trust_env`, aiohttp would do it for every request.
            proxy=endpoint.proxy(),
            timeout=aiohttp.ClientTimeout(
                total=timeout_s, sock_connect=CONNECT_S, ceil_threshold=float("inf")
            ),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def json(self, url: str, body: dict[str, Any] | None = None) -> Any:
        """POST the body, or GET without one. Anything but whole JSON under a 200 is a `Failure`."""
        try:
            async with self._session.request(
                "POST" if body else "GET",
                url,
                data=body and orjson.dumps(body),
                headers=self._headers,
                allow_redirects=False,
            ) as reply:
                data = await self._read(reply)
        except (aiohttp.ClientError, OSError) as error:
            raise self._broken(error) from None
        try:
            parsed = parse_json(data)
        except ValueError:
            parsed = data.decode(errors="replace").strip()
            if reply.status == 200:
                raise Failure("cut_off", f"the reply is not whole JSON: {parsed}", 200) from None
        if reply.status == 200:
            return parsed
        failure = from_error(reply.status, parsed)
        failure.wait_s = asked_wait(reply.headers) or failure.wait_s
        if reply.status < 400 and (place := reply.headers.get("Location")):
            failure.message = f"redirected to {place}"
        raise failure

    def scrubbed(self, message: str) -> str:
        for secret in self._secrets:
            if len(secret) > 3:
                message = message.replace(secret, "[key]")
        return message

    async def _read(self, reply: aiohttp.ClientResponse) -> bytes:
        chunks, size = [], 0
        while not reply.content.at_eof():
            chunks.append(await reply.content.readany())
            size += len(chunks[-1])
            if size > MAX_REPLY_BYTES:
                message = f"the reply is past the limit of {MAX_REPLY_BYTES >> 20} MB"
                raise Failure("too_large", message, reply.status)
        data = b"".join(chunks)
        for secret in self._telling:
            data = data.replace(secret, b"[key]")
        return data

    def _broken(self, error: Exception) -> Failure:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return Failure("certificate", str(error.certificate_error))
        if isinstance(error, aiohttp.ClientHttpProxyError):
            # Its own text holds the proxy's URL, password and all.
            return from_error(error.status, f"the proxy said: {error.message}")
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


def get_public(endpoint: Endpoint, url: str, timeout_s: float) -> Any:
    """GET with no credentials, and wait for it."""

    async def get() -> Any:
        async with Http(endpoint, {}, timeout_s) as http:
            return await http.json(url)

    # In a notebook this thread already runs a loop.
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, get()).result()
