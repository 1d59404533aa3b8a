"""Reading stored prompts as the messages that are sent."""

from collections.abc import Iterator

from irwh.config.conversations import messages_of
from irwh.providers.request import Message
from irwh.store.db import Connection
from irwh.store.texts import texts_in_order


def messages_in_order(db: Connection, keys: str) -> Iterator[tuple[Message, ...] | None]:
    """For a query with `position` and `prompt_hash`, each prompt. None where one was lost."""
    for found in texts_in_order(db, "prompts", "prompt", keys):
        yield None if found is None else messages_of(found[0])
