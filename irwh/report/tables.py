"""A paper's tables and its methods paragraph, as Markdown and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from irwh.report import cautions, factors, latex, markdown, naming, sections, wording
from irwh.report.data import ReportData, RunSummary
from irwh.report.files import save
from irwh.report.layout import Table
from irwh.report.methods import methods_text
from irwh.store.db import Connection, Row

# The page's tables that are too wide for paper. The three tables of contrasts have their numbers.
_REPLACED = ("contrasts", "effects", "model_by_cell")
_POOLED = "Averaged over the models within each item that all of them completed."
_TOKEN_METHOD = (
    "The change in mean output tokens has a t interval on the log scale, which is unadjusted. "
    "These verdicts have a Holm adjustment of their own."
)


def save_tables(db: Connection, report: ReportData, folder: Path) -> list[Path]:
    """Each table, and `methods`, as NAME.md and NAME.tex."""
    texts = {}
    for name, table in paper_tables(report).items():
        texts[f"{name}.md"] = markdown.table_markdown(table)
        texts[f"{name}.tex"] = latex.table_latex(table, name)
    methods = methods_text(db, report)
    texts["methods.md"] = markdown.escaped(methods) + "\n"
    texts["methods.tex"] = latex.paragraph(methods)
    return [save(folder / name, text.encode()) for name, text in texts.items()]


def paper_tables(report: ReportData) -> dict[str, Table]:
    """By name. However many runs there are, they share these few tables."""
    own = [sections.run_tables(run) for run in report.runs]
    names = dict.fromkeys(name for tables in own for name in tables)
    others = {name: _stacked(report, [tables.get(name) for tables in own]) for name in names}
    if len(report.runs) > 1:
        others |= factors.study_tables(report)
    tables = {
        "contrasts": _stacked(report, [_contrasts(run) for run in report.runs]),
        "pooled_contrasts": _pooled_contrasts(report),
        "token_contrasts": _all_token_contrasts(report),
        **{name: table for name, table in others.items() if name not in _REPLACED},
        "transitions": _transitions(report),
    }
    return {name: _standalone(report, table) for name, table in tables.items() if table.rows}


def _standalone(report: ReportData, table: Table) -> Table:
    """A table is pasted into a paper by itself, so it says whose it is and how it was tested."""
    method = cautions.method(report) if "verdict" in table.header else ""
    graders = {cautions.evaluator_note(run): None for run in report.runs}
    grader = next(iter(graders)) if len(graders) == 1 else "The runs have different evaluators."
    rows, reasons = _with_reasons_numbered(table.rows)
    note = " ".join(
        filter(None, [reasons, table.note, method, grader, cautions.mock_warning(report)])
    )
    whose = f": {report.runs[0].label}" if len(report.runs) == 1 else ""
    return replace(table, title=table.title + whose, rows=rows, note=note)


def _with_reasons_numbered(rows: list[list[str]]) -> tuple[list[list[str]], str]:
    """The rows with each reason to withhold a verdict as a number, and the key to those."""
    numbers: dict[str, int] = {}

    def shortened(verdict: str) -> str:
        if found := re.fullmatch(r"(?:inconclusive \()?withheld: (.+?)\)?", verdict):
            return f"withheld ({numbers.setdefault(found[1], len(numbers) + 1)})"
        return verdict

    rows = [[label, *map(shortened, cells)] for label, *cells in rows]
    key = ", ".join(f"({number}) {reason}" for reason, number in numbers.items())
    return rows, f"Withheld for {key}." if key else ""


def _stacked(report: ReportData, tables: Sequence[Table | None]) -> Table:
    """The runs' tables as one, each under its run's label and what only its own note says."""
    found = [table for table in tables if table]
    if len(report.runs) == 1:
        return found[0]
    header = list(dict.fromkeys(title for table in found for title in table.header))
    notes = [re.split(r"(?<=\.) ", table.note) for table in found]
    shared = [sentence for sentence in notes[0] if all(sentence in own for own in notes)]
    own_notes, rows = iter(notes), []
    for run, table in zip(report.runs, tables, strict=True):
        own = [sentence for sentence in next(own_notes) if sentence not in shared] if table else []
        if not table or not table.rows:
            rows.append([f"{run.label}: none."])
            continue
        heading = f"{run.label}. {' '.join(own)}" if any(own) else run.label
        if any(own) or len(table.rows[0]) > 1:
            rows.append([heading])
        for row in table.rows:
            cells = dict(zip(table.header, row, strict=False))
            # A heading names its run, since it can be the first on a page.
            is_heading = len(row) == 1
            rows.append(
                [f"{run.label}: {row[0]}"] if is_heading else [cells.get(c, "-") for c in header]
            )
    has_rows = any(table.rows for table in found)
    # A total that is the same in every run is not the total of them all.
    note = " ".join(f"In each run: {each}" if re.search(r"\d", each) else each for each in shared)
    return replace(found[0], header=header, rows=rows if has_rows else [], note=note)


def _effect_cells(contrast: Row) -> list[str]:
    effect, n, p_holm, _ = sections.brief_cells(contrast)
    return [effect, n, p_holm, naming.contrast_verdict(contrast)]


def _contrast_name(contrast: Row) -> str:
    return naming.contrast_title(contrast) + " (exploratory)" * bool(contrast["is_exploratory"])


def _contrasts(run: RunSummary) -> Table:
    rows = []
    for contrast in run.contrasts:
        effect, n, *tests = _effect_cells(contrast)
        moved = [wording.number(contrast[column]) for column in ("fixed", "broken")]
        rows.append([_contrast_name(contrast), effect, n, *moved, *tests])
    header = ["contrast", "points [95% CI]", "n", "fixed", "broken", "Holm p", "verdict"]
    note = "Fixed and broken count the items that did better and worse."
    return Table("Effects on accuracy, paired by item", header, rows, note)


def _token_contrasts(run: RunSummary) -> Table:
    return _token_table([(_contrast_name(contrast), contrast) for contrast in run.contrasts])


def _token_table(named: Sequence[tuple[str, Row]]) -> Table:
    known = [(name, row) for name, row in named if wording.token_change(row) != "-"]
    rows = [
        [
            name,
            wording.token_change(row) + "*" * bool(row["is_token_ratio_capped"]),
            wording.change(row["median_token_ratio"]),
            naming.verdict_text(row["token_verdict"], row["token_withheld"]),
        ]
        for name, row in known
    ]
    note = _TOKEN_METHOD
    if any(row["is_token_ratio_capped"] for _, row in known):
        note += " * Some replies were cut off, so their lengths are censored."
    header = ["contrast", "change [95% CI]", "median", "token verdict"]
    return Table("Effects on output tokens, paired by item", header, rows, note)


def _pools(report: ReportData) -> list[tuple[str, list[tuple[str, Row]]]]:
    """For each contrast that is pooled: its name, and its pooled rows by name."""
    found = []
    for pools in report.by_signature().values():
        named = [(naming.pool_title(pool, pools), pool[0]) for pool in pools if pool[0]]
        found += [(_contrast_name(pools[0][1][0][1]), named)] if named else []
    return found


def _pooled_contrasts(report: ReportData) -> Table:
    rows = []
    for contrast, named in _pools(report):
        own = [[name, wording.number(row["n_models"]), *_effect_cells(row)] for name, row in named]
        rows += _under(contrast, own)
    header = ["contrast", "models", *sections.BRIEF_HEADER]
    return Table("Effects on accuracy, pooled over models", header, rows, _POOLED)


def _all_token_contrasts(report: ReportData) -> Table:
    """The pooled ones, and then each run's."""
    table = _stacked(report, [_token_contrasts(run) for run in report.runs])
    pooled = _token_table(
        [
            (f"{contrast}, {name}" if name != "pooled" else contrast, row)
            for contrast, named in _pools(report)
            for name, row in named
        ]
    )
    if not pooled.rows:
        return table
    heading = f"Pooled over models. {_POOLED}{pooled.note.removeprefix(_TOKEN_METHOD)}"
    return replace(table, rows=[[heading], *pooled.rows, *table.rows])


def _under(contrast: str, rows: list[list[str]]) -> list[list[str]]:
    """A contrast with just one pool needs no heading."""
    if [row[0] for row in rows] == ["pooled"]:
        return [[contrast, *rows[0][1:]]]
    return [[contrast], *rows]


def _transitions(report: ReportData) -> Table:
    """With a row for each run, since they can be many."""
    table = sections.transitions(report)
    if len(report.runs) == 1:
        return table
    (_, *labels), *rows = map(list, zip(table.header, *table.rows, strict=True))
    return replace(table, header=["run", *labels], rows=rows)
