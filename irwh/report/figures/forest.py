"""The forest plot: each contrast's effect on accuracy, with its interval and verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from irwh.report import naming, wording
from irwh.report.data import Pool, ReportData
from irwh.report.figures.lettering import LINE, text_height, text_width, with_minus, wrapped
from irwh.report.figures.panels import linear_scale
from irwh.report.figures.sheet import (
    BLUE,
    GAP,
    GREEN,
    GREY,
    MARGIN,
    PALE,
    VERMILION,
    Mark,
    Paper,
    Sheet,
    not_shown,
)
from irwh.report.paging import packed
from irwh.store.db import Row

# A narrower figure has a mark in place of the columns for n and the verdict.
WIDE = 6
_COLOURS = {"better": BLUE, "worse": VERMILION, "equivalent": GREEN, "inconclusive": GREY}
_HEADER_HEIGHT = LINE + 0.04
_AXIS_HEIGHT = 0.2 + LINE
_OWN_MARK: Mark = {"marker": "|", "color": "#999999", "markersize": 6, "linestyle": ""}
_OWN_WITHHELD_MARK = _OWN_MARK | {"marker": "x", "markersize": 3.5}


@dataclass(frozen=True)
class Line:
    label: str
    # None for a heading.
    contrast: Row | None = None
    # The runs' own contrasts, where they have no lines of their own.
    members: Sequence[Row] = ()


def forest(paper: Paper, report: ReportData) -> list[Sheet]:
    """With a line for each run if those fit one sheet, and otherwise for each pool."""
    if not any(row["n"] for run in report.runs for row in run.contrasts):
        return []
    plot = _Forest(paper, report, _groups(report, has_run_lines=True))
    if len(plot.pages()) > 1:
        plot = _Forest(paper, report, _groups(report, has_run_lines=False))
    return [plot.sheet(lines) for lines in plot.pages()]


def _groups(report: ReportData, has_run_lines: bool) -> list[list[Line]]:
    """The lines of each contrast, under its heading if there are several."""
    groups = []
    for pools in report.by_signature().values():
        title = naming.contrast_title(pools[0][1][0][1])
        lines = [line for pool in pools for line in _pool_lines(pool, pools, has_run_lines)]
        if len(report.runs) == 1 or [line.label for line in lines] == ["pooled"]:
            groups.append([Line(title, line.contrast, line.members) for line in lines])
        else:
            groups.append([Line(title), *lines])
    return groups


def _pool_lines(pool: Pool, pools: list[Pool], has_run_lines: bool) -> list[Line]:
    pooled, members = pool
    own = [
        Line(run.label + (f", not pooled: {row['left_out']}" if row.get("left_out") else ""), row)
        for run, row in members
    ]
    if not pooled or not pooled["n"]:
        return own
    name, cell = naming.pool_name(pool, pools), members[0][0].cell
    if has_run_lines:
        return [*own, Line(f"{name} ({cell})" if cell else name, pooled)]
    kept = [row for _, row in members if not row["left_out"]]
    return [Line(naming.pool_title(pool, pools), pooled, kept)]


def _mark(contrast: Row) -> Mark:
    colour = _COLOURS[contrast["verdict"]]
    if naming.withheld_reason(contrast):
        return {"marker": "x", "color": "black", "markersize": 4.5}
    fill = "white" if contrast["verdict"] == "inconclusive" else colour
    return {"marker": "o" if contrast["run_id"] else "D", "color": colour, "markerfacecolor": fill}


class _Forest:
    def __init__(self, paper: Paper, report: ReportData, groups: list[list[Line]]) -> None:
        self.groups = groups
        self.is_wide = paper.width >= WIDE
        lines = [line for group in groups for line in group]
        contrasts = [line.contrast for line in lines if line.contrast]
        members = [row for line in lines for row in line.members]
        self.paper = self._explained(paper, report, contrasts, members)
        amounts = [
            100 * amount
            for row in contrasts
            for amount in (row["ci_low"], row["ci_high"], row["margin"], -row["margin"])
            if amount is not None
        ]
        amounts += [100 * row["accuracy_delta"] for row in members if row["n"]]
        self.scale = linear_scale("Accuracy difference (points)", amounts, 6 if self.is_wide else 3)
        self.header = ["points [95% CI]", *(["n", "verdict"] if self.is_wide else [])]
        columns = zip(self.header, *map(self._cells, contrasts), strict=True)
        self.sizes = [max(map(text_width, column)) + GAP for column in columns]
        free = paper.inner_width - sum(self.sizes)
        longest = max(text_width(line.label) for line in lines if line.contrast)
        self.label_width = min(longest, 0.5 * free)
        self.plot_width = free - self.label_width - GAP
        # A few lines can have more air.
        self.spacing = 0.07 if len(lines) <= 24 else 0.005

    def _explained(
        self, paper: Paper, report: ReportData, contrasts: list[Row], members: list[Row]
    ) -> Paper:
        key: dict[str, Mark] = {}
        if any(not row["run_id"] for row in contrasts):
            key["pooled over models"] = {"marker": "D", "color": GREY, "markerfacecolor": "white"}
        if members:
            key["one model's own effect"] = _OWN_MARK
        if any(row["withheld"] for row in members):
            key["the same, withheld"] = _OWN_WITHHELD_MARK
        if withheld := [row for row in contrasts if naming.withheld_reason(row)]:
            key["verdict withheld"] = _mark(withheld[0])
        drawn = {row["run_id"] for row in [*contrasts, *members]}
        absent = [run for run in report.runs if run.run_id not in drawn]
        partly = [
            run
            for run in report.runs
            if members and run.run_id in drawn and any(row["left_out"] for row in run.contrasts)
        ]
        return paper.explained(
            f"{report.runs[0].label}." if len(report.runs) == 1 else "",
            "Paired by item. Shaded: the equivalence margin. Verdicts allow for the number of "
            "tests, so an interval that misses zero can be inconclusive.",
            "" if self.is_wide else naming.MARKS_KEY,
            not_shown([run for run in absent if not run.contrasts], "with no contrast"),
            not_shown([run for run in absent if run.contrasts], "left out of the pools"),
            not_shown(partly, "in the pools that they were left out of"),
            key=key,
        )

    def _cells(self, contrast: Row) -> list[str]:
        effect = with_minus(wording.effect(contrast)) if contrast["n"] else "no data"
        if not self.is_wide:
            return [effect + naming.verdict_mark(contrast)]
        return [effect, f"{contrast['n']:,}", naming.contrast_verdict(contrast)]

    def _label(self, line: Line) -> str:
        if line.contrast:
            return wrapped(line.label, self.label_width, 4)
        return wrapped(line.label, self.paper.inner_width, is_bold=True)

    def _height(self, line: Line) -> float:
        return text_height(self._label(line)) + self.spacing + (0 if line.contrast else 0.04)

    def pages(self) -> list[list[Line]]:
        """A contrast is split only if it is too long for a sheet, and then repeats its heading."""
        room = self.paper.room - _HEADER_HEIGHT - _AXIS_HEIGHT
        parts = [
            [first, *lines]
            for first, *rest in self.groups
            for lines in packed(rest, self._height, room - self._height(first)) or [[]]
        ]
        pages = packed(parts, lambda part: sum(map(self._height, part)), room)
        return [[line for part in page for line in part] for page in pages]

    def sheet(self, lines: list[Line]) -> Sheet:
        height, top = sum(map(self._height, lines)), MARGIN + _HEADER_HEIGHT
        sheet = self.paper.sheet(_HEADER_HEIGHT + height + _AXIS_HEIGHT)
        left = MARGIN + self.label_width + GAP
        axes = sheet.axes(left, top, self.plot_width, height)
        axes.set_xticks(list(self.scale.ticks), self.scale.ticks.values())
        axes.set(xlim=self.scale.limits, ylim=(top + height, top), yticks=[])
        axes.spines["left"].set_visible(False)
        label_y = top + height + _AXIS_HEIGHT - LINE / 2
        sheet.text(left + self.plot_width / 2, label_y, self.scale.label, ha="center")
        self._write_cells(sheet, MARGIN + LINE / 2, self.header, GREY)
        bands = []
        for line in lines:
            size = self._height(line)
            y = top + size / 2
            if line.contrast:
                sheet.text(MARGIN, y, self._label(line))
                self._write_cells(sheet, y, self._cells(line.contrast), "black")
                _plot(axes, y, line.contrast, line.members)
                bands += [(edge, 100 * line.contrast["margin"]) for edge in (top, top + size)]
            else:
                sheet.text(MARGIN, y + 0.02, self._label(line), weight="bold")
                bands.append((top, float("nan")))
            top += size
        edges, margins = zip(*bands, strict=True)
        axes.fill_betweenx(edges, [-each for each in margins], margins, color=PALE, lw=0, zorder=0)
        axes.plot([0 * each for each in margins], edges, color="#888888", lw=0.6, zorder=1)
        return sheet

    def _write_cells(self, sheet: Sheet, y: float, cells: list[str], colour: str) -> None:
        x = MARGIN + self.label_width + GAP + self.plot_width
        for title, cell, size in zip(self.header, cells, self.sizes, strict=True):
            if title == "verdict":
                sheet.text(x + GAP, y, cell, color=colour)
            else:
                sheet.text(x + size, y, cell, ha="right", color=colour)
            x += size


def _plot(axes: Axes, y: float, contrast: Row, members: Sequence[Row]) -> None:
    for is_withheld, own_mark in ((False, _OWN_MARK), (True, _OWN_WITHHELD_MARK)):
        own = [row for row in members if row["n"] and bool(row["withheld"]) == is_withheld]
        if own:
            axes.plot([100 * row["accuracy_delta"] for row in own], [y] * len(own), **own_mark)
    if contrast["n"]:
        mark = _mark(contrast)
        if contrast["ci_low"] is not None:
            axes.plot([100 * contrast["ci_low"], 100 * contrast["ci_high"]], [y, y], mark["color"])
        axes.plot(100 * contrast["accuracy_delta"], y, **mark)
