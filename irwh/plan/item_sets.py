"""Fixed item sets: the items of an earlier run, or of a file of ids."""

from pathlib import Path

from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.load.ids import read_ids
from irwh.plan.runs import find_runs
from irwh.store.db import Connection

# Each item's id, with its question where that is known.
ItemSet = dict[str, str | None]

_ITEMS = """
    select trials.question_id, any_value(problems.question)
    from trials
    inner join problems using (dataset_checksum, row_index)
    where trials.run_id in ?
    group by trials.question_id
    order by min(trials.item_index), trials.question_id
"""


def item_set(db: Connection, config: RunConfig, key: str) -> ItemSet | None:
    """What `items_from` or `exclude_items_from` names."""
    name = getattr(config, key)
    if name is None:
        return None
    if Path(name).is_file():
        return dict.fromkeys(read_ids(Path(name)))
    if key == "exclude_items_from" and name == config.experiment_name:
        raise InputError(
            f'{key}: "{name}" is this experiment\'s own name, so each rerun would pay for new '
            "items. Rename the experiment, or give the earlier run's id."
        )
    try:
        run_ids = find_runs(db, [name])
    except InputError as error:
        raise InputError(f'{key}: no file "{name}", and: {error}') from None
    return dict(db.execute(_ITEMS, [run_ids]).fetchall())


def same_text(question: str) -> str:
    return "".join(question.lower().split())
