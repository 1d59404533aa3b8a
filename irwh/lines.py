"""Reading a file of JSON lines that holds model replies, with a limit on each line."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from irwh.errors import InputError

# Twice the longest reply that is accepted from a server.
MAX_LINE_BYTES = 128 * 2**20


def numbered_lines(file: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, each with its number from 1."""
    try:
        with file.open("rb", buffering=2**20) as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES), b""), 1):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError(
                        f"{file}: line {number:,} is over the limit of {MAX_LINE_BYTES >> 20} MB. "
                        "It should hold one JSON object on each line."
                    )
                if not line.isspace():
                    yield number, line
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
