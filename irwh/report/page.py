"""The report as one self-contained HTML page."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from irwh.report import findings, sections, wording
from irwh.report.design import power_text
from irwh.report.figures import draw
from irwh.report.files import save
from irwh.report.item import with_replies
from irwh.report.study import read_effects_by, read_study
from irwh.resources import sql_file
from irwh.store.db import Connection, rows
from irwh.text import plain

MAX_FLIPPED = 24
MAX_SHOWN_CHARS = 6000


def write_page(db: Connection, run_ids: Sequence[str], path: Path, by: Sequence[str] = ()) -> None:
    study = read_study(db, run_ids)
    sample = {"run_ids": list(run_ids), "most": MAX_FLIPPED}
    flipped = with_replies(db, rows(db, sql_file("summarise/flipped"), sample))
    manifests = db.execute("select run_id, manifest from manifests").fetchall()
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
        "short": wording.short,
        "number": wording.number,
    }
    page = pages.get_template("page.html").render(
        study=study,
        findings=findings,
        sections=sections,
        figures={name: _inline(svg) for name, svg in draw(db, study, ["svg"]).items()},
        power={run_id: power_text(db, run_id, None) for run_id in run_ids},
        fields=[
            sections.field_table(study, field, read_effects_by(db, field))
            for field in dict.fromkeys(by)
        ],
        flipped=list(zip(flipped[::2], flipped[1::2], strict=True)),
        labels={run.run_id: run.label for run in study.runs},
        manifests={
            run_id: json.dumps(json.loads(manifest), indent=2, ensure_ascii=False)
            for run_id, manifest in manifests
        },
    )
    save(path, page.encode())


def _printable(shown: Any) -> Any:
    return plain(shown.replace("\r\n", "\n")) if type(shown) is str else shown


def _inline(svg: bytes) -> Markup:
    """The drawing without its XML prologue. Matplotlib has escaped its text."""
    text = svg.decode()
    return Markup(text[text.index("<svg") :])
