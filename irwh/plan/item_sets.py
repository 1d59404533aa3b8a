"""Fixed item sets: the items of an earlier run, or of a file of ids."""

from pathlib import Path

from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.load.ids import read_ids
from irwh.plan.runs import find_runs, name_meanings
from irwh.resources import sql_file
from irwh.store.db import Connection

# Each item's id, with its `question_key` where its question is known.
ItemSet = dict[str, int | None]


def item_set(db: Connection, config: RunConfig, key: str, study: str | None) -> ItemSet | None:
    """What `items_from` or `exclude_items_from` names."""
    name = getattr(config, key)
    if name is None:
        return None
    if Path(name).is_file():
        return dict.fromkeys(read_ids(Path(name)))
    # Here an experiment's name goes before a study's, as one entry may name another of its config.
    meanings = name_meanings(db, name)
    is_own_study = name == study and "experiment" not in meanings
    if key == "exclude_items_from" and (name == config.experiment_name or is_own_study):
        raise InputError(
            f'{key}: "{name}" is this experiment\'s own name, so each rerun would pay for new '
            "items. Rename the experiment, or give the earlier run's id."
        )
    try:
        run_ids = meanings.get("experiment") or find_runs(db, [name])
    except InputError as error:
        raise InputError(f'{key}: no file "{name}", and: {error}') from None
    return dict(db.execute(sql_file("plan/items_of_runs"), [run_ids]).fetchall())
