"""Records from rows of cells: finding the header, and naming each cell by it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from irwh.load.limits import MAX_COLUMNS, MAX_ROW_BYTES, row_too_large, too_many_columns
from irwh.load.records import Records, Unreadable, folded

# A row's place for messages, and its cells.
GridRow = tuple[str, list[str]]

# The header is sought among this many rows.
HEAD_ROWS = 50
_MAX_NAME_CHARS = 200
# No name of a column ends like a sentence, does arithmetic, or has this many words or characters.
_SENTENCE = re.compile(r".{6,}[?？。.:=]|(?:\S+\s+){4}.*|.{40,}|.*\d ?[-+*/=] ?\d.*", re.DOTALL)
_TOTAL = re.compile(r"(?i)(?:grand |sub)?totals?:?|sum:?")


def n_known(cells: Sequence[str], known: Collection[str]) -> int:
    """How many cells are names of columns. One alone may be a title or a value, and counts 0."""
    names = {folded(cell) for cell in cells if len(cell) < _MAX_NAME_CHARS}
    count = len(names.intersection(known))
    return count if count >= min(2, len(known)) else 0


def header_rank(cells: Sequence[str], known: Collection[str]) -> tuple[int, bool]:
    """The header is the first row of the highest rank. Rows above it are titles."""
    return n_known(cells, known), sum(bool(cell.strip()) for cell in cells) > 1


def is_headerless(columns: Collection[str]) -> bool:
    return all(re.fullmatch(r"column_\d+", name) for name in columns)


def grid_records(rows: Iterable[GridRow], known: Collection[str], needs_header: bool) -> Records:
    """Unless it `needs_header`, a table may start with its first problem."""
    filled = _filled(rows)
    head = list(islice(filled, HEAD_ROWS))
    problems = [cells for _, cells, _ in head if not _is_total(cells)]
    if not head:
        return
    start = max(range(len(head)), key=lambda index: header_rank(head[index][1], known))
    place, header, _ = head[start]
    if (
        not needs_header
        and start < len(problems)
        and (first := _first_problem(problems, start, known)) >= 0
    ):
        head = [row for row in head if not _is_total(row[1])]
        filled = (row for row in filled if not _is_total(row[1]))
        start, header = first - 1, [""] * len(head[first][1])
    names = [cell.strip() or f"column_{number}" for number, cell in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise Unreadable(f'{place} has two columns named "{repeated[0]}". Rename or remove one.')
    width, header_size = len(names), sum(map(len, names))
    for place, cells, size in chain(head[start + 1 :], filled):
        if cells == header:
            continue
        if len(cells) < width:
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width and any(map(str.strip, cells[width:])):
            raise Unreadable(
                f"{place} has {len(cells)} cells, and the header has {width}. "
                "Put a value that holds the separator in double quotes, or name every column."
            )
        yield place, dict(zip(names, cells, strict=False)), size + header_size


def _first_problem(rows: list[list[str]], start: int, known: Collection[str]) -> int:
    """Where the problems begin if `start`, the likeliest header, is none. Otherwise -1."""
    first = next((n for n, cells in enumerate(rows) if header_rank(cells, known)[1]), start)
    # Options may read like names of columns, so a column of answer letters counts for more.
    last_cells = [next(filter(None, map(str.strip, reversed(cells)))) for cells in rows[first:]]
    if len(last_cells) > 1 and all(re.fullmatch("[A-J]", cell) for cell in last_cells):
        return first if start > first or not n_known(rows[first], known) else -1
    return start if _is_problem(rows[start], known) else -1


def _is_total(cells: Sequence[str]) -> bool:
    return bool(_TOTAL.fullmatch(cells[0].strip()))


def _is_problem(cells: Sequence[str], known: Collection[str]) -> bool:
    if n_known(cells, known) or folded(cells[0]) in known or folded(cells[-1]) in known:
        return False
    ends_in_number = re.fullmatch(r"-?[\d.,]*\d", cells[-1].strip()) and not cells[0].isdigit()
    return bool(ends_in_number) or any(_SENTENCE.fullmatch(cell.strip()) for cell in cells)


def _filled(rows: Iterable[GridRow]) -> Iterator[tuple[str, list[str], int]]:
    """The rows that are not blank, each with its size."""
    for place, cells in rows:
        if len(cells) > MAX_COLUMNS:
            raise too_many_columns()
        size = sum(map(len, cells))
        if size > MAX_ROW_BYTES:
            raise row_too_large(place)
        if any(map(str.strip, cells)):
            yield place, cells, size
