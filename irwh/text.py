"""What every stage prints alike: text from users and models, money and counts."""

import re
from collections.abc import Mapping
from math import floor, log10

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """The text with its terminal and direction controls spelled out, so that they do nothing."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """`plain` text with each run of white space as one space."""
    return " ".join(plain(text).split())


def money_decimals(amount: float) -> int:
    """Cents, or as many decimals as give a small amount three digits."""
    return max(2, 2 - floor(log10(abs(amount) or 1)))


def dollars(amount: float | None) -> str:
    return "-" if amount is None else f"${amount:,.{money_decimals(amount)}f}"


def levels_text(levels: Mapping[str, object]) -> str:
    """A cell of a grid, such as "dataset=a, preamble=direct"."""
    return ", ".join(f"{factor}={level}" for factor, level in levels.items())


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
