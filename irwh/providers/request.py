"""What is asked of a model."""

from typing import Literal, NamedTuple


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class Request(NamedTuple):
    """One response to draw. The first three fields are the key under which it is stored."""

    prompt_hash: str
    model_key: str
    repeat_idx: int
    messages: tuple[Message, ...]
    # The length of all the messages, from which tokens and cost are estimated.
    prompt_chars: int
    seed: int | None = None
