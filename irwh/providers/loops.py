"""Recognising a reply that Ollama stopped because the model repeated one token."""

import re

# The finish reason that irwh gives such a reply, since Ollama gives none.
REPEAT_LIMIT = "repeat_limit"
# Newer versions say so in an error.
LOOP_ERROR = "token repeat limit"
# Ollama stops at about 30 in a row, and compares them without their white space.
MIN_REPEATS = 20
MAX_TOKEN_CHARS = 100
_LOOP = re.compile(rf"(.{{1,{MAX_TOKEN_CHARS}}}?)\1{{{MIN_REPEATS - 1}}}")


def ends_in_loop(text: str) -> bool:
    end = text[-2 * MIN_REPEATS * MAX_TOKEN_CHARS :]
    if len(end) - len(end.rstrip()) >= MIN_REPEATS:
        return True
    return _LOOP.match("".join(end.split())[::-1]) is not None
