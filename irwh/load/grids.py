"""Records from rows of cells: finding the header, and reading delimited text."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TextIO

from irwh.load.records import MAX_ROW_BYTES, Records, Unreadable, folded

Row = tuple[str, Sequence[str]]

HEAD_ROWS = 50


def n_known(cells: Sequence[str], known: Collection[str]) -> int:
    """How many cells are names of columns. One alone may be a title or a value, and counts 0."""
    count = len({folded(cell) for cell in cells if len(cell) < 200}.intersection(known))
    return count if count >= min(2, len(known)) else 0


def _rank(cells: Sequence[str], known: Collection[str]) -> tuple[int, bool]:
    """The header is the first row of the highest rank. Rows above it are titles."""
    return n_known(cells, known), sum(bool(cell.strip()) for cell in cells) > 1


def grid_records(rows: Iterable[Row], known: Collection[str]) -> Records:
    filled = (row for row in rows if any(cell.strip() for cell in row[1]))
    head = list(islice(filled, HEAD_ROWS))
    if not head:
        return
    start = max(range(len(head)), key=lambda index: _rank(head[index][1], known))
    place, header = head[start]
    names = [cell.strip() or f"column_{number}" for number, cell in enumerate(header, 1)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise Unreadable(f'{place} has two columns named "{twice}". Rename or remove one.')
    for place, cells in chain(head[start + 1 :], filled):
        if any(cell.strip() for cell in cells[len(names) :]):
            raise Unreadable(
                f"{place} has {len(cells)} cells, and the header has {len(names)}. "
                "Put a value that holds the separator in double quotes, or name every column."
            )
        if cells != header:
            yield place, dict(zip(names, chain(cells, [""] * len(names)), strict=False))


def delimited_records(file: TextIO, known: Collection[str]) -> Records:
    csv.field_size_limit(MAX_ROW_BYTES)
    head = list(islice(file, HEAD_ROWS))

    def fit(delimiter: str) -> tuple[int, int, int]:
        rows = [next(csv.reader([line], delimiter=delimiter), []) for line in head]
        ranks = [_rank(cells, known) for cells in rows]
        if not ranks or max(ranks) == (0, False):
            return 0, -len(head), 0
        start = ranks.index(max(ranks))
        return ranks[start][0], -start, len(rows[start])

    return grid_records(_rows(chain(head, file), max(",\t;|", key=fit)), known)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield f"line {start}", cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(
            f"line {start} cannot be read: {error}. A value that starts with a double quote "
            "must end with one, and each double quote inside it is written twice."
        ) from None
