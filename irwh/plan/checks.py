"""Checks on the design of runs that were just drafted, before anything is sent."""

from collections.abc import Sequence

from irwh.errors import InputError, suggest
from irwh.plan.runs import Run
from irwh.store.db import rows
from irwh.store.session import Session


def check_primary(tx: Session, runs: Sequence[Run]) -> None:
    """Refuse a name in `primary` that is no contrast, and say which were named too late."""
    wanted = {run.run_id: run.config.primary for run in runs if run.config.primary}
    if not wanted:
        return
    query = "select run_id, unnest(names) as name, is_primary from contrast_designs"
    designs = rows(tx.db, f"{query} where run_id in ?", [list(wanted)])
    late = set()
    for run_id, names in wanted.items():
        own = {row["name"]: row["is_primary"] for row in designs if row["run_id"] == run_id}
        for name in names:
            if name not in own:
                advice = suggest(name, list(own)) if own else "Name it under contrasts."
                raise InputError(f'primary: the run has no contrast "{name}". {advice}')
            if not own[name]:
                late.add(name)
    for name in sorted(late):
        tx.listener.notice(
            f'primary: "{name}" was named after its responses were stored, so it is judged with '
            "the other contrasts. To confirm it on fresh responses, set a new fetch_tag."
        )


def warn_of_first_rows(tx: Session, runs: Sequence[Run]) -> None:
    unshuffled = [
        run.run_id for run in runs if run.config.sample_size and run.config.shuffle_records is None
    ]
    if not unshuffled:
        return
    query = "select distinct fields from sample_biases where run_id in ? order by fields"
    for row in rows(tx.db, query, [unshuffled]):
        tx.listener.notice(first_rows_warning(row["fields"]))


def first_rows_warning(fields: str) -> str:
    return (
        f"The sample is the file's first rows, which are unlike the whole file in {fields}, so "
        "verdicts are withheld. Set shuffle_records: true, or false if just these rows are meant."
    )
