"""How the library tells its caller about long work. The library itself prints nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# Called with the responses stored, the requests given up, and the dollars spent if known.
FetchProgress = Callable[[int, int, float | None], None]


@dataclass(frozen=True)
class Delays:
    """What is holding up a fetch."""

    # Failed attempts after which the request was queued again.
    n_retries: int = 0
    # Requests that have been in flight far longer than any reply took, and the longest such wait.
    n_stuck: int = 0
    longest_wait_s: float = 0.0


class Listener:
    """Ignores everything. The command line has a subclass that writes to stderr.

    Runs on different endpoints are fetched side by side, so calls may come from several threads.
    """

    def notice(self, text: str) -> None:
        """Something that the user should know now, such as what irwh is waiting for."""

    @contextmanager
    def fetching(self, label: str, n_requests: int) -> Iterator[FetchProgress]:
        """Spans a fetch from the model with this label. Fetches that overlap differ in label."""
        yield lambda n_stored, n_failed, spent: None

    def delayed(self, label: str, delays: Delays) -> None:
        """Called within `fetching`, before each report of progress."""
