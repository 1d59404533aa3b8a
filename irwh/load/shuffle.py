"""The order in which a problem's options are shown."""

import re
from collections.abc import Sequence
from hashlib import sha256

SHUFFLED = "the options are shuffled with seed"
_ABOUT_THE_REST = re.compile(r"(?i)\b(?:all|none|both|neither|any) of (?:the above|these)\b")
_NAMES_LETTERS = re.compile(
    r"(?i:both |either |neither |only |options? )*\(?[A-E]\)?"
    r"(?:(?:,|,? and|,? n?or| &) \(?[A-E]\)?)+(?: only| are \w+)?\.?"
)


def shuffled_order(question: str, options: Sequence[str], seed: int) -> list[int]:
    """The options' present places, in their new order. The recipe decides prompts: keep it.

    The order follows from the seed and the texts alone, so it is the same whatever order the
    options came in. "None of the above" goes last, and "A and B" keeps all where they are.
    """
    places = range(len(options))
    if any(map(_NAMES_LETTERS.fullmatch, options)):
        return list(places)

    def rank(place: int) -> tuple[bool, bytes]:
        text = options[place]
        drawn = sha256(f"{seed}\n{question}\n{text}".encode(errors="replace")).digest()
        return bool(_ABOUT_THE_REST.search(text)), drawn

    return sorted(places, key=rank)
