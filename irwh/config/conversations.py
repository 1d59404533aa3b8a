"""A conversation as one text, which is what `prompts` stores and hashes.

Each turn is a line such as [user], after the control character RS, and then its content. A lone
user message is stored as it is. A change here makes users pay twice.
"""

from collections.abc import Iterable

from irwh.providers.request import Message

# Content never holds MARK, since each RS in it is followed by an underscore.
RS, ESCAPED_RS, MARK = "\x1e", "\x1e_", "\x1e["


def conversation_text(turns: Iterable[tuple[str, str]]) -> str:
    """The stored form of these roles and contents."""
    return "\n".join(f"{MARK}{role}]\n{text.replace(RS, ESCAPED_RS)}" for role, text in turns)


def messages_of(prompt: str) -> tuple[Message, ...]:
    if not prompt.startswith(MARK):
        return (Message("user", prompt),)
    turns = (turn.split("]\n", 1) for turn in prompt.removeprefix(MARK).split(f"\n{MARK}"))
    return tuple(Message._make((role, text.replace(ESCAPED_RS, RS))) for role, text in turns)
