"""Text and tables as LaTeX that pdflatex sets inside the margins of a plain article.

The package booktabs is all that it needs. Lengths are in points, and are estimated from above.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from math import ceil

from irwh.report.layout import Table
from irwh.report.paging import packed
from irwh.text import one_line

# The text block of the class article at its default size, less a little.
PAGE_WIDTH, PAGE_HEIGHT = 343, 530
_TYPE_SIZE, _LINE_HEIGHT = 8, 10
_COLUMN_GAP = 6
_RULES_HEIGHT = 22
_LEAST_LABEL_WIDTH = 70
# Words wrap at this width where room is short, and a long heading at the next.
_WORDS_WIDTH, _MAX_HEADER_WIDTH = 48, 84
_MAX_WORD_CHARS = 16

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_GREEK += " pi rho sigma tau upsilon phi chi psi omega"
_GREEK += " Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_COMMANDS = (
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\texttt{\char18}",
        "\N{MINUS SIGN}": "$-$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
        "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    }
    | {
        letter: f"$\\{name}$"
        for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)
    }
)
# What pdflatex has beyond ASCII without any package: these letters and signs, and these accents.
_LETTERS = "ßæÆœŒøØłŁ£§°±…\u2013\u2014\u2018\u2019\u201c\u201d"
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
# A document that can set other scripts defines the command first, as {#1}.
_OTHER_SCRIPTS = r"\providecommand{\unicodetext}[2]{#2}"
# In ems, for Computer Modern at 8 points.
_WIDTHS = {
    letter: width
    for letters, width in {
        " ": 0.36,
        "il.,:;![]'|": 0.3,
        "fj": 0.33,
        "()rst": 0.42,
        "cez": 0.48,
        "0123456789ago{}/*$?": 0.535,
        "bdhknpquvxy_": 0.595,
        "mM%#&": 0.98,
        "W": 1.1,
    }.items()
    for letter in letters
}
_OTHER_WIDTH = 0.84


@cache
def _command(letter: str) -> str | None:
    """None if pdflatex cannot set the letter."""
    if letter in _COMMANDS or letter.isascii() or letter in _LETTERS:
        return _COMMANDS.get(letter, letter)
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        dotless = r"\i" if base == "i" else base
        return f"\\{_ACCENTS[accents[0]]}{{{dotless}}}"
    return None


def _is_known(letter: str) -> bool:
    return _command(letter) is not None


def _code_points(letters: str) -> str:
    return " ".join(f"U+{ord(letter):04X}" for letter in letters)


def _pieces(text: str) -> list[str]:
    """The text, cut wherever a line may end. In a piece, pdflatex has every letter or none."""
    text = unicodedata.normalize("NFC", one_line(text))
    pieces = re.findall(r"\S+ ?", text)
    # A long word breaks after a sign, or else anywhere.
    for pattern in (r".+?(?:(?<=\D)[/_,=](?! )|(?<=\w)-|$)", r".{1,4} ?"):
        pieces = [
            part
            for piece in pieces
            for part in (re.findall(pattern, piece) if len(piece) > _MAX_WORD_CHARS else [piece])
        ]
    return ["".join(run) for piece in pieces for _, run in groupby(piece, _is_known)]


def escaped(text: str) -> str:
    """Text that stays text, and whose long names can break across lines."""

    def piece(letters: str) -> str:
        if all(map(_is_known, letters)):
            return "".join(str(_command(letter)) for letter in letters)
        return rf"\unicodetext{{{letters}}}{{{_code_points(letters)}}}"

    first, *rest = _pieces(re.sub(r"(?<![\w-])-(?=\d)", "\N{MINUS SIGN}", text)) or [""]
    written = piece(first)
    for each in rest:
        written += ("" if written.endswith(" ") else r"\allowbreak{}") + piece(each)
    # Two hyphens would become a dash.
    return re.sub("-(?=-)", "-{}", written)


def paragraph(text: str) -> str:
    return "\n".join([*_definitions(text), rf"{{\sloppy {escaped(text)}\par}}"]) + "\n"


def _definitions(text: str) -> list[str]:
    return [_OTHER_SCRIPTS] if r"\unicodetext{" in escaped(text) else []


def _width(text: str) -> float:
    printed = (letter if _command(letter) else f"{_code_points(letter)} " for letter in text)
    return _TYPE_SIZE * sum(_WIDTHS.get(letter, _OTHER_WIDTH) for letter in "".join(printed))


def _n_lines(text: str, width: float) -> int:
    pieces = [part for piece in _pieces(text) for part in _unbreakable(piece)]
    return len(packed(pieces, _width, width + _width(" "))) or 1


def _unbreakable(piece: str) -> list[str]:
    """Code points are words of their own."""
    return [piece] if _is_known(piece[0]) else list(piece)


def _narrowest(text: str) -> float:
    return max(
        [0, *(_width(part.strip()) for each in _pieces(text) for part in _unbreakable(each))]
    )


@dataclass(frozen=True)
class _Columns:
    """Some columns of a table beside its first, with the width of each."""

    places: list[int]
    widths: list[float]
    gap: float
    n_labels: int

    @property
    def width(self) -> float:
        return sum(self.widths) + self.gap * (len(self.widths) - 1)

    def height(self, row: list[str]) -> float:
        if len(row) == 1:
            return _LINE_HEIGHT * _n_lines(row[0], self.width) + 6
        cells = zip(self.places, self.widths, strict=True)
        return _LINE_HEIGHT * max(_n_lines(row[place], width) for place, width in cells)

    def line(self, row: list[str], position: str = "t") -> str:
        if len(row) == 1:
            heading = _box(rf"\itshape {escaped(row[0])}", self.width, "raggedright", "t")
            return (
                rf"\addlinespace\multicolumn{{{len(self.places)}}}{{@{{}}l@{{}}}}{{{heading}}} \\"
            )
        cells = []
        for place, width in zip(self.places, self.widths, strict=True):
            side = "raggedright" if place < self.n_labels else "raggedleft"
            text = escaped(row[place])
            cells.append(text if _width(row[place]) <= width else _box(text, width, side, position))
        text = " & ".join(cells)
        # After a line break, these would be read as its options.
        return ("{}" if text.startswith(("[", "*", "(")) else "") + rf"{text} \\"

    def tabular(self, header: list[str], rows: Sequence[list[str]]) -> list[str]:
        sides = "".join("l" if place < self.n_labels else "r" for place in self.places)
        return [
            rf"\setlength{{\tabcolsep}}{{{self.gap / 2:g}pt}}",
            rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
            r"\toprule",
            self.line(header, "b"),
            r"\midrule",
            *map(self.line, rows),
            r"\bottomrule",
            r"\end{tabular}\par\medskip",
        ]


def _box(written: str, width: float, side: str, position: str) -> str:
    return rf"\parbox[{position}]{{{width:.1f}pt}}{{\{side}\strut{{}}{written}\strut}}"


def _column_sets(table: Table) -> list[_Columns]:
    """Columns that do not fit continue below, beside the same labels."""
    full = [row for row in table.rows if len(row) > 1]

    def needed(place: int) -> float:
        title, cells = table.header[place], [row[place] for row in full]
        # Numbers stay on one line, and words wrap.
        sizes = [
            max(_narrowest(cell), min(_width(cell), _WORDS_WIDTH))
            if re.search("[a-z]{3}", cell) and place
            else _width(cell)
            for cell in cells
        ]
        # A long heading gets a wider column, so that it has few lines.
        share = min(
            max(_width(title) / 3, min(_width(title), _WORDS_WIDTH / 1.5)), _MAX_HEADER_WIDTH
        )
        return ceil(max(_narrowest(title), share, *sizes))

    widths: list[float] = [needed(place) for place in range(len(table.header))]
    room = PAGE_WIDTH - min(widths[0], _LEAST_LABEL_WIDTH)
    sets = []
    for places in packed(range(1, len(widths)), lambda at: widths[at] + _COLUMN_GAP, room):
        own = [widths[place] for place in places]
        spare = PAGE_WIDTH - sum(own) - _COLUMN_GAP * len(own)
        label_width = min(widths[0], spare)
        spare -= label_width
        # What is left puts cells on one line, and then goes between the columns.
        for at, place in enumerate(places):
            whole = ceil(max(_width(row[place]) for row in [table.header, *full]))
            more = min(max(whole - own[at], 0), spare)
            own[at], spare = own[at] + more, spare - more
        gap = min(_COLUMN_GAP + spare // len(own), 2 * _COLUMN_GAP)
        sets.append(_Columns([0, *places], [label_width, *own], gap, table.n_labels))
    return sets


def _row_groups(rows: list[list[str]], columns: _Columns, room: float) -> list[list[list[str]]]:
    """The rows of each page. Rows under a heading stay together, or else it is repeated."""
    sections: list[list[list[str]]] = []
    for row in rows:
        if len(row) == 1 or not sections:
            sections.append([])
        sections[-1].append(row)
    parts = []
    for section in sections:
        heading = section[:1] if len(section[0]) == 1 else []
        free = room - sum(map(columns.height, heading))
        own = packed(section[len(heading) :], columns.height, free)
        parts += [heading + part for part in own or [[]]]
    pages = packed(parts, lambda part: sum(map(columns.height, part)), room)
    return [[row for part in page for row in part] for page in pages]


def table_latex(table: Table, label: str) -> str:
    """A table that is too long for a page is several floats with one number."""
    # The caption is in the document's own, larger type.
    caption_height = 12 * _n_lines(f"Table 10: {table.title} (continued)", 0.75 * PAGE_WIDTH) + 16
    room = PAGE_HEIGHT - caption_height - _LINE_HEIGHT * _n_lines(table.note, PAGE_WIDTH)
    tabulars = []
    for columns in _column_sets(table):
        frame = columns.height(table.header) + _RULES_HEIGHT
        for rows in _row_groups(table.rows, columns, room - frame):
            height = frame + sum(map(columns.height, rows))
            tabulars.append((height, columns.tabular(table.header, rows)))
    pages = packed(tabulars, lambda tabular: tabular[0], room)
    lines = []
    for place, page in enumerate(pages):
        title = rf"\raggedright {escaped(table.title)}"
        lines += [
            r"\begin{table*}[tp]",
            rf"\addtocounter{{table}}{{-1}}\caption[]{{{title} (continued)}}"
            if place
            else rf"\caption[{{{escaped(table.title)}}}]{{{title}}}\label{{tab:{label}}}",
            rf"\medskip\centering\fontsize{{{_TYPE_SIZE}}}{{{_LINE_HEIGHT}}}\selectfont",
            *(line for _, tabular in page for line in tabular),
            rf"\raggedright {escaped(table.note)}\par",
            r"\end{table*}",
        ]
        # LaTeX holds only so many floats that wait for their page.
        if len(pages) > 2 and (place % 10 == 9 or place == len(pages) - 1):
            lines.append(r"\clearpage")
    text = " ".join([table.title, table.note, *table.header, *map(" ".join, table.rows)])
    return "\n".join([r"% Needs \usepackage{booktabs}", *_definitions(text), *lines]) + "\n"
