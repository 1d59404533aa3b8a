"""The findings in sentences, each with its caveats."""

from collections import Counter
from dataclasses import dataclass, field, replace

from irwh.report import wording
from irwh.report.data import Members, Pool, ReportData, RunSummary
from irwh.report.wording import percent, points, short
from irwh.store.db import Row
from irwh.text import counted

# The gap between conditions, as a share of their trials, from which each count is a caveat.
_UNEVEN = {
    "n_truncated": ("Uneven truncation", 0.01),
    "n_missing": ("Uneven missing answers", 0.01),
    "n_retried": ("Uneven blank replies that were retried", 0.01),
    "n_doubtful": ("Uneven doubtful replies", 0.02),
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
FEW_MOVED = 10
# The gap between conditions from which the share of replies with a stated answer is a caveat.
FORMAT_GAP = 0.1
_UNKNOWN_KINDS = ("truncated replies", "missing replies", "blank replies", "doubtful replies")
# For each reason to withhold a verdict, the next step.
NEXT_STEPS = {
    "truncated replies": (
        "Raise max_tokens or, if that budget is part of the question, set truncated_replies: wrong."
    ),
    "missing replies": (
        "Run again to fetch the missing replies; irwh status says why they are missing."
    ),
    "blank replies": (
        "A retry after a blank reply is a second chance. Find the cause in the table failures, "
        "then fetch again with a new fetch_tag."
    ),
    "doubtful replies": "Have the doubtful replies decided, with irwh judge or irwh review.",
    "server change": (
        "The conditions were answered by different servers or model versions. Fetch them together "
        "with a new fetch_tag."
    ),
    "unrepresentative sample": (
        "The file's first rows are unlike the whole in topic or difficulty. Set shuffle_records: "
        "true, or false if just these rows are meant."
    ),
    "repeated looks": (
        "Smaller samples of these responses were tested before. Confirm it on fresh ones, with a "
        "new fetch_tag or exclude_items_from."
    ),
    "models differ": "Read each model's own effect.",
    "runaway replies": "A few very long replies carry the mean: use the median, or 500 items.",
}


@dataclass(frozen=True)
class Finding:
    """What a contrast asks, what it found, and whatever could explain that away."""

    subject: str
    outcome: str
    verdict: str
    remarks: list[str]
    # The row of `contrasts`, or of `joint_contrasts` for several runs, that it puts in words.
    contrast: Row = field(repr=False)
    # What it found about output tokens. Empty if they are unknown.
    tokens: str = ""
    # Its levels of the factors that vary, such as "dataset=a, preamble=direct".
    cell: str = ""
    # The end of `subject`: whose finding it is, and whether it is primary or exploratory.
    source: str = ""
    # Whether it is pooled, and some model's own verdict is better or worse.
    has_model_finding: bool = False

    def __str__(self) -> str:
        return ". ".join(filter(None, [f"{self.subject}: {self.outcome}", self.tokens]))


def findings(report: ReportData) -> list[Finding]:
    """A finding for each contrast and cell: the pooled one where that is fair, or each run's."""
    return [
        found for pools in report.by_signature().values() for found in findings_of(report, pools)
    ]


def findings_of(report: ReportData, pools: list[Pool]) -> list[Finding]:
    """The findings of one contrast, given its pool in each cell."""
    found = []
    n_pools = Counter(members[0][0].cell for _, members in pools)
    for pooled, members in pools:
        shared, cell = [], members[0][0].cell
        if pooled and pooled["is_mean_misleading"]:
            shared = [unpooled_remark(pooled)]
        elif pooled and pooled["n"]:
            kept = [(run, row) for run, row in members if not row["left_out"]]
            whose = pool_label(cell)
            if n_pools[cell] > 1:
                whose = f"pooled over {', '.join(run.label for run, _ in kept)}"
            finding = _finding(pooled, _pooled_remarks(pooled, kept), whose, cell)
            has_own = any(row["verdict"] in ("better", "worse") for _, row in kept)
            found.append(replace(finding, has_model_finding=has_own))
            continue
        for run, row in members:
            whose = run.label if len(report.runs) > 1 else ""
            found.append(_finding(row, shared + remarks(run, row), whose, cell))
    return found


def unpooled_remark(pooled: Row) -> str:
    p = wording.p_value(pooled["p_models_differ"])
    return f"The models differ (p {p}), so their mean would mislead."


def remarks(run: RunSummary, contrast: Row) -> list[str]:
    return _withheld_remarks(contrast) + _design_remarks(run, contrast) + _test_remarks(contrast)


def pools_subject(pools: list[Pool]) -> str:
    """What the contrast of these pools asks."""
    _, members = pools[0]
    return wording.subject(members[0][1])


def pool_label(cell: str) -> str:
    return f"pooled ({cell})" if cell else "pooled"


def role(row: Row) -> str:
    if row["is_primary"] is None:
        return "secondary"
    return "primary" if row["is_primary"] else "exploratory" if row["is_exploratory"] else ""


def _finding(row: Row, remarks: list[str], whose: str, cell: str) -> Finding:
    source = ", ".join(filter(None, [whose, role(row)]))
    subject = ", ".join(filter(None, [wording.subject(row), source]))
    tokens = wording.token_outcome(row)
    return Finding(
        subject, wording.outcome(row), row["verdict"], remarks, row, tokens, cell, source
    )


def _withheld_remarks(row: Row) -> list[str]:
    remarks = []
    if row["withheld"] in _UNKNOWN_KINDS:
        remarks.append(
            f"{percent(row['unknown_share'])} of replies are unknown. The effect is "
            f"{points(row['delta_all_wrong'])} if they are all wrong, and "
            f"{points(row['delta_all_right'])} if all right."
        )
    reasons = dict.fromkeys([row["withheld"], row["token_withheld"]])
    return remarks + [NEXT_STEPS[reason] for reason in reasons if reason]


def _pooled_remarks(pooled: Row, members: Members) -> list[str]:
    remarks = _withheld_remarks(pooled) + _test_remarks(pooled)
    if (p := pooled["p_models_differ"]) is not None and p < pooled["alpha"]:
        sizes = wording.span([100 * row["accuracy_delta"] for _, row in members], "+.1f")
        remarks.append(f"The models differ (p {wording.p_value(p)}): {sizes} points.")
    if pooled["is_token_mean_misleading"]:
        changes = [f"{run.model} {wording.change(row['token_ratio'])}" for run, row in members]
        remarks.append(f"The models differ in output tokens: {', '.join(changes)}.")
    for verdict in ("better", "worse"):
        if labels := [run.model for run, row in members if row["verdict"] == verdict]:
            which = "every model" if len(labels) == len(members) else ", ".join(labels)
            remarks.append(f"Model by model, the verdict is {verdict} for {which}.")
    models: dict[str, list[str]] = {}
    for run, row in members:
        own = _design_remarks(run, row)
        if row["exact_verdict"] not in (None, row["verdict"]):
            own.append(f"under exact match the verdict is {row['exact_verdict']}.")
        for remark in own:
            models.setdefault(remark, []).append(run.model)
    return remarks + [
        f"{'Every model' if len(which) == len(members) else ', '.join(which)}: {remark}"
        for remark, which in models.items()
    ]


def _test_remarks(row: Row) -> list[str]:
    remarks = []
    moved = row["fixed"] + row["broken"]
    if row["n"] and not moved:
        remarks.append("No discordant pairs: no item changed.")
    elif row["method"] == "t" and moved < FEW_MOVED:
        remarks.append(f"Only {counted(moved, 'item')} changed, so the interval is rough.")
    misses_zero = row["n"] and round(row["ci_low"], 3) * round(row["ci_high"], 3) > 0
    if misses_zero and row["verdict"] == "inconclusive" and not row["withheld"]:
        p_holm = wording.p_value(row["p_holm"])
        remarks.append(f"The interval is unadjusted, and the test decides: Holm p {p_holm}.")
    if row["look"]:
        remarks.append(f"Read at look {row['look']} of 5.")
    if row["exact_verdict"] not in (None, row["verdict"]):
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
            remarks.append(f"{words}: {_compared(shares)}.")
        elif column in _COMMON and min(shares) >= COMMON:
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
    stated = [each["stated_share"] for each in used if each["stated_share"] is not None]
    if stated and max(stated) - min(stated) >= FORMAT_GAP:
        remarks.append(f"Replies that state their answer as asked: {_compared(stated)}.")
    if row["kind"] == "control":
        remarks += _control_remarks(run, row)
    return remarks


def _compared(shares: list[float]) -> str:
    if len(shares) > 2:
        return f"{wording.span(shares, '.1%')} over its {len(shares)} conditions"
    return " against ".join(map(percent, shares))


def _control_remarks(run: RunSummary, row: Row) -> list[str]:
    remarks = []
    if row["prompt_tokens_delta"] is not None:
        gap_text = wording.signed(row["prompt_tokens_delta"])
        remarks.append(f"Gap in prompt tokens: {gap_text} against the control.")
    for other in run.contrasts:
        is_own_test = other["kind"] == "filler" and other["k"] == row["baseline_k"]
        if is_own_test and other["verdict"] == "worse":
            remarks.append(
                f"The control itself does worse than {short(other['baseline_recipe'])}, so this "
                "does not show that repeating helps."
            )
    return remarks
