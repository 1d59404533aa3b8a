"""`max_cost`: a request is sent only if the most that it can cost still fits."""

from irwh.errors import InputError
from irwh.plan.runs import Run
from irwh.providers.base import Provider
from irwh.providers.failures import UNKNOWN_BILL
from irwh.providers.price_lists import PriceLists
from irwh.providers.prices import Price
from irwh.resources import sql_file
from irwh.store.db import rows
from irwh.store.store import Store
from irwh.text import dollars


def required_price(provider: Provider, price_lists: PriceLists) -> Price:
    if price := provider.price(price_lists):
        return price
    unread = "".join(
        f"The price list of {host} could not be read ({error}). "
        for host, error in price_lists.errors.items()
    )
    raise InputError(
        f'max_cost: no price is known for "{provider.settings.model}", so the cap cannot be kept. '
        f"{unread}"
        'Add "prices": {"input_per_million": X, "output_per_million": Y}, or remove max_cost.'
    )


class Budget:
    """What is left of a config's cap. Its holder has the config's lock."""

    def __init__(
        self, store: Store, run: Run, provider: Provider, price_lists: PriceLists | None = None
    ) -> None:
        assert run.config.max_cost is not None
        self.price = required_price(provider, price_lists or PriceLists())
        self._cap = run.config.max_cost
        self._max_tokens = provider.max_tokens
        run_ids = sorted({run.run_id, *run.config_run_ids})
        with store.open(run_ids) as session:
            [past] = rows(
                session.db,
                sql_file("fetch/committed"),
                {
                    "run_ids": run_ids,
                    "model_key": run.model_key,
                    "unknown_bill": list(UNKNOWN_BILL),
                },
            )
        unpriced = past["unpriced_prompt_tokens"], past["unpriced_completion_tokens"]
        self._billed: float = past["billed"] + self.price.cost(*unpriced, 0)
        self._unsettled: float = past["unsettled"]
        # A router may choose a host that charges more than its list says.
        self._overrun: float = past["overrun"]

    def ceiling(self, prompt_chars: int) -> float:
        listed = self.price.ceiling(prompt_chars, self._max_tokens)
        return max(listed, self._overrun)

    def reserve(self, prompt_chars: int) -> float | None:
        """Set a request's ceiling aside and return it, if it fits."""
        ceiling = self.ceiling(prompt_chars)
        if self._billed + self._unsettled + ceiling > self._cap * (1 + 1e-9):
            return None
        self._unsettled += ceiling
        return ceiling

    def settle(self, ceiling: float, cost: float | None) -> None:
        self._unsettled -= ceiling
        self._billed += cost or 0
        if cost and cost > ceiling:
            self._overrun = max(self._overrun, cost)

    def refusal(self, prompt_chars: int) -> str:
        unknown = f", up to {dollars(self._unsettled)} more may be (requests cut off or in batches)"
        return (
            f"max_cost of {dollars(self._cap)} is reached: {dollars(self._billed)} is spent"
            f"{unknown if self._unsettled > 1e-9 else ''}, and the next request could cost "
            f"{dollars(self.ceiling(prompt_chars))}. Raise max_cost, then run again."
        )
