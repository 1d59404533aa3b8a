"""The blocking calls that a Batch API needs: small JSON, and files that go to and from disk."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import aiohttp
import orjson

from irwh.providers.bodies import Body, as_object
from irwh.providers.failures import Failure
from irwh.providers.http import CONNECT_S, Http, json_or_text
from irwh.providers.http_provider import HttpProvider

# A file may take this long to go or come. `request_timeout_s` limits only a silence.
TRANSFER_S = 4 * 3600.0
TICK_S = 0.1

Read = Callable[[aiohttp.ClientResponse], Awaitable[Any]]


class BatchHttp:
    """Each call is one attempt on a new connection. Raises `Failure`, which holds no key."""

    def __init__(self, provider: HttpProvider, check_stop: Callable[[], None]) -> None:
        self._provider, self._check_stop = provider, check_stop

    def get(self, path: str, **query: object) -> Body:
        url = self._url(path)
        if given := urlencode({name: each for name, each in query.items() if each is not None}):
            url += f"{'&' if '?' in url else '?'}{given}"
        return self._call("GET", url)

    def post(self, path: str, body: Body | Path | None = None) -> Body:
        """It is not abandoned on a stop, since only its answer says what it did."""
        with ExitStack() as held:
            if isinstance(body, Path):
                data: Any = held.enter_context(body.open("rb"))
            else:
                data = body and orjson.dumps(body)
            return self._call("POST", self._url(path), data, may_abandon=False)

    def upload(self, path: str, file: Path, name: str, **fields: str) -> Body:
        with file.open("rb") as content:
            form = aiohttp.FormData(fields)
            form.add_field("file", content, filename=name, content_type="application/jsonl")
            return self._call("POST", self._url(path), form)

    def download(self, path: str, file: Path, just_first_line: bool = False) -> None:
        async def save(reply: aiohttp.ClientResponse) -> None:
            with file.open("wb") as saved:
                async for chunk in reply.content.iter_any():
                    try:
                        saved.write(chunk)
                    except OSError as error:
                        raise Failure("disk", f"cannot write {file}: {error.strerror}") from None
                    if just_first_line and b"\n" in chunk.lstrip():
                        return

        self._call("GET", self._url(path), read=save)

    def _url(self, path: str) -> str:
        return self._provider.endpoint.sibling(self._provider.path, path)

    def _call(
        self,
        method: str,
        url: str,
        data: Any = None,
        read: Read | None = None,
        may_abandon: bool = True,
    ) -> Body:
        provider = self._provider

        async def call() -> Any:
            async with _Connection(
                provider.endpoint,
                provider.settings.request_timeout_s,
                provider.headers,
                provider.credentials,
                provider.read_error,
            ) as connection:
                return await connection.call(method, url, data, read)

        # On another thread, since in a notebook this one already runs an event loop.
        with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as pool:
            task = loop.create_task(call())
            calling = pool.submit(loop.run_until_complete, task)
            try:
                while wait([calling], TICK_S).not_done:
                    if may_abandon:
                        self._check_stop()
            finally:
                loop.call_soon_threadsafe(task.cancel)
        try:
            return as_object(calling.result())
        except Failure as failure:
            failure.message = provider.credentials.redact_message(failure.message)
            raise


class _Connection(Http):
    async def call(self, method: str, url: str, data: Any, read: Read | None) -> Any:
        """What `read` makes of a successful reply, or else its JSON."""
        headers = dict(self._headers)
        if isinstance(data, aiohttp.FormData):
            del headers["Content-Type"]
        timeout = aiohttp.ClientTimeout(TRANSFER_S, None, self._timeout_s, CONNECT_S)
        try:
            async with self._session.request(
                method, url, data=data, headers=headers, timeout=timeout, allow_redirects=False
            ) as reply:
                if read and reply.status == 200:
                    return await read(reply)
                content = self._credentials.redact_reply(await self._read(reply, None))
        except (aiohttp.ClientError, OSError) as error:
            raise self._transport_failure(error) from None
        if reply.status in (200, 201) and not read:
            return json_or_text(content)
        raise self._error(reply, content)
