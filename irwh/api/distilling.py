"""Having a model write a dataset's insights."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from irwh.api.fetching import fetch_job
from irwh.config.distilling import DRAWING_KEYS
from irwh.config.identity import model_key
from irwh.config.resolve import ConfigSource, resolve
from irwh.config.schema import RunConfig
from irwh.config.study_name import study_name
from irwh.errors import InputError
from irwh.fetch.estimate import estimate
from irwh.fetch.preflight import check_ready
from irwh.load.dataset import load_dataset, stored_dataset
from irwh.load.distilled import add_distilled, check_name
from irwh.load.source import source_of
from irwh.plan.card_prompt import card_prompt
from irwh.plan.distilling import Distillation, chosen_rows, draft_distillation
from irwh.plan.runs import find_runs
from irwh.providers import CUT_OFF_REASONS
from irwh.providers.price_lists import PriceLists
from irwh.report.distilled import Distilled
from irwh.resources import sql_file
from irwh.score.grading import open_graded, refresh_catalog
from irwh.store.db import Connection, Row, rows, value
from irwh.store.session import Session
from irwh.store.store import Store
from irwh.store.texts import with_texts

N_EXAMPLES = 3


def distill(
    store: Store,
    config: ConfigSource,
    flags: Mapping[str, Any],
    name: str,
    from_run: str | None,
    prompt: Path | None,
    is_dry_run: bool,
) -> Distilled:
    if not is_dry_run:
        store.require_writable()
    run = _attempted_run(store, from_run) if from_run else None
    with store.open() as tx:
        plan = _draft(tx, config, flags, name, run, prompt)
        if is_dry_run:
            return _preview(tx, name, plan)
        tx.show([plan.job.run_id])
        check_ready(tx.db, [plan.job], PriceLists())
        store.create()
        tx.commit()
    tally = fetch_job(store, plan.job)
    with store.open() as tx:
        result = replace(_cards(tx.db, name, plan), tally=tally)
        if result.counts.get("kept") and not tally.fetch.is_interrupted:
            query = "select list(checksum) from datasets where name = ?"
            before = value(tx.db, query, [name]) or ()
            dataset = add_distilled(tx, name, plan.source, _origin(plan, run))
            result = replace(result, dataset=dataset, is_new=dataset.checksum not in before)
            tx.commit()
    refresh_catalog(store)
    return result


def _attempted_run(store: Store, name: str) -> Row:
    """The run's row of `runs`, with its `attempts`."""
    with store.open() as session:
        found = rows(session.db, "from runs where run_id in ?", [find_runs(session.db, [name])])
    if len(found) != 1:
        listed = "".join(f"\n  {run['run_id']}" for run in found)
        raise InputError(f'--from-run: "{name}" is {len(found)} runs. Name one by its id.{listed}')
    [run] = found
    with open_graded(store, [run["run_id"]]) as session:
        attempts = rows(session.db, sql_file("plan/attempts"), {"run_id": run["run_id"]})
    if not any(each["prompt_hash"] for each in attempts):
        raise InputError(f"--from-run: {run['run_id']} has no attempts yet. Fetch it first.")
    return run | {"attempts": attempts}


def _draft(
    tx: Session,
    given: ConfigSource,
    flags: Mapping[str, Any],
    name: str,
    run: Row | None,
    prompt_file: Path | None,
) -> Distillation:
    if given is None and not flags:
        raise InputError("Name the model that writes, in a config or with --provider and --model.")
    prompt = card_prompt(prompt_file, has_attempts=run is not None)
    config = _only_config(resolve(given, {**flags, "dataset": run["dataset"]} if run else flags))
    study = study_name(given, flags) or name
    if run:
        source = stored_dataset(tx.db, run["dataset"], run["dataset_checksum"])
        chosen = run["attempts"][: config.sample_size]
    else:
        source = load_dataset(tx, source_of(config))
        chosen = chosen_rows(tx, config, source, study)
    check_name(tx.db, name, source)
    return draft_distillation(tx, config, study, source, chosen, prompt)


def _only_config(configs: list[RunConfig]) -> RunConfig:
    """A study's config will do, if its runs differ in nothing that bears on the cards."""
    if len({model_key(config, "") for config in configs}) > 1:
        raise InputError("The config has several models, and one writes. Pick it with --model.")
    drawn = {repr([source_of(each), *map(dict(each).get, DRAWING_KEYS)]) for each in configs}
    if len(drawn) > 1:
        raise InputError("The config's runs have different items. Distil each from its own config.")
    return configs[0]


def _preview(tx: Session, name: str, plan: Distillation) -> Distilled:
    first = [{"prompt_hash": each} for each in plan.asked.values() if each][:1]
    prompts = [row["prompt"] for row in with_texts(tx.db, first, "prompts", ["prompt"])]
    [costs] = estimate(tx.db, [plan.job])
    return replace(_cards(tx.db, name, plan), estimate=costs, prompt=next(iter(prompts), None))


def _cards(db: Connection, name: str, plan: Distillation) -> Distilled:
    """Count the cards, which are left in `computed.cards`."""
    asked = [{"row_index": row, "prompt_hash": each} for row, each in plan.asked.items()]
    db.execute(
        f"create or replace table computed.cards as {sql_file('load/cards')}",
        {
            "asked": json.dumps(asked),
            "checksum": plan.source.checksum,
            "model_key": plan.job.model_key,
            "max_tokens": plan.job.config.max_tokens,
            "cut_off_reasons": list(CUT_OFF_REASONS),
        },
    )
    counts = db.execute("select state, count(*) from computed.cards group by all order by all")
    return Distilled(
        name,
        plan.source,
        plan.job.config.display_name,
        dict(counts.fetchall()),
        rows(db, sql_file("load/example_cards"), {"n_kept": N_EXAMPLES}),
    )


def _origin(plan: Distillation, run: Row | None) -> Row:
    config = plan.job.config
    return {
        "label": config.display_name,
        "provider": config.provider,
        "model": config.model,
        "model_key": plan.job.model_key,
        "settings": config.model_dump(include={"temperature", "max_tokens", "reasoning"}),
        "prompt": plan.prompt.text,
        "from_run": run and run["run_id"],
        "job_id": plan.job.run_id,
    }
