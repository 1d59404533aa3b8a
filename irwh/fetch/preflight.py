"""What must hold before anything is stored or sent."""

from collections.abc import Sequence

from irwh.errors import InputError
from irwh.fetch.budget import required_price
from irwh.fetch.pending import count_pending
from irwh.plan.runs import Run
from irwh.providers import provider_for
from irwh.providers.price_lists import PriceLists
from irwh.store.db import Connection


def check_ready(db: Connection, runs: Sequence[Run], price_lists: PriceLists | None = None) -> None:
    """Raise `InputError` if a run has something to fetch and could not fetch it."""
    price_lists = price_lists or PriceLists()
    for run in runs:
        provider = provider_for(run.config)
        try:
            provider.check_ready()
        except InputError:
            # A finished run needs no key.
            if count_pending(db, run):
                raise
        if run.config.max_cost is not None and count_pending(db, run):
            required_price(provider, price_lists)
