"""What a provider does: build a request's body, and read the reply."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from irwh.config.schema import RunConfig
from irwh.fetch.endpoint import Endpoint
from irwh.fetch.replies import Reply, as_count, as_object
from irwh.fetch.work import Request

if TYPE_CHECKING:
    from irwh.fetch.http import Http
    from irwh.fetch.prices import Price

Body = dict[str, Any]


def merged(body: Body, extra: Body) -> Body:
    """`extra` laid over `body`, object by object. A null sends nothing for its key."""
    both = body | {
        key: merged(body[key], given)
        if isinstance(given, dict) and isinstance(body.get(key), dict)
        else given
        for key, given in extra.items()
    }
    return {key: given for key, given in both.items() if given is not None}


class Provider(ABC):
    headers: ClassVar[dict[str, str]] = {}
    too_long_advice = "Use a model or a server with a longer context, or lower max_tokens"

    def __init__(self, config: RunConfig, longest_prompt: int) -> None:
        self.config = config
        self.endpoint = Endpoint(config)
        self.longest_prompt = longest_prompt
        self.extra = config.extra_body or {}
        caps = [
            self.extra.get("max_tokens"),
            self.extra.get("max_completion_tokens"),
            as_object(self.extra.get("options")).get("num_predict"),
        ]
        self.max_tokens = max(config.max_tokens, *(as_count(cap) or 0 for cap in caps))

    @property
    def holds_weights(self) -> bool:
        """Whether this is the user's own server, where a name can come to mean other weights."""
        return self.endpoint.is_local

    @abstractmethod
    def body(self, request: Request) -> Body: ...

    @abstractmethod
    def parse(self, body: Any) -> Reply:
        """The reply in the body of a 200. Raises `Failure` if there is none."""

    async def send(self, http: "Http", request: Request) -> Reply:
        return self.parse(await http.json(self.endpoint.url, self.body(request)))

    async def digest(self, http: "Http") -> str | None:
        """What identifies the weights that the server holds now, if it tells."""
        return None

    def listed_price(self) -> "Price | None":
        return None
