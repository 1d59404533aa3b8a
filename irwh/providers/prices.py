"""What a request costs, and the most that it can cost."""

from dataclasses import dataclass

from irwh.providers.replies import Reply

# An allowance for the chat template that a server puts around a prompt.
TEMPLATE_TOKENS = 32


@dataclass(frozen=True)
class Price:
    """US dollars."""

    input_token: float
    output_token: float
    request: float = 0.0
    # The most expensive tier, where the price depends on the hour or the prompt's length.
    worst: "Price | None" = None
    # For a prompt token that is read from the cache, or written to it. None is `input_token`.
    cache_read_token: float | None = None
    cache_write_token: float | None = None

    def cost(self, n_in: float, n_out: float, n_requests: int = 1) -> float:
        """The cost with no caching."""
        return n_in * self.input_token + n_out * self.output_token + n_requests * self.request

    def reply_cost(self, reply: Reply, n_in: int, n_out: int) -> float:
        """`n_in` and `n_out` are the reply's token counts, or estimates of those it lacks."""
        n_written = min(reply.cache_write_tokens or 0, n_in)
        n_read = min(reply.cached_tokens or 0, n_in - n_written)
        return (
            self.cost(n_in, n_out)
            + n_read * self._above_input(self.cache_read_token)
            + n_written * self._above_input(self.cache_write_token)
        )

    def ceiling(self, prompt_chars: int, max_tokens: int, n_requests: int = 1) -> float:
        """The cost if each character is a token, as digits can be, and all output is used.

        Some services write to their cache unasked, so any surcharge for that is included.
        """
        tier = self.worst or self
        n_in = prompt_chars + n_requests * TEMPLATE_TOKENS
        surcharge = max(0.0, tier._above_input(tier.cache_write_token))
        return tier.cost(n_in, n_requests * max_tokens, n_requests) + n_in * surcharge

    def _above_input(self, rate: float | None) -> float:
        return 0.0 if rate is None else rate - self.input_token
