"""Accuracy against tokens, and the spread of output tokens, with a panel for each run."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes

from irwh.report import naming
from irwh.report.data import ReportData
from irwh.report.figures.lettering import LINE, wrapped
from irwh.report.figures.panels import (
    Scale,
    accuracy_scale,
    panel_sheets,
    plot_points,
    run_panel,
    say_empty,
    token_scale,
)
from irwh.report.figures.sheet import BLUE, GREY, Mark, Paper, Sheet, series_marks
from irwh.report.paging import evenly
from irwh.store.db import Row

# With more conditions than this, a figure is drawn for each so many.
MAX_CONDITIONS = 20


def _titles_in_turn(report: ReportData) -> list[Sequence[str]]:
    found = (naming.condition_title(row) for run in report.runs for row in run.conditions)
    return evenly(list(dict.fromkeys(found)), MAX_CONDITIONS)


def accuracy_tokens(paper: Paper, report: ReportData) -> list[Sheet]:
    scored = {
        run.run_id: [
            row for row in run.conditions if None not in (row["accuracy"], row["mean_total_tokens"])
        ]
        for run in report.runs
    }
    conditions = [row for own in scored.values() for row in own]
    if not (y := accuracy_scale(conditions)):
        return []
    x = token_scale("Mean tokens, in and out", [row["mean_total_tokens"] for row in conditions])
    notes = []
    if any(row["ci_low"] is not None for row in conditions):
        notes.append("Bars are 95% intervals; their overlap is no test.")
    if any(run.settings["stop_when_decided"] for run in report.runs):
        notes.append("A run that can stop early has no intervals for accuracy.")
    sheets = []
    for titles in _titles_in_turn(report):
        marks = series_marks(titles)
        panels = [
            run_panel(report, run, partial(_draw_points, scored[run.run_id], marks))
            for run in report.runs
        ]
        sheets += panel_sheets(paper.explained(*notes, key=marks), panels, x, y)
    return sheets


def _draw_points(conditions: list[Row], marks: dict[str, Mark], axes: Axes) -> None:
    if not conditions:
        say_empty(axes)
    for row in conditions:
        if mark := marks.get(naming.condition_title(row)):
            estimate = (row["accuracy"], row["ci_low"], row["ci_high"])
            plot_points(axes, [row["mean_total_tokens"]], [estimate], mark)


def token_distributions(paper: Paper, report: ReportData, found: list[Row]) -> list[Sheet]:
    if not found:
        return []
    quantiles = {(row["run_id"], row["k"]): row["quantiles"] for row in found}
    x = token_scale("Output tokens", [count for five in quantiles.values() for count in five])
    paper = paper.explained(
        "The median, the quartiles, and the 5th to 95th percentile. Output tokens include "
        "reasoning, and cannot pass max_tokens."
    )
    sheets = []
    for titles in _titles_in_turn(report):
        panels = []
        for run in report.runs:
            boxes = {
                titles.index(title): five
                for row in run.conditions
                if (title := naming.condition_title(row)) in titles
                and (five := quantiles.get((run.run_id, row["k"])))
            }
            panels.append(run_panel(report, run, partial(_draw_boxes, boxes)))
        labels: dict[float, str] = {
            place: wrapped(title, paper.width / 4, 2) for place, title in enumerate(titles)
        }
        y = Scale("", (len(titles) - 0.5, -0.5), labels)
        n_lines = 2 if len(report.runs) == 1 or "\n" in "".join(labels.values()) else 1
        height = max(len(titles) * n_lines * LINE, 0.4)
        sheets += panel_sheets(paper, panels, x, y, height=height)
    return sheets


def _draw_boxes(boxes: dict[int, list[float]], axes: Axes) -> None:
    if not boxes:
        say_empty(axes)
        return
    low, first, median, third, high = zip(*boxes.values(), strict=True)
    axes.hlines(list(boxes), low, high, color=GREY, linewidth=0.7)
    axes.hlines(list(boxes), first, third, color=BLUE, linewidth=4.5)
    axes.plot(median, list(boxes), "|", color="black", markersize=6.5)
