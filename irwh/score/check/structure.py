"""Whether two trees say the same: values, tuples, sets, equations and regions of the line."""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, permutations
from typing import NamedTuple, TypeVar

from irwh.score.check.syntax import Node, UnreadableError
from irwh.score.check.values import (
    N_POINTS,
    Point,
    evaluate,
    is_close,
    is_less,
    points_around_constants,
    rounds_to,
    same_value,
    variables,
    walk,
)

T = TypeVar("T")
TOP = Node("∞")
BOTTOM = Node("-", (TOP,))
_Y = Node("symbol", text="y")
_FLIPPED = str.maketrans("<>≤≥", "><≥≤")


def pair_off(golds: Sequence[T], answers: Sequence[T], is_same: Callable[[T, T], bool]) -> bool:
    """Whether each gold has an answer of its own, in any order, with none left over."""
    if len(golds) != len(answers):
        return False
    left = list(answers)
    for gold in golds:
        place = next((n for n, answer in enumerate(left) if is_same(gold, answer)), None)
        if place is None:
            return False
        del left[place]
    return True


def is_equation(tree: Node) -> bool:
    return tree.kind == "relation" and set(tree.text) <= set("=≈")


def name_of(tree: Node) -> Node | None:
    """The x, f(x) or (x, y) that an equation gives a value to."""
    if not is_equation(tree):
        return None
    name = tree.args[0]
    is_name = name.kind == "symbol" or (
        name.kind in ("call", "tuple")
        and name.text not in ("abs", "sin", "cos", "tan", "ln", "log")
        and all(arg.kind in ("symbol", "number") or arg.text in ("f", "g") for arg in name.args)
    )
    return name if is_name else None


def same(gold: Node, answer: Node) -> bool:
    try:
        return gold == answer or _same(gold, answer)
    except UnreadableError:
        return False


def _same(gold: Node, answer: Node) -> bool:
    if is_equation(gold) or is_equation(answer):
        return _same_statement(gold, answer)
    gold, answer = _scaled(gold), _scaled(answer)
    kinds = {gold.kind, answer.kind}
    if {gold.text, answer.text} == {"%", "°"}:
        return False
    if kinds == {"relation"} and _same_relation(gold, answer):
        return True
    if kinds & {"relation", "∪", "∖", "ℝ"}:
        return same_region([gold], [answer])
    if kinds == {"set"}:
        return pair_off(gold.args, answer.args, same)
    if kinds == {"tuple"}:
        shapes = {gold.text, answer.text}
        is_interval = (
            len(gold.args) == 2 and len(shapes) == 2 and shapes <= {"()", "[]", "(]", "[)"}
        )
        return not is_interval and shapes != {"row", "column"} and in_order(gold.args, answer.args)
    if kinds == {"ratio"}:
        return in_order(gold.args, answer.args)
    if "base" in kinds:
        digits = [tree.args[0] if tree.kind == "base" else tree for tree in (gold, answer)]
        return len(kinds) == 2 and digits[0] == digits[1]
    if any(same_value(gold, renamed, False) for renamed in _with_other_constants(gold, answer)):
        return True
    if _same_antiderivative(gold, answer):
        return True
    return any(
        same_value(gold, answer, is_literal)
        or rounds_to(answer, gold, True, is_literal)
        or rounds_to(gold, answer, False, is_literal)
        for is_literal in (False, True)
    )


def _scaled(tree: Node) -> Node:
    """A number times a vector or matrix, multiplied out."""
    if tree.kind != "*" or tree.args[1].kind != "tuple":
        return tree
    factor, vector = tree.args
    return vector._replace(args=tuple(Node("*", (factor, entry)) for entry in vector.args))


def in_order(golds: Sequence[Node], answers: Sequence[Node]) -> bool:
    return len(golds) == len(answers) and all(map(same, golds, answers))


def _renamed(tree: Node, names: dict[str, str]) -> Node:
    if tree.kind == "symbol":
        return tree._replace(text=names.get(tree.text, tree.text))
    return tree._replace(args=tuple(_renamed(arg, names) for arg in tree.args))


def _may_have_constants(tree: Node) -> bool:
    """Whether a C can be an arbitrary constant. Beside A or B it is one more quantity."""
    others = {name for name in variables(tree) if name[0] not in "cCK"}
    return bool(others) and (not others & set("abAB") or bool(others - set("abAB")))


def _terms(tree: Node) -> list[Node]:
    return [term for arg in tree.args for term in _terms(arg)] if tree.kind == "+" else [tree]


