"""The value of an expression: an exact fraction where there is one, else 150 digits."""

import math
import random
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import chain, product
from typing import Any, NamedTuple

import mpmath

from irwh.score.check.syntax import TRIGONOMETRY, Node, UnreadableError

mpmath.mp.dps = 150
NOISE = mpmath.mpf(10) ** -130
MAX_BITS = 400_000
MAX_FACTORIAL = 30_000
N_POINTS = 16
MAX_CONSTANTS = 8
_COUNTERS = ("n", "m", "k", "N")
_PIECEWISE = ("abs", "min", "max", "floor", "ceil")

Value = Any  # a Fraction, or one of mpmath's numbers


class Point(NamedTuple):
    """Where to evaluate. `seed` draws the variables."""

    seed: int = 0
    # The other way to read three notations: 25% as 25, 30° as 30, and log as base 10.
    is_literal: bool = False
    # Variables that are set, and not drawn.
    fixed: tuple[tuple[str, Fraction], ...] = ()


def walk(tree: Node) -> Iterator[Node]:
    yield tree
    for arg in tree.args:
        yield from walk(arg)


def variables(tree: Node) -> set[str]:
    return {node.text for node in walk(tree) if node.kind == "symbol"} - {"pi", "e", "i"}


def _inexact(number: Value) -> Value:
    if isinstance(number, Fraction):
        return mpmath.mpf(number.numerator) / number.denominator
    return number


def _alike(one: Value, other: Value) -> tuple[Value, Value]:
    if isinstance(one, Fraction) and isinstance(other, Fraction):
        return one, other
    return _inexact(one), _inexact(other)


def is_close(one: Value, other: Value) -> bool:
    one, other = _alike(one, other)
    if isinstance(one, Fraction) or mpmath.isinf(one) or mpmath.isinf(other):
        return bool(one == other)
    return bool(abs(one - other) <= NOISE * abs(one))


def is_real(number: Value) -> bool:
    return bool(number.imag == 0)


def is_less(one: Value, other: Value) -> bool:
    one, other = _alike(one, other)
    return is_real(one) and is_real(other) and bool(one.real < other.real)


def _variable(name: str, index: int) -> Value:
    if name in ("pi", "e", "i"):
        return {"pi": +mpmath.pi, "e": +mpmath.e, "i": mpmath.j}[name]
    draw = random.Random(f"{name} {index}")
    # Letters that count things stand for whole numbers, so that (-1)^n and floor(n/2) make sense.
    if name in _COUNTERS:
        size = index + 1 if name == "n" else draw.randrange(1, 24)
        return Fraction(size if index < N_POINTS - 4 else size * size)
    real = Fraction(draw.randrange(1, 10**6), 1_000_003) * (1, 3, 12)[index % 3]
    return -real if index >= N_POINTS - 4 and draw.random() < 0.7 else real


def _power(base: Value, exponent: Value) -> Value:
    if abs(exponent) > 10**30:
        raise OverflowError
    if isinstance(exponent, Fraction):
        if isinstance(base, Fraction) and exponent.denominator == 1:
            bits = max(abs(base.numerator), base.denominator).bit_length() - 1
            if bits * abs(exponent) > MAX_BITS:
                raise OverflowError
            return base**exponent
        if exponent.denominator % 2 and is_less(base, Fraction(0)):
            return (-1) ** (exponent.numerator % 2) * _power(-base, exponent)
    return mpmath.power(_inexact(base), _inexact(exponent))


def _whole(number: Value) -> int:
    if not isinstance(number, Fraction) or number.denominator != 1 or abs(number) > MAX_FACTORIAL:
        raise ValueError
    return int(number)


def _floor(number: Value) -> Value:
    if isinstance(number, Fraction):
        return Fraction(math.floor(number))
    if abs(number) > 10**100:
        raise OverflowError
    return Fraction(int(mpmath.floor(number + abs(number) * NOISE)))


def _factorial(number: Value) -> Value:
    if abs(number) > MAX_FACTORIAL:
        raise OverflowError
    try:
        return Fraction(math.factorial(_whole(number)))
    except ValueError:
        return mpmath.factorial(_inexact(number))


