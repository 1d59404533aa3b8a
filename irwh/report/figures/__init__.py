"""The report's figures. Each fits a page, and goes on in further files where it must."""

from collections.abc import Sequence
from pathlib import Path

from irwh.errors import InputError
from irwh.report import cautions
from irwh.report.data import ReportData
from irwh.report.figures.dose import dose_curve
from irwh.report.figures.forest import forest
from irwh.report.figures.heat import heat_table
from irwh.report.figures.sheet import Figure, Paper, rendered, styled
from irwh.report.figures.tokens import accuracy_tokens, token_distributions
from irwh.report.figures.two_by_two import two_by_two
from irwh.report.files import save
from irwh.resources import sql_file
from irwh.store.db import Connection, rows
from irwh.store.views import compute_once

DEFAULT_WIDTH = 7
MIN_WIDTH, MAX_WIDTH = 3, 20


def save_figures(
    db: Connection, report: ReportData, folder: Path, width: float | None = None
) -> list[Path]:
    drawn = draw(db, report, ["svg", "pdf"], width)
    return [save(folder / name, content) for name, content in drawn.items()]


def draw(
    db: Connection, report: ReportData, formats: Sequence[str], width: float | None = None
) -> dict[str, bytes]:
    """Each figure in each format, by file name."""
    return {
        f"{name}.{kind}": rendered(figure, kind)
        for name, figure in make_figures(db, report, width).items()
        for kind in formats
    }


def make_figures(
    db: Connection, report: ReportData, width: float | None = None
) -> dict[str, Figure]:
    """Each figure that the design has, by name. Its further pages are NAME_2, NAME_3, ..."""
    paper = Paper(checked_width(width), cautions.mock_warning(report))
    compute_once(db, "secondary_weights")
    designs = rows(db, sql_file("report/designs"))
    quantiles = rows(db, sql_file("report/token_quantiles"))
    with styled():
        made = {
            "forest": forest(paper, report),
            "heat_table": heat_table(paper, report),
            "dose_curve": dose_curve(paper, report, designs),
            "two_by_two": two_by_two(paper, report, designs),
            "accuracy_tokens": accuracy_tokens(paper, report),
            "token_distributions": token_distributions(paper, report, quantiles),
        }
        figures = {}
        for name, sheets in made.items():
            for place, sheet in enumerate(sheets, 1):
                if len(sheets) > 1:
                    sheet.number(place, len(sheets))
                figures[name if place == 1 else f"{name}_{place}"] = sheet.figure
    return figures


def checked_width(width: float | None) -> float:
    if width is not None and not MIN_WIDTH <= width <= MAX_WIDTH:
        raise InputError(
            f"A figure's width is in inches, from {MIN_WIDTH} to {MAX_WIDTH}, and {width:g} is not."
        )
    return width or DEFAULT_WIDTH
