"""The findings in sentences, each with its caveats."""

import json
from dataclasses import dataclass, field

from irwh.providers import find_provider
from irwh.report import wording
from irwh.report.choices import choice_cautions
from irwh.report.data import ReportData, RunSummary
from irwh.report.wording import percent, short
from irwh.store.db import Row
from irwh.text import counted

NO_CONTRASTS = (
    "No contrasts: no recipe repeats another, adds the insight to {q}, or has a control. "
    'Name your own in the config, as in "contrasts": {"twice": {"2": 1, "1": -1}}.'
)
# The gap between conditions, as a share of their trials, from which each count is a caveat.
_UNEVEN = {
    "n_truncated": ("Uneven truncation", 0.01),
    "n_missing": ("Uneven missing answers", 0.01),
    "n_no_answer": ("Uneven replies with no final answer", 0.02),
}
# From this share of the replies on, it is a caveat even when it is even.
COMMON = 0.1
_COMMON = {
    "n_truncated": "{} of replies were cut off, and count as wrong: raise max_tokens.",
    "n_no_answer": "{} of replies have no final answer, and count as wrong.",
}
# An accuracy this near to 0 or 1 is at the floor or the ceiling.
EDGE = 0.05
_MIXES = {
    "reported_models": "Mixed reported models",
    "upstream_providers": "Mixed upstream providers",
    "model_digests": "Mixed model weights",
}
_METHODS = {
    "mcnemar": "mid-p McNemar tests with Bonett-Price intervals",
    "t": "paired t tests on item means",
    "sign": "sign tests where all items moved alike",
    "anytime": "anytime-valid tests and intervals",
}
FEW_MOVED = 10


@dataclass(frozen=True)
class Finding:
    """What a contrast asks, what it found, and whatever could explain that away."""

    subject: str
    outcome: str
    verdict: str
    remarks: list[str]
    # The row of `contrasts`, or of `joint_contrasts` for several runs, that it puts in words.
    contrast: Row = field(repr=False)

    def __str__(self) -> str:
        return f"{self.subject}: {self.outcome}"


def findings(report: ReportData) -> list[Finding]:
    """A finding for each contrast: the pooled one where there is one, and else each run's."""
    found = []
    for pooled, members in report.by_contrast():
        if pooled and pooled["n"]:
            found.append(_finding(pooled, _pooled_remarks(pooled, members), "pooled"))
            continue
        for run, row in members:
            found.append(
                _finding(row, remarks(run, row), run.label if len(report.runs) > 1 else "")
            )
    return found


def remarks(run: RunSummary, contrast: Row) -> list[str]:
    return _design_remarks(run, contrast) + _test_remarks(contrast)


def _finding(row: Row, remarks: list[str], source: str) -> Finding:
    subject = ", ".join(filter(None, [wording.subject(row), source]))
    return Finding(subject, wording.outcome(row), row["verdict"], remarks, row)


def _pooled_remarks(pooled: Row, members: list[tuple[RunSummary, Row]]) -> list[str]:
    remarks = _test_remarks(pooled)
    for verdict in ("better", "worse"):
        if labels := [run.label for run, row in members if row["verdict"] == verdict]:
            which = "every model" if len(labels) == len(members) else ", ".join(labels)
            remarks.append(f"Model by model, the verdict is {verdict} for {which}.")
    for run, row in members:
        remarks += [f"{run.label}: {remark}" for remark in _design_remarks(run, row)]
        if row["exact_verdict"] != row["verdict"]:
            remarks.append(f"{run.label}: under exact match the verdict is {row['exact_verdict']}.")
    return remarks


def _test_remarks(row: Row) -> list[str]:
    remarks = []
    moved = row["fixed"] + row["broken"]
    if row["n"] and not moved:
        remarks.append("No discordant pairs: no item changed.")
    elif row["method"] == "t" and moved < FEW_MOVED:
        remarks.append(f"Only {counted(moved, 'item')} changed, so the interval is rough.")
    misses_zero = row["n"] and round(row["ci_low"], 3) * round(row["ci_high"], 3) > 0
    if misses_zero and row["verdict"] == "inconclusive":
        p_holm = wording.p_value(row["p_holm"])
        remarks.append(f"The interval is unadjusted, and the test decides: Holm p {p_holm}.")
    if row["exact_verdict"] != row["verdict"]:
        remarks.append(f"Under exact match the verdict is {row['exact_verdict']}.")
    return remarks


