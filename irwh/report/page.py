"""The report as one self-contained HTML page."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from irwh.load.posed import with_problems
from irwh.report import cautions, factors, findings, sections, wording
from irwh.report.data import ReportData, count_values
from irwh.report.design import power_text
from irwh.report.figures import draw
from irwh.report.item import with_replies
from irwh.report.labels import label_report
from irwh.resources import sql_file
from irwh.store.db import Connection, rows
from irwh.text import plain

MAX_FLIPPED = 24
MAX_SHOWN_CHARS = 6000


def page_html(
    db: Connection, report: ReportData, by: Sequence[str] = (), effect: float | None = None
) -> str:
    run_ids = [run.run_id for run in report.runs]
    sample = {"run_ids": run_ids, "most": MAX_FLIPPED}
    flipped = with_replies(db, rows(db, sql_file("summarise/flipped"), sample))
    flipped = with_problems(db, flipped)
    manifests = db.execute("select run_id, manifest from manifests").fetchall()
    accuracy = sections.model_by_recipe(report, is_narrow=False)
    across = factors.study_tables(report).values() if len(run_ids) > 1 else []
    tables = [each for each in across if each != accuracy]
    # The tables by factor and by model are there already.
    fields = [
        name for name in by if count_values(db, name) or name not in ("model", *report.factors)
    ]
    tables += factors.tables_by(db, report, fields)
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
        "short": wording.short,
        "number": wording.number,
    }
    return pages.get_template("page.html").render(
        report=report,
        cautions=cautions,
        findings=findings,
        sections=sections,
        figures={name: _inline(svg) for name, svg in draw(db, report, ["svg"]).items()},
        power={run_id: power_text(db, run_id, effect) for run_id in run_ids},
        accuracy=accuracy,
        factor_findings=[(row, factors.factor_text(row)) for row in report.factor_tests],
        tables=tables,
        labelling=label_report(db, report),
        flipped=list(zip(flipped[::2], flipped[1::2], strict=True)),
        labels={run.run_id: run.label for run in report.runs},
        manifests={
            run_id: json.dumps(json.loads(manifest), indent=2, ensure_ascii=False)
            for run_id, manifest in manifests
        },
    )


def _printable(shown: Any) -> Any:
    return plain(shown.replace("\r\n", "\n")) if type(shown) is str else shown


def _inline(svg: bytes) -> Markup:
    """The drawing without its XML prologue. Matplotlib has escaped its text."""
    text = svg.decode()
    return Markup(text[text.index("<svg") :])
