"""A paper's tables and its methods paragraph, as Markdown and LaTeX."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from irwh.report import cautions, factors, latex, markdown, naming, sections, wording
from irwh.report.data import ReportData, RunSummary
from irwh.report.files import save
from irwh.report.findings import pools_subject, role
from irwh.report.layout import Table
from irwh.report.methods import methods_text
from irwh.store.db import Connection, Row

# The tables that `contrasts` and `token_contrasts` replace or that the figures show.
_LEFT_TO_THE_PAGE = ("contrasts", "deltas", "effects", "model_by_cell")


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
        "token_contrasts": _stacked(report, [_token_contrasts(run) for run in report.runs]),
        **{name: table for name, table in others.items() if name not in _LEFT_TO_THE_PAGE},
        "transitions": _transitions(report),
    }
    return {name: _standalone(report, table) for name, table in tables.items() if table.rows}


def _standalone(report: ReportData, table: Table) -> Table:
    """A table is pasted into a paper by itself, so it says whose it is and how it was tested."""
    method = cautions.method(report) if "verdict" in table.header else ""
    graders = {cautions.evaluator_note(run): None for run in report.runs}
    grader = next(iter(graders)) if len(graders) == 1 else "The runs have different evaluators."
    note = " ".join(filter(None, [table.note, method, grader, cautions.mock_warning(report)]))
    whose = f": {report.runs[0].label}" if len(report.runs) == 1 else ""
    return replace(table, title=table.title + whose, note=note)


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
        rows.append([f"{run.label}. {' '.join(own)}" if any(own) else run.label])
        for row in table.rows:
            cells = dict(zip(table.header, row, strict=False))
            rows.append([cells.get(title, "-") for title in header] if len(row) > 1 else row)
    has_rows = any(table.rows for table in found)
    return replace(found[0], header=header, rows=rows if has_rows else [], note=" ".join(shared))


def _effect_cells(contrast: Row) -> list[str]:
    effect, n, p_holm, _ = sections.brief_cells(contrast)
    return [effect, n, p_holm, naming.contrast_verdict(contrast)]


def _token_cells(contrast: Row) -> list[str]:
    capped = "*" if contrast["is_token_ratio_capped"] else ""
    change = wording.token_change(contrast)
    verdict = naming.verdict_text(contrast["token_verdict"], contrast["token_withheld"])
    return ["-", "-"] if change == "-" else [change + capped, verdict]


def _contrast_name(contrast: Row) -> str:
    kind = role(contrast)
    return naming.contrast_title(contrast) + (f" ({kind})" if kind == "exploratory" else "")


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
    if not (deltas := sections.run_tables(run).get("deltas")):
        return Table("", [], [])
    rows = [
        [_contrast_name(contrast), *_token_cells(contrast), *differences[1:]]
        for contrast, differences in zip(run.contrasts, deltas.rows, strict=True)
    ]
    header = ["contrast", "change in output tokens", "verdict", *deltas.header[1:]]
    note = " ".join(filter(None, [deltas.note, _capped_note(run.contrasts)]))
    return Table("Effects on tokens and cost, paired by item [95% CI]", header, rows, note)


def _capped_note(contrasts: Sequence[Row]) -> str:
    is_capped = any(row["is_token_ratio_capped"] for row in contrasts)
    return "* Some replies were cut off, so their lengths are censored." if is_capped else ""


def _pooled_contrasts(report: ReportData) -> Table:
    rows = []
    for pools in report.by_signature().values():
        own = []
        for pool in pools:
            pooled, members = pool
            if pooled:
                name, cell = naming.pool_name(pool, pools), members[0][0].cell
                label = cell if cell and name == "pooled" else name
                own.append([label, wording.number(pooled["n_models"]), *_effect_cells(pooled)])
        if [row[0] for row in own] == ["pooled"]:
            rows.append([_contrast_name(pools[0][1][0][1]), *own[0][1:]])
        elif own:
            rows += [[pools_subject(pools)], *own]
    header = ["contrast", "models", *sections.BRIEF_HEADER]
    note = "Averaged over the models within each item that all of them completed."
    return Table("Effects on accuracy, pooled over models", header, rows, note)


def _transitions(report: ReportData) -> Table:
    """With a row for each run, since they can be many."""
    table = sections.transitions(report)
    if len(report.runs) == 1:
        return table
    (_, *labels), *rows = map(list, zip(table.header, *table.rows, strict=True))
    return replace(table, header=["run", *labels], rows=rows)
