"""Recompute every answer of the model-written starter dataset from its question's numbers."""

import json
from fractions import Fraction as F
from itertools import combinations, permutations, product
from math import comb, factorial, gcd, isqrt
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parent.parent / "data" / "starter.jsonl"
ROWS = [json.loads(line) for line in DATA.read_text(encoding="utf-8").splitlines()]
each_row = pytest.mark.parametrize("row", ROWS, ids=lambda row: row["question_id"])

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
# Search space for equations: -100 to 100 in steps of a twelfth.
GRID = [F(n, 12) for n in range(-1200, 1201)]


def only(values):
    """The single value; fails when a problem has no solution or several."""
    (value,) = values
    return value


def solve(holds):
    return only(x for x in GRID if holds(x))


def first(holds):
    """The smallest positive integer that satisfies the condition."""
    return next(n for n in range(1, 10_000) if holds(n))


def pct(n):
    return F(n, 100)


def count(items):
    return sum(1 for _ in items)


def chance(outcomes, holds):
    results = [holds(outcome) for outcome in outcomes]
    return F(sum(results), len(results))


def divisors(n):
    return [d for d in range(1, n + 1) if n % d == 0]


def is_prime(n):
    return len(divisors(n)) == 2


def iterate(step, value, times):
    for _ in range(times):
        value = step(value)
    return value


def bottles_drunk(full, empties_per_bottle):
    drunk = empty = 0
    while full:
        drunk += full
        full, empty = divmod(empty + full, empties_per_bottle)
    return drunk


def ranking(*pairs):
    """The single order of the names in which each pair's first name precedes its second."""
    names = {name for pair in pairs for name in pair}
    return only(p for p in permutations(names) if all(p.index(a) < p.index(b) for a, b in pairs))


def clubs():
    """Every club of three members, each a (plays tennis, swims, runs) triple."""
    return product(product((False, True), repeat=3), repeat=3)


