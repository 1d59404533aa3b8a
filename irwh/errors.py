"""The errors that a user is meant to read, each with its exit code."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class IrwhError(Exception):
    """The work is incomplete. All that arrived is kept, and the message names the next step."""

    exit_code = 3


class InputError(IrwhError):
    """A mistake in a config, file, name or query. Nothing was sent or changed."""

    exit_code = 2


class NoRunsError(InputError):
    def __init__(self, warehouse: Path) -> None:
        super().__init__(f"No runs yet in {warehouse}. To try irwh: irwh --config mock_smoke")


def suggest(word: str, choices: Iterable[str], most: int = 12) -> str:
    """A sentence naming the choice nearest to `word`, or else the first few choices."""
    names = sorted(set(choices))
    if nearest := get_close_matches(word.lower(), names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(names[:most])}{', ...' if len(names) > most else ''}."
