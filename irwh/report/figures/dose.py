"""The dose curve: accuracy against the number of copies, with a panel for each cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import log2

from matplotlib.axes import Axes

from irwh.report import naming, wording
from irwh.report.data import ReportData, RunSummary, grouped
from irwh.report.figures.lettering import with_minus
from irwh.report.figures.panels import (
    Panel,
    Scale,
    linear_scale,
    panel_sheets,
    plot_points,
    say_empty,
)
from irwh.report.figures.sheet import BLUE, COLOURS, Mark, Paper, Sheet, not_shown, series_marks
from irwh.report.titles import secondary_title
from irwh.store.db import Row

_POOLED_MARK: Mark = {"color": "black", "marker": "D", "linewidth": 1.5}
_CROWD_MARK: Mark = {"color": "#bbbbbb", "linewidth": 0.6}
_MAX_TICKS = 8

# An estimate, its bounds and the mark of its verdict.
Point = tuple[float, float | None, float | None, str]


@dataclass(frozen=True)
class Series:
    """One run's conditions that differ only in their copies of some parts."""

    run: RunSummary
    name: str
    ks: list[int]
    copies: list[int]

    @property
    def changes(self) -> dict[int, Row]:
        """By number of copies, the contrast with one copy, where the run has it."""
        pairs = {row["k"]: row for row in self.run.contrasts if row["baseline_k"] == self.ks[0]}
        return {n: pairs[k] for n, k in zip(self.copies, self.ks, strict=True) if k in pairs}

    @property
    def conditions(self) -> dict[int, Row]:
        by_k = {row["k"]: row for row in self.run.conditions}
        return {n: by_k[k] for n, k in zip(self.copies, self.ks, strict=True)}

    @property
    def trend(self) -> Row | None:
        return next((row for row in self.run.contrasts if row["name"] == self.name), None)


@dataclass(frozen=True)
class Curve:
    # By number of copies.
    points: dict[int, Point]
    mark: Mark


def dose_curve(paper: Paper, report: ReportData, designs: list[Row]) -> list[Sheet]:
    own = grouped((row for row in designs if row["design"] == "dose"), "run_id")
    found = [
        Series(run, row["names"][0], row["ks"], row["copies"])
        for run in report.runs
        for row in own.get(run.run_id, [])
    ]
    # Named contrasts can replace the pairs, which leaves the accuracies.
    is_paired = all(len(each.changes) == len(each.ks) - 1 for each in found)
    names = naming.names_in_cell(report)
    marks = series_marks(names[each.run.run_id] for each in found)
    # Too many models to tell apart stand behind their pool, or get a panel each.
    is_crowd = len(marks) > len(COLOURS)
    pooled = {row["pool_id"]: row for row in report.pooled if row["n"]}
    groups: dict[object, list[Series]] = {}
    for each in found:
        pools = tuple(row.get("pool_id") for row in each.changes.values())
        is_in_pool = is_paired and all(pool_id in pooled for pool_id in pools)
        is_alone = is_crowd and not is_in_pool
        key = (
            _series_title(each),
            each.run.cell,
            is_in_pool and pools,
            is_alone and each.run.run_id,
        )
        groups.setdefault(key, []).append(each)
    panels, drawn, legend = [], [], dict[str, Mark]()
    for group in groups.values():
        curves, first = [], group[0]
        pools_of = {n: pooled.get(row.get("pool_id")) for n, row in first.changes.items()}
        pool = {n: row for n, row in pools_of.items() if row} if is_paired else {}
        has_pool = len(pool) == len(first.ks) - 1
        for each in group:
            name = names[each.run.run_id]
            points = _changes(each.changes) if is_paired else _accuracies(each.conditions)
            if len(group) == 1:
                mark = {"color": BLUE, "marker": "o"} if is_crowd else marks[name]
            elif is_crowd:
                points = {n: (point[0], None, None, "") for n, point in points.items()}
                mark, legend["one model, without intervals"] = (
                    _CROWD_MARK,
                    _CROWD_MARK | {"marker": "_"},
                )
            else:
                mark = legend[name] = marks[name]
            curves.append(Curve(points, mark))
        if has_pool:
            curves.append(Curve(_changes(pool), _POOLED_MARK))
        whose = first.run.label if len(group) == 1 else first.run.cell
        draw = partial(_draw, curves, is_paired)
        panels.append(
            Panel(
                whose, [_trend_text(group, pooled if has_pool else {})], draw, _series_title(first)
            )
        )
        drawn += curves
    amounts = [
        100 * amount
        for curve in drawn
        for *estimate, _ in curve.points.values()
        for amount in estimate
        if isinstance(amount, int | float)
    ]
    if not amounts:
        return []
    if any(curve.mark is _POOLED_MARK for curve in drawn):
        legend["pooled over models"] = _POOLED_MARK
    paper = paper.explained(
        f"Each point is paired by item with one copy, and has its 95% interval. {naming.MARKS_KEY}"
        if is_paired
        else "Bars are 95% intervals. Their overlap is no test.",
        not_shown([run for run in report.runs if run.run_id not in own], "with no dose series"),
        not_shown(_unanswered(found), "with no answers"),
        key=legend,
    )
    y = linear_scale("Change (points)" if is_paired else "Accuracy (%)", amounts, 5)
    return panel_sheets(paper, panels, _copies_scale(found), y, least_width=1.9)


