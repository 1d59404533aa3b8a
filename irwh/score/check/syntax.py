"""Reading LaTeX, Unicode or plain-text maths into a tree. Nothing here runs the text as code."""

import re
import unicodedata
from typing import NamedTuple


class UnreadableError(Exception):
    """The text is not maths that the checker knows, or has no value that it can compute."""


class Node(NamedTuple):
    kind: str
    args: tuple["Node", ...] = ()
    text: str = ""  # a number's digits, a name, a tuple's brackets or a relation's operators


TRIGONOMETRY = r"(?:arc|a)?(?:sin|cos|tan|cot|sec|csc)h?"
FUNCTIONS = rf"{TRIGONOMETRY}|sqrt|cbrt|exp|ln|log|lg|abs|floor|ceil|min|max|gcd|lcm|binom"
GREEK = (
    "alpha|beta|gamma|delta|epsilon|zeta|theta|eta|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|phi|chi|"
    "psi|omega"
)
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\\(?:leq?(?:slant)?)(?![a-z])|<=|⩽": "≤",
        r"\\(?:geq?(?:slant)?)(?![a-z])|>=|⩾": "≥",
        r"\\neq?(?![a-z])|\\not=|(?<![\d)n])!=": "≠",
        r"\\lt(?![a-z])": "<",
        r"\\gt(?![a-z])": ">",
        r"\\approx|\\simeq": "≈",
        r"\\equiv|≡|:=": "=",
        r"\\times|\\cdot(?!s)|\\ast|(?<=\d) ?x ?(?=10\^)": "*",
        r"\\div": "/",
        r"\\pm(?![a-z])|\+/-": "±",
        r"\\mp": "∓",
        r"\\infty|\b(?i:infinity|inf|oo)\b": "∞",
        r"\\in(?![a-z])": "∈",
        r"\\(?:big)?cup|(?<=[])]) ?U ?(?=[(\[])": "∪",
        r"\\setminus|\\backslash|(?<=[])}ℝ])-(?=\\\{)": "∖",
        r"\\mathbb ?\{? ?R ?\}?": "ℝ",
        r"\\emptyset|\\varnothing|\\\{ ?\\\}|^\{\}$": "∅",
        r"\\mid|\\[lr]?vert": "|",
        r"\\lfloor": "⌊",
        r"\\rfloor": "⌋",
        r"\\lceil": "⌈",
        r"\\rceil": "⌉",
        r"\\langle|⟨": "(",
        r"\\rangle|⟩": ")",
        r"^<([^<>]*,[^<>]*)>$": r"(\1)",
        r"\\lbrace": r"\\{",
        r"\\rbrace": r"\\}",
        r"\\var(?=phi|epsilon|theta)": r"\\",
        r"\^\{?\\prime\}?": "'",
        r"\\(?:vec|mathcal|boldsymbol|limits)(?![a-z])": "",
        "√": r"\\sqrt ",
        "∛": r"\\cbrt ",
        "℃": "°C",
        r"\^?\\textcirc|\\textdegree|(?<=\d)(?:\^o?$|º|˚)": "°",
        r"<sup>([^<>]*)</sup>": r"^{\1}",
        r"<sub>([^<>]*)</sub>": r"_{\1}",
        r"\\forall ?": "∀",
        r"(?:\\text\{|\\|\b)(arc)?tg\b(?:(?<=\{tg)\}|(?<=\{arctg)\})?": r"\\\1tan",
        r"^([fg]) ?: ?([a-z]) ?(?:\\mapsto|↦)": r"\1(\2)=",
        r"(?<=\d) \{([ck]?m)\}": r" \1",
        r"\\[lc]?dots[bc]?|\.\.\.|⋯": "…",
        r"\(?(?:\\[pb]?mod|\\text\{mod\}|\bmod(?:ulo)?\b) ?\{?(\d+)\}?\)?$": r"\\pmod{\1}",
        r"^\]([^][]*,[^][]*)\[$": r"(\1)",
        r"(?<=[])])\^\{?(?:T|\\top|\\text\{T\})\}?$": "",
        r"(\.\d*?)(\d+?)\2+, …$": r"\1\\overline{\2}",
        r"\\frac\{dy\}\{dx\}|\bdy/dx": "y'",
        r"\.(?=[])]$)": "",
        r"(\^\d)(_\w)": r"\2\1",
        r"\bC_\{?(\d+|\d*n)\}?\^\{?(\d+|[nk])\}?(?<!_[12]\^2)": r"\\binom{\1}{\2}",
        r"\{([^{}]+)\\choose([^{}]+)\}": r"\\binom{\1}{\2}",
        r"\{([^{}]+)\\over(?![a-z])([^{}]+)\}": r"\\frac{\1}{\2}",
        r"(?<![\d,.])(\d{1,3}) (\d{3})(?: (\d{3}))?(?: (\d{3}))?(?![\d/])": r"\1\2\3\4",
    }.items()
]
_ELIDED = re.compile(
    r"(?<![\w.^/+*-])(-?\d{1,9}), ?(-?\d{1,9}), ?"
    r"(?:\.\.\.|…|\\[lc]?dots) ?, ?(-?\d{1,9})(?![\w.^/])"
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ₀₁₂₃₄₅₆₇₈₉ₙ", "0123456789+-n0123456789n")


def _greek(found: re.Match[str]) -> str:
    name = unicodedata.name(found[0], "").split(" ")[-1].lower().replace("lamda", "lambda")
    return f"\\{name.title() if found[0].isupper() else name} "


def _counted_out(found: re.Match[str]) -> str:
    """The list "1, 3, ..., 9" in full."""
    first, second, last = map(int, found.groups())
    terms = range(first, last + 1, max(second - first, 1))
    is_run = first < second < last and last in terms and len(terms) <= 200
    return ", ".join(map(str, terms)) if is_run else found[0]


def respell(text: str) -> str:
    """The text with one spelling for each symbol."""
    text = re.sub("[⁰¹²³⁴-⁹⁺⁻ⁿ]+", lambda found: f"^{{{found[0].translate(_RAISED)}}}", text)
    text = re.sub("[₀-₉ₙ]+", lambda found: f"_{{{found[0].translate(_RAISED)}}}", text)
    text = re.sub(
        "[¼-¾⅐-⅞]",
        lambda found: "\\frac{{{}}}{{{}}}".format(
            *unicodedata.normalize("NFKC", found[0]).split("⁄")
        ),
        text,
    )
    text = re.sub("[①-⑨]+", lambda found: ", ".join(unicodedata.normalize("NFKC", found[0])), text)
    text = _ELIDED.sub(_counted_out, text)
    text = re.sub("[Α-Ωα-ω]", _greek, text)
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text


_NUMBERS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\\(frac|binom) ?(\d) ?(\d)": r"\\\1{\2}{\3}",
        r"\\frac ?(\d)": r"\\frac{\1}",
        r"(?<![\d.^_/])(\d+) ?\\frac\{(\d+)\}\{(\d+)\}(?![\^\w\\(]| [\\a-z])": r"(\1+\2/\3)",
        r"(?<![\d.^_/a-z])(?<![a-z] )(\d+) (\d+)/(\d+)": r"(\1+\2/\3)",
        r"(\d+)° ?(\d+)'(?: ?(\d+)(?:''|\"))?": r"(\1+\2/60+0\3/3600)°",
    }.items()
]
_TOKEN = re.compile(
    r"(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+(?![\w.]))?|\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?"
    rf"|\\[A-Za-z]+|\\.|{FUNCTIONS}|(?<![a-z])(?:{GREEK})(?![a-z])|pi|!!|\S"
)
_RELATIONS = set("=<>≤≥≠≈∈")
_PAIRS = {"⌊": ("⌋", "floor"), "⌈": ("⌉", "ceil"), "|": ("|", "abs")}
_ENDS = {"", "\\\\", "\\}", *",;:&)]}⌋⌉+-*/∪∖"} | _RELATIONS


