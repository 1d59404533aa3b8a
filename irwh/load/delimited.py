"""Records from CSV and TSV."""

import csv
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


def delimited_records(path: Path, known: Collection[str]) -> Records:
    head = head_lines(path)
    delimiter = max(DELIMITERS, key=lambda each: _fit(head, each, known))
    rows = within_row_limit(lambda: _rows(path, delimiter))
    return grid_records(((f"line {number}", cells) for number, cells in rows), known)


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
