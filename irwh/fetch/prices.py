"""What a request costs, and the most that it can."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irwh.fetch.providers.base import Provider

# Room for the chat template that a server puts around a prompt.
TEMPLATE_TOKENS = 32


@dataclass(frozen=True)
class Price:
    """US dollars."""

    input_token: float
    output_token: float
    request: float = 0.0
    # The dearest tier, where the price depends on the hour or the prompt's length.
    worst: "Price | None" = None

    def cost(self, n_in: float, n_out: float, n_requests: int = 1) -> float:
        return n_in * self.input_token + n_out * self.output_token + n_requests * self.request

    def ceiling(self, prompt_chars: int, max_tokens: int, n_requests: int = 1) -> float:
        """With a token for each character, as digits have, and every output token used."""
        n_in = prompt_chars + n_requests * TEMPLATE_TOKENS
        return (self.worst or self).cost(n_in, n_requests * max_tokens, n_requests)


def configured_price(provider: "Provider") -> Price | None:
    prices = provider.config.prices
    if prices is None:
        return None
    return Price(prices.input_per_million / 1e6, prices.output_per_million / 1e6)


def known_price(provider: "Provider") -> Price | None:
    """The config's price, else the one in the provider's list."""
    return configured_price(provider) or provider.listed_price()
