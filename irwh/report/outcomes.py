"""The outcomes that a config adds: their tables, and their findings in a few lines."""

from collections import Counter
from collections.abc import Sequence
from math import floor, log10

from irwh.report.data import ReportData, RunSummary, grouped
from irwh.report.findings import pool_label, role
from irwh.report.layout import Table, first_lines, fitting, heading, n_lines, paragraph, statement
from irwh.report.wording import Style, condition_name, interval, number, p_value, short
from irwh.store.db import Row

_TITLE = "Other outcomes"
_LEFT_OUT = {"no value": "n_no_value", "trunc": "n_truncated", "missing": "n_missing"}
_HEADER = ["difference [95% CI]", "n", "Holm p", "outcome verdict"]
_METHOD = (
    "Paired by item. Holm's adjustment is within each outcome, and intervals are unadjusted. "
    "Inconclusive does not show that there is no effect."
)
_EXPLORATORY = "Exploratory: the outcome or contrast was named after the replies existed."


def run_tables(run: RunSummary) -> dict[str, Table]:
    """A run's means and tests. They have no rows if it has no outcome."""
    conditions = {row["k"]: condition_name(row) for row in run.conditions}
    means = []
    for outcome, own in grouped(run.outcome_means, "outcome").items():
        style = _style(own, "mean", sign="")
        means.append([outcome])
        means += [
            [
                conditions[row["k"]],
                _estimate(row, "mean", style),
                *(number(row[column]) for column in ("n", *_LEFT_OUT.values())),
            ]
            for row in own
        ]
    header = ["k recipe", "mean [95% CI]", "n", *_LEFT_OUT]
    note = "Replies that gave no value, were cut off (trunc) or are missing are not in the mean."
    tests = [(_name(row), row) for row in run.outcome_contrasts]
    return {
        "outcome_means": Table(f"{_TITLE} by condition", header, means, note),
        "outcome_contrasts": _tests_table(tests),
    }


def study_table(report: ReportData) -> Table:
    if len(report.runs) == 1:
        return run_tables(report.runs[0])["outcome_contrasts"]
    return _tests_table([(f"{_name(row)}, {whose}", row) for whose, row in _findings(report)])


def brief_text(report: ReportData, most_lines: int, width: int) -> str:
    """All the results or else the differences, as far as they fit, and a count of the rest."""
    if not (found := _findings(report)):
        return ""
    found.sort(key=lambda each: (each[1]["verdict"] == "inconclusive", not each[1]["withheld"]))
    title = heading(_TITLE, width)
    measured = {row["outcome"] for _, row in found if row["n"]}
    if empty := sorted({row["outcome"] for _, row in found} - measured):
        note = f"No item has a value of {', '.join(empty)} under all of a contrast's conditions."
        title += "\n" + first_lines(paragraph(note, width), 2)
        found = [each for each in found if each[1]["outcome"] in measured]
    texts = [_sentence(whose, row, width) for whose, row in found]
    if not texts or n_lines(title, *texts) <= most_lines:
        return "\n".join([title, *texts])

    def rest(n_shown: int) -> str:
        verdicts = Counter(row["verdict"] for _, row in found[n_shown:])
        counts = ", ".join(f"{n:,} {verdict}" for verdict, n in verdicts.items())
        return first_lines(paragraph(f"Not shown (see --all): {counts}.", width), 2)

    n_news = sum(row["verdict"] != "inconclusive" or bool(row["withheld"]) for _, row in found)
    shown, _ = fitting(texts[:n_news], most_lines - n_lines(title, rest(0)))
    return "\n".join([title, *shown, rest(len(shown))])


def _findings(report: ReportData) -> list[tuple[str, Row]]:
    """Whose each row is: a cell's pool where that is fair, or else each of its runs."""
    pooled = {
        row["pool_id"]: row
        for row in report.pooled_outcomes
        if row["n"] and not row["is_mean_misleading"]
    }
    found: dict[tuple[int, str], tuple[str, Row]] = {}
    for run in report.runs:
        for row in run.outcome_contrasts:
            if (pool := pooled.get(row["pool_id"])) and not row["left_out"]:
                found[row["pool_id"], ""] = pool_label(run.cell), pool
            # One model's difference is not hidden in a pool that shows none.
            if (
                not pool
                or row["left_out"]
                or row["verdict"] not in ("inconclusive", pool["verdict"])
            ):
                found[row["pool_id"], run.run_id] = run.label, row
    return [found[key] for key in sorted(found, key=lambda key: (key[0], bool(key[1])))]


def _sentence(whose: str, row: Row, width: int) -> str:
    subject = ", ".join(filter(None, [row["outcome"], _name(row), whose, _role(row)]))
    size = _estimate(row, "delta", _style([row], "delta", sign="+"))
    return statement(subject, f"{size}, n = {row['n']:,}: {_verdict(row)}", width)


def _tests_table(tests: Sequence[tuple[str, Row]]) -> Table:
    body, notes = [], [_METHOD]
    for outcome, own in grouped([row | {"title": name} for name, row in tests], "outcome").items():
        style = _style(own, "delta", sign="+")
        is_late = all(row["is_exploratory"] for row in own)
        body.append([f"{outcome}, exploratory" if is_late else outcome])
        body += [
            [
                ", ".join(filter(None, [row["title"], "" if is_late else _role(row)])),
                _estimate(row, "delta", style),
                number(row["n"]),
                p_value(row["p_holm"] if row["n_higher"] or row["n_lower"] else None),
                _verdict(row),
            ]
            for row in own
        ]
    if any(row["is_exploratory"] for _, row in tests):
        notes.append(_EXPLORATORY)
    return Table(_TITLE, ["contrast", *_HEADER], body, " ".join(notes))


def _name(row: Row) -> str:
    return short(row["name"]) + (" (per doubling)" if row["kind"] == "trend" else "")


def _role(row: Row) -> str:
    return "exploratory" if row["is_exploratory"] else role(row)


def _verdict(row: Row) -> str:
    return f"withheld: {row['withheld']}" if row["withheld"] else str(row["verdict"])


def _estimate(row: Row, column: str, style: Style) -> str:
    return style(row[column]) + interval(row["ci_low"], row["ci_high"], style)


def _style(rows: Sequence[Row], column: str, sign: str) -> Style:
    """An outcome can be of any size. This gives the largest of its figures three digits."""
    sizes = [abs(row[each] or 0) for row in rows for each in (column, "ci_low", "ci_high")]
    decimals = 2 - floor(log10(max(sizes) or 1))
    spec = f"{sign}z,.{max(decimals, 0)}f" if -6 <= decimals <= 6 else f"{sign}z.2e"
    return lambda amount: number(amount, spec)