def _design_remarks(run: RunSummary, row: Row) -> list[str]:
    by_k = {condition["k"]: condition for condition in run.conditions}
    used = [by_k[term["k"]] for term in sorted(row["weights"], key=lambda term: -term["weight"])]
    remarks = []
    for column, (words, gap) in _UNEVEN.items():
        # Only answers can be cut short, while any trial can be missing.
        totals = [each["n"] + (each[column] if column == "n_missing" else 0) for each in used]
        shares = [each[column] / (total or 1) for each, total in zip(used, totals, strict=True)]
        if round(max(shares) - min(shares), 9) >= gap:
            remarks.append(f"{words}: {' against '.join(map(percent, shares))}.")
        elif column != "n_missing" and min(shares) >= COMMON:
            remarks.append(_COMMON[column].format(" and ".join(map(percent, shares))))
    accuracies = [each["accuracy"] or 0 for each in used]
    if row["verdict"] == "equivalent" and not EDGE < sum(accuracies) / len(used) < 1 - EDGE:
        level = " and ".join(map(percent, accuracies))
        remarks.append(f"At an accuracy of {level}, there was little room for a difference.")
    if len({each["instruction"] for each in used}) > 1:
        remarks.append("Different instructions: the prompts differ in more than the recipe.")
    if row["n_days_apart"]:
        remarks.append(
            f"{counted(row['n_days_apart'], 'pair')} fetched days apart "
            f"(up to {row['max_days_apart']:.0f}): the model may have changed between them."
        )
    if row["kind"] == "control" and row["prompt_tokens_delta"] is not None:
        gap_text = wording.signed(row["prompt_tokens_delta"])
        remarks.append(f"Gap in prompt tokens: {gap_text} against the control.")
    return remarks


def _is_mock(name: str | None) -> bool:
    provider = find_provider(name)
    return provider is not None and provider.answers_with_gold


def mock_warning(report: ReportData) -> str:
    mocks = [run.label for run in report.runs if _is_mock(run.settings["provider"])]
    if not mocks:
        return ""
    which = "This is a mock run" if len(report.runs) == 1 else f"Mock runs ({', '.join(mocks)})"
    return f"{which}: the mock replies with the gold answer, so it says nothing about any model."


def cautions(report: ReportData) -> list[str]:
    """What bears on all of a run's findings."""
    labels: dict[str, list[str]] = {}
    for run in report.runs:
        for caution in _run_cautions(run):
            labels.setdefault(caution, []).append(run.label)
    found = [
        caution if len(which) == len(report.runs) else f"{', '.join(which)}: {caution}"
        for caution, which in labels.items()
    ]
    if len(report.runs) > 1:
        found.append(_pooling(report))
    return found


def _run_cautions(run: RunSummary) -> list[str]:
    def total(column: str) -> int:
        return sum(condition[column] for condition in run.conditions)

    found = choice_cautions(run.choices, run.settings["n_items"])
    for column, words in _MIXES.items():
        if len(counts := run.settings[column] or {}) > 1:
            common = sorted(counts.items(), key=lambda each: -each[1])
            listed = ", ".join(f"{name} ({n:,})" for name, n in common[:6])
            found.append(f"{words}: {listed}{', ...' if len(common) > 6 else '.'}")
    if run.settings["stop_when_decided"]:
        found.append(
            "The run may stop once decided, so it gives anytime-valid intervals only, over its "
            "longest fully answered prefix. An estimate at a stop tends to overstate the effect."
        )
    elif n_missing := total("n_missing"):
        found.append(
            f"{n_missing:,} of {n_missing + total('n'):,} answers are missing. None counts as "
            "wrong: each contrast uses the items answered under all its conditions."
        )
    if n_unjudged := total("n_unjudged"):
        found.append(f"Unjudged answers: {n_unjudged:,}. Their conditions have no accuracy yet.")
    if n_estimated := total("n_usage_estimated"):
        found.append(f"Token counts are estimated for {n_estimated:,} of {total('n'):,} answers.")
    if left_out := json.loads(run.settings["selection"] or "{}"):
        causes = ", ".join(f"{n:,} ({cause})" for cause, n in left_out.items())
        found.append(f"Items left out: {causes}.")
    first: dict[str, int] = {}
    for condition in run.conditions:
        k, recipe = condition["k"], condition["recipe"]
        if first.setdefault(recipe, k) != k:
            found.append(
                f"k={k} is {short(recipe)} again, and is tested once, as k={first[recipe]}."
            )
    return found


def _pooling(report: ReportData) -> str:
    usable = [row for row in report.pooled if row["n"]]
    if not report.pooled:
        return "Nothing is pooled: no two models share a contrast."
    if not usable:
        return "Nothing is pooled: there is no question that every model completed."
    n_pooled = wording.span([row["n"] for row in usable], ",")
    n_models = wording.span([row["n_models"] for row in usable], ",")
    n_items = wording.span([run.settings["n_items"] for run in report.runs], ",")
    return (
        f"Pooled within item, over the {n_pooled} items that each of {n_models} models completed, "
        f"of {n_items} in a run. The claim covers these models only."
    )


def method(report: ReportData) -> str:
    tests = [*(row for run in report.runs for row in run.contrasts), *report.pooled]
    if not tests:
        return NO_CONTRASTS
    used = [words for name, words in _METHODS.items() if any(t["method"] == name for t in tests)]
    family = ""
    if len(report.runs) > 1:
        family = ", those of all runs shown" + (" and the pooled" if report.pooled else "")
    return (
        f"Verdicts use Holm's adjustment over a family of {counted(len(tests), 'contrast')}"
        f"{family}, at 5%. Intervals are 95% and unadjusted."
        + (f" Method: {'; '.join(used)}." if used else "")
    )


def run_line(run: RunSummary) -> str:
    given = run.settings
    return (
        f"{run.label} ({given['provider']}) on {given['dataset']}, {given['mode']} mode: "
        f"{counted(given['n_items'], 'item')}, {counted(len(run.conditions), 'condition')}, "
        f"{counted(given['repeats'], 'repeat')}."
    )