def _changes(contrasts: dict[int, Row]) -> dict[int, Point]:
    points = {
        n: (row["accuracy_delta"], row["ci_low"], row["ci_high"], naming.verdict_mark(row))
        for n, row in contrasts.items()
        if row["n"]
    }
    return {1: (0.0, None, None, ""), **points} if points else {}


def _accuracies(
    conditions: dict[int, Row],
) -> dict[int, Point]:
    return {
        n: (row["accuracy"], row["ci_low"], row["ci_high"], "")
        for n, row in conditions.items()
        if row["accuracy"] is not None
    }


def _unanswered(found: list[Series]) -> list[RunSummary]:
    runs = {each.run.run_id: each.run for each in found if not _accuracies(each.conditions)}
    return list(runs.values())


def _series_title(series: Series) -> str:
    titles = ", ".join(map(naming.condition_title, series.conditions.values()))
    return f"{secondary_title(series.name.removeprefix('trend over '))}: {titles}"


def _trend_text(group: list[Series], pooled: dict[int, Row]) -> str:
    trend = group[0].trend
    if trend and len(group) > 1:
        trend = pooled.get(trend["pool_id"])
    if not trend or not trend["n"]:
        return ""
    whose = "Trend" if len(group) == 1 else "Pooled trend"
    size = with_minus(wording.effect(trend))
    return f"{whose} per doubling: {size}, {naming.contrast_verdict(trend)}"


def _copies_scale(found: list[Series]) -> Scale:
    copies = sorted({n for each in found for n in each.copies})
    span, ticks = log2(copies[-1]), {0.0: "1"}
    for n in copies:
        if log2(n) - max(ticks) >= span / _MAX_TICKS:
            ticks[log2(n)] = str(n)
    return Scale("Copies, log scale", (-0.08 * span, 1.1 * span), ticks)


def _draw(curves: Sequence[Curve], is_paired: bool, axes: Axes) -> None:
    if not any(curve.points for curve in curves):
        say_empty(axes)
    elif is_paired:
        axes.axhline(0, color="#888888", linewidth=0.6)
    apart = [curve for curve in curves if curve.mark is not _CROWD_MARK]
    step = min(0.022, 0.1 / len(apart)) * axes.get_xlim()[1]
    for curve in curves:
        # Side by side, so that the intervals do not hide each other.
        shift = step * (apart.index(curve) - (len(apart) - 1) / 2) if curve in apart else 0
        xs = [log2(n) + (shift if n > 1 or not is_paired else 0) for n in curve.points]
        plot_points(axes, xs, [point[:3] for point in curve.points.values()], curve.mark)
        for x, (estimate, _, high, mark) in zip(xs, curve.points.values(), strict=True):
            if mark:
                y = 100 * (estimate if high is None else high)
                axes.text(x, y, mark, ha="center", va="baseline" if mark == "*" else "bottom")
