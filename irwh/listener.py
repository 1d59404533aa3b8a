"""How the library tells its caller about long work. The library itself prints nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with the responses stored, the requests given up, and the dollars spent if known.
FetchProgress = Callable[[int, int, float | None], None]


class Listener:
    """Ignores everything. The command line has a subclass that writes to stderr."""

    def notice(self, text: str) -> None:
        """Something that the user should know now, such as what irwh is waiting for."""

    @contextmanager
    def fetching(self, label: str, n_requests: int) -> Iterator[FetchProgress]:
        """Spans a fetch from the model with this label."""
        yield lambda n_stored, n_failed, spent: None
