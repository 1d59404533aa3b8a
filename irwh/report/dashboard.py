"""The terminal's report: findings first, then the tables."""

from collections.abc import Sequence

from irwh.report import cautions, findings, sections
from irwh.report.data import ReportData, read_effects_by
from irwh.report.design import power_text
from irwh.report.layout import WIDTH, Table, heading, paragraph, table_text
from irwh.report.wording import condition_name, number, percent
from irwh.store.db import Connection, rows
from irwh.text import plain


def dashboard(
    db: Connection,
    report: ReportData,
    *,
    by: Sequence[str] = (),
    effect: float | None = None,
    width: int,
) -> str:
    """`by` names fields to split the effects by. `effect` is a proportion to size a sample for."""
    is_single = len(report.runs) == 1

    def texts(*tables: Table) -> list[str]:
        return [table_text(table, width) for table in tables]

    blocks = [
        "\n".join(
            paragraph(f"Run {run.run_id}", width, rest="  ")
            + "\n"
            + paragraph(cautions.run_line(run), width, "  ")
            for run in report.runs
        ),
        paragraph(cautions.mock_warning(report), width),
        _findings(report, width),
        "\n".join(paragraph(caution, width, "! ") for caution in cautions.cautions(report)),
        paragraph(cautions.method(report), width),
    ]
    if not is_single:
        blocks += texts(*sections.comparison_tables(report, is_narrow=True).values())
    for run in report.runs:
        if not is_single:
            blocks.append(heading(run.label, width, "="))
        blocks.append(paragraph(power_text(db, run.run_id, effect), width))
        blocks += texts(*sections.run_tables(run, is_narrow=True).values())
    blocks += texts(sections.transitions(report))
    for field in dict.fromkeys(by):
        blocks += texts(sections.field_table(report, field, read_effects_by(db, field)))
    return plain("\n\n".join(filter(None, blocks)))


def _findings(report: ReportData, width: int) -> str:
    lines = [heading("Findings", width)]
    for found in findings.findings(report):
        if len(found.subject) + len(found.outcome) + 2 <= width:
            lines.append(paragraph(f"{found.subject}: {found.outcome}", width, rest="  "))
        else:
            lines.append(paragraph(f"{found.subject}:", width, rest="  "))
            lines.append(paragraph(found.outcome, width, "  "))
        if found.tokens:
            lines.append(paragraph(found.tokens, width, "  "))
        lines += [paragraph(remark, width, "    - ") for remark in found.remarks]
    return "\n".join(lines)


def interim_table(db: Connection, run_id: str) -> str:
    """Counts so far. It has no interval or test, as looking again and again would void them."""
    conditions = rows(db, "from condition_summary where run_id = ? order by k", [run_id])
    body = [
        [
            condition_name(row),
            number(row["n"]),
            percent(row["accuracy"]),
            number(row["mean_completion_tokens"]),
            number(row["mean_total_tokens"]),
            number(row["near_max_token_hits"]),
            sections.cost_cell(conditions, row),
        ]
        for row in conditions
    ]
    header = ["k recipe", "n", "accuracy", "mean out", "mean total", "limit flags", "cost"]
    return table_text(Table("Interim figures (preliminary)", header, body), WIDTH)
