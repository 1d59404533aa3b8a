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

    def cost(self, n_in: float, n_out: float, n_requests: int = 1) -> float:
        return n_in * self.input_token + n_out * self.output_token + n_requests * self.request

    def reply_cost(self, reply: Reply, n_in: int, n_out: int) -> float:
        """`n_in` and `n_out` are the reply's token counts, or estimates of those it lacks."""
        return self.cost(n_in, n_out)

    def ceiling(self, prompt_chars: int, max_tokens: int, n_requests: int = 1) -> float:
        """The cost if each character is a token, as digits can be, and all output is used."""
        n_in = prompt_chars + n_requests * TEMPLATE_TOKENS
        return (self.worst or self).cost(n_in, n_requests * max_tokens, n_requests)
