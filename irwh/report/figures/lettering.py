"""Measuring and wrapping a figure's text. Lengths are in inches."""

import re
from functools import cache
from unicodedata import east_asian_width

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from irwh.text import one_line

FONT = "DejaVu Sans"
POINTS = 7
LINE = 1.25 * POINTS / 72
# A line can end after one of these, but not within an interval or after the mark of a verdict.
_WORD = re.compile(r".+?(?:(?<! [*=?]) (?![+\u2212][\d.]+\])|[/_]|(?<=\w)[-=]|$)")


@cache
def _letter_width(letter: str, is_bold: bool) -> float:
    if east_asian_width(letter) in "WF":
        return 1.15 * POINTS / 72
    font = FontProperties(family=FONT, size=POINTS, weight="bold" if is_bold else "normal")

    def width(text: str) -> float:
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])

    # A letter alone is measured without the space around it.
    return (width(f"|{letter}|") - width("||")) / 72


def text_width(text: str, is_bold: bool = False) -> float:
    return max(sum(_letter_width(each, is_bold) for each in line) for line in text.split("\n"))


def text_height(text: str) -> float:
    return LINE * (text.count("\n") + 1) if text else 0


def wrapped(text: str, width: float, most_lines: int | None = 3, is_bold: bool = False) -> str:
    """Text that is too long loses its middle, since names often differ only at the end."""

    def fits(line: str) -> bool:
        return text_width(line.rstrip(), is_bold) <= width + 1e-6

    def pieces(word: str) -> list[str]:
        """A word that is too long breaks after its commas, or else anywhere."""
        parts = [word] if fits(word) else re.findall(".+?(?:, ?|$)", word)
        return [piece for part in parts for piece in ([part] if fits(part) else part)]

    text, lines = one_line(text), [""]
    for word in _WORD.findall(text):
        for piece in pieces(word):
            if lines[-1] and not fits(lines[-1] + piece):
                lines.append("")
            lines[-1] += piece
    if most_lines and len(lines) > most_lines:
        end = "".join(lines[most_lines - 1 :])[-200:]
        while end and not fits(f"…{end}"):
            end = end[1:]
        lines[most_lines - 1 :] = [f"…{end}"]
    return "\n".join(line.strip() for line in lines)


def with_minus(numbers: str) -> str:
    return numbers.replace("-", "\N{MINUS SIGN}")
