"""Planning the runs of a config. A run that is planned already costs a lookup."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from irwh.config.parts import SLOTS
from irwh.config.recipes import Condition, compile_conditions
from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.hashing import digest
from irwh.load.dataset import Dataset, load_dataset
from irwh.load.source import source_of
from irwh.plan.checks import check_primary, warn_of_first_rows
from irwh.plan.environment import environment
from irwh.plan.history import named_weights, with_history
from irwh.plan.item_sets import ItemSet, item_set
from irwh.plan.items import ItemChooser
from irwh.plan.library import load_library, with_settled_mode
from irwh.plan.model_keys import planned_model_key
from irwh.plan.run_id import run_id
from irwh.plan.runs import Run
from irwh.plan.trials import TrialWriter
from irwh.providers import CUT_OFF_REASONS
from irwh.resources import sql_file
from irwh.store.db import Row, now, rows
from irwh.store.schema import tables
from irwh.store.session import Session


@dataclass(frozen=True)
class _Design:
    """A run as its config defines it, before its items are chosen."""

    run: Run
    dataset: Dataset
    library: Dataset | None
    conditions: list[Condition]
    item_sets: tuple[ItemSet | None, ItemSet | None]


def plan_runs(
    tx: Session, configs: Sequence[RunConfig], evaluators: Sequence[str], study: str | None = None
) -> list[Run]:
    """Draft all that the runs need, and whatever of it was lost since they were first planned.

    `evaluators` holds each one's name in the scoring views. Without `study`, the runs' dataset
    and models name their study.
    """
    configs = [with_settled_mode(tx, config) for config in configs]
    datasets: dict[str, Dataset] = {}
    designs = []
    names = dict.fromkeys(config.library for config in configs if config.library)
    libraries = {name: load_library(tx, name) for name in names}
    for config in configs:
        source = source_of(config)
        if repr(source) not in datasets:
            datasets[repr(source)] = load_dataset(tx, source)
        library = libraries.get(config.library or "")
        designs.append(_design(tx, config, datasets[repr(source)], library, study))
    ids = tuple(design.run.run_id for design in designs)
    if twice := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(
            f"Two entries of the config are the same run, {twice[0]}. Drop one, or give each its "
            "own experiment_name; for fresh responses give one a fetch_tag."
        )
    models = dict.fromkeys(config.model for config in configs)
    shared = {
        "study": study or "_".join([designs[0].dataset.name, *models]),
        "config_run_ids": list(ids),
    }
    selections = _add_trials(tx, designs)
    plans = [
        _settings(design) | selection | shared | {"evaluator": evaluator}
        for design, selection, evaluator in zip(designs, selections, evaluators, strict=True)
    ]
    if not _are_latest(tx, plans):
        when = {"environment": environment(), "planned_at": now()}
        tx.append_rows("plans", [plan | when for plan in with_history(tx.db, plans)])
        runs = [design.run for design in designs]
        check_primary(tx, runs)
        warn_of_first_rows(tx, runs)
    return [replace(design.run, config_run_ids=ids) for design in designs]


def _design(
    tx: Session, config: RunConfig, dataset: Dataset, library: Dataset | None, study: str | None
) -> _Design:
    conditions = compile_conditions(config)
    _check_insights(config, library or dataset, conditions)
    sets = (
        item_set(tx.db, config, "items_from", study),
        item_set(tx.db, config, "exclude_items_from", study),
    )
    key = planned_model_key(tx, config, dataset.checksum)
    run = Run(run_id(config, dataset, conditions, key, sets, library), key, (), config)
    return _Design(run, dataset, library, conditions, sets)


def _add_trials(tx: Session, designs: Sequence[_Design]) -> list[Row]:
    """Draft the trials of the runs that lack some. Gives each run's `n_items` and `selection`."""
    ids = {"run_ids": [design.run.run_id for design in designs]}
    whole = {row["run_id"]: row for row in rows(tx.db, sql_file("plan/whole_runs"), ids)}
    chooser, writer = ItemChooser(tx), TrialWriter(tx)
    selections = []
    for design in designs:
        run, dataset = design.run, design.dataset
        if known := whole.get(run.run_id):
            n_items, left_out = known["n_items"], json.loads(known["selection"])
        else:
            has_other = any(SLOTS["other"] in each.slots for each in design.conditions)
            selection = chooser.choose(
                run.config, dataset, *design.item_sets, design.library, has_other
            )
            items, left_out = selection.items, selection.left_out
            writer.add(run, dataset.checksum, items, design.conditions)
            n_items = len(items)
        selections.append({"n_items": n_items, "selection": left_out})
    return selections


def _shows_insight(condition: Condition) -> bool:
    return not {SLOTS["i"], SLOTS["other"]}.isdisjoint(condition.slots)


def _check_insights(config: RunConfig, dataset: Dataset, conditions: Sequence[Condition]) -> None:
    if dataset.n_with_insight:
        return
    lack = (
        f'"{dataset.name}" has no insights. Name their column with field_skill_text, have irwh '
        "distill write them, or take another dataset's with library"
    )
    if config.mode == "retrieved":
        raise InputError(f'mode: "retrieved" needs a library, and {lack}.')
    for condition in conditions:
        if _shows_insight(condition):
            raise InputError(
                f"k_values: {condition.label} is {condition.recipe}, and {lack}, or use recipes "
                'without one: "experiments": {"0": "{q}", "1": "{q, sep, q}"}.'
            )


def _settings(design: _Design) -> Row:
    config = design.run.config
    resolved = config.model_dump(mode="json")
    has_insights = any(map(_shows_insight, design.conditions))
    # Settings that are also columns of `plans` keep their names there.
    return {key: resolved[key] for key in tables()["plans"].columns if key in resolved} | {
        "run_id": design.run.run_id,
        "origin": "planned",
        "dataset": design.dataset.name,
        "dataset_checksum": design.dataset.checksum,
        "library": design.library and design.library.name,
        "library_checksum": design.library and design.library.checksum,
        "distilled_by": (design.library or design.dataset).distilled_by if has_insights else None,
        "model_key": design.run.model_key,
        "label": config.display_name,
        "named_contrasts": named_weights(config.contrasts),
        "primary_contrasts": config.primary or None,
        "factors": [{"factor": k, "level": v} for k, v in (config.factors or {}).items()] or None,
        "cut_off_reasons": CUT_OFF_REASONS,
        "config": resolved,
        "config_sha256": digest(resolved),
    }


def _are_latest(tx: Session, plans: Sequence[Row]) -> bool:
    """Whether these are the runs' settings already, and their names still mean these runs."""
    stored = rows(tx.db, sql_file("plan/latest_settings"), [[plan["run_id"] for plan in plans]])
    by_id = {row["run_id"]: row for row in stored}
    return all(
        plan["run_id"] in by_id and by_id[plan["run_id"]].items() <= plan.items() for plan in plans
    )
