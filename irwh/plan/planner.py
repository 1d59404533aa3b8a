"""Planning the runs of a config. A run that is planned already costs a lookup."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from irwh.config.identity import model_key
from irwh.config.recipes import Condition, compile_conditions
from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.hashing import digest
from irwh.load.dataset import Dataset, Source, load_dataset
from irwh.plan.environment import environment
from irwh.plan.item_sets import item_set
from irwh.plan.items import choose_items, with_other_cards
from irwh.plan.run_id import run_id
from irwh.plan.runs import Run
from irwh.plan.trials import add_trials
from irwh.store.db import now, rows
from irwh.store.transaction import Transaction


def source_of(config: RunConfig) -> Source:
    fields = {
        key.removeprefix("field_"): column
        for key, column in config
        if key.startswith("field_") and column
    }
    path = Path(config.data_path).expanduser() if config.data_path else None
    return Source(config.dataset, path, fields, config.data_sql)


def plan_runs(
    tx: Transaction, configs: Sequence[RunConfig], evaluators: Sequence[str]
) -> list[Run]:
    """Draft all that the runs need. `evaluators` holds each one's name in the scoring views."""
    planned = [_plan_run(tx, config) for config in configs]
    ids = tuple(run.run_id for run, _ in planned)
    if twice := [name for name in ids if ids.count(name) > 1]:
        raise InputError(
            f"Two entries of the config are the same run, {twice[0]}. Drop one, or give each its "
            "own experiment_name; for fresh responses give one a fetch_tag."
        )
    changed = []
    for (run, facts), evaluator in zip(planned, evaluators, strict=True):
        row = _settings(run.config) | facts | {"evaluator": evaluator, "config_run_ids": list(ids)}
        if not _is_latest(tx, row):
            changed.append(row | {"planned_at": now()})
    if changed:
        software = {"environment": environment()}
        tx.append_rows("plans", [row | software for row in changed])
    return [replace(run, config_run_ids=ids) for run, _ in planned]


def _plan_run(tx: Transaction, config: RunConfig) -> tuple[Run, dict[str, Any]]:
    dataset = load_dataset(tx, source_of(config))
    conditions = compile_conditions(config)
    _check_insights(config, dataset, conditions)
    sets = item_set(tx.db, config, "items_from"), item_set(tx.db, config, "exclude_items_from")
    key = model_key(config, dataset.checksum)
    run = Run(run_id(config, dataset, conditions, key, sets), key, (), config)
    known = rows(tx.db, "select n_items, selection from runs where run_id = ?", [run.run_id])
    if known:
        n_items, left_out = known[0]["n_items"], json.loads(known[0]["selection"])
    else:
        selection = choose_items(tx.db, config, dataset, *sets)
        items, left_out = selection.items, selection.left_out
        if any("other" in condition.parts for condition in conditions):
            items = with_other_cards(tx.db, config, dataset, items)
        add_trials(tx, run, dataset.checksum, items, conditions)
        n_items = len(items)
    return run, {
        "run_id": run.run_id,
        "origin": "planned",
        "dataset": dataset.name,
        "dataset_checksum": dataset.checksum,
        "model_key": key,
        "n_items": n_items,
        "selection": left_out,
    }


def _check_insights(config: RunConfig, dataset: Dataset, conditions: Sequence[Condition]) -> None:
    if dataset.n_with_insight:
        return
    lack = f'"{dataset.name}" has no insights. Name their column with field_skill_text'
    if config.mode == "retrieved":
        raise InputError(f'mode: "retrieved" needs a library, and {lack}.')
    for condition in conditions:
        if set(condition.parts) - {"q", "sep"}:
            raise InputError(
                f"k_values: k={condition.k} is {condition.recipe}, and {lack}, or use recipes "
                'without one: "experiments": {"0": "{q}", "1": "{q, sep, q}"}.'
            )


def _settings(config: RunConfig) -> dict[str, Any]:
    resolved = config.model_dump(mode="json")
    weights = [
        {"name": name, "k": k, "weight": weight}
        for name, by_k in (config.contrasts or {}).items()
        for k, weight in by_k.items()
        if weight
    ]
    # Settings that are also columns of `plans` keep their names there.
    return resolved | {
        "label": config.label or config.model,
        "named_contrasts": weights or None,
        "config": resolved,
        "config_sha256": digest(resolved),
    }


def _is_latest(tx: Transaction, row: dict[str, Any]) -> bool:
    """Whether these are the run's settings already, and its name still means this run."""
    query = """
        select run_id, config_sha256, evaluator, config_run_ids
        from runs
        where experiment_name is not distinct from ? and label = ?
        order by planned_at desc
    """
    latest = rows(tx.db, query, [row["experiment_name"], row["label"]])
    is_named = bool(latest) and latest[0]["run_id"] in row["config_run_ids"]
    return is_named and any(run.items() <= row.items() for run in latest)
