"""`max_cost`: a request is sent only if the most that it can cost still fits."""

import orjson

from irwh.errors import InputError
from irwh.fetch.accounts import Account
from irwh.plan.runs import Run
from irwh.providers.base import Provider
from irwh.providers.bodies import as_count, as_object
from irwh.providers.price_lists import PriceLists
from irwh.providers.prices import Price
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows
from irwh.text import dollars

# Where max_tokens does not limit reasoning, a request's ceiling allows for this many tokens of it,
# or for this many times the longest reply if that is more.
UNLIMITED_REASONING_TOKENS = 128_000
LONGEST_REPLY_FACTOR = 2
# Some servers go a little past max_tokens, though they keep to it.
MAX_TOKENS_SLACK = 1.25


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
    """One run's use of its study's account. Its holder has the account's lock."""

    def __init__(
        self,
        db: Connection,
        run: Run,
        provider: Provider,
        account: Account,
        price_lists: PriceLists | None = None,
    ) -> None:
        assert run.config.max_cost is not None
        self.price = required_price(provider, price_lists or PriceLists())
        self._account = account
        self._cap = run.config.max_cost
        self._max_tokens = provider.max_tokens
        # Tokens that a request may be billed beyond `max_tokens`.
        self._extra_tokens = 0
        self._n_in_flight = 0
        [past] = rows(db, sql_file("fetch/dearest_replies"), {"model_key": run.model_key})
        # A router may choose a host that charges more than its list says.
        self._overrun: float = past["overrun"]
        for usage in filter(None, [past["longest"], past["most_reasoning"]]):
            self._learn(usage | {"raw_usage": orjson.loads(usage["raw_usage"] or "null")})

    @property
    def has_requests_in_flight(self) -> bool:
        return self._account.n_in_flight > 0

    def ceiling(self, prompt_chars: int) -> float:
        listed = self.price.ceiling(prompt_chars, self._max_tokens + self._extra_tokens)
        return max(listed, self._overrun)

    def reserve(self, prompt_chars: int) -> float | None:
        """Set a request's ceiling aside and return it, if it fits."""
        ceiling = self.ceiling(prompt_chars)
        if not self._account.reserve(ceiling, self._cap):
            return None
        self._n_in_flight += 1
        return ceiling

    def settle(self, ceiling: float, row: Row) -> None:
        """Note an attempt's row of `responses` or `failures`. An unknown bill keeps its ceiling."""
        cost = row["cost"] or 0.0
        if cost > ceiling:
            self._overrun = max(self._overrun, cost)
        if "completion_tokens" in row:
            self._learn(row)
        self._n_in_flight -= 1
        self._account.settle(0.0 if row.get("is_bill_unknown") else ceiling, cost)

    def close(self) -> None:
        """Keep the ceilings of the requests that never ended, and let nobody wait for them."""
        self._account.settle(0.0, 0.0, self._n_in_flight)
        self._n_in_flight = 0

    def refusal(self, prompt_chars: int) -> str:
        balance = self._account.balance(self._cap)
        standing = "" if balance.is_new else f"{balance}. "
        why = (
            f", since max_tokens does not limit this model's reasoning ({self._extra_tokens:,} "
            "tokens are allowed for)"
            if self._extra_tokens
            else ""
        )
        return (
            f"max_cost of {dollars(self._cap)} is reached. {standing}The next request could cost "
            f"{dollars(self.ceiling(prompt_chars))}{why}. Raise max_cost, then run again."
        )

    def _learn(self, response: Row) -> None:
        """A service that counts reasoning apart from its completion tokens may not limit it."""
        n_out, n_reasoning = response["completion_tokens"] or 0, response["reasoning_tokens"]
        said = as_count(as_object(response["raw_usage"]).get("completion_tokens"))
        is_apart = bool(n_reasoning) and said is not None and said < max(n_out, n_reasoning)
        is_past = n_out > self._max_tokens * MAX_TOKENS_SLACK and not response["is_usage_estimated"]
        if is_apart or is_past:
            self._extra_tokens = max(
                self._extra_tokens, UNLIMITED_REASONING_TOKENS, LONGEST_REPLY_FACTOR * n_out
            )
