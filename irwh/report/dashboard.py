"""The terminal's report on one run: findings first, then the tables. Several get an overview."""

from collections.abc import Sequence

from irwh.report import cautions, factors, findings, outcomes, sections
from irwh.report.data import ReportData
from irwh.report.design import power_text
from irwh.report.findings import Finding
from irwh.report.labels import label_report
from irwh.report.layout import WIDTH, Table, heading, paragraph, statement, table_text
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
    lines_above: int = 0,
) -> str:
    """`by` names fields to split the effects by. `effect` is a proportion to size a sample for."""
    split = factors.tables_by(db, report, by)
    if len(report.runs) > 1:
        from irwh.report.overview import overview

        return plain(overview(db, report, split, effect, width, lines_above))
    [run] = report.runs
    labels = label_report(db, report)
    tables = [*sections.run_tables(run, is_narrow=True).values(), sections.transitions(report)]
    blocks = [
        paragraph(f"Run {run.run_id}", width, rest="  ")
        + "\n"
        + paragraph(cautions.run_line(run), width, "  "),
        paragraph(cautions.mock_warning(report), width),
        _findings_text(findings.findings(report), cautions.cautions(report), width),
        paragraph(cautions.method(report), width),
        paragraph(power_text(db, run.run_id, effect), width),
        *(table_text(table, width) for table in tables),
        labels.text(width) if labels else "",
        *(table_text(table, width) for table in split),
    ]
    return plain("\n\n".join(filter(None, blocks)))


def all_findings(db: Connection, report: ReportData, by: Sequence[str], width: int) -> str:
    """All that an overview may cut: findings, cautions, other tests and the tables of `by`."""
    warnings = [cautions.mock_warning(report), *cautions.cautions(report)]
    labels = label_report(db, report)
    tables = [
        factors.factor_tests(report.factor_tests),
        outcomes.study_table(report),
        *factors.tables_by(db, report, by),
    ]
    blocks = [
        _findings_text(findings.findings(report), list(filter(None, warnings)), width),
        paragraph(cautions.method(report), width),
        labels.text(width) if labels else "",
        *(table_text(table, width) for table in tables if table.rows),
    ]
    return plain("\n\n".join(filter(None, blocks)))


def _findings_text(found: Sequence[Finding], warnings: Sequence[str], width: int) -> str:
    """Every finding with its remarks, and then every caution."""
    lines = [heading("Findings", width)]
    for each in found:
        lines.append(statement(each.subject, each.outcome, width))
        if each.tokens:
            lines.append(paragraph(each.tokens, width, "  "))
        lines += [paragraph(remark, width, "    - ") for remark in each.remarks]
    if warnings:
        lines += ["", *(paragraph(caution, width, "! ") for caution in warnings)]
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
