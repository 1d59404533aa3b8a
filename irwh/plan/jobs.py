"""Jobs: requests to one model that are not trials, such as a judge's.

To the fetcher a job is a `Run` whose `run_id` is the job's id.
"""

import json
from collections.abc import Collection

from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.hashing import digest
from irwh.plan.model_keys import planned_model_key
from irwh.plan.runs import Run
from irwh.providers import named_provider
from irwh.resources import sql_file
from irwh.store.db import Parameters, now, parquet_scan, value
from irwh.store.parquet import Batches, query_batches
from irwh.store.session import Session


def draft_job(
    tx: Session,
    purpose: str,
    study: str,
    config: RunConfig,
    prompts: str | Batches,
    parameters: Parameters = None,
    run_ids: Collection[str] = (),
    variant: str | None = None,
) -> Run:
    """Draft a job that sends each distinct prompt once, as a lone user message.

    `prompts` is a query on `tx`, or Arrow batches, with a column `prompt`. The purpose, study,
    model key, `run_ids` and any `variant` make the job's id, so drafting it again only adds the new
    prompts. With no `max_cost` of its own it takes the study's. A narrowed session sees it after
    the next `show`.
    """
    if named_provider(config).answers_with_gold:
        raise InputError(
            f'provider: "{config.provider}" only repeats gold answers, so it cannot do the job '
            f'"{purpose}". Name a real model.'
        )
    max_cost = _max_cost_of(tx, study) if config.max_cost is None else config.max_cost
    config = config.model_copy(update={"max_cost": max_cost, "output_root": None})
    key, served = planned_model_key(tx, config, ""), sorted(run_ids)
    job_id = f"{purpose}-job-{digest([purpose, study, key, served])[:12]}"
    if variant:
        job_id = f"{purpose}-job-{digest([job_id, variant])[:12]}"
    job = Run(job_id, key, (), config, purpose)
    if isinstance(prompts, str):
        prompts = query_batches(tx.db.sql(f"select prompt from ({prompts})", params=parameters))
    _add_requests(tx, job, prompts)
    resolved = config.model_dump(mode="json")
    query = "select arg_max(config, planned_at) from stored.job_plans where job_id = ?"
    if json.loads(value(tx.db, query, [job.run_id]) or "null") != resolved:
        plan = {
            "job_id": job.run_id,
            "purpose": purpose,
            "study": study,
            "run_ids": served,
            "label": config.display_name,
            "model_key": key,
            "config": resolved,
            "planned_at": now(),
        }
        tx.append_rows("job_plans", [plan])
    return job


def _max_cost_of(tx: Session, study: str) -> float | None:
    query = (
        "select arg_max_null(config ->> 'max_cost', planned_at)::double from stored.plans "
        "where study_name(study, experiment_name, dataset, model) = ?"
    )
    max_cost: float | None = value(tx.db, query, [study])
    return max_cost


def _add_requests(tx: Session, job: Run, prompts: Batches) -> None:
    # The texts are needed twice, and wait on disk so that memory stays flat.
    if not (texts := tx.write("prompts", prompts)):
        return
    scan = f"(from {parquet_scan(each.file for each in texts)} where prompt is not null)"
    tx.append("prompts", f"select sha256(prompt) as prompt_hash, prompt from {scan}")
    settings = {
        "job_id": job.run_id,
        "model_key": job.model_key,
        "sampling_seed": job.config.sampling_seed,
    }
    tx.append("job_requests", sql_file("plan/job_requests").format(prompts=scan), settings)
