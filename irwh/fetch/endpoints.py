"""Fetching from several endpoints side by side, and from each one run after another."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from urllib.parse import urlsplit

from irwh.fetch.control import Control
from irwh.fetch.outcome import FetchOutcome
from irwh.fetch.run import more_open_files
from irwh.fetch.supervisor import TICK_S
from irwh.plan.runs import Run
from irwh.providers import named_provider, urls

# Each holds a connection to the warehouse and its replies in flight. The others wait their turn.
MAX_ENDPOINTS = 8


def endpoint_of(run: Run) -> str:
    """The host and port that the run's requests go to."""
    url = named_provider(run.config).request_url(run.config)
    return urlsplit(urls.canonical(url)).netloc if url else run.config.provider


def fetch_by_endpoint(
    runs: Sequence[Run], fetch: Callable[[Run], FetchOutcome], control: Control
) -> dict[str, FetchOutcome]:
    """Call `fetch` for each run. With one endpoint, that happens on the calling thread."""
    queues: dict[str, list[Run]] = {}
    for run in runs:
        queues.setdefault(endpoint_of(run), []).append(run)
    fetched = {}

    def fetch_in_turn(queue: Sequence[Run]) -> None:
        try:
            for run in queue:
                fetched[run.run_id] = control.outcome if control.is_stopping else fetch(run)
        except Exception:
            control.stop("Another run ended with an error.")
            raise

    if len(queues) <= 1:
        fetch_in_turn(runs)
        return fetched
    with more_open_files(), control.catching_signals(), ThreadPoolExecutor(MAX_ENDPOINTS) as pool:
        fetching = [pool.submit(fetch_in_turn, queue) for queue in queues.values()]
        # A signal that the system gives to another thread is handled only when this one wakes.
        while wait(fetching, TICK_S).not_done:
            pass
    for each in fetching:
        each.result()
    return fetched
