"""Planned runs as the later stages see them, and the ways a user names one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from irwh.errors import InputError, suggest
from irwh.store.db import Connection, rows

if TYPE_CHECKING:
    from irwh.config.schema import RunConfig


@dataclass(frozen=True)
class Run:
    run_id: str
    model_key: str
    # Every run of the same config, this one included. They share `max_cost`.
    config_run_ids: tuple[str, ...]
    config: "RunConfig"


def stored_run(db: Connection, run_id: str) -> Run:
    """A planned run with its latest settings."""
    from irwh.config.schema import RunConfig

    [row] = rows(db, "select * from runs where run_id = ?", [run_id])
    if row["origin"] != "planned":
        raise InputError(
            f"{run_id} was imported and has no prompts to send. To run its items again, "
            f'write a config with "items_from": "{run_id}".'
        )
    config = RunConfig.model_validate(json.loads(row["config"]))
    return Run(run_id, row["model_key"], tuple(row["config_run_ids"]), config)


def find_runs(db: Connection, names: Sequence[str]) -> list[str]:
    """The runs meant by ids, experiment names (each model's latest run) or unique prefixes."""
    known = rows(db, "select run_id, experiment_name, label from runs order by planned_at")
    ids = [run["run_id"] for run in known]
    found: list[str] = []
    for name in names:
        latest = {run["label"]: run["run_id"] for run in known if run["experiment_name"] == name}
        prefixed = [run_id for run_id in ids if run_id.startswith(name)]
        if name in ids:
            found.append(name)
        elif latest:
            found += latest.values()
        elif len(prefixed) == 1:
            found += prefixed
        elif prefixed:
            listed = "".join(f"\n  {run_id}" for run_id in prefixed[-20:])
            raise InputError(f'"{name}" begins {len(prefixed)} run ids. Name one:{listed}')
        elif not known:
            raise InputError(f'No run "{name}": this warehouse has none. Check --warehouse.')
        else:
            choices = ids + [run["experiment_name"] for run in known if run["experiment_name"]]
            raise InputError(f'No run "{name}". {suggest(name, choices)} irwh status lists runs.')
    return list(dict.fromkeys(found))


def paired_runs(db: Connection, first: str, second: str) -> list[tuple[str, str]]:
    """The two runs that are named, or for experiments with several models, each model's two."""
    labels = dict(db.execute("select run_id, label from runs").fetchall())
    ones, others = find_runs(db, [first]), find_runs(db, [second])
    is_single = len(ones) == len(others) == 1
    pairs = [(a, b) for a in ones for b in others if is_single or labels[a] == labels[b]]
    if not pairs:
        raise InputError(f'"{first}" and "{second}" share no model. Name two runs by their ids.')
    if same := [a for a, b in pairs if a == b]:
        raise InputError(f"Both names mean {same[0]}. irwh status lists the runs' ids.")
    return pairs
