"""The locks that keep two processes from paying for one response, or from one cap."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from irwh.store.locks import Lock
from irwh.store.store import DISK_ERRORS, Store

POLL_S = 0.05


class WaitEndedError(Exception):
    """The command is stopping, and no longer wants the lock that it was waiting for."""


@contextmanager
def holding_model(
    store: Store, model_key: str, is_stopping: Callable[[], bool] = lambda: False
) -> Iterator[None]:
    """Wait to be the one that adds this model's responses."""
    with holding(store, store.model_lock(model_key), "this model's responses", is_stopping):
        # If this fails, sessions still read the journals' rows.
        with suppress(*DISK_ERRORS):
            store.roll_journals_of(model_key)
        yield


@contextmanager
def holding(
    store: Store, lock: Lock, what: str, is_stopping: Callable[[], bool] = lambda: False
) -> Iterator[None]:
    if not lock.acquire(wait=False):
        store.listener.notice(f"Waiting for another irwh process, which is working on {what}.")
        # Polled, since Ctrl-C reaches only the main thread.
        while not lock.acquire(wait=False):
            if is_stopping():
                raise WaitEndedError
            time.sleep(POLL_S)
    try:
        yield
    finally:
        lock.release()
