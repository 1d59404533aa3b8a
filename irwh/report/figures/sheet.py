"""A figure as a sheet of paper. Places are in inches from its top left corner.

The figures place their own parts. Matplotlib's layout engines shrink the axes to nothing when
labels are long, and take most of the time.
"""

import io
import logging
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure as MatplotlibFigure
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D

from irwh.report.cautions import FEW_NAMED, listed
from irwh.report.data import RunSummary
from irwh.report.figures.lettering import FONT, LINE, POINTS, text_height, text_width, wrapped
from irwh.text import counted

MAX_HEIGHT = 9
MARGIN = 0.06
GAP = 0.1
# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
COLOURS = (BLUE, VERMILION, GREEN, "#CC79A7", "#E69F00", "#56B4E9")
GREY, PALE = "#555555", "#e8e8e8"
# The seventh series has the first one's colour, so its shape must be unlike a circle.
_MARKERS = "os^vP*X"
_MARK_WIDTH = 0.2
_MAX_NAME_WIDTH = 3
# For the scripts that Matplotlib's own font lacks, on Linux, macOS and Windows.
_OTHER_FONTS = ("Noto Sans CJK JP", "WenQuanYi Micro Hei", "Arial Unicode MS", "Microsoft YaHei")
_STYLE = {
    "font.size": POINTS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1,
    "lines.markersize": 4,
    "xtick.major.size": 2,
    "ytick.major.size": 2,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "pdf.fonttype": 42,
    "svg.hashsalt": "irwh",
    "svg.fonttype": "none",
    # Hinting would make text wider at some resolutions than it was measured.
    "text.hinting": "no_hinting",
    # A dollar sign in a label is a dollar sign.
    "text.parse_math": False,
}
# Without dates, the same figures give the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}

# Keyword arguments of a Matplotlib line.
Mark = dict[str, Any]


class Figure(MatplotlibFigure):
    """A Matplotlib figure that a notebook shows without pyplot."""

    def _repr_svg_(self) -> str:
        return rendered(self, "svg").decode()


@contextmanager
def styled() -> Iterator[None]:
    installed = get_font_names()
    fonts = [FONT, *(name for name in _OTHER_FONTS if name in installed), "sans-serif"]
    with style.context(["default", _STYLE, {"font.family": fonts}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        # Some of the other fonts have no bold, and Matplotlib would say so on stderr.
        log = logging.getLogger("matplotlib.font_manager")
        level = log.level
        log.setLevel(logging.ERROR)
        try:
            yield
        finally:
            log.setLevel(level)


def rendered(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    with styled():
        figure.savefig(content, format=kind, metadata=_METADATA[kind])
    return content.getvalue()


def series_marks(names: Iterable[str]) -> dict[str, Mark]:
    """A colour and a shape for each name, so that they differ in black and white too."""
    return {
        name: {"color": COLOURS[place % len(COLOURS)], "marker": _MARKERS[place % len(_MARKERS)]}
        for place, name in enumerate(dict.fromkeys(names))
    }


def not_shown(runs: Sequence[RunSummary], reason: str) -> str:
    """The sentence that accounts for the runs that a figure lacks."""
    names = listed([wrapped(run.label, _MAX_NAME_WIDTH, 2) for run in runs], FEW_NAMED)
    return f"Not shown: {counted(len(runs), 'run')} {reason} ({names})." if runs else ""


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure(figsize=(width, height))

    def text(self, x: float, y: float, text: str, **options: Any) -> None:
        if text:
            options.setdefault("va", "center")
            self.figure.text(x / self.width, 1 - y / self.height, text, linespacing=1.15, **options)

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        bottom = 1 - (y + height) / self.height
        box = (x / self.width, bottom, width / self.width, height / self.height)
        return self.figure.add_axes(box)

    def corners(self, x: float, y: float, width: float, height: float) -> list[tuple[float, float]]:
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        return [(x / self.width, 1 - y / self.height) for x, y in corners]

    def mark(self, x: float, y: float, mark: Mark) -> None:
        self.figure.add_artist(Line2D([x / self.width], [1 - y / self.height], **mark))

    def number(self, place: int, n_sheets: int) -> None:
        text, y = f"Part {place} of {n_sheets}", self.height - MARGIN - LINE / 2
        self.text(self.width - MARGIN, y, text, ha="right", color=GREY)


@dataclass(frozen=True)
class Paper:
    """What all the sheets of a figure share: the width, and the key and the notes below it."""

    width: float
    warning: str
    note: str = ""
    key: Sequence[tuple[str, Mark]] = ()

    def explained(self, *notes: str, key: Mapping[str, Mark] | None = None) -> "Paper":
        note = wrapped(" ".join(filter(None, notes)), self.inner_width, None)
        most = self.inner_width - _MARK_WIDTH - GAP
        named = [(wrapped(name, most, 2), mark) for name, mark in (key or {}).items()]
        return replace(self, note=note, key=named)

    @property
    def inner_width(self) -> float:
        return self.width - 2 * MARGIN

    @property
    def room(self) -> float:
        """The most height that a sheet has for its drawing."""
        return MAX_HEIGHT - MARGIN - self._footer_height

    def sheet(self, height: float) -> Sheet:
        """A sheet whose drawing starts at `MARGIN` and is this tall."""
        sheet = Sheet(self.width, MARGIN + height + self._footer_height)
        y = MARGIN + height + GAP / 2
        for line in self._key_lines:
            height = max(text_height(name) for _, name, _ in line)
            for x, name, mark in line:
                sheet.mark(x + _MARK_WIDTH / 3, y + height / 2, mark)
                sheet.text(x + _MARK_WIDTH, y + height / 2, name)
            y += height
        y += GAP / 2
        sheet.text(MARGIN, y, self.note, va="top", color=GREY)
        sheet.text(MARGIN, y + text_height(self.note), self._warning, va="top", weight="bold")
        return sheet

    @property
    def _warning(self) -> str:
        return wrapped(self.warning, self.inner_width, 6, is_bold=True)

    @property
    def _key_lines(self) -> list[list[tuple[float, str, Mark]]]:
        lines: list[list[tuple[float, str, Mark]]] = []
        x = self.width
        for name, mark in self.key:
            size = _MARK_WIDTH + text_width(name) + GAP
            if x + size > self.width - MARGIN:
                lines.append([])
                x = MARGIN
            lines[-1].append((x, name, mark))
            x += size
        return lines

    @property
    def _footer_height(self) -> float:
        key = sum(max(text_height(name) for _, name, _ in line) for line in self._key_lines)
        # The last line is for the sheet's number.
        return GAP + key + text_height(self.note) + text_height(self._warning) + LINE + MARGIN
