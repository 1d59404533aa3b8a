"""The report's tables, built once for the terminal, the page, Markdown and LaTeX.

`is_narrow` is for the terminal: bars, a contrast named by its k values, and no figure twice.
"""

from collections.abc import Sequence

from irwh.report import outcomes, wording
from irwh.report.data import ReportData, RunSummary
from irwh.report.findings import pool_label, pools_subject
from irwh.report.layout import Table
from irwh.report.naming import withheld_reason
from irwh.report.wording import (
    condition_name,
    effect,
    interval,
    money,
    number,
    p_value,
    percent,
    short,
    signed,
)
from irwh.store.db import Row
from irwh.text import counted

BAR = 10
_TOKEN_HEADER = ["output tokens [95% CI]", "token verdict"]
_TEST_HEADER = ["points [95% CI]", "n", "fixed", "broken", "p", "Holm p"]


def bar(share: float | None) -> str:
    return "" if share is None else ("#" * round(share * BAR)).ljust(BAR, ".")


def run_tables(run: RunSummary, is_narrow: bool = False) -> dict[str, Table]:
    tables = {
        "accuracy": _accuracy(run, is_narrow),
        "contrasts": _contrasts(run, is_narrow),
        "deltas": _deltas(run, is_narrow),
        "tokens": _by_condition("Tokens", run, _TOKENS),
        "cost": _cost(run),
        **outcomes.run_tables(run),
    }
    return {name: table for name, table in tables.items() if table.rows}


_TOKENS = {
    "mean in": "mean_prompt_tokens",
    "mean visible": "mean_visible_output_tokens",
    "mean reason": "mean_reasoning_tokens",
    "mean out": "mean_completion_tokens",
    "mean total": "mean_total_tokens",
}
_COUNTS = {"n": "n", "missing": "n_missing", "no ans": "n_no_answer", "trunc": "n_truncated"}


def _by_condition(title: str, run: RunSummary, columns: dict[str, str]) -> Table:
    body = [
        [condition_name(row), *(number(row[column], ",.1f") for column in columns.values())]
        for row in run.conditions
    ]
    return Table(title, ["k recipe", *columns], body)


def _accuracy(run: RunSummary, is_narrow: bool) -> Table:
    body = [
        [
            condition_name(row),
            *([bar(row["accuracy"])] if is_narrow else []),
            wording.accuracy(row),
            *(number(row[column]) for column in _COUNTS.values()),
        ]
        for row in run.conditions
    ]
    notes = []
    if any(row["n_missing"] for row in run.conditions):
        n_common = max(row["n_items"] for row in run.conditions)
        notes.append(f"Accuracy is on the same {counted(n_common, 'item')} in every condition.")
    if stated := [
        f"{percent(row['stated_share'])} (k={row['k']})"
        for row in run.conditions
        if row["stated_share"] is not None
    ]:
        notes.append(f"Replies that state their answer as asked: {', '.join(stated)}.")
    if any(row["n_no_answer"] or row["n_truncated"] for row in run.conditions):
        notes.append("Replies with no final answer (no ans) or truncated (trunc) count as wrong.")
    if shares := [
        f"{percent(row['repeat_disagreement'])} (k={row['k']})"
        for row in run.conditions
        if row["repeat_disagreement"] is not None
    ]:
        notes.append(f"Items whose repeats disagree: {', '.join(shares)}.")
    title = "accuracy" if run.settings["stop_when_decided"] else "accuracy [95% CI]"
    return Table(
        "Accuracy",
        ["k recipe", *([""] if is_narrow else []), title, *_COUNTS],
        body,
        " ".join(notes),
    )


def _contrast_name(row: Row, is_narrow: bool) -> str:
    is_by_k = is_narrow and row["kind"] != "named" and row["k"] is not None
    return f"{row['k']} vs {row['baseline_k']}" if is_by_k else short(row["name"])


def _test_cells(row: Row) -> list[str]:
    counts = [number(row[column]) for column in ("n", "fixed", "broken")]
    has_moved = row["fixed"] or row["broken"]
    tests = [p_value(row[column] if has_moved else None) for column in ("p_value", "p_holm")]
    return [effect(row), *counts, *tests]


def _token_cells(row: Row) -> list[str]:
    capped = " (censored)" if row["is_token_ratio_capped"] else ""
    return [wording.token_change(row) + capped, row["token_verdict"]]


def _contrasts(run: RunSummary, is_narrow: bool) -> Table:
    header = ["contrast", *_TEST_HEADER]
    body = [[_contrast_name(row, is_narrow), *_test_cells(row)] for row in run.contrasts]
    if not is_narrow:
        header += ["verdict", *_TOKEN_HEADER]
        body = [
            [*cells, row["verdict"], *_token_cells(row)]
            for cells, row in zip(body, run.contrasts, strict=True)
        ]
    return Table("Repetition deltas and other contrasts", header, body)


