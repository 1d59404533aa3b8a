"""The dry run: a config's design, a prompt for each condition, and the calls and their cost."""

import json
import textwrap
from collections.abc import Sequence

from irwh.fetch.estimate import Estimate
from irwh.plan.checks import first_rows_warning
from irwh.plan.runs import Run
from irwh.report.cautions import leaked_items, repeated_rows
from irwh.report.datasets import readings_text
from irwh.report.design import design_text
from irwh.report.factor_costs import factor_costs, known_totals
from irwh.report.layout import WIDTH, paragraph, table_text
from irwh.report.wording import prompt_text
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows
from irwh.store.texts import with_texts
from irwh.store.views import compute_once
from irwh.text import dollars, levels_text, plain

# Past this many runs, a dry run shows some of them, and counts the rest by factor.
MOST_RUNS_SHOWN = 8
# These are not repeated for a run that shares them all with the one above.
_DESIGN_FACTS = ("Items", "Conditions", "Repeats")


def preview(db: Connection, runs: Sequence[Run], estimates: Sequence[Estimate]) -> str:
    """What several runs share, such as a prompt or their contrasts, is shown once."""
    sections = [readings_text(db, [run.run_id for run in runs])]
    compute_once(db, "run_items")
    samples = {row["run_id"]: row for row in rows(db, sql_file("report/design_warnings"))}
    is_brief = len(runs) > MOST_RUNS_SHOWN
    levels_shown: set[tuple[str, str]] = set()
    above: dict[str, str] = {}
    for run, costs in zip(runs, estimates, strict=True):
        # In a large grid, a cell is shown only if it has a level that no earlier one had.
        levels = set((run.config.factors or {"run": run.config.experiment_name or ""}).items())
        if not (is_brief and levels <= levels_shown):
            levels_shown |= levels
            sections += _run_sections(db, run, costs, above)
        sections += [
            paragraph(warning, WIDTH, "! ") for warning in _warnings(run, samples[run.run_id])
        ]
    if is_brief:
        sections.append(f"Of the {len(runs):,} runs, those above show each level once.")
    if len(runs) > 1:
        sections += [table_text(factor_costs(runs, estimates), WIDTH), _total(estimates)]
    sections += [_judge(runs), cap_text(estimates), "Dry run: nothing was sent or stored."]
    return plain("\n\n".join(dict.fromkeys(filter(None, sections))))


def _run_sections(db: Connection, run: Run, costs: Estimate, above: dict[str, str]) -> list[str]:
    """`above` has the facts of the run that was shown last, and is updated."""
    trials = rows(db, sql_file("report/first_trials"), [run.run_id])
    prompts = with_texts(db, trials, "prompts", ["prompt"])
    recipes = ", ".join(_title(row) for row in prompts)
    facts = _facts(db, run, recipes, costs)
    is_same = all(facts[name] == above.get(name) for name in _DESIGN_FACTS)
    above.update(facts)
    lines = [
        textwrap.fill(fact, WIDTH, initial_indent=f"  {name:<12}", subsequent_indent=" " * 14)
        for name, fact in facts.items()
        if fact and not (is_same and name in _DESIGN_FACTS)
    ]
    title = f"Run {run.run_id}"
    return [*map(_prompt, prompts), "\n".join([title, *lines]), design_text(db, run.run_id)]


def _warnings(run: Run, sample: Row) -> list[str]:
    config, found = run.config, []
    if config.repeats > 1 and config.temperature == 0:
        found.append(
            f"repeats: {config.repeats} at temperature 0 buys nothing: identical replies count "
            "once, and each is paid for. Raise temperature, or buy more items."
        )
    if sample["n_repeated_rows"]:
        found.append(repeated_rows(sample["n_repeated_rows"], sample["n_questions"]))
    if sample["n_leaked"]:
        found.append(leaked_items(sample["n_leaked"]))
    if sample["biased_fields"]:
        found.append(first_rows_warning(sample["biased_fields"]))
    return found


def _title(trial: Row) -> str:
    return " ".join(filter(None, [f"k={trial['k']}", trial["name"], trial["recipe"]]))


def _prompt(trial: Row) -> str:
    title = f"Prompt for {_title(trial)}, item {trial['question_id']}"
    return f"--- {title} ---\n{prompt_text(trial['prompt'])}"


def _facts(db: Connection, run: Run, recipes: str, costs: Estimate) -> dict[str, str]:
    [stored] = rows(db, "from runs where run_id = ?", [run.run_id])
    left_out = [f"{n:,} left out: {cause}" for cause, n in json.loads(stored["selection"]).items()]
    calls = [f"{costs.n_needed:,} needed", f"{costs.n_stored:,} stored"]
    calls += [f"{costs.n_shared:,} shared with a run above"] if costs.n_shared else []
    calls += [f"{costs.n_batched:,} out in batch files"] if costs.n_batched else []
    library = f" from {stored['library']}" if stored["library"] else ""
    items = f"{stored['n_items']:,} of {stored['dataset']}, {stored['mode']} mode{library}"
    return {
        "Model": f"{stored['label']} ({stored['provider']})",
        "Cell": levels_text(run.config.factors or {}),
        "Items": "; ".join([items, *left_out]),
        "Conditions": recipes,
        "Repeats": str(stored["repeats"]),
        "Calls": ", ".join(calls),
        "Cost": cost_text(costs),
    }


def cost_text(costs: Estimate) -> str:
    if not costs.n_needed:
        return "nothing to pay"
    if costs.cost is None:
        return 'unknown (no price is known; give one in "prices")'
    basis = f"from {costs.n_observed:,} stored responses" if costs.n_observed else "a guess"
    text = f"about {dollars(costs.cost)} ({basis})"
    if costs.ceiling is not None:
        text += f", at most {dollars(costs.ceiling)} (every reply at max_tokens)"
    return text


def _total(estimates: Sequence[Estimate]) -> str:
    n_needed = sum(each.n_needed for each in estimates)
    amounts = zip(("about", "at most"), known_totals(estimates), strict=True)
    costs = [
        f"{words} {dollars(amount)}" for words, amount in amounts if n_needed and amount is not None
    ]
    return ", ".join([f"In all: {n_needed:,} calls needed", *costs]) + "."


def _judge(runs: Sequence[Run]) -> str:
    judge = next((run.config.judge for run in runs if run.config.judge), None)
    if not isinstance(judge, dict):
        return ""
    return paragraph(
        f"The judge, {judge.get('label') or judge['model']}, adds a call for each distinct "
        "doubtful reply. That cost is not counted above, and does count against max_cost. Once "
        "there are replies, irwh judge --dry-run estimates it.",
        WIDTH,
    )


def cap_text(estimates: Sequence[Estimate]) -> str:
    balances = [each.balance for each in estimates if each.balance]
    if not balances:
        return ""
    if any(each.balance and each.n_needed and each.ceiling is None for each in estimates):
        return paragraph(
            '! This would be refused: max_cost cannot be kept without a price. Give "prices", or '
            "remove max_cost.",
            WIDTH,
            rest="  ",
        )
    balance = min(balances, key=lambda each: each.left)
    is_short = sum(each.cost or 0 for each in estimates) > balance.left
    warning = " Expect the run to stop short." if is_short else ""
    cap = "" if balance.is_new else f"max_cost is {dollars(balance.max_cost)}: "
    return paragraph(f"{cap}{balance}.{warning}", WIDTH)
