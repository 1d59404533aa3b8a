"""Records from CSV and TSV."""

import csv
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from irwh.load.grids import HEAD_ROWS, grid_records, header_rank
from irwh.load.limits import MAX_ROW_BYTES, row_too_large, within_row_limit
from irwh.load.records import Records, Unreadable
from irwh.load.text_files import text_lines

DELIMITERS = ",\t;|"
# Only this much of a line is tried as a header.
_HEADER_CHARS = 100_000


def delimited_records(path: Path, known: Collection[str], needs_header: bool) -> Records:
    delimiter = delimiter_of(path, known, needs_header)
    rows = within_row_limit(lambda: _rows(path, delimiter))
    return grid_records(((f"line {n}", cells) for n, cells in rows), known, needs_header)


def delimiter_of(path: Path, known: Collection[str], needs_header: bool) -> str:
    head = head_lines(path)
    fits = {each: _fit(head, each, known) for each in DELIMITERS}
    if needs_header or max(fits.values())[0]:
        return max(DELIMITERS, key=fits.__getitem__)
    # With no header to go by, commas in the text must not pass for the delimiter.
    return max(DELIMITERS, key=lambda each: (_evenness(head, each), each != ",", fits[each]))


def _evenness(head: list[str], delimiter: str) -> float:
    """The share of the rows that have the commonest width above one."""
    widths = Counter(len(cells) for cells in csv.reader(head, delimiter=delimiter) if cells)
    return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)


def head_lines(path: Path) -> list[str]:
    """The lines among which the header is."""
    head = [line[:_HEADER_CHARS] for line in islice(text_lines(path), HEAD_ROWS)]
    if head and "\0" in head[0]:
        raise Unreadable("not UTF-8 text, Parquet or xlsx. Save it as one of those.")
    return head


def _fit(head: list[str], delimiter: str, known: Collection[str]) -> tuple[int, int, int]:
    """The best delimiter gives the most known names, then the earliest header, then the widest."""
    rows = [next(csv.reader([line], delimiter=delimiter), []) for line in head]
    ranks = [header_rank(cells, known) for cells in rows]
    if not ranks or max(ranks) == (0, False):
        return 0, -len(head), 0
    start = ranks.index(max(ranks))
    return ranks[start][0], -start, len(rows[start])


def _rows(path: Path, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number, and its cells."""
    start, n_chars = 1, 0

    def lines() -> Iterator[str]:
        nonlocal n_chars
        for line in text_lines(path):
            # Quoted cells can run on over any number of lines.
            n_chars += len(line) + 1
            if n_chars > MAX_ROW_BYTES:
                raise row_too_large(f"line {start}, with any lines that its quotes take in,")
            yield line + "\n"

    reader = csv.reader(lines(), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        for cells in reader:
            yield start, cells
            start, n_chars = reader.line_num + 1, 0
    except csv.Error as error:
        raise Unreadable(
            f"line {start} cannot be read: {error}. A value that starts with a double quote "
            "must end with one, and each double quote inside it is written twice."
        ) from None