def _deltas(run: RunSummary, is_narrow: bool) -> Table:
    costs = [1000 * row["cost_delta"] for row in run.contrasts if row["cost_delta"] is not None]

    def per_thousand(cost: float | None) -> str:
        return money(costs, sign="+")(cost and cost * 1000)

    def cell(row: Row, name: str, style: wording.Style) -> str:
        bounds = interval(row[f"{name}_ci_low"], row[f"{name}_ci_high"], style)
        return style(row[f"{name}_delta"]) + bounds

    body = [
        [
            _contrast_name(row, is_narrow),
            cell(row, "output_tokens", signed),
            cell(row, "total_tokens", signed),
            *([cell(row, "cost", per_thousand)] if costs else []),
        ]
        for row in run.contrasts
    ]
    header = ["contrast", "output tokens", "total tokens"]
    if costs:
        header.append("cost per 1,000 items")
    note = ""
    if run.settings["has_cached_costs"]:
        note = (
            "Costs are compared at uncached prices."
            if costs
            else "Prompt caching changed the costs: to compare them, give prices in the config."
        )
    if costs and run.settings["has_batches"]:
        note = f"{note} Costs are compared at list prices, and a batch pays half.".strip()
    return Table("Paired differences in tokens and cost [95% CI]", header, body, note)


def cost_cell(conditions: list[Row], row: Row, column: str = "total_cost") -> str:
    return money([each[column] for each in conditions], row["cost_currency"])(row[column])


def _cost(run: RunSummary) -> Table:
    body = [
        [
            condition_name(row),
            number(row["total_reasoning_tokens"]),
            number(row["near_max_token_hits"]),
            number(row["tokens_per_correct"]),
            cost_cell(run.conditions, row),
            cost_cell(run.conditions, row, "cost_per_correct"),
        ]
        for row in run.conditions
    ]
    header = ["k recipe", "reason sum", "limit flags", "tok/correct", "cost", "cost/correct"]
    return Table("Limits and cost", header, body, _total_cost(run))


def _total_cost(run: RunSummary) -> str:
    costs = run.settings
    if (total := costs["known_cost"]) is None:
        return "Total cost: - (none was reported or priced)."
    amount = money([total], costs["cost_currency"])(total)
    if n_unpriced := costs["n_unpriced"]:
        return f"Total cost: unknown. At least {amount}; {n_unpriced:,} answers have no cost."
    return f"Total cost: {amount}."


def transitions(report: ReportData) -> Table:
    body = [
        [label, *(number(run.transitions[label]) for run in report.runs)]
        for label in report.runs[0].transitions
    ]
    unlabelled = [
        run.settings["n_items"] * run.settings["repeats"] - sum(run.transitions.values())
        for run in report.runs
    ]
    if any(unlabelled):
        body.append(["incomplete, so no label", *map(number, unlabelled)])
    names = [run.label for run in report.runs] if len(report.runs) > 1 else ["items"]
    note = "Sampling noise alone labels many items improved or hurt: go by fixed and broken."
    if any(run.settings["repeats"] > 1 for run in report.runs):
        note += " Each repeat of an item is counted."
    return Table("Transitions", ["label", *names], body, note)


def model_by_recipe(report: ReportData, is_narrow: bool) -> Table:
    def cell(row: Row) -> str:
        return percent(row["accuracy"]) if is_narrow else wording.accuracy(row)

    def title(row: Row) -> str:
        return str(row["name"] or row["recipe"])

    def rows_of(runs: Sequence[RunSummary | None]) -> list[list[str]]:
        conditions = [run.conditions if run else [] for run in runs]
        cells = [{title(row): cell(row) for row in reversed(own)} for own in conditions]
        recipes = dict.fromkeys(title(row) for own in conditions for row in own)
        return [[short(recipe), *(each.get(recipe, "-") for each in cells)] for recipe in recipes]

    heading, models = "Accuracy, model by recipe", report.models
    placed = {(run.cell, run.model): run for run in report.runs}
    if not report.factors or len(placed) < len(report.runs):
        return Table(heading, ["recipe", *(run.label for run in report.runs)], rows_of(report.runs))
    body = []
    for name in report.cells:
        body += [[name], *rows_of([placed.get((name, model)) for model in models])]
    return Table(heading, ["recipe", *models], body)


def effects_by_model(report: ReportData) -> Table:
    body = []
    for pools in report.by_signature().values():
        body.append([pools_subject(pools)])
        for pooled, members in pools:
            named = [(run.label, row) for run, row in members]
            if pooled:
                named.append((pool_label(members[0][0].cell), pooled))
            body += [[label, *brief_cells(row), *_token_cells(row)] for label, row in named]
    return Table("Effects by model", ["model", *BRIEF_HEADER, *_TOKEN_HEADER], body)


BRIEF_HEADER = ["points [95% CI]", "n", "Holm p", "verdict"]


def brief_cells(row: Row) -> list[str]:
    size, n, *_, p_holm = _test_cells(row)
    return [size, n, p_holm, "withheld" if withheld_reason(row) else row["verdict"]]