COMPUTATIONS = {
    "starter_001": lambda: 34 - 19 + 8,
    "starter_002": lambda: len(divisors(200)),
    "starter_003": lambda: 80 * pct(15),
    "starter_004": lambda: sum(
        sum(v in (0, 5) for v in c) == 2 for c in product(range(6), repeat=3)
    ),
    "starter_005": lambda: solve(lambda c: 4 * c + 10 * (40 - c) == 310),
    "starter_006": lambda: count(product(range(4), range(6))),
    "starter_007": lambda: 1 / (F(1, 4) + F(1, 6)),
    "starter_008": lambda: 26 + only({12 - 5, 19 - 12, 26 - 19}),
    "starter_009": lambda: len(range(0, 60 + 1, 4)),
    "starter_010": lambda: gcd(42, 70),
    "starter_011": lambda: 45 * (1 - pct(80)) / (1 - pct(25)),
    "starter_012": lambda: first(lambda h: h * h + 8**2 == 17**2),
    "starter_013": lambda: solve(lambda x: 4 * x + 7 == 43),
    "starter_014": lambda: chance(product(range(1, 7), repeat=2), lambda r: sum(r) == 9),
    "starter_015": lambda: 14 * 3,
    "starter_016": lambda: sum(F(1, n * (n + 2)) for n in range(1, 20, 2)),
    "starter_017": lambda: 20 - 4 * 3,
    "starter_018": lambda: sum(gcd(n, 90) == 1 for n in range(1, 91)),
    "starter_019": lambda: first(lambda p: p * (1 + pct(20)) == 54),
    "starter_020": lambda: 9 + 4 + 9 + 4,
    "starter_021": lambda: solve(lambda s: 4 * s + 6 == 3 * (s + 6)),
    "starter_022": lambda: F(3, 3 + 5 + 4),
    "starter_023": lambda: 48 / ((F(48, 2) - F(48, 3)) / 2),
    "starter_024": lambda: iterate(lambda n: 2 * n, 3, 4),
    "starter_025": lambda: first(lambda n: sum(len(str(p)) for p in range(1, n + 1)) == 402),
    "starter_026": lambda: 3**47 % 10,
    "starter_027": lambda: 60 * (1 - pct(25)),
    "starter_028": lambda: only(n for n in range(3, 361) if (n - 2) * 180 == 160 * n),
    "starter_029": lambda: (-3) ** 2 + 5 * (-3),
    "starter_030": lambda: sum(sum(s) == 10 for s in product(range(1, 11), repeat=4)),
    "starter_031": lambda: F(156, 12),
    "starter_032": lambda: sum(10 + 2 * row for row in range(15)),
    "starter_033": lambda: only(x for x in range(200) if F(72 + 85 + 80 + x, 4) == 82),
    "starter_034": lambda: 95 % 7,
    "starter_035": lambda: (1 + pct(30)) * (1 - pct(30)) == 1,
    "starter_036": lambda: 180 - 48 - 67,
    "starter_037": lambda: 7**3 - 3 * 5 * 7,
    "starter_038": lambda: count(permutations(range(5))),
    "starter_039": lambda: 2 * 60 / (F(60, 30) + F(60, 70)),
    "starter_040": lambda: DAYS[(DAYS.index("Tuesday") + 17) % 7],
    "starter_041": lambda: first(lambda n: 8 * n >= 50),
    "starter_042": lambda: len(str(factorial(60))) - len(str(factorial(60)).rstrip("0")),
    "starter_043": lambda: F(14, 20) * 100,
    "starter_044": lambda: F(20 * 21, 2) / F(20 + 21 + isqrt(20**2 + 21**2), 2),
    "starter_045": lambda: solve(lambda x: x - (30 - x) == 8),
    "starter_046": lambda: len(set(permutations("PEPPERS"))),
    "starter_047": lambda: (9 - 2) * 8,
    "starter_048": lambda: all(
        any(t and r for t, _, r in c)
        for c in clubs()
        if all(s for t, s, _ in c if t) and any(s and r for _, s, r in c)
    ),
    "starter_049": lambda: first(lambda h: 5 + F("2.50") * (h - 1) == 20),
    "starter_050": lambda: is_prime(87),
    "starter_051": lambda: first(lambda x: x * pct(50) + 12 * pct(10) == (x + 12) * pct(35)),
    "starter_052": lambda: F(6 * 7, 2),
    "starter_053": lambda: max(x for x in range(-100, 100) if 5 - 3 * x > 20),
    "starter_054": lambda: 1 - F("0.15"),
    "starter_055": lambda: first(lambda t: 84 * t == 60 * (t + 2)),
    "starter_056": lambda: iterate(lambda t: 1 / (1 - t), F(3), 51 - 1),
    "starter_057": lambda: only(n for n in range(100) if n + 9 == 27),
    "starter_058": lambda: sum(a * a - b * b == 96 for a, b in product(range(1, 97), repeat=2)),
    "starter_059": lambda: only(c for c in range(1, 35) if F(35 - c, c) == F(3, 4)),
    "starter_060": lambda: (12 + 2 * 1) * (8 + 2 * 1) - 12 * 8,
    "starter_061": lambda: solve(lambda y: 7 * y - 5 == 4 * y + 28),
    "starter_062": lambda: solve(lambda both: (23 - both) + (18 - both) + both + 7 == 40),
    "starter_063": lambda: (1 - 4 * (F(1, 12) + F(1, 18))) / F(1, 18),
    "starter_064": lambda: ranking(("Maya", "Leo"), ("Leo", "Sam"), ("Priya", "Maya"))[1],
    "starter_065": lambda: bottles_drunk(31, 4),
    "starter_066": lambda: first(lambda t: t % 6 == 0 and t % 10 == 0),
    "starter_067": lambda: 16 / F(2, 3) / F(4, 5),
    "starter_068": lambda: 5 * 4 * 3,
    "starter_069": lambda: (2 * (4**2 - 1) + 3) - ((2 * 1 + 3) ** 2 - 1),
    "starter_070": lambda: sum(abs(p.index(0) - p.index(1)) > 1 for p in permutations(range(6))),
    "starter_071": lambda: 10 / F(20, 60),
    "starter_072": lambda: first(lambda day: 5 * day - 3 * (day - 1) >= 20),
    "starter_073": lambda: F(6 * 12, 8),
    "starter_074": lambda: first(lambda n: isqrt(168 * n) ** 2 == 168 * n),
    "starter_075": lambda: F(6, 4) * 10,
    "starter_076": lambda: 6 * F(10, 4) ** 2,
    "starter_077": lambda: only(x * (13 - x) * (16 - x) for x in GRID if (13 - x) + (16 - x) == 19),
    "starter_078": lambda: count(combinations(range(6), 2)),
    "starter_079": lambda: F(180 + 420, 15),
    "starter_080": lambda: len(["ahead"] * (7 - 1) + ["Jon"] + ["behind"] * (12 - 1)),
    "starter_081": lambda: only(j for j in range(900) if j + F(900 - j, 2) == 560),
    "starter_082": lambda: max(d for d in divisors(78) if is_prime(d)),
    "starter_083": lambda: F(10 * 90 + 30 * 72, 10 + 30),
    "starter_084": lambda: F(abs((7 - 1) * (9 - 2) - (3 - 1) * (4 - 2)), 2),
    "starter_085": lambda: solve(lambda n: n + (n + 1) + (n + 2) == 72),
    "starter_086": lambda: chance(combinations("D" * 4 + "W" * 6, 2), lambda p: "D" not in p),
    "starter_087": lambda: F(4 * 6, 8),
    "starter_088": lambda: 17 + F(41 - 17, 10 - 4) * (25 - 4),
    "starter_089": lambda: 11 - (-6),
    "starter_090": lambda: first(lambda n: n % 5 == 3 and n % 9 == 4),
    "starter_091": lambda: (5 + 3) * first(lambda k: F(5 * k - 12, 3 * k + 4) == F(6, 5)),
    "starter_092": lambda: first(lambda s: s * s == 64),
    "starter_093": lambda: min(x * x - 10 * x + 32 for x in GRID),
    "starter_094": lambda: len(range(17, 52 + 1)),
    "starter_095": lambda: F(36, 3 * 2) * 5 * 7,
    "starter_096": lambda: (["red", "green", "blue", "white"] * 23)[23 - 1],
    "starter_097": lambda: only(n for n in range(47) if 46 - n == 18 + n),
    "starter_098": lambda: max(
        set(range(200)) - {5 * a + 8 * b for a in range(40) for b in range(25)}
    ),
    "starter_099": lambda: F(24 - 9, 24),
    "starter_100": lambda: abs(F(30, 60) * 360 - (2 + F(30, 60)) / 12 * 360),
    "starter_101": lambda: F(16 - 4, 5 - 1),
    "starter_102": lambda: first(
        lambda n: all(b >= 2 for b in range(7 + 1) if 0 <= n - b <= 9 + 5)
    ),
    "starter_103": lambda: 6 * F(350, 100),
    "starter_104": lambda: sum([k for k in range(1, 41) for _ in range(k)][:40]),
    "starter_105": lambda: first(lambda m: (F(m, 2) - 4) * (1 - F(1, 3)) - 2 == 10),
    "starter_106": lambda: int("10110", 2),
    "starter_107": lambda: F(250 - 205, 250) * 100,
    "starter_108": lambda: 4 + 6 > 11 and 4 + 11 > 6 and 6 + 11 > 4,
    "starter_109": lambda: sum(x for x in GRID if abs(2 * x - 7) == 9),
    "starter_110": lambda: chance(product("HT", repeat=3), lambda t: "T" not in t),
    "starter_111": lambda: first(lambda d: F(d, 4) * 60 - 9 == F(d, 6) * 60 + 6),
    "starter_112": lambda: only(
        p
        for p in ("gold", "silver", "bronze")
        if (p == "gold") + (p != "silver") + (p == "silver") == 2
    ),
    "starter_113": lambda: (4 * 60 + 10) - (2 * 60 + 45),
    "starter_114": lambda: sum(n % 7 == 0 for n in range(100, 301)),
    "starter_115": lambda: F(14, 10) < F(9, 6),
    "starter_116": lambda: F("3.14") * F(10, 2) ** 2,
    "starter_117": lambda: first(lambda n: 2**n == 2**3 * 2**4),
    "starter_118": lambda: sum(
        sum(s[:4]) != 2 for s in product((0, 1), repeat=5 + 4) if sum(s) == 4
    ),
    "starter_119": lambda: 4 * 2 + 5 * 2,
    "starter_120": lambda: iterate(lambda p: (p[1], p[0] + p[1]), (2, 5), 6 - 1)[0],
    "starter_121": lambda: 2 * first(lambda paid: paid + paid // 3 >= 14),
    "starter_122": lambda: 4734 % 9 == 0,
    "starter_123": lambda: 100 * F(40 * 30, 40 * 30 + (100 - 40) * 5),
    "starter_124": lambda: F(9 + 19, 2) * first(lambda h: h * h + F(19 - 9, 2) ** 2 == 13**2),
    "starter_125": lambda: sum(x for x in GRID if x + 2 >= 0 and 2 * x + 19 == (x + 2) ** 2),
    "starter_126": lambda: comb(4, 2) * comb(6, 3),
    "starter_127": lambda: F(5, 2) * 30 >= 80,
    "starter_128": lambda: ["north", "east", "south", "west"][(90 + 180 - 90) // 90 % 4],
}


@each_row
def test_answer_matches_computation(row):
    computed = COMPUTATIONS[row["question_id"]]()
    answer = row["answer"]
    if isinstance(computed, bool):
        assert answer == ("yes" if computed else "no")
    elif isinstance(computed, str):
        assert answer == computed
    else:
        assert isinstance(computed, int | F), "computations must be exact"
        if "." in answer:
            assert F(answer) == computed
        else:
            assert answer == str(computed)  # so fractions are in lowest terms


def test_every_problem_has_a_computation():
    assert [row["question_id"] for row in ROWS] == list(COMPUTATIONS)


def test_there_are_enough_problems():
    assert len(ROWS) >= 120


@pytest.mark.parametrize("key", ["question_id", "question", "skill_text"])
def test_values_are_unique(key):
    assert len({row[key] for row in ROWS}) == len(ROWS)


def test_rows_are_well_formed():
    for row in ROWS:
        keys = ["question_id", "question", "answer", "skill_text", "topic", "difficulty"]
        assert list(row) == keys
        assert all(isinstance(row[key], str) and row[key] for key in keys[:-1])
        assert row["difficulty"] in (1, 2, 3)
        assert 120 <= len(row["skill_text"]) <= 300, row["question_id"]


@each_row
def test_insight_does_not_give_the_answer_away(row):
    assert row["answer"].lower() not in row["skill_text"].lower()
    assert not any(char.isdigit() for char in row["skill_text"])
