"""The report's tables as Markdown and LaTeX."""

import re
from dataclasses import replace
from pathlib import Path

from irwh.report import cautions, factors, sections
from irwh.report.data import ReportData
from irwh.report.files import save
from irwh.report.layout import Table
from irwh.store.db import Connection
from irwh.text import one_line

_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def save_tables(db: Connection, report: ReportData, folder: Path) -> list[Path]:
    """Each table as NAME.md and NAME.tex. With several runs, a run's own are NAME_1, NAME_2, ..."""
    is_single = len(report.runs) == 1
    tables = {} if is_single else factors.study_tables(report)
    for place, run in enumerate(report.runs, 1):
        for name, table in sections.run_tables(run).items():
            titled = replace(table, title=f"{table.title}: {run.label}")
            tables[name if is_single else f"{name}_{place}"] = titled
    tables["transitions"] = sections.transitions(report)
    graders = dict.fromkeys(map(cautions.evaluator_note, report.runs))
    saved = []
    for name, table in tables.items():
        # A table is pasted into a paper by itself, so its note states the method.
        method = cautions.method(report) if "verdict" in table.header else ""
        notes = [table.note, method, *graders, cautions.mock_warning(report)]
        note = " ".join(filter(None, notes))
        for suffix, render in (("md", markdown), ("tex", latex)):
            saved.append(
                save(folder / f"{name}.{suffix}", render(replace(table, note=note)).encode())
            )
    return saved


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        # A bracket starts a link only before a parenthesis, and intervals read better bare.
        return re.sub(r"[\\`*_<>|&$~]|(?<=\])[(\[]", r"\\\g<0>", one_line(text))

    def line(row: list[str]) -> str:
        cells = [escaped(cell) for cell in row]
        if len(row) == 1:
            cells = [f"**{cells[0]}**", *[""] * (len(table.header) - 1)]
        return f"| {' | '.join(cells)} |"

    rule = "|" + "".join("---|" if n < table.n_labels else "--:|" for n in range(len(table.header)))
    grid = "\n".join([line(table.header), rule, *map(line, table.rows)])
    return (
        "\n\n".join(filter(None, [f"**{escaped(table.title)}**", grid, escaped(table.note)])) + "\n"
    )


def latex(table: Table) -> str:
    """A table that needs the package booktabs."""
    n_columns = len(table.header)

    def escaped(text: str) -> str:
        return re.sub(r"(?<![\w-])-(?=\d)", "$-$", one_line(text).translate(_LATEX))

    def line(row: list[str]) -> str:
        if len(row) == 1:
            return rf"\multicolumn{{{n_columns}}}{{l}}{{\textit{{{escaped(row[0])}}}}} \\"
        text = " & ".join(map(escaped, row))
        # After a line break, these would be read as its options.
        guard = "{}" if text.startswith(("[", "*")) else ""
        return rf"{guard}{text} \\"

    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{escaped(f'{table.title}. {table.note}')}}}",
        rf"\begin{{tabular}}{{{('l' * table.n_labels).ljust(n_columns, 'r')}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
