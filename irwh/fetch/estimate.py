"""What fetching would cost, for a dry run."""

from collections.abc import Sequence
from dataclasses import dataclass

from irwh.fetch.accounts import Account, Balance, read_accounts
from irwh.fetch.rows import CHARS_PER_TOKEN
from irwh.plan.runs import Run
from irwh.providers import provider_for
from irwh.providers.price_lists import PriceLists
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows

# With no stored response to go by, a reply is taken to use this share of max_tokens.
GUESSED_SHARE = 0.5


@dataclass(frozen=True)
class Estimate:
    """Counts are of distinct responses. Dollars are for those needed, and None without a price."""

    run_id: str
    n_needed: int
    n_stored: int
    n_batched: int
    # Missing, but counted under an earlier run that wants them too.
    n_shared: int
    cost: float | None
    ceiling: float | None
    # How many of the model's stored responses `cost` rests on. With none, it is a guess.
    n_observed: int
    # What the study has spent and has left, if the run has a `max_cost`.
    balance: Balance | None = None


def estimate(db: Connection, runs: Sequence[Run]) -> list[Estimate]:
    """Price what each run or job is missing. `db` is the whole warehouse. It needs no key."""
    price_lists = PriceLists()
    counts = rows(db, sql_file("fetch/estimate"), {"run_ids": [run.run_id for run in runs]})
    accounts = read_accounts(db, runs)
    return [
        _estimate(run, found, price_lists, accounts.get(run.run_id))
        for run, found in zip(runs, counts, strict=True)
    ]


def _estimate(run: Run, found: Row, price_lists: PriceLists, account: Account | None) -> Estimate:
    n_needed, chars = found["n_needed"], found.pop("chars")
    per_char, n_out, paid = (found.pop(key) for key in ("tokens_per_char", "output", "paid"))
    provider = provider_for(run.config)
    cost = ceiling = None
    if price := provider.price(price_lists):
        n_out = provider.max_tokens * GUESSED_SHARE if n_out is None else n_out
        cost = price.cost(chars * (per_char or 1 / CHARS_PER_TOKEN), n_needed * n_out, n_needed)
        ceiling = max(cost, price.ceiling(chars, provider.max_tokens, n_needed))
    elif paid is not None:
        cost = n_needed * paid
    max_cost = run.config.max_cost
    balance = account.balance(max_cost) if account and max_cost is not None else None
    return Estimate(cost=cost, ceiling=ceiling, balance=balance, **found)
