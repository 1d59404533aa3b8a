"""Text and tables as Markdown."""

import re

from irwh.report.layout import Table
from irwh.text import one_line


def escaped(text: str) -> str:
    # A bracket starts a link only before a parenthesis, and intervals read better bare.
    return re.sub(r"[\\`*_<>|&$~]|(?<=\])[(\[]", r"\\\g<0>", one_line(text))


def table_markdown(table: Table) -> str:
    def line(row: list[str]) -> str:
        cells = [escaped(cell) for cell in row]
        if len(row) == 1:
            cells = [f"**{cells[0]}**", *[""] * (len(table.header) - 1)]
        return f"| {' | '.join(cells)} |"

    rule = "|" + "".join("---|" if n < table.n_labels else "--:|" for n in range(len(table.header)))
    grid = "\n".join([line(table.header), rule, *map(line, table.rows)])
    blocks = [f"**{escaped(table.title)}**", grid, escaped(table.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"
