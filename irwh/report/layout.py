"""Tables and paragraphs as plain text that fits a terminal."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len

from irwh.text import one_line

GAP = "  "
# For text that is laid out without regard to the terminal.
WIDTH = 79
# A terminal narrower than this gets lines that it must wrap itself; a wider one stays readable.
WIDTHS = range(40, 121)


@dataclass(frozen=True)
class Table:
    """Cells as text. The first `n_labels` columns name the row; a row of one cell is a heading."""

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    n_labels: int = 1
    # What stands in for it where it does not fit.
    brief: "Table | None" = None


def paragraph(text: str, width: int, first: str = "", rest: str | None = None) -> str:
    return textwrap.fill(
        one_line(text),
        min(max(width, WIDTHS[0]), WIDTHS[-1]),
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_on_hyphens=False,
    )


def statement(subject: str, outcome: str, width: int, indent: str = "") -> str:
    """On one line if that fits, and otherwise with the outcome below, so that it is not split."""
    deeper = f"{indent}  "
    if len(f"{indent}{subject}: {outcome}") <= width:
        return paragraph(f"{subject}: {outcome}", width, indent, deeper)
    return f"{paragraph(f'{subject}:', width, indent, deeper)}\n{paragraph(outcome, width, deeper)}"


def n_lines(*texts: str) -> int:
    return sum(text.count("\n") + 1 for text in texts)


def first_lines(text: str, most: int) -> str:
    """A text that is cut to this many lines ends in dots."""
    lines = text.split("\n")
    return text if len(lines) <= most else "\n".join(lines[:most])[:-3] + "..."


def fitting(texts: Iterable[str], most_lines: int) -> tuple[list[str], bool]:
    """The first texts that fit in so many lines, and whether that is all of them."""
    shown: list[str] = []
    for text in texts:
        if (most_lines := most_lines - n_lines(text)) < 0:
            return shown, False
        shown.append(text)
    return shown, True


def table_text(table: Table, width: int) -> str:
    """Columns that do not fit continue below, beside the same labels. Long labels wrap."""
    width = max(width, WIDTHS[0])
    rows = [[one_line(cell) for cell in row] for row in (table.header, *table.rows)]
    full = [row for row in rows if len(row) > 1]
    sizes = [min(max(map(cell_len, column)), width // 2 - 2) for column in zip(*full, strict=True)]
    spare = width - sum(sizes[1:]) - len(GAP) * (len(sizes) - 1)
    if spare >= width // 4:
        sizes[0] = min(spare, max(cell_len(row[0]) for row in full))
    blocks = [[0]]
    for column in range(1, len(sizes)):
        if sum(sizes[each] + len(GAP) for each in blocks[-1]) + sizes[column] > width:
            blocks.append([0])
        blocks[-1].append(column)

    def lines(row: list[str], columns: list[int]) -> list[str]:
        if len(row) == 1:
            return [paragraph(row[0], width)]
        cells = [textwrap.wrap(row[column], sizes[column] or 1) for column in columns]
        return [
            GAP.join(
                _padded(cell, sizes[column], column < table.n_labels)
                for cell, column in zip(line, columns, strict=True)
            ).rstrip()
            for line in zip_longest(*cells, fillvalue="")
        ]

    body = "\n\n".join(
        "\n".join(line for row in rows for line in lines(row, columns)) for columns in blocks
    )
    return "\n".join(
        filter(None, [heading(table.title, width), body, paragraph(table.note, width)])
    )


def heading(title: str, width: int, rule: str = "-") -> str:
    text = paragraph(title, width)
    return f"{text}\n{rule * max(map(len, text.splitlines()))}"


def _padded(cell: str, size: int, is_label: bool) -> str:
    padding = " " * (size - cell_len(cell))
    return cell + padding if is_label else padding + cell
