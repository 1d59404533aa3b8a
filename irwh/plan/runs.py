"""Planned runs as the later stages see them, and the ways a user names one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from irwh.errors import InputError, suggest
from irwh.resources import sql_file
from irwh.store.db import Connection, rows, value

if TYPE_CHECKING:
    from irwh.config.schema import RunConfig


# The `purpose` of a judge's job.
JUDGE = "judge"
_JOBS_OF_NAME = "select list(job_id order by planned_at) from jobs where ? in (job_id, study)"


class NewerConfigError(InputError):
    """A stored config has a setting that this version does not know."""


@dataclass(frozen=True)
class Run:
    """A run or, with a job's id in `run_id`, a job. The fetcher treats them alike."""

    run_id: str
    model_key: str
    # Every run of the same config, this one included. A job has none.
    config_run_ids: tuple[str, ...]
    config: "RunConfig"
    # What a job is for. A run has none.
    purpose: str | None = None


def stored_run(db: Connection, run_id: str) -> Run:
    """A planned run or job, with its latest settings."""
    from pydantic import ValidationError

    from irwh.config.schema import RunConfig

    job = "select *, 'planned' as origin, [] as config_run_ids from jobs where job_id = ?"
    [row] = rows(db, "from runs where run_id = ?", [run_id]) or rows(db, job, [run_id])
    if row["origin"] != "planned":
        raise InputError(
            f"{run_id} was imported and has no prompts to send. To run its items again, "
            f'write a config with "items_from": "{run_id}".'
        )
    try:
        config = RunConfig.model_validate(json.loads(row["config"]))
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise NewerConfigError(
            f'{run_id} was planned by a newer irwh: this one cannot read its setting "{key}". '
            "Upgrade irwh."
        ) from None
    return Run(run_id, row["model_key"], tuple(row["config_run_ids"]), config, row.get("purpose"))


def with_secrets(stored: Run, configured: Run) -> Run:
    """A stored run, with the secrets of its URLs put back from the same run's config."""
    from irwh.providers.urls import without_url_secrets

    given, kept = dict(configured.config), dict(stored.config)
    hidden = without_url_secrets(given)
    secrets = {key: given[key] for key in given if given[key] != hidden[key] == kept[key]}
    return replace(stored, config=stored.config.model_copy(update=secrets))


def name_meanings(db: Connection, name: str) -> dict[str, list[str]]:
    """The name's runs as a "study" and as an "experiment". The one planned last comes first."""
    return dict(db.execute(sql_file("plan/runs_of_name"), [name]).fetchall())


def latest_runs(db: Connection) -> list[str]:
    """The runs of the config that was planned last."""
    return list(value(db, sql_file("plan/latest_runs")) or [])


def find_runs(db: Connection, names: Sequence[str], archived: bool = False) -> list[str]:
    """The runs meant by ids, unique prefixes of ids, or the names of studies and experiments.

    A name means runs that are not archived or, with `archived`, all those that are. A job's
    whole id means that job, and the name of a study that has only jobs means those.
    """
    query = "select run_id, study, experiment_name, is_archived from runs order by planned_at"
    known = rows(db, query)
    ids = [run["run_id"] for run in known]
    found: list[str] = []
    for name in names:
        hidden = [
            run["run_id"]
            for run in known
            if run["is_archived"] and name in (run["study"], run["experiment_name"])
        ]
        prefixed = [run_id for run_id in ids if run_id.startswith(name)]
        if name in ids:
            found.append(name)
        elif archived and hidden:
            found += hidden
        elif meanings := name_meanings(db, name):
            found += next(iter(meanings.values()))
        elif hidden:
            raise InputError(f'"{name}" is archived. To bring it back: irwh archive {name} --undo')
        elif len(prefixed) == 1:
            found += prefixed
        elif job_ids := value(db, _JOBS_OF_NAME, [name]):
            found += job_ids
        elif prefixed:
            listed = "".join(f"\n  {run_id}" for run_id in prefixed[-20:])
            raise InputError(f'"{name}" begins {len(prefixed)} run ids. Name one:{listed}')
        elif not known:
            raise InputError(f'No run "{name}": this warehouse has none. Check --warehouse.')
        else:
            choices = ids + [
                run[key] for run in known for key in ("study", "experiment_name") if run[key]
            ]
            raise InputError(f'No run "{name}". {suggest(name, choices)} irwh status lists runs.')
    return list(dict.fromkeys(found))


def paired_runs(db: Connection, first: str, second: str) -> list[tuple[str, str]]:
    """The two runs that are named, or for experiments with several models, each model's two."""
    found = rows(db, "select run_id, label, dataset from runs")
    labels = {run["run_id"]: run["label"] for run in found}
    datasets = {run["run_id"]: run["dataset"] for run in found}
    ones, others = find_runs(db, [first]), find_runs(db, [second])
    if job_ids := [each for each in [*ones, *others] if each not in labels]:
        raise InputError(f"{job_ids[0]} is a job, which has no effects to compare. Name a run.")
    is_single = len(ones) == len(others) == 1
    pairs = [(a, b) for a in ones for b in others if is_single or labels[a] == labels[b]]
    if len(pairs) > len({labels[a] for a, _ in pairs}):
        # A model has several runs on a side, so like is matched with like.
        pairs = [(a, b) for a, b in pairs if datasets[a] == datasets[b]] or pairs
    if not pairs:
        raise InputError(f'"{first}" and "{second}" share no model. Name two runs by their ids.')
    if same := [a for a, b in pairs if a == b]:
        raise InputError(f"Both names mean {same[0]}. irwh status lists the runs' ids.")
    return pairs
