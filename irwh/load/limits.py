"""How much a data file may hold. Readers check as they go, so that memory stays bounded."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

from irwh.load.records import Unreadable

MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_FILES = 200_000
MAX_DOWNLOAD_BYTES = 10_000_000_000
# Text that is not yet encoded is measured in characters, each of which is at least a byte.
MAX_ROW_BYTES = 10_000_000
# For what must be held whole: a JSON object that wraps a table, or a list of ids.
MAX_DOCUMENT_BYTES = 100_000_000
MAX_DOCUMENT_VALUES = 10_000_000
# For the rows that DuckDB handles at once, from Parquet, a frame or a select.
MAX_VECTOR_BYTES = 400_000_000
# A compressed file may unpack to the larger of these.
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_UNPACKED_RATIO = 200
# Counting rows is far cheaper than loading them, so a file with this many is counted first.
COUNT_AHEAD_ROWS = 200_000

T = TypeVar("T")


def row_too_large(place: str) -> Unreadable:
    return Unreadable(f"{place} is over the limit of {MAX_ROW_BYTES:,} bytes. Shorten it.")


def too_many_rows() -> Unreadable:
    return Unreadable(f"more rows than the limit of {MAX_ROWS:,}. Load a part of it.")


def too_many_columns() -> Unreadable:
    return Unreadable(f"more columns than the limit of {MAX_COLUMNS:,}. Remove some.")


def check_unpacked_size(n_bytes: int, packed_bytes: int) -> None:
    if n_bytes > MAX_UNPACKED_BYTES and n_bytes > MAX_UNPACKED_RATIO * packed_bytes:
        raise Unreadable(
            f"it unpacks to over {MAX_UNPACKED_BYTES:,} bytes and {MAX_UNPACKED_RATIO} times its "
            "size, which is the limit. If that is right, save it without compression."
        )


def within_row_limit(read: Callable[[], Iterator[T]]) -> Iterator[T]:
    """The rows of `read()`. For a long file it is called a second time, to count them."""
    rows = read()
    yield from islice(rows, COUNT_AHEAD_ROWS)
    for row in rows:
        for _ in islice(read(), MAX_ROWS, None):
            raise too_many_rows()
        yield row
        yield from rows
