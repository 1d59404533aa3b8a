"""What must hold before anything is stored or sent."""

from collections.abc import Sequence

from irwh.fetch.budget import required_price
from irwh.fetch.pending import runs_with_unsent
from irwh.plan.runs import Run
from irwh.providers import provider_for
from irwh.providers.price_lists import PriceLists
from irwh.store.db import Connection


def check_ready(db: Connection, runs: Sequence[Run], price_lists: PriceLists) -> list[Run]:
    """The runs that have something to send. Raises `InputError` if one of them could not."""
    unfinished = runs_with_unsent(db, runs)
    for run in unfinished:
        provider = provider_for(run.config)
        provider.check_ready()
        if run.config.max_cost is not None:
            required_price(provider, price_lists)
    return unfinished