def _binomial(top: Value, bottom: Value) -> Value:
    try:
        return Fraction(math.comb(_whole(top), _whole(bottom)))
    except ValueError:
        return mpmath.binomial(_inexact(top), _inexact(bottom))


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "!": _factorial,
    "!!": lambda number: Fraction(math.prod(range(_whole(number), 0, -2))),
    "binom": _binomial,
    "floor": _floor,
    "ceil": lambda number: -_floor(-number),
    "abs": abs,
    "min": lambda *numbers: min(numbers, key=_inexact),
    "max": lambda *numbers: max(numbers, key=_inexact),
    "gcd": lambda *numbers: Fraction(math.gcd(*map(_whole, numbers))),
    "lcm": lambda *numbers: Fraction(math.lcm(*map(_whole, numbers))),
    "exp": lambda number: _power(+mpmath.e, number),
    "ln": lambda number: mpmath.log(_inexact(number)),
    "lg": lambda number: mpmath.log10(_inexact(number)),
    "Gamma": lambda number: _factorial(number - 1),
}


def _call(tree: Node, point: Point) -> Value:
    name = tree.text
    if re.fullmatch(TRIGONOMETRY, name):
        angle = _inexact(_value(tree.args[0], point._replace(is_literal=False)))
        if abs(angle) > 10**30:
            raise OverflowError
        result = getattr(mpmath, name)(angle)
        return Fraction(0) if abs(result) < NOISE * abs(angle) else result
    args = [_value(arg, point) for arg in tree.args]
    if name in _FUNCTIONS:
        return _FUNCTIONS[name](*args)
    if name == "log":
        base = args[1:] or ([10] if point.is_literal else [])
        return mpmath.log(*map(_inexact, [args[0], *base]))
    if name == "%":
        return args[0] if point.is_literal else args[0] / 100
    if name == "°":
        return args[0] if point.is_literal else _inexact(args[0]) * mpmath.pi / 180
    # An unknown function is given arbitrary values that depend on its name and arguments.
    terms = (
        _inexact(_variable(f"{name}#{n}", point.seed)) + _inexact(x) for n, x in enumerate(args)
    )
    return mpmath.fprod(mpmath.atan(term) + 2 for term in terms)


def _value(tree: Node, point: Point) -> Value:
    match tree.kind:
        case "number":
            digits, _, exponent = tree.text.lower().partition("e")
            return Fraction(digits) * (_power(Fraction(10), Fraction(exponent)) if exponent else 1)
        case "symbol":
            return dict(point.fixed).get(tree.text) or _variable(tree.text, point.seed)
        case "call":
            return _call(tree, point)
        case "∞":
            return mpmath.inf
        case "-":
            return -_value(tree.args[0], point)
        case "^":
            return _power(*(_value(arg, point) for arg in tree.args))
        case "+" | "*" | "/" | "ratio" if len(tree.args) == 2:
            one, other = _alike(*(_value(arg, point) for arg in tree.args))
            if tree.kind == "+":
                return Fraction(0) if is_close(one, -other) else one + other
            return one * other if tree.kind == "*" else one / other
    raise UnreadableError


@lru_cache(maxsize=1024)  # One pair is compared in several ways, at the same points.
def evaluate(tree: Node, point: Point = Point()) -> Value | None:  # noqa: B008
    """The value, or None where the expression is undefined or too large to compute."""
    try:
        return _value(tree, point)
    except (ArithmeticError, ValueError, TypeError):
        return None


def _constants(tree: Node) -> Iterator[Fraction]:
    """The size of each largest part that has no variable, such as the 10^3 of x - 10^3."""
    if variables(tree):
        for arg in tree.args:
            yield from _constants(arg)
    elif (value := evaluate(tree)) is not None and 1e-12 < abs(value) < 1e12:
        yield Fraction(float(abs(value))).limit_denominator(10**13)


def _is_root(tree: Node) -> bool:
    return tree.kind == "^" and any(
        node.kind == "/" or "." in node.text for node in walk(tree.args[1])
    )


