"""The 2x2: accuracy under neither, either and both of two changes, with a panel for each run."""

from functools import partial

from matplotlib.axes import Axes

from irwh.report import naming, wording
from irwh.report.data import ReportData, RunSummary
from irwh.report.figures.lettering import with_minus
from irwh.report.figures.panels import (
    Scale,
    accuracy_scale,
    panel_sheets,
    plot_points,
    run_panel,
    say_empty,
)
from irwh.report.figures.sheet import BLUE, VERMILION, Mark, Paper, Sheet, not_shown
from irwh.report.titles import secondary_title
from irwh.store.db import Row

# The lines without the second change, and with it.
_MARKS: list[Mark] = [
    {"color": BLUE, "marker": "o"},
    {"color": VERMILION, "marker": "s", "linestyle": "--"},
]
_SHIFT = 0.04


def two_by_two(paper: Paper, report: ReportData, designs: list[Row]) -> list[Sheet]:
    """Runs whose changes or conditions differ go on separate sheets."""
    squares = {row["run_id"]: row for row in designs if row["design"] == "2x2"}
    alike: dict[tuple[str, ...], list[tuple[RunSummary, list[Row]]]] = {}
    for run in report.runs:
        if square := squares.get(run.run_id):
            by_k = {row["k"]: row for row in run.conditions}
            corners = [by_k[k] for k in square["ks"]]
            labels = (*map(_change_title, square["names"]), *map(naming.condition_title, corners))
            alike.setdefault(labels, []).append((run, corners))
    y = accuracy_scale([row for runs in alike.values() for _, own in runs for row in own])
    if not y:
        return []
    absent = not_shown([run for run in report.runs if run.run_id not in squares], "with no 2x2")
    sheets = []
    for (first, second, *titles), runs in alike.items():
        key = {
            f"{second}: no ({titles[0]}, {titles[1]})": _MARKS[0],
            f"{second}: yes ({titles[2]}, {titles[3]})": _MARKS[1],
        }
        panels = [
            run_panel(report, run, partial(_draw, own), _interaction_text(run, own))
            for run, own in runs
        ]
        explained = paper.explained(
            "Bars are 95% intervals; their overlap is no test."
            if any(row["ci_low"] is not None for _, own in runs for row in own)
            else "",
            f"Above each plot is the interaction in points, paired by item. {naming.MARKS_KEY}"
            if any(any(panel.remarks) for panel in panels)
            else "",
            absent,
            key=key,
        )
        x = Scale(first, (-0.3, 1.3), {0: "no", 1: "yes"})
        sheets += panel_sheets(explained, panels, x, y)
    return sheets


def _change_title(main_effect: str) -> str:
    change = main_effect.removeprefix("main effect of ")
    # Any other change begins with a condition's name, which keeps its case.
    return secondary_title(change) if change.startswith(("repeating ", "adding ")) else change


def _interaction_text(run: RunSummary, corners: list[Row]) -> str:
    weights = {row["k"]: sign for row, sign in zip(corners, [1, -1, -1, 1], strict=True)}
    for row in run.contrasts:
        if row["n"] and {term["k"]: term["weight"] for term in row["weights"]} == weights:
            return with_minus(wording.effect(row)) + naming.verdict_mark(row)
    return ""


def _draw(corners: list[Row], axes: Axes) -> None:
    if all(row["accuracy"] is None for row in corners):
        say_empty(axes)
    for pair, mark, shift in zip((corners[:2], corners[2:]), _MARKS, (-1, 1), strict=True):
        known = {x: row for x, row in enumerate(pair) if row["accuracy"] is not None}
        estimates = [(row["accuracy"], row["ci_low"], row["ci_high"]) for row in known.values()]
        plot_points(axes, [x + shift * _SHIFT for x in known], estimates, mark)