def _same_antiderivative(gold: Node, answer: Node) -> bool:
    """Whether both add a constant of integration, and differ by a constant."""
    constant = Node("symbol", text="C")
    if constant not in _terms(gold) or not _may_have_constants(gold):
        return False
    if "C" not in variables(answer):
        answer = _renamed(answer, dict.fromkeys({"c", "K"} - variables(gold), "C"))
    if constant not in _terms(answer):
        return False
    difference = Node("+", (gold, Node("-", (answer,))))
    points = [*map(Point, range(N_POINTS)), *points_around_constants(difference)]
    gaps = [gap for point in points if (gap := evaluate(difference, point)) is not None]
    return len(gaps) > 3 and all(is_close(gap, gaps[0]) for gap in gaps)


def _with_other_constants(gold: Node, answer: Node) -> Iterator[Node]:
    """The letter of an arbitrary constant, as in x + C or 2k pi, is the writer's choice."""
    ours, theirs = variables(gold) - variables(answer), variables(answer) - variables(gold)
    if len(ours) == len(theirs) == 1:
        letters = ours | theirs
        is_period = letters <= set("kn") and Node("symbol", text="pi") in walk(gold)
        if is_period or (letters <= set("cCK") and _may_have_constants(gold)):
            yield _renamed(answer, {theirs.pop(): ours.pop()})
    numbered, others = (
        [name for name in sorted(variables(tree)) if re.fullmatch("[cC]_[1-4]", name)]
        for tree in (gold, answer)
    )
    if 1 < len(numbered) == len(others) < 5 and _may_have_constants(gold):
        for order in permutations(numbered):
            yield _renamed(answer, dict(zip(others, order, strict=True)))


def _same_statement(gold: Node, answer: Node) -> bool:
    """An equation against another, or against the value that it states."""
    ours, theirs = name_of(gold), name_of(answer)
    if not is_equation(answer):
        if ours or not variables(gold.args[0]) or "≈" in gold.text:
            return any(same(side, answer) for side in gold.args[1 if ours else 0 :])
        return (gold.args[1].text == "0" and same(gold.args[0], answer)) or _solves(gold, answer)
    if not is_equation(gold):
        if gold.kind == "relation":
            return False
        if not theirs and answer.args[-1].text == "0" and variables(answer.args[0]):
            return same(gold, answer.args[0])
        # In "x = 1/3 ≈ 0.33" the value is the last exact one.
        exact = answer.args[len(answer.text.partition("≈")[0])]
        return same(gold, exact) or same(gold, answer.args[-1])
    if ours and theirs:
        letters = {ours.text, theirs.text}
        is_other_variable = len(letters) == 2 and (
            letters <= set("xyz") or ours.text.lower() == theirs.text.lower()
        )
        # f(0) = 0 is one value of f, and f(x) = 0 all of them.
        if ours.kind == theirs.kind == "call" and bool(variables(ours)) != bool(variables(theirs)):
            return False
        names = {
            one.text: other.text
            for one, other in zip(theirs.args, ours.args, strict=False)
            if one.kind == other.kind == "symbol"
        }
        if ours.kind == theirs.kind == "tuple" and set(names) == set(names.values()):
            values = dict(zip(theirs.args, answer.args[-1].args, strict=False))
            return in_order(gold.args[-1].args, [values.get(name, name) for name in ours.args])
        if not is_other_variable and same(gold.args[-1], _renamed(answer, names)):
            return True
    return _same_relation(gold, answer) or (theirs == _Y and _solves(gold, answer.args[-1]))


def _solves(equation: Node, curve: Node) -> bool:
    """Whether y = curve is the one solution of an equation linear in y, as 6/x is of xy = 6."""

    def with_y(tree: Node) -> Node:
        if tree.kind in ("^", "call") and _Y in walk(tree):
            raise UnreadableError
        return curve if tree == _Y else tree._replace(args=tuple(map(with_y, tree.args)))

    if list(walk(equation)).count(_Y) != 1 or variables(curve) != {"x"}:
        return False
    return same_value(with_y(equation.args[0]), with_y(equation.args[-1]), False)


def _same_relation(gold: Node, answer: Node) -> bool:
    """Whether one is the other rearranged: each link's two sides differ by one constant factor."""
    ours, theirs = _links(gold), _links(answer)
    return pair_off(
        ours, theirs, lambda one, other: one[0] == other[0] and _is_multiple(one, other)
    )


def _links(tree: Node) -> list[tuple[str, Node]]:
    """Each link of a chain as "difference OPERATOR 0", turned to point one way."""
    links = []
    for operator, (left, right) in zip(tree.text, pairwise(tree.args), strict=True):
        if operator in ">≥":
            operator, left, right = operator.translate(_FLIPPED), right, left
        links.append((operator, Node("+", (left, Node("-", (right,))))))
    return links


