"""Small plots in rows and columns, all on the same scales."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil, log10

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from irwh.report.data import ReportData, RunSummary
from irwh.report.figures.lettering import LINE, text_height, text_width, with_minus, wrapped
from irwh.report.figures.sheet import GAP, GREY, MARGIN, Mark, Paper, Sheet
from irwh.report.naming import cell_title
from irwh.report.paging import evenly, packed
from irwh.store.db import Row

# Amounts that span more than this factor get a logarithmic scale.
WIDE_SPAN = 10
_TICKS_HEIGHT = 0.18
_COLUMN_GAP = 0.16
_MANY_PANELS = 20


@dataclass(frozen=True)
class Scale:
    label: str
    limits: tuple[float, float]
    ticks: dict[float, str]
    is_log: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    # Lines below the title.
    remarks: Sequence[str]
    draw: Callable[[Axes], None]
    # Panels of one group share their rows, under its name.
    group: str = ""


def run_panel(
    report: ReportData, run: RunSummary, draw: Callable[[Axes], None], *remarks: str
) -> Panel:
    """In a grid, a model has a row and its cells are side by side."""
    is_twin = sum((each.model, each.cell) == (run.model, run.cell) for each in report.runs) > 1
    if is_twin or not run.cell:
        return Panel(run.label, remarks, draw, run.model if run.cell else "")
    return Panel(cell_title(report, run.cell), remarks, draw, run.model)


def linear_scale(label: str, amounts: Iterable[float], n_steps: int = 5) -> Scale:
    low, *_, high = sorted([*amounts] * 2)
    padding = 0.07 * (high - low) or 1
    low, high = low - padding, high + padding
    ticks = MaxNLocator(n_steps, steps=[1, 2, 5, 10], min_n_ticks=2).tick_values(low, high)
    shown = {tick: with_minus(f"{tick:z,g}") for tick in ticks if low <= tick <= high}
    return Scale(label, (low, high), shown)


def accuracy_scale(conditions: Sequence[Row]) -> Scale | None:
    """None if no condition has an accuracy."""
    shares = [row[column] for row in conditions for column in ("accuracy", "ci_low", "ci_high")]
    known = [100 * share for share in shares if share is not None]
    if not known:
        return None
    scale = linear_scale("Accuracy (%)", known)
    return replace(scale, ticks={at: text for at, text in scale.ticks.items() if 0 <= at <= 100})


def token_scale(label: str, counts: Sequence[float]) -> Scale:
    low, high = min(counts), max(counts)
    if low < 1 or high < WIDE_SPAN * low:
        return linear_scale(label, counts, 3)
    low, high = low / 1.25, high * 1.25
    steps = [1] if high > WIDE_SPAN**2 * low else [1, 3]
    ticks = [step * 10**power for power in range(ceil(log10(high))) for step in steps]
    shown: dict[float, str] = {
        tick: f"{tick // 1000}k" if tick >= 1000 else str(tick)
        for tick in ticks
        if low <= tick <= high
    }
    return Scale(f"{label}, log scale", (low, high), shown, is_log=True)


def plot_points(
    axes: Axes,
    xs: Sequence[float],
    estimates: Sequence[tuple[float, float | None, float | None]],
    mark: Mark,
) -> None:
    """Proportions with their intervals, in per cent."""
    bar_xs, bar_ys = [], []
    for x, (_, low, high) in zip(xs, estimates, strict=True):
        if low is not None and high is not None:
            # One broken line is drawn much faster than a line for each interval.
            bar_xs += [x, x, float("nan")]
            bar_ys += [100 * low, 100 * high, float("nan")]
    axes.plot(bar_xs, bar_ys, color=mark["color"], linewidth=0.7)
    axes.plot(xs, [100 * estimate for estimate, _, _ in estimates], **mark)


def say_empty(axes: Axes) -> None:
    axes.text(0.5, 0.5, "no data", ha="center", va="center", color=GREY, transform=axes.transAxes)


def panel_sheets(
    paper: Paper,
    panels: Sequence[Panel],
    x: Scale,
    y: Scale,
    least_width: float | None = None,
    height: float | None = None,
) -> list[Sheet]:
    """Without a `height` for the plots, it follows their width."""
    if least_width is None:
        is_crowded = panels[0].group or len(panels) > _MANY_PANELS
        least_width = 0.8 if is_crowded else 1.2
    tick_width = max(map(text_width, y.ticks.values()), default=0)
    left = MARGIN + (LINE + GAP / 2 if y.label else 0) + tick_width + GAP
    across = paper.width - MARGIN - left
    rows = _rows(panels, int(across / (least_width + _COLUMN_GAP)))
    pitch = across / max(map(len, rows))
    width = pitch - _COLUMN_GAP
    x_label = wrapped(x.label, across)
    plot_height = height or min(max(0.7 * width, 0.75), 2.6 if len(rows) == 1 else 1.5)

    def heading(panel: Panel) -> tuple[str, str]:
        remarks = [wrapped(each, pitch - GAP) for each in panel.remarks if each]
        return wrapped(panel.title, pitch - GAP, is_bold=not panel.group), "\n".join(remarks)

    def group_name(row: Sequence[Panel]) -> str:
        return wrapped(row[0].group, across, is_bold=True)

    def heading_height(row: Sequence[Panel]) -> float:
        own = max(sum(map(text_height, heading(panel))) for panel in row)
        return text_height(group_name(row)) + own + GAP / 2

    def row_height(row: Sequence[Panel]) -> float:
        return heading_height(row) + plot_height + _TICKS_HEIGHT + GAP / 2

    sheets = []
    for page in packed(rows, row_height, paper.room - text_height(x_label)):
        total = sum(map(row_height, page))
        sheet, top = paper.sheet(total + text_height(x_label)), MARGIN
        for row in page:
            plot_top = top + heading_height(row)
            sheet.text(left, top, group_name(row), va="top", weight="bold")
            title_top = top + text_height(group_name(row))
            for column, panel in enumerate(row):
                start = left + column * pitch
                title, remarks = heading(panel)
                weight = "normal" if panel.group else "bold"
                sheet.text(start, title_top, title, va="top", weight=weight)
                sheet.text(start, title_top + text_height(title), remarks, va="top")
                axes = sheet.axes(start, plot_top, width, plot_height)
                _set_scales(axes, x, y, has_y_labels=column == 0)
                panel.draw(axes)
            top += row_height(row)
        sheet.text(left + across / 2, top - GAP / 2, x_label, ha="center", va="top")
        middle = (MARGIN + heading_height(page[0]) + top - _TICKS_HEIGHT) / 2
        sheet.text(MARGIN + LINE / 2, middle, y.label, ha="center", rotation=90)
        sheets.append(sheet)
    return sheets


def _rows(panels: Sequence[Panel], most_columns: int) -> list[Sequence[Panel]]:
    groups: dict[str, list[Panel]] = {}
    for panel in panels:
        groups.setdefault(panel.group, []).append(panel)
    return [row for own in groups.values() for row in evenly(own, most_columns)]


def _set_scales(axes: Axes, x: Scale, y: Scale, has_y_labels: bool) -> None:
    if x.is_log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(list(x.ticks), x.ticks.values())
    axes.set_yticks(list(y.ticks), [text if has_y_labels else "" for text in y.ticks.values()])
    axes.set(xlim=x.limits, ylim=y.limits)
