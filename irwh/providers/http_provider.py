"""The base class of providers that POST a JSON body for each request."""

from abc import abstractmethod
from base64 import b64encode
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

from irwh.errors import InputError
from irwh.providers.base import Provider, Settings, Workload
from irwh.providers.bodies import Body
from irwh.providers.credentials import Credentials
from irwh.providers.endpoint import Endpoint
from irwh.providers.error_rules import Rule, classify
from irwh.providers.failures import Failure
from irwh.providers.replies import Reply
from irwh.providers.request import Request
from irwh.providers.streaming import Streaming
from irwh.providers.streams import Stream
from irwh.providers.urls import with_path

# The variable for a key that belongs to no particular service. A local server may go without.
GENERIC_KEY_VARIABLE = "INSIGHTS_API_KEY"
# A message is shortened to this before advice is added, so that the advice is not cut off.
CHARS_BEFORE_ADVICE = 800


class HttpProvider(Provider):
    """A subclass sets `name`, `base_url` and `path`, and writes `body` and `parse`."""

    # Requests go to `api_base_url`, or else to `base_url`, followed by `path`.
    base_url: ClassVar[str]
    path: ClassVar[str]
    # The variable with the service's own key, or None if it needs no key.
    key_variable: ClassVar[str | None] = None
    headers: ClassVar[Mapping[str, str]] = {}
    # For errors that the common rules would misread.
    error_rules: ClassVar[tuple[Rule, ...]] = ()
    too_long_advice = "Use a model or a server with a longer context, or lower max_tokens"
    # The `url` of each line of a batch file, or None if batch files cannot be written.
    batch_url: ClassVar[str | None] = None
    # What puts a streamed reply together for `parse`, or None if the service does not stream.
    stream_type: ClassVar[type[Stream] | None] = None

    def __init__(self, settings: Settings, workload: Workload) -> None:
        super().__init__(settings, workload)
        self.endpoint = Endpoint(self.request_url(settings))

    @abstractmethod
    def body(self, request: Request) -> Body:
        """The JSON to send."""

    @abstractmethod
    def parse(self, body: Any) -> Reply:
        """The reply in the JSON of a 200, which may have any shape. Raises `Failure` if none."""

    @classmethod
    def request_url(cls, settings: Settings) -> str:
        return with_path(settings.api_base_url or cls.base_url, cls.path)

    @property
    def is_self_hosted(self) -> bool:
        return self.endpoint.is_local

    # Keys

    def auth_headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def key_variables(self) -> list[str]:
        """Where to look for the key, in order, unless `api_key_env` names a variable of its own."""
        if self.key_variable is None:
            return []
        generic = [GENERIC_KEY_VARIABLE] if self.settings.api_key_env else []
        own_domain = str(urlsplit(self.base_url).hostname)
        if self.endpoint.is_loopback or self.endpoint.is_in_domain(own_domain):
            return [self.key_variable, *generic]
        if generic:
            return generic
        raise InputError(
            f"api_base_url: {self.key_variable} is not sent to {self.endpoint.host} by default. "
            "Remove api_base_url, or name the variable with that host's key in api_key_env."
        )

    @cached_property
    def credentials(self) -> Credentials:
        """Raises `InputError` if the endpoint needs a key and there is none."""
        named = self.settings.api_key_env
        names = [named] if named and named != GENERIC_KEY_VARIABLE else self.key_variables()
        found = {name: self.endpoint.variables.get(name, "").strip() for name in names}
        keys = {name: key for name, key in found.items() if key}
        if login := self.endpoint.login():
            user, password = login
            token = b64encode(f"{user}:{password}".encode()).decode()
            secrets = (*keys.values(), password, token)
            return Credentials({"Authorization": f"Basic {token}"}, secrets)
        if keys:
            name, key = next(iter(keys.items()))
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{name} holds a character that no API key has. Set it again.")
            return Credentials(self.auth_headers(key), tuple(keys.values()))
        if not names or (self.endpoint.is_local and names == [GENERIC_KEY_VARIABLE]):
            return Credentials()
        raise InputError(
            f"No API key for {self.endpoint.host}: {names[0]} is not set. Export it or put it in "
            ".env, or name another variable in api_key_env. If the server needs none, any value "
            "will do."
        )

    # Sending

    def check_ready(self) -> None:
        super().check_ready()
        # Each of these raises if the environment is wrong.
        _ = self.credentials, self.endpoint.proxy(), self.endpoint.ca_bundle()

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        from irwh.providers.http import Http

        timeout_s = self.settings.request_timeout_s
        self._http = Http(self.endpoint, timeout_s, self.headers, self.credentials, self.read_error)
        self._streaming = None
        wants_streams = getattr(self.settings, "stream", True)
        if self.stream_type and wants_streams and self.extra_body.get("stream", True):
            self._streaming = Streaming(self.stream_type, self._exchange, self.workload.notice)
        async with self._http:
            yield

    async def get(self, other_path: str) -> Any:
        """GET the JSON at another path of the same API."""
        try:
            return await self._http.json(self.endpoint.sibling(self.path, other_path))
        except Failure as failure:
            failure.message = self.credentials.redact_message(failure.message)
            raise

    async def post(self, body: Body) -> Reply:
        """One round trip. Override this to react to what the server says."""
        return await (self._streaming.post(body) if self._streaming else self._exchange(body, None))

    def url_for(self, body: Body) -> str:
        return self.endpoint.url

    async def _exchange(self, body: Body, stream: Stream | None) -> Reply:
        return self.read_reply(await self._http.json(self.url_for(body), body, stream))

    async def send(self, request: Request) -> Reply:
        try:
            return await self.post(self.body(request))
        except Failure as failure:
            failure.message = self.credentials.redact_message(failure.message)
            if failure.kind == "too_long":
                said = failure.message[:CHARS_BEFORE_ADVICE].rstrip(".")
                failure.message = f"{said}. {self.too_long_advice}."
            raise

    # Reading what came back, directly or in a batch file

    def read_reply(self, body: Any) -> Reply:
        """`parse`, and refuse a blank reply unless its output went on reasoning or hit the cap."""
        reply = self.parse(body)
        if (
            reply.response_text.strip()
            or reply.reasoning_text
            or reply.finish_reason in self.cut_off_reasons
            or (reply.completion_tokens or 0) >= self.max_tokens
        ):
            return reply
        message = f"the reply was blank, with finish reason {reply.finish_reason or 'null'}"
        raise Failure("blank", message, 200, billed=reply)

    def read_error(self, status: int, body: Any) -> Failure:
        return classify(status, body, self.error_rules)
