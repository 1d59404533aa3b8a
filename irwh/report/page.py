"""The report as one self-contained HTML page."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from irwh.load.posed import with_problems
from irwh.report import cautions, factors, findings, sections, wording
from irwh.report.data import Pool, ReportData, count_values
from irwh.report.design import power_text
from irwh.report.figures import draw
from irwh.report.item import with_replies
from irwh.report.labels import label_report
from irwh.report.methods import methods_text
from irwh.report.naming import withheld_reason
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows
from irwh.text import counted, plain

MAX_FLIPPED = 24
MAX_SHOWN_CHARS = 6000
# With several runs, more findings or cautions than this are folded.
MAX_OPEN_FINDINGS = 8
MAX_OPEN_CAUTIONS = 3


@dataclass(frozen=True)
class _Contrast:
    """All that was found about one contrast."""

    subject: str
    # Such as: pooled 1 better, 1 withheld; by run 5 better, 3 inconclusive; differs by style.
    tally: str
    findings: list[findings.Finding]
    factor_findings: list[tuple[Row, str]]


def page_html(
    db: Connection, report: ReportData, by: Sequence[str] = (), effect: float | None = None
) -> str:
    run_ids = [run.run_id for run in report.runs]
    is_several = len(run_ids) > 1
    sample = {"run_ids": run_ids, "most": MAX_FLIPPED}
    flipped = with_replies(db, rows(db, sql_file("summarise/flipped"), sample))
    flipped = with_problems(db, flipped)
    manifests = db.execute("select run_id, manifest from manifests").fetchall()
    accuracy = sections.model_by_recipe(report, is_narrow=False)
    across = factors.study_tables(report).values() if is_several else []
    tables = [each for each in across if each != accuracy]
    # The tables by factor and by model are there already.
    fields = [
        name for name in by if count_values(db, name) or name not in ("model", *report.factors)
    ]
    tables += factors.tables_by(db, report, fields)
    contrasts = [_contrast(report, *each) for each in report.by_signature().items()]
    n_findings = sum(len(each.findings) + len(each.factor_findings) for each in contrasts)
    pages = Environment(
        loader=PackageLoader("irwh.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "clipped": partial(wording.clipped, most=MAX_SHOWN_CHARS),
        "subject": wording.subject,
        "counted": counted,
        "short": wording.short,
        "number": wording.number,
    }
    return pages.get_template("page.html").render(
        report=report,
        cautions=cautions,
        sections=sections,
        figures=_figures(db, report),
        contrasts=contrasts,
        are_findings_folded=is_several and n_findings > MAX_OPEN_FINDINGS,
        n_open_cautions=MAX_OPEN_CAUTIONS if is_several else None,
        methods=methods_text(db, report),
        power={run_id: power_text(db, run_id, effect) for run_id in run_ids},
        accuracy=accuracy,
        tables=tables,
        labelling=label_report(db, report),
        flipped=list(zip(flipped[::2], flipped[1::2], strict=True)),
        labels={run.run_id: run.label for run in report.runs},
        manifests={
            run_id: json.dumps(json.loads(manifest), indent=2, ensure_ascii=False)
            for run_id, manifest in manifests
        },
    )


def _contrast(report: ReportData, signature: str, pools: list[Pool]) -> _Contrast:
    found = findings.findings_of(report, pools)
    tests = [row for row in report.factor_tests if row["signature"] == signature]
    pooled = [row for row, _ in pools if row and row["n"]]
    own = [row for _, members in pools for _, row in members]
    tallies = {"pooled": pooled, "by run": own}
    tally = "; ".join(f"{whose} {_verdicts(each)}" for whose, each in tallies.items() if each)
    if len(found) == 1:
        tally = found[0].outcome
    if differing := [row["factor"] for row in tests if row["verdict"] == "differs"]:
        tally += f"; differs by {', '.join(differing)}"
    if any(each.remarks for each in found):
        tally += " (see remarks)"
    subject = ", ".join(filter(None, [findings.pools_subject(pools), findings.role(own[0])]))
    return _Contrast(subject, tally, found, [(row, factors.factor_text(row)) for row in tests])


def _verdicts(contrasts: list[Row]) -> str:
    counts = Counter("withheld" if withheld_reason(row) else row["verdict"] for row in contrasts)
    return ", ".join(f"{n:,} {verdict}" for verdict, n in sorted(counts.items()))


def _figures(db: Connection, report: ReportData) -> dict[str, list[Markup]]:
    """The parts of each figure."""
    figures: dict[str, list[Markup]] = {}
    for file, svg in draw(db, report, ["svg"]).items():
        figures.setdefault(re.sub(r"(_\d+)?\.svg", "", file), []).append(_inline(svg))
    return figures


def _printable(shown: Any) -> Any:
    return plain(shown.replace("\r\n", "\n")) if type(shown) is str else shown


def _inline(svg: bytes) -> Markup:
    """The drawing without its XML prologue. Matplotlib has escaped its text."""
    text = svg.decode()
    return Markup(text[text.index("<svg") :])
