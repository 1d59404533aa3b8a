"""All that the rest of irwh knows of a service's Batch API."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import quote

from irwh.providers.bodies import Body, as_object, as_text
from irwh.providers.failures import Failure
from irwh.providers.http_provider import HttpProvider
from irwh.providers.prices import Price
from irwh.providers.replies import Reply
from irwh.providers.request import Request

if TYPE_CHECKING:
    from irwh.providers.batch_http import BatchHttp

# What a request in a batch costs, as a share of the list price.
BATCH_PRICE_SHARE = 0.5

# Kinds of failure that only batches have. None of them is billed.
EXPIRED = "batch_expired"
CANCELLED = "batch_cancelled"
# The account has too many tokens waiting in batches, so the service did not start this one.
QUEUE_FULL = "batch_queue_full"


@dataclass(frozen=True)
class BatchState:
    """What the service says of a batch."""

    batch_id: str
    # In the service's own spelling.
    status: str
    has_ended: bool
    n_succeeded: int
    # Once it has ended: the API's paths that serve its lines of results.
    result_paths: tuple[str, ...] = ()
    # Why a request may have no line there.
    failure: Failure | None = None


@dataclass(frozen=True)
class Search:
    """What the service's list of batches says of one whose id was never stored."""

    # The batch, where the list proves which it is.
    batch_id: str | None = None
    # Else those that could be it. Only their results can tell, once they have ended.
    candidates: tuple[str, ...] = ()


class BatchApi(ABC):
    """The format of one service's batches, and its calls, which block and raise `Failure`."""

    # The most that one batch may hold.
    max_requests: ClassVar[int]
    max_bytes: ClassVar[int]
    # Where batches are created and listed.
    path: ClassVar[str]
    # What goes before, between and after the entries in a batch's file.
    opening: ClassVar[bytes] = b""
    separator: ClassVar[bytes] = b"\n"
    closing: ClassVar[bytes] = b"\n"

    def __init__(self, provider: HttpProvider, check_stop: Callable[[], None] = lambda: None):
        """`check_stop` is called during any call but `create`, and may raise to abandon it."""
        self.provider = provider
        self._check_stop = check_stop

    @abstractmethod
    def entry(self, custom_id: str, request: Request) -> Body:
        """The JSON of one request in a batch."""

    @abstractmethod
    def is_success(self, line: Body) -> bool:
        """Whether the service counts this result as a success, and so bills it."""

    @abstractmethod
    def reply(self, line: Body) -> Reply:
        """The reply in a line of results. Raises `Failure` if it has none."""

    @abstractmethod
    def prepare(self, file: Path, fetch_id: str) -> Body:
        """Do what is free, and return the clue by which `search` can find the batch."""

    @abstractmethod
    def create(self, file: Path, fetch_id: str, clue: Body) -> str:
        """Start the batch and return its id. Calling this twice pays twice."""

    @abstractmethod
    def search(self, clue: Body, n_requests: int, others: Collection[str]) -> Search:
        """Look for a batch that `create` may have started. `others` are known not to be it.

        Raises a `Failure` of the kind "not_found" if this key may not be able to see it.
        """

    @abstractmethod
    def state(self, batch_id: str) -> BatchState: ...

    def check_offered(self) -> None:
        required_list(self.http.get(self.path, limit=1))

    def cancel(self, batch_id: str) -> None:
        self.http.post(f"{self.batch_path(batch_id)}/cancel")

    def batch_path(self, batch_id: str) -> str:
        return f"{self.path}/{quote(batch_id, safe='')}"

    @cached_property
    def http(self) -> "BatchHttp":
        from irwh.providers.batch_http import BatchHttp

        return BatchHttp(self.provider, self._check_stop)


class BatchProvider(HttpProvider):
    """A provider whose service has a Batch API."""

    # Not inherited: a subclass is another service.
    batch_api: ClassVar[type[BatchApi]]

    def configured_price(self) -> Price | None:
        price = super().configured_price()
        if not (price and getattr(self.settings, "batch", False) and batch_api_of(type(self))):
            return price
        rates = {each.name: getattr(price, each.name) for each in fields(price)}
        shares: dict[str, Any] = {
            name: rate * BATCH_PRICE_SHARE for name, rate in rates.items() if rate
        }
        return replace(price, **shares)


def batch_api_of(provider: type) -> type[BatchApi] | None:
    return vars(provider).get("batch_api")


def required_text(body: Any, name: str) -> str:
    """A field without which an answer of the Batch API means nothing."""
    if text := as_text(as_object(body).get(name)):
        return text
    raise Failure("cut_off", f'the Batch API\'s answer has no "{name}"', 200)


def required_list(page: Any) -> list[Any]:
    """The entries in a page of a list. A page without any list must not pass for an empty one."""
    if isinstance(entries := as_object(page).get("data"), list):
        return entries
    raise Failure("cut_off", 'the list of batches has no "data"', 200)
