"""A model's LaTeX as MathML that is safe to put in a page.

The converter copies text and attributes from its input, so its output is never used as markup.
The page gets a new tree of known elements, with known attributes and escaped text.
"""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from irwh.text import plain

MAX_FORMULA_CHARS = 2000
# Browsers lay out deeply nested maths slowly.
MAX_DEPTH = 40

# No branch reads past the next opener of its kind, so unclosed ones cost linear time.
_FORMULA = re.compile(
    r"""
    ```.*?(?:```|\Z) | `[^`\n]+`  # code
    | \\[\\$]  # an escaped backslash or dollar sign
    | \$\$ (?P<dollars>[^$]+) \$\$
    | \\\[ (?P<brackets>(?:[^\\]|\\[^][])++) \\\]
    | \\\( (?P<parentheses>(?:[^\\]|\\[^()])++) \\\)
    | (?P<environment>\\begin\{(?P<name>(?:align|equation|gather)\*?)\}
        (?:(?!\\(?:begin|end)\{(?:align|equation|gather)).)++ \\end\{(?P=name)\})
    | \$ (?P<dollar>(?:[^$\\\n]|\\[^$\n]|(?<=\S)\\\$)++) \$ (?!\d)
    | (?P<box>\\boxed\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})
    """,
    re.VERBOSE | re.DOTALL,
)
_DISPLAYED = ("dollars", "brackets", "environment")
# Between two dollar signs, words with no sign of LaTeX are prose about money.
_PROSE = re.compile(r"(?=[^\\^_{]*\Z).*?(?:\s[A-Za-z]{3}|[A-Za-z]{3}\s)")
# Macros can expand without bound.
_DEFINITION = re.compile(r"\\(?:def|(?:re)?new(?:command|environment)|DeclareMathOperator)")
_ENTITY = re.compile(r"&#x[0-9A-Fa-f]{1,6};")

_TOKENS = {"mi", "mn", "mo", "mtext"}
_LAYOUTS = {
    *("mrow", "mfrac", "msqrt", "mroot", "mstyle", "mspace", "mpadded", "mphantom", "menclose"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
_FLAGS = ("stretchy", "fence", "accent", "displaystyle", "movablelimits", "largeop")
_LENGTHS = ("width", "lspace", "rspace", "minsize", "maxsize", "linethickness")
_ATTRIBUTES = {
    **dict.fromkeys(_FLAGS, "true|false"),
    **dict.fromkeys(_LENGTHS, r"0|[0-3](\.\d{1,4})?em"),
    **dict.fromkeys(("mathvariant", "form", "columnalign", "notation"), "[a-z -]{1,40}"),
    "scriptlevel": "[0-2]",
}


class Formula(NamedTuple):
    """`start` and `end` take in its delimiters."""

    start: int
    end: int
    latex: str
    is_displayed: bool


def formulas(text: str) -> Iterator[Formula]:
    position = 0
    while found := _FORMULA.search(text, position):
        position = found.end()
        if kind := found.lastgroup:
            if kind == "dollar" and _PROSE.match(found[kind]):
                # The second dollar sign may open a formula.
                position -= 1
            else:
                yield Formula(found.start(), found.end(), found[kind], kind in _DISPLAYED)


def mathml(formula: Formula) -> str | None:
    """None if it is too long, defines macros, or is not LaTeX that the converter knows."""
    latex = formula.latex
    if len(latex) > MAX_FORMULA_CHARS or _DEFINITION.search(latex):
        return None
    return _converted(latex, "block" if formula.is_displayed else "inline")


@lru_cache(maxsize=1000)
def _converted(latex: str, display: str) -> str | None:
    if not _has_paired_braces(latex):
        return None
    # A model means per cent, and the converter would drop the rest of the line as a comment.
    latex = re.sub(r"(?<!\\)%", r"\\%", latex)
    # The converter knows these by other names, under which it also numbers no line.
    latex = re.sub(r"(\\(?:begin|end))\{align(?:ed)?\}", r"\1{align*}", latex)
    try:
        body = "".join(_rebuilt(child, 1) for child in convert_to_element(latex, display=display))
    # Bad LaTeX makes the converter raise nearly anything, even StopIteration.
    except Exception:
        return None
    return f'<math display="{display}">{body}</math>'


def _has_paired_braces(latex: str) -> bool:
    depth = 0
    for token in re.findall(r"\\.|[{}]", latex):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            return False
    return depth == 0


def _rebuilt(element: Element, depth: int) -> str:
    tag = element.tag
    if depth > MAX_DEPTH or tag not in _TOKENS | _LAYOUTS:
        raise ValueError(tag)
    attributes = "".join(
        f' {name}="{given}"'
        for name, given in element.items()
        if name in _ATTRIBUTES and re.fullmatch(_ATTRIBUTES[name], given)
    )
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), element.text or "")
    if tag == "mi" and len(text) > 1 and text.isalpha():
        attributes += ' class="function"'
    children = "".join(_rebuilt(child, depth + 1) for child in element)
    return f"<{tag}{attributes}>{html.escape(plain(text))}{children}</{tag}>"