def _repeating(found: re.Match[str]) -> str:
    whole, fixed, period = found.groups()
    return f"({whole or 0}.{fixed}0+{period}/{'9' * len(period)}{'0' * len(fixed)})"


def parse(text: str) -> Node:
    text = re.sub(r"(\d*)\.(\d*)\\(?:overline|bar|dot) ?\{?(\d+)\}?", _repeating, text)
    for pattern, replacement in _NUMBERS:
        text = pattern.sub(replacement, text)
    parser = _Parser(text)
    try:
        tree = parser.relation()
    except RecursionError:
        raise UnreadableError from None
    parser.expect("")
    return tree


def call(name: str, *args: Node) -> Node:
    return Node("call", args, name)


def _is_function(token: str) -> bool:
    return bool(re.fullmatch(FUNCTIONS, token.lstrip("\\")))


class _Parser:
    """Recursive descent, from the loosest operator to the tightest."""

    def __init__(self, text: str) -> None:
        self.tokens = _TOKEN.findall(text)[::-1]
        self.in_bars = False

    @property
    def next(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self, *wanted: str) -> str:
        """The next token, if it is one of these or none is named."""
        return self.tokens.pop() if self.tokens and (not wanted or self.next in wanted) else ""

    def expect(self, *wanted: str) -> str:
        if self.next not in wanted:
            raise UnreadableError
        return self.take()

    def relation(self) -> Node:
        sides, operators = [self.union()], ""
        while self.next in _RELATIONS:
            operators += self.take()
            sides.append(self.union())
        return Node("relation", tuple(sides), operators) if operators else sides[0]

    def union(self) -> Node:
        tree = self.ratio()
        while operator := self.take("∪", "∖"):
            tree = Node(operator, (tree, self.ratio()))
        return tree

    def ratio(self) -> Node:
        terms = [self.sum()]
        while self.take(":"):
            terms.append(self.sum())
        return Node("ratio", tuple(terms)) if terms[1:] else terms[0]

    def sum(self) -> Node:
        tree = self.product()
        while self.next in ("+", "-"):
            tree = Node("+", (tree, self.product()))
        return tree

    def product(self) -> Node:
        tree = self.signed()
        while True:
            if operator := self.take("*", "/"):
                tree = Node(operator, (tree, self.signed()))
            elif self.at_factor():
                if tree.kind == "number" and self.next[0] in "0123456789.":
                    raise UnreadableError
                tree = Node("*", (tree, self.power()))
            else:
                return tree

    def at_factor(self) -> bool:
        is_closing = self.next.startswith("\\end") or (self.in_bars and self.next == "|")
        return self.next not in _ENDS and not is_closing

    def signed(self) -> Node:
        if sign := self.take("+", "-"):
            return Node("-", (self.signed(),)) if sign == "-" else self.signed()
        return self.power()

    def power(self) -> Node:
        tree = self.atom()
        while mark := self.take("^", "!", "!!", "%", "°"):
            tree = Node("^", (tree, self.exponent())) if mark == "^" else call(mark, tree)
        return tree

    def exponent(self) -> Node:
        if self.take("-"):
            return Node("-", (self.exponent(),))
        tree = self.atom(is_bare=True)
        return Node("^", (tree, self.exponent())) if self.take("^") else tree

    def items(self, *separators: str) -> tuple[Node, ...]:
        outer, self.in_bars = self.in_bars, False
        found = [self.relation()]
        while self.take(*separators):
            found.append(self.relation())
        self.in_bars = outer
        return tuple(found)

    def atom(self, is_bare: bool = False) -> Node:
        token = self.take()
        name = token.lstrip("\\")
        if re.match(r"\.?[0-9]", token):
            number = Node("number", text=token)
            if not is_bare and self.take("_"):
                return Node("base", (number,), self.subscript())
            return number
        if token in ("(", "[", "{", "\\{"):
            return self.bracketed(token)
        if token in _PAIRS:
            closer, function = _PAIRS[token]
            outer, self.in_bars = self.in_bars, token == "|"
            inner = self.sum()
            self.in_bars = outer
            self.expect(closer)
            return call(function, inner)
        if token in ("\\frac", "\\binom"):
            pair = self.atom(is_bare=True), self.atom(is_bare=True)
            return Node("/", pair) if name == "frac" else call(name, *pair)
        if re.match(r"\\begin\{([pb]?matrix|array)", token):
            return self.matrix()
        if token in ("∞", "ℝ", "∅"):
            return Node(token)
        if _is_function(token):
            return self.function(name)
        if re.fullmatch(rf"[A-Za-z]|(?i:{GREEK})|hbar|ell|…", name):
            return self.symbol(name, is_bare)
        raise UnreadableError

    def bracketed(self, opener: str) -> Node:
        rows = [self.items(",")]
        while self.take(";"):
            rows.append(self.items(","))
        closer = self.expect(*{"{": "}", "\\{": ["\\}"]}.get(opener, ")]"))
        if rows[1:] and rows[0][1:]:
            return Node("tuple", tuple(Node("tuple", row, "[]") for row in rows), "matrix")
        items = tuple(item for row in rows for item in row)
        if opener == "\\{" or (opener == "{" and items[1:]):
            return Node("set", items)
        return Node("tuple", items, opener + closer) if items[1:] else items[0]

    def matrix(self) -> Node:
        rows = []
        while not self.next.startswith("\\end"):
            rows.append(self.items("&"))
            self.take("\\\\")
        self.take()
        if len(rows) == 1 or all(len(row) == 1 for row in rows):
            return Node("tuple", sum(rows, ()), "row" if len(rows) == 1 else "column")
        return Node("tuple", tuple(Node("tuple", row, "[]") for row in rows), "matrix")

    def subscript(self) -> str:
        if not self.take("{"):
            return self.take().lstrip("\\")
        text, depth = "", 1
        while depth:
            token = self.expect(self.next or "}")
            depth += (token == "{") - (token == "}")
            text += token.strip("\\{}")
        return text

    def symbol(self, name: str, is_bare: bool) -> Node:
        if is_bare:
            return Node("symbol", text=name)
        while mark := self.take("_", "'"):
            name += mark + (self.subscript() if mark == "_" else "")
        if self.next != "(":
            return Node("symbol", text=name)
        # f(x) and C(n, 2) are calls, but n(n+1) is a product.
        inner = self.atom() if name[0] in "fg" or self.has_arguments() else None
        if inner is None:
            return Node("symbol", text=name)
        args = inner.args if inner.kind == "tuple" else (inner,)
        return call("binom" if name == "C" and len(args) == 2 else name, *args)

    def has_arguments(self) -> bool:
        """Whether the bracket ahead holds a list, or one token with nothing multiplied after."""
        ahead = "".join(self.tokens[:-40:-1])
        return bool(re.match(r"\([^()]*,|\(\\?\w+\)[=≈]", ahead))

    def function(self, name: str) -> Node:
        if name in ("sqrt", "cbrt"):
            degree = Node("number", text="2" if name == "sqrt" else "3")
            degree = self.atom() if self.next == "[" else degree
            return Node("^", (self.atom(), Node("/", (Node("number", text="1"), degree))))
        base = (self.atom(is_bare=True),) if self.take("_") else ()
        power = self.exponent() if self.take("^") else None
        if power == Node("-", (Node("number", text="1"),)):
            name, power = f"a{name}", None
        if self.next in ("(", "[", "\\{"):
            inner = self.atom()
        else:
            inner = self.signed()
            while self.at_factor() and self.next != "(" and not _is_function(self.next):
                inner = Node("*", (inner, self.power()))
        args = inner.args if inner.kind in ("tuple", "set") else (inner,)
        tree = call(name.replace("arc", "a"), *args, *base)
        return Node("^", (tree, power)) if power else tree
