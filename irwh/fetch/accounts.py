"""What a study has ever spent, which `max_cost` caps."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from irwh.fetch.locks import holding
from irwh.hashing import digest
from irwh.plan.runs import Run
from irwh.resources import sql_file
from irwh.store.db import Connection, rows
from irwh.store.store import Store
from irwh.text import counted, dollars

# Sums of dollars are taken to be equal within this share.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Balance:
    """Where a study stands against a `max_cost`, in dollars."""

    # Such as 'the study "pilot"'.
    account: str
    max_cost: float
    billed: float
    # The ceilings of the requests that are in flight or in batches, or whose bill is unknown.
    unsettled: float
    # Responses with no cost and no price, which are not counted.
    n_unpriced: int
    # Nothing was ever sent under this name.
    is_new: bool

    @property
    def left(self) -> float:
        return max(0.0, self.max_cost - self.billed - self.unsettled)

    def __str__(self) -> str:
        if self.is_new:
            return (
                f"max_cost starts a new count for {self.account}: all {dollars(self.max_cost)} is "
                "left, whatever was spent under other names"
            )
        text = f"{dollars(self.billed)} is spent on {self.account}"
        if self.unsettled > _ROUNDING:
            text += f", up to {dollars(self.unsettled)} more may be (unknown bills and batches)"
        if self.n_unpriced:
            text += f", not counting {counted(self.n_unpriced, 'response')} with no price"
        return f"{text}, and {dollars(self.left)} is left"


class Account:
    """A study's spending, which the threads that fetch its runs share."""

    def __init__(
        self, account: str, billed: float = 0.0, unsettled: float = 0.0, n_unpriced: int = 0
    ) -> None:
        self._name, self._n_unpriced = account, n_unpriced
        self._billed, self._unsettled = billed, unsettled
        self._mutex = threading.Lock()
        self.n_in_flight = 0

    def reserve(self, ceiling: float, max_cost: float) -> bool:
        """Set a request's ceiling aside, if it fits."""
        with self._mutex:
            if self._billed + self._unsettled + ceiling > max_cost * (1 + _ROUNDING):
                return False
            self._unsettled += ceiling
            self.n_in_flight += 1
            return True

    def settle(self, freed: float, cost: float, n_ended: int = 1) -> None:
        """Note that requests have ended, with how much of what they reserved is free again."""
        with self._mutex:
            self._unsettled -= freed
            self._billed += cost
            self.n_in_flight -= n_ended

    def balance(self, max_cost: float) -> Balance:
        is_new = not (self._billed or self._unsettled or self._n_unpriced)
        return Balance(
            self._name, max_cost, self._billed, self._unsettled, self._n_unpriced, is_new
        )


def read_accounts(db: Connection, runs: Sequence[Run]) -> dict[str, Account]:
    """By run, for the studies in which one of these runs has a cap. `db` is the whole warehouse."""
    if not (names := _account_names(db, runs)):
        return {}
    past = rows(db, sql_file("fetch/committed"), {"accounts": sorted(set(names.values()))})
    accounts = {name: Account(name) for name in names.values()}
    accounts |= {row["account"]: Account(**row) for row in past}
    return {run_id: accounts[name] for run_id, name in names.items()}


@contextmanager
def holding_accounts(
    store: Store,
    runs: Sequence[Run],
    is_stopping: Callable[[], bool] = lambda: False,
    announces_new: bool = True,
) -> Iterator[dict[str, Account]]:
    """`read_accounts`, for the one process that may now spend from them.

    Their locks are taken in a fixed order, and before any model's, so processes cannot deadlock.
    """
    if all(run.config.max_cost is None for run in runs):
        yield {}
        return
    with store.open([]) as session:
        names = sorted(set(_account_names(session.db, runs).values()))
    with ExitStack() as held:
        for name in names:
            lock = store.lock(f"cap-{digest(name)[:16]}")
            held.enter_context(holding(store, lock, f"the max_cost of {name}", is_stopping))
        with store.open() as session:
            accounts = read_accounts(session.db, runs)
        caps = {
            accounts[run.run_id]: run.config.max_cost
            for run in runs
            if run.config.max_cost is not None
        }
        for account, max_cost in caps.items():
            if (balance := account.balance(max_cost)).is_new and announces_new:
                store.listener.notice(f"{balance}.")
        yield accounts


def _account_names(db: Connection, runs: Sequence[Run]) -> dict[str, str]:
    capped = [run.run_id for run in runs if run.config.max_cost is not None]
    if not capped:
        return {}
    db.execute(f"create or replace table computed.accounts as {sql_file('fetch/accounts')}")
    query = "select run_id, arg_max(account, planned_at) from computed.accounts group by run_id"
    latest = dict(db.execute(query).fetchall())
    wanted = {latest[run_id] for run_id in capped}
    return {run.run_id: latest[run.run_id] for run in runs if latest[run.run_id] in wanted}
