"""The locks that keep two processes from paying for one response, or from one cap."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from irwh.hashing import digest
from irwh.plan.runs import Run
from irwh.store.locks import Lock
from irwh.store.store import DISK_ERRORS, Store


@contextmanager
def sole_writer(store: Store, run: Run) -> Iterator[None]:
    """Wait to be the one process that adds this model's responses and spends this config's cap."""
    with ExitStack() as held:
        if run.config.max_cost is not None:
            lock = store.lock(f"cap-{digest(sorted(run.config_run_ids))[:16]}")
            held.enter_context(_holding(store, lock, "this config's max_cost"))
        held.enter_context(holding_model(store, run.model_key))
        yield


@contextmanager
def holding_model(store: Store, model_key: str) -> Iterator[None]:
    with _holding(store, store.model_lock(model_key), "this model's responses"):
        # If this fails, sessions still read the journals' rows.
        with suppress(*DISK_ERRORS):
            store.roll_journals_of(model_key)
        yield


@contextmanager
def _holding(store: Store, lock: Lock, what: str) -> Iterator[None]:
    if not lock.acquire(wait=False):
        store.listener.notice(f"Waiting for another irwh process, which is working on {what}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
