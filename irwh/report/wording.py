"""Numbers, recipes and findings in words. Unknown is always a dash."""

import re
from collections.abc import Callable, Collection
from itertools import groupby

from irwh.config.conversations import messages_of
from irwh.report.titles import pair_title, secondary_title
from irwh.store.db import Row
from irwh.text import money_decimals

Style = Callable[[float | None], str]
LONG_RECIPE = 24
SHOWN_TURN_CHARS = 6000
# Their token ratio is of weighted sums, which is neither per doubling nor a ratio of ratios.
_KINDS_WITHOUT_TOKENS = ("trend", "interaction")


def number(amount: float | None, spec: str = ",.0f") -> str:
    return "-" if amount is None else format(amount, spec)


def signed(amount: float | None) -> str:
    return number(amount, "+z,.1f" if abs(amount or 0) < 100 else "+,.0f")


def points(share: float | None) -> str:
    return number(share and share * 100, "+z.1f")


def percent(share: float | None) -> str:
    return number(share, ".1%")


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p, ".3f")


def money(amounts: Collection[float | None], currency: str | None = None, sign: str = "") -> Style:
    """The style for a column of amounts: decimals enough to give the largest three digits."""
    largest = max((abs(amount) for amount in amounts if amount), default=1)
    spec = f"{sign}z,.{money_decimals(largest)}f"
    template = "{}" if sign else "${}" if currency in (None, "USD") else f"{{}} {currency}"
    return lambda amount: "-" if amount is None else template.replace("{}", format(amount, spec), 1)


def span(amounts: Collection[float], spec: str) -> str:
    low, high = (format(pick(amounts), spec) for pick in (min, max))
    return low if low == high else f"{low} to {high}"


def interval(low: float | None, high: float | None, style: Style = points) -> str:
    """The bounds in brackets after a space, or nothing if there are none or they meet."""
    return "" if low == high else f" [{style(low)}, {style(high)}]"


def effect(row: Row, unit: str = "") -> str:
    if row["accuracy_delta"] is None:
        return "-"
    return points(row["accuracy_delta"]) + unit + interval(row["ci_low"], row["ci_high"])


def accuracy(row: Row) -> str:
    return percent(row["accuracy"]) + interval(
        row["ci_low"], row["ci_high"], lambda share: percent(share).rstrip("%")
    )


def short(text: str) -> str:
    """The text with each long recipe's runs of one part counted, as in {i x20,q}."""

    def counted_parts(found: re.Match[str]) -> str:
        runs = [(part, len(list(same))) for part, same in groupby(found[1].split(","))]
        return "{" + ",".join(f"{part} x{n}" if n > 1 else part for part, n in runs) + "}"

    return re.sub(rf"\{{([a-z,]{{{LONG_RECIPE},}})\}}", counted_parts, text)


def condition_name(row: Row) -> str:
    return f"{row['k']} {row['name'] or short(row['recipe'])}"


def clipped(text: str, most: int) -> str:
    """The start and the end of a long text, as the answer comes last."""
    if (n_hidden := len(text) - most) <= 0:
        return text
    half = most // 2
    return f"{text[:half]}\n[... {n_hidden:,} characters not shown ...]\n{text[-half:]}"


def prompt_text(prompt: str) -> str:
    """A stored prompt for a reader, with each turn of a conversation under its role."""
    turns = [(role, clipped(text, SHOWN_TURN_CHARS).rstrip()) for role, text in messages_of(prompt)]
    if len(turns) == 1:
        return turns[0][1]
    return "\n\n".join(f"[{role}]\n{text}" for role, text in turns)


def subject(contrast: Row) -> str:
    """What a contrast asks, such as: Repeating the insight ({i,i,q} against {i,q})."""
    name, recipe, baseline = contrast["name"], contrast["recipe"], contrast["baseline_recipe"]
    if contrast["kind"] == "named":
        terms = f"{recipe} against {baseline}" if recipe else contrast["signature"]
        return short(f"{name} ({terms})")
    if recipe is None:
        return short(secondary_title(name))
    title = pair_title(contrast["kind"], recipe, baseline, counts_copies=recipe not in name)
    return short(f"{title} ({name})")


def change(ratio: float | None) -> str:
    """A ratio as a change in per cent."""
    return "-" if ratio is None else format(ratio - 1, "+z.1%")


def token_change(row: Row) -> str:
    if row.get("kind") in _KINDS_WITHOUT_TOKENS:
        return "-"
    bounds = interval(row["token_ratio_ci_low"], row["token_ratio_ci_high"], change)
    return change(row["token_ratio"]) + bounds


def token_outcome(contrast: Row) -> str:
    """Such as: Output tokens -20.1% [-22.0%, -18.2%], median -19.5%: fewer. Empty if unknown."""
    if contrast["token_ratio"] is None or contrast["kind"] in _KINDS_WITHOUT_TOKENS:
        return ""
    verdict = contrast["token_verdict"]
    if verdict == "equivalent":
        verdict += " (within 5%)"
    elif contrast["token_withheld"]:
        verdict += f" (withheld: {contrast['token_withheld']})"
    capped = ", censored by max_tokens" if contrast["is_token_ratio_capped"] else ""
    median = change(contrast["median_token_ratio"])
    return f"Output tokens {token_change(contrast)}, median {median}{capped}: {verdict}"


def outcome(contrast: Row) -> str:
    """What a contrast found, such as: +1.1 points [-1.7, +3.9], n = 1,000: inconclusive."""
    if contrast["look"] == 0:
        return "the first look is not complete, n = 0: inconclusive"
    if not contrast["n"]:
        return "no item is scored under all of its conditions, n = 0: inconclusive"
    unit = " points per doubling" if contrast["kind"] == "trend" else " points"
    verdict, margin = contrast["verdict"], f"{contrast['margin'] * 100:.3g}{unit}"
    if verdict == "equivalent":
        verdict += f" (within {margin})"
    elif contrast["withheld"]:
        verdict += f" (withheld: {contrast['withheld']})"
    elif contrast["is_within_margin"]:
        verdict += f", but by less than {margin}"
    return f"{effect(contrast, unit)}, n = {contrast['n']:,}: {verdict}"
