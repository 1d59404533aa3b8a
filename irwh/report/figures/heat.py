"""The heat table: every run's effects, as models by contrasts or by cells of the grid."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap

from irwh.report import naming, wording
from irwh.report.data import ReportData
from irwh.report.figures.lettering import LINE, text_height, text_width, with_minus, wrapped
from irwh.report.figures.sheet import GAP, MARGIN, Paper, Sheet, not_shown
from irwh.report.paging import evenly, packed
from irwh.store.db import Row

# Light enough at both ends for black text.
_SHADES = LinearSegmentedColormap.from_list("effect", ["#EE9A5C", "#fafafa", "#62AEDA"])
_WITHHELD_SHADE = "#d9d9d9"
_MAX_COLUMN_WIDTH = 1.4
# What the rows' names keep before the columns take the rest.
_LABEL_WIDTH = 1.05
# A column is widened up to this, so that no word of its name is split.
_WHOLE_WORD_WIDTH = 0.8
# A smaller effect does not get the deepest shade, even if it is the largest.
_LEAST_EXTREME = 0.1

# The contrasts of one table, by the names of their row and column.
Grid = dict[str, dict[str, Row]]


@dataclass(frozen=True)
class Block:
    """As much of a table as fits across and down a sheet."""

    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, dict[str, Row]]]


def heat_table(paper: Paper, report: ReportData) -> list[Sheet]:
    grids = _grids(report)
    contrasts = [each for grid in grids.values() for row in grid.values() for each in row.values()]
    if len(report.runs) == 1 or not any(each["n"] for each in contrasts):
        return []
    drawn = {each["run_id"] for each in contrasts}
    has_left_out = any(each["left_out"] and each["n"] for each in contrasts)
    paper = paper.explained(
        "Accuracy difference in points, paired by item, above its 95% interval. Blue is a gain, "
        "orange a loss and grey withheld.",
        naming.MARKS_KEY,
        "† left out of the pool." if has_left_out else "",
        not_shown([run for run in report.runs if run.run_id not in drawn], "with no contrast"),
    )
    return _Heat(paper, grids, contrasts).sheets()


def _grids(report: ReportData) -> dict[str, Grid]:
    """A table for each cell, or for each contrast if the cells make the better columns."""
    names, by_signature = naming.names_in_cell(report), report.by_signature()
    # Trends and interactions are on other scales, and have figures of their own.
    compared = [pools for pools in by_signature.values() if not _is_secondary(pools[0][1][0][1])]
    has_cell_columns = "dataset" in report.factors or len(report.cells) > len(compared)
    grids: dict[str, Grid] = {}
    titles: list[str] = []
    for pools in compared:
        title = naming.contrast_title(pools[0][1][0][1])
        titles.append(title)
        # Two contrasts can have one name, where their runs word a part differently.
        title += f" ({titles.count(title)})" if titles.count(title) > 1 else ""
        for pool in pools:
            pooled, members = pool
            cell = naming.cell_title(report, members[0][0].cell)
            named = [(names[run.run_id], row) for run, row in members]
            named += [(naming.pool_name(pool, pools), pooled)] if pooled else []
            for name, contrast in named:
                if len(report.models) == 1 and cell:
                    table, row, column = name, cell, title
                elif has_cell_columns and cell:
                    table, row, column = title, name, cell
                else:
                    table, row, column = cell, name, title
                grids.setdefault(table, {}).setdefault(row, {})[column] = contrast
    return grids


def _is_secondary(contrast: Row) -> bool:
    return contrast["kind"] in ("trend", "main effect", "interaction")


def _cell_text(contrast: Row) -> str:
    if not contrast["n"]:
        return "no data"
    marks = naming.verdict_mark(contrast) + ("†" if contrast["left_out"] else "")
    bounds = wording.interval(contrast["ci_low"], contrast["ci_high"]).replace("+", "").strip(" []")
    return with_minus(f"{wording.points(contrast['accuracy_delta'])}{marks}\n{bounds}".strip())


class _Heat:
    def __init__(self, paper: Paper, grids: dict[str, Grid], contrasts: list[Row]) -> None:
        self.paper, self.grids = paper, grids
        self.extreme = max(_LEAST_EXTREME, *(abs(row["accuracy_delta"] or 0) for row in contrasts))
        least = max(text_width(_cell_text(each)) for each in contrasts) + GAP / 2
        names = {column for grid in grids.values() for column in self._columns(grid)}
        words = [word for name in names for word in name.split()]
        least = max(least, min(max(map(text_width, words)) + GAP / 2, _WHOLE_WORD_WIDTH))
        longest = max(text_width(name) for grid in grids.values() for name in grid)
        free = paper.inner_width - GAP / 2
        widest = max(map(self._columns, grids.values()), key=len)
        self.n_across = len(evenly(widest, int((free - min(longest, _LABEL_WIDTH)) / least))[0])
        self.label_width = min(longest, free - self.n_across * least, 0.4 * free)
        self.column_width = min((free - self.label_width) / self.n_across, _MAX_COLUMN_WIDTH)

    @staticmethod
    def _columns(grid: Grid) -> list[str]:
        return list(dict.fromkeys(column for row in grid.values() for column in row))

    def _title(self, title: str) -> str:
        return wrapped(title, self.paper.inner_width, is_bold=True)

    def _column_label(self, column: str) -> str:
        return wrapped(column, self.column_width - GAP / 2, 6)

    def _head_height(self, title: str, columns: Sequence[str]) -> float:
        labels = max(text_height(self._column_label(column)) for column in columns)
        return text_height(self._title(title)) + labels + 0.03

    def _row_height(self, row: tuple[str, dict[str, Row]]) -> float:
        return max(2 * LINE, text_height(wrapped(row[0], self.label_width))) + 0.02

    def _height(self, block: Block) -> float:
        rows = sum(map(self._row_height, block.rows))
        return self._head_height(block.title, block.columns) + rows + GAP

    def sheets(self) -> list[Sheet]:
        blocks = []
        for title, grid in self.grids.items():
            # The pooled rows go last.
            rows = sorted(grid.items(), key=lambda row: not next(iter(row[1].values()))["run_id"])
            for columns in evenly(self._columns(grid), self.n_across):
                room = self.paper.room - self._head_height(title, columns) - GAP
                parts = packed(rows, self._row_height, room)
                blocks += [Block(title, columns, part) for part in parts]
        sheets = []
        for page in packed(blocks, self._height, self.paper.room):
            sheet, top = self.paper.sheet(sum(map(self._height, page)) - GAP), MARGIN
            for block in page:
                self._draw(sheet, top, block)
                top += self._height(block)
            sheets.append(sheet)
        return sheets

    def _draw(self, sheet: Sheet, top: float, block: Block) -> None:
        left, width = MARGIN + self.label_width + GAP / 2, self.column_width
        sheet.text(MARGIN, top, self._title(block.title), va="top", weight="bold")
        top += self._head_height(block.title, block.columns)
        for place, column in enumerate(block.columns):
            x = left + (place + 0.5) * width
            sheet.text(x, top - 0.02, self._column_label(column), ha="center", va="bottom")
        boxes, shades = [], []
        for name, contrasts in block.rows:
            height = self._row_height((name, contrasts))
            sheet.text(MARGIN, top + height / 2, wrapped(name, self.label_width))
            for place, column in enumerate(block.columns):
                x, contrast = left + place * width, contrasts.get(column)
                text = _cell_text(contrast) if contrast else "-"
                sheet.text(x + width / 2, top + height / 2, text, ha="center")
                if contrast and contrast["n"]:
                    boxes.append(sheet.corners(x, top, width, height))
                    share = (1 + contrast["accuracy_delta"] / self.extreme) / 2
                    is_withheld = naming.withheld_reason(contrast)
                    shades.append(_WITHHELD_SHADE if is_withheld else _SHADES(share))
            top += height
        sheet.figure.add_artist(PolyCollection(boxes, facecolors=shades, edgecolors="white"))