def points_around_constants(*trees: Node) -> Iterator[Point]:
    """Points on both sides of each place where an expression may change its formula.

    |x - 20| is 20 - x at every small x. A smooth expression has no such place, and gets no points.
    """
    nodes = [node for tree in trees for node in walk(tree)]
    is_piecewise = any(node.text in _PIECEWISE and variables(node) for node in nodes)
    if not is_piecewise and not any(_is_root(node) and variables(node) for node in nodes):
        return
    names = sorted(set().union(*map(variables, trees)))
    sizes = sorted({size for tree in trees for size in _constants(tree)})[-MAX_CONSTANTS:]
    # |x/10 - 20| turns at a product of its constants, and |20x - 1| at a quotient.
    reach = 2 * math.prod((max(size, 1 / size) for size in sizes), start=Fraction(1))
    places = [size * Fraction(percent, 101) for size in sizes for percent in (97, 107)]
    places += [reach + Fraction(1, 7), 1 / (reach + Fraction(1, 7))]
    # Under a root, several variables are taken to be positive: sqrt(ab) is sqrt(a) sqrt(b).
    if is_piecewise or len(names) == 1:
        places += [-place for place in places]
    groups = dict.fromkeys([*((name,) for name in names), tuple(names)])
    for index, (place, group) in enumerate(product(places, groups)):
        whole = Fraction(math.ceil(abs(place)))
        fixed = tuple((name, whole if name in _COUNTERS else place) for name in group)
        yield Point(index % (N_POINTS - 4), fixed=fixed)


def same_value(one: Node, other: Node, is_literal: bool) -> bool:
    """Whether two expressions agree at every sample point where both are defined."""
    has_variables = variables(one) or variables(other)
    # ln(xy) and ln x + ln y differ only where they are not real, but ln|x| and ln x are not one.
    is_strict = sum(any(node.text == "abs" for node in walk(tree)) for tree in (one, other)) == 1
    n_real = n_complex = 0
    differs_when_complex = False
    drawn = map(Point, range(N_POINTS if has_variables else 1))
    for point in chain(drawn, points_around_constants(one, other)):
        pair = [evaluate(tree, point._replace(is_literal=is_literal)) for tree in (one, other)]
        if None in pair:
            continue
        if is_strict or all(map(is_real, pair)):
            if not is_close(*pair):
                return False
            n_real += 1
        else:
            n_complex += 1
            differs_when_complex |= not is_close(*pair)
    enough = 3 if has_variables else 1
    return n_real >= enough or (n_complex >= enough and not differs_when_complex)


def _repeats_twice(number: Value, places: int) -> bool:
    """Whether that many decimal places show the number's recurring digits twice."""
    return isinstance(number, Fraction) and any(
        (number * (10**period - 1) * 10 ** (places - 2 * period)).denominator == 1
        for period in range(1, places // 2 + 1)
    )


def rounds_to(exact: Node, rounded: Node, is_gold: bool, is_literal: bool) -> bool:
    """Whether `rounded` is a decimal, with digits enough, that `exact` rounds to."""
    decimal = rounded
    while decimal.kind in ("-", "*") or decimal.text in ("%", "°"):
        if decimal.kind == "*" and not (
            decimal.args[1].kind == "^" and decimal.args[1].args[0].text == "10"
        ):
            return False
        decimal = decimal.args[0]
    found = re.fullmatch(r"(\d*)\.(\d*[1-9]0*)(?:[eE].*)?", decimal.text)
    if decimal.kind != "number" or not found or variables(exact):
        return False
    digits = (found[1] + found[2]).lstrip("0")
    # A gold such as 0.11 is nearly always rounded, and one such as 0.25 or 2.4 nearly never.
    is_short_gold = is_gold and len(digits) == 2 and len(found[2]) >= 2 and digits[1] not in "05"
    truth, shown = (evaluate(tree, Point(0, is_literal)) for tree in (exact, rounded))
    if (len(digits) < 3 and not is_short_gold) or truth is None or shown is None:
        return False
    # An exact gold wants an exact answer, though 0.333 is a way to write a third.
    is_measured = any("." in node.text for node in walk(exact))
    if not (is_gold or is_measured or _repeats_twice(truth, len(found[2]))):
        return False
    truth, shown = _alike(truth, shown)
    error = abs(truth - shown) * int(digits)
    # A 64-bit float, printed in full, may be off in its last digit.
    return bool(error * 2 <= abs(shown) * (10 if len(digits) in (16, 17) else 1))
