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
from irwh.report.layout import WIDTH, paragraph
from irwh.report.wording import prompt_text
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows
from irwh.store.texts import with_texts
from irwh.store.views import compute_once
from irwh.text import dollars, plain


def preview(db: Connection, runs: Sequence[Run], estimates: Sequence[Estimate]) -> str:
    sections, shown = [readings_text(db, [run.run_id for run in runs])], set()
    compute_once(db, "run_items")
    samples = {row["run_id"]: row for row in rows(db, sql_file("report/design_warnings"))}
    for run, costs in zip(runs, estimates, strict=True):
        trials = rows(db, sql_file("report/first_trials"), [run.run_id])
        prompts = with_texts(db, trials, "prompts", ["prompt"])
        # Runs that differ only in the model show their prompts once.
        for row in prompts:
            if row["prompt"] not in shown:
                sections.append(_prompt(row))
        shown |= {row["prompt"] for row in prompts}
        recipes = ", ".join(_title(row) for row in prompts)
        sections += [_design(db, run, recipes, costs), design_text(db, run.run_id)]
        sections += [
            paragraph(warning, WIDTH, "! ") for warning in _warnings(run, samples[run.run_id])
        ]
    if len(runs) > 1:
        sections.append(_total(estimates))
    return plain("\n\n".join([*sections, "Dry run: nothing was sent or stored."]))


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


def _design(db: Connection, run: Run, recipes: str, costs: Estimate) -> str:
    [stored] = rows(db, "from runs where run_id = ?", [run.run_id])
    left_out = [f"{n:,} left out: {cause}" for cause, n in json.loads(stored["selection"]).items()]
    calls = [f"{costs.n_needed:,} needed", f"{costs.n_stored:,} stored"]
    calls += [f"{costs.n_shared:,} shared with a run above"] if costs.n_shared else []
    calls += [f"{costs.n_batched:,} out in batch files"] if costs.n_batched else []
    facts = {
        "Model": f"{stored['label']} ({stored['provider']})",
        "Items": "; ".join(
            [f"{stored['n_items']:,} of {stored['dataset']}, {stored['mode']} mode", *left_out]
        ),
        "Conditions": recipes,
        "Repeats": stored["repeats"],
        "Calls": ", ".join(calls),
        "Cost": _cost(run, costs),
    }
    lines = [
        textwrap.fill(str(fact), 79, initial_indent=f"  {name:<12}", subsequent_indent=" " * 14)
        for name, fact in facts.items()
    ]
    return "\n".join([f"Run {run.run_id}", *lines])


def _cost(run: Run, costs: Estimate) -> str:
    if not costs.n_needed:
        return "nothing to pay"
    if costs.cost is None:
        return '- (no price is known; give one in "prices")'
    basis = f"from {costs.n_observed:,} stored responses" if costs.n_observed else "a guess"
    text = f"about {dollars(costs.cost)} ({basis})"
    if costs.ceiling is not None:
        text += f", at most {dollars(costs.ceiling)} (every reply at max_tokens)"
    if run.config.max_cost is not None:
        text += f"; max_cost is {dollars(run.config.max_cost)}"
        text += ", so expect the run to stop short" if costs.cost > run.config.max_cost else ""
    return text


def _total(estimates: Sequence[Estimate]) -> str:
    wanted = [each for each in estimates if each.n_needed]
    text = f"In all: {sum(each.n_needed for each in wanted):,} calls needed"
    for words, amounts in (
        ("about", [e.cost for e in wanted]),
        ("at most", [e.ceiling for e in wanted]),
    ):
        if amounts and None not in amounts:
            text += f", {words} {dollars(sum(filter(None, amounts)))}"
    return f"{text}."
