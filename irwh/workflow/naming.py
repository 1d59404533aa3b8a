"""Which stored runs a command is about."""

from collections.abc import Sequence

from irwh.errors import InputError
from irwh.plan.runs import find_runs
from irwh.store.db import value
from irwh.store.store import Store


def named_runs(store: Store, names: Sequence[str] | None, config: str | None = None) -> list[str]:
    """The runs given by name or by their config. None given is an empty list."""
    with store.connect(through="plan") as db:
        found = find_runs(db, names or [])
        if config is None:
            return found
        from irwh.workflow.planning import draft_runs

        with store.transaction() as tx:
            planned = [run.run_id for run in draft_runs(tx, config, {})]
        stored = value(db, "select list(run_id) from runs") or []
    if not set(planned) <= set(stored):
        raise InputError(
            f'The config "{config}", as it stands, has not been run or planned in {store.root}. '
            "Use irwh plan, or name a run that irwh status lists."
        )
    return list(dict.fromkeys(found + planned))


def latest_runs(store: Store) -> list[str]:
    """The runs of the config that was planned last."""
    query = """
        select list(run_id order by list_position(config_run_ids, run_id))
        from runs
        where run_id in (select unnest(arg_max(config_run_ids, planned_at)) from runs)
    """
    with store.connect(through="plan") as db:
        return list(value(db, query) or [])
