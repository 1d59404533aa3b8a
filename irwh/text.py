"""Text from users and models, made safe to print."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """The text with its terminal and direction controls spelled out, so that they do nothing."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
