"""The report's figures: a forest plot, accuracy against tokens, and token distributions."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from matplotlib import colormaps, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure as MatplotlibFigure
from matplotlib.lines import Line2D

from irwh.report import cautions, wording
from irwh.report.data import ReportData
from irwh.report.files import save
from irwh.report.wording import condition_name
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows
from irwh.text import one_line

WIDTH_INCHES = 8
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = {
    "better": "#0072B2",
    "worse": "#D55E00",
    "equivalent": "#009E73",
    "inconclusive": "#555555",
}
_STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,
    "svg.hashsalt": "irwh",
    "svg.fonttype": "none",
    # A dollar sign in a label is a dollar sign.
    "text.parse_math": False,
}
# Without dates, the same figures give the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


class Figure(MatplotlibFigure):
    """A Matplotlib figure that a notebook shows without pyplot."""

    def _repr_svg_(self) -> str:
        return _rendered(self, "svg").decode()


def save_figures(
    db: Connection, report: ReportData, folder: Path, width: float | None = None
) -> list[Path]:
    drawn = draw(db, report, ["svg", "pdf"], width)
    return [save(folder / name, content) for name, content in drawn.items()]


def make_figures(
    db: Connection, report: ReportData, width: float | None = None
) -> dict[str, Figure]:
    """Each figure that has data, by name."""
    with _styled():
        made = {
            "forest": _forest(report),
            "accuracy_tokens": _accuracy_tokens(report),
            "token_distributions": _token_distributions(
                report, rows(db, sql_file("report/token_quantiles"))
            ),
        }
        figures = {name: figure for name, figure in made.items() if figure}
        if warning := cautions.mock_warning(report):
            for figure in figures.values():
                figure.suptitle(_label(warning, 110), fontsize=8, color=_COLOURS["worse"])
    return figures


def draw(
    db: Connection, report: ReportData, formats: Sequence[str], width: float | None = None
) -> dict[str, bytes]:
    """Each figure in each format, by file name."""
    return {
        f"{name}.{kind}": _rendered(figure, kind)
        for name, figure in make_figures(db, report, width).items()
        for kind in formats
    }


@contextmanager
def _styled() -> Iterator[None]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _rendered(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    with _styled():
        figure.savefig(content, format=kind, metadata=_METADATA[kind])
    return content.getvalue()


def _label(text: str, width: int = 36) -> str:
    return textwrap.fill(one_line(text), width, max_lines=2, placeholder="...")


def _forest(report: ReportData) -> Figure | None:
    is_single = len(report.runs) == 1
    lines: list[tuple[str, Row | None]] = []
    for pooled, members in report.by_contrast():
        first = members[0][1]
        if is_single:
            lines.append((_label(wording.short(first["name"])), first))
        else:
            lines.append((_label(wording.short(first["name"])), None))
            lines += [(_label(run.label), row) for run, row in members]
            lines += [("pooled", pooled)] if pooled else []
    shown = [row for _, row in lines if row and row["n"]]
    if not shown:
        return None
    figure = Figure(figsize=(WIDTH_INCHES, 0.9 + (0.32 if is_single else 0.21) * len(lines)))
    axes = figure.subplots()
    margin = 100 * min(row["margin"] for row in shown)
    axes.axvspan(-margin, margin, color="#eeeeee", linewidth=0)
    axes.axvline(0, color="#999999", linewidth=0.8)
    notes = []
    for y, (_, row) in enumerate(lines):
        notes.append(f"{wording.effect(row)}, n = {row['n']:,}: {row['verdict']}" if row else "")
        if row and row["n"]:
            colour = _COLOURS[row["verdict"]]
            axes.hlines(y, 100 * row["ci_low"], 100 * row["ci_high"], color=colour, linewidth=1.5)
            marker = "o" if row["run_id"] else "D"
            axes.plot(100 * row["accuracy_delta"], y, marker, color=colour, markersize=5)
    axes.set_yticks(range(len(lines)), [label for label, _ in lines])
    for tick, (_, row) in zip(axes.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("normal" if row else "bold")
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.set_ylim(len(lines) - 0.5, -0.5)
    right = axes.secondary_yaxis("right")
    right.set_ticks(range(len(lines)), notes)
    for side, spine in ((axes, "left"), (right, "right")):
        side.tick_params(axis="y", length=0)
        side.spines[spine].set_visible(False)
    axes.set_xlabel(
        f"Accuracy difference in points, with 95% interval\n(shaded: within {margin:g} points)"
    )
    if is_single:
        axes.set_title(_label(report.runs[0].label, 50))
    return figure


def _panels(labels: list[str], height: float, shares_x: bool = False) -> tuple[Figure, list[Axes]]:
    """A titled panel for each label, two to a row."""
    n_columns, n_rows = min(2, len(labels)), (len(labels) + 1) // 2
    figure = Figure(figsize=(WIDTH_INCHES, height * n_rows))
    panels: list[Axes] = []
    for place, label in enumerate(labels, 1):
        first = panels[0] if panels and shares_x else None
        panels.append(
            figure.add_subplot(n_rows, n_columns, place, title=_label(label), sharex=first)
        )
    return figure, panels


def _accuracy_tokens(report: ReportData) -> Figure | None:
    scored = {
        run.label: [
            row for row in run.conditions if None not in (row["accuracy"], row["mean_total_tokens"])
        ]
        for run in report.runs
    }
    scored = {label: found for label, found in scored.items() if found}
    if not scored:
        return None
    figure, panels = _panels(list(scored), 3.2)
    marks: dict[str, Line2D] = {}
    for axes, conditions in zip(panels, scored.values(), strict=True):
        for row in conditions:
            recipe = _label(row["name"] or wording.short(row["recipe"]))
            place = list(marks).index(recipe) if recipe in marks else len(marks)
            colour, x = colormaps["tab10"](place % 10), row["mean_total_tokens"]
            if row["ci_low"] is not None:
                axes.vlines(x, 100 * row["ci_low"], 100 * row["ci_high"], color=colour, linewidth=1)
            marker = "os^vDPX"[place % 7]
            [marks[recipe]] = axes.plot(x, 100 * row["accuracy"], marker, color=colour)
        axes.set(xlabel="Mean total tokens", ylabel="Accuracy (%)")
    figure.legend(marks.values(), marks, loc="outside right center", frameon=False)
    return figure


def _token_distributions(report: ReportData, found: list[Row]) -> Figure | None:
    quantiles = {(row["run_id"], row["k"]): row["quantiles"] for row in found}
    keys = ("whislo", "q1", "med", "q3", "whishi")
    boxes = {
        run.label: [
            dict(zip(keys, five, strict=True), label=_label(condition_name(row)))
            for row in reversed(run.conditions)
            if (five := quantiles.get((run.run_id, row["k"])))
        ]
        for run in report.runs
    }
    boxes = {label: each for label, each in boxes.items() if each}
    if not boxes:
        return None
    figure, panels = _panels(list(boxes), 1 + 0.22 * max(map(len, boxes.values())), shares_x=True)
    for axes, each in zip(panels, boxes.values(), strict=True):
        median = {"color": _COLOURS["better"], "linewidth": 2}
        axes.bxp(each, orientation="horizontal", showfliers=False, widths=0.6, medianprops=median)
    figure.supxlabel("Output tokens: median, quartiles, and 5th to 95th percentile", fontsize=9)
    return figure