def _is_multiple(one: tuple[str, Node], other: tuple[str, Node]) -> bool:
    if one[0] == "∈":
        return False
    if not variables(one[1]):
        return same(one[1], other[1]) and evaluate(one[1]) != 0
    quotient = Node("/", (one[1], other[1]))
    points = [*map(Point, range(N_POINTS - 4)), *points_around_constants(quotient)]
    ratios = [evaluate(quotient, point) for point in points]
    ratios = [ratio for ratio in ratios if ratio is not None]
    return (
        len(ratios) > 3
        and ratios[0] != 0
        and all(is_close(ratio, ratios[0]) for ratio in ratios)
        and (one[0] in "=≠" or is_less(Fraction(0), ratios[0]))
    )


class Span(NamedTuple):
    low: Node
    high: Node
    brackets: str


_LINE = Span(BOTTOM, TOP, "()")


def same_region(golds: Sequence[Node], answers: Sequence[Node]) -> bool:
    """Whether two unions of intervals, inequalities and points cover the same numbers."""
    names: set[Node] = set()
    try:
        ours, theirs = (
            [span for tree in trees for span in spans(tree, names)] for trees in (golds, answers)
        )
    except UnreadableError:
        return False
    return len(names) <= 1 and pair_off(
        ours, theirs, lambda one, other: one[2] == other[2] and in_order(one[:2], other[:2])
    )


def _without(span: Span, point: Node) -> list[Span]:
    """What is left of an interval when a point is taken out."""
    low, middle, high = (
        None if variables(tree) else evaluate(tree) for tree in (span.low, point, span.high)
    )
    if None in (low, middle, high) or is_close(low, middle) or is_close(middle, high):
        raise UnreadableError
    if not (is_less(low, middle) and is_less(middle, high)):
        return [span]
    opener, closer = span.brackets[0], span.brackets[1]
    return [Span(span.low, point, opener + ")"), Span(point, span.high, "(" + closer)]


def spans(tree: Node, names: set[Node]) -> list[Span]:
    """The intervals that a tree covers. The variable that it bounds is added to `names`."""
    if tree.kind == "∪":
        return spans(tree.args[0], names) + spans(tree.args[1], names)
    if tree.kind == "ℝ":
        return [_LINE]
    if tree.kind == "∖" and tree.args[1].kind == "set":
        pieces = spans(tree.args[0], names)
        for point in tree.args[1].args:
            pieces = [part for piece in pieces for part in _without(piece, point)]
        return pieces
    if tree.kind == "set" and len(tree.args) == 1 and tree.args[0].kind == "relation":
        return spans(tree.args[0], names)
    if tree.kind == "set":
        return [Span(point, point, "[]") for point in tree.args]
    if tree.kind == "tuple" and len(tree.args) == len(tree.text) == 2:
        return [Span(tree.args[0], tree.args[1], tree.text)]
    if tree.kind != "relation":
        raise UnreadableError
    sides, operators = tree.args, tree.text
    is_bounded = variables(sides[0]) and (sides[0].kind == "symbol" or sides[0].text == "abs")
    if len(sides) == 2 and not is_bounded:
        sides, operators = sides[::-1], operators.translate(_FLIPPED)
    if len(sides) == 3 and operators[0] in ">≥":
        sides, operators = sides[::-1], operators[::-1].translate(_FLIPPED)
    name, bound = sides[len(sides) // 3], sides[-1]
    # |z| < 1 is a disc of complex numbers.
    is_distance = name.text == "abs" and name.args[0].kind == "symbol" and name.args[0].text != "z"
    if is_distance and operators in ("<", "≤"):
        name, operators, sides = name.args[0], operators * 2, (Node("-", (bound,)),)
    elif is_distance and operators in (">", "≥"):
        below = Node("relation", (name.args[0], Node("-", (bound,))), operators.translate(_FLIPPED))
        return spans(below, names) + spans(
            Node("relation", (name.args[0], bound), operators), names
        )
    if name.kind != "symbol":
        raise UnreadableError
    names.add(name)
    match operators:
        case "∈":
            return spans(bound, names)
        case "≠":
            return _without(_LINE, bound)
        case "=":
            return [Span(bound, bound, "[]")]
        case "<" | "≤":
            return [Span(BOTTOM, bound, "()" if operators == "<" else "(]")]
        case ">" | "≥":
            return [Span(bound, TOP, "()" if operators == ">" else "[)")]
        case "<<" | "<≤" | "≤<" | "≤≤":
            return [Span(sides[0], bound, "(["[operators[0] == "≤"] + ")]"[operators[1] == "≤"])]
    raise UnreadableError
