"""The locks that keep two processes from paying for one response, or from one cap."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from irwh.fetch.ledger import DISK_ERRORS
from irwh.hashing import digest
from irwh.plan.runs import Run
from irwh.store.store import Store


@contextmanager
def sole_writer(store: Store, run: Run) -> Iterator[None]:
    """Wait to be the one process that adds this model's responses and spends this config's cap."""
    locks = {"this model's responses": store.model_lock(run.model_key)}
    if run.config.max_cost is not None:
        name = f"cap-{digest(sorted(run.config_run_ids))[:16]}"
        locks = {"this config's max_cost": store.lock(name)} | locks
    with ExitStack() as held:
        for what, lock in locks.items():
            try:
                held.enter_context(lock.acquire(blocking=False))
            except TimeoutError:
                store.listener.notice(
                    f"Waiting for another irwh process, which is working on {what}."
                )
                held.enter_context(lock.acquire())
        # If this fails, connections still read the journals' rows.
        with suppress(*DISK_ERRORS):
            store.adopt_dead_journals()
        yield
