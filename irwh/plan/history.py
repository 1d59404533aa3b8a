"""What was compared on a run's responses before it was planned.

It is stored with the plan, so that the run's verdicts need no other run and an export has the same.
"""

import json
from collections.abc import Mapping, Sequence

from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows
from irwh.store.session import Session

_HISTORY = ("earlier_contrasts", "answered_ks", "n_samples")
_NO_HISTORY: Row = {"earlier_contrasts": [], "answered_ks": [], "n_samples": 1}
_CLAIMS = ("named_contrasts", "primary_contrasts")


def named_weights(contrasts: Mapping[str, Mapping[int, float]] | None) -> list[Row] | None:
    """A config's `contrasts` as `plans.named_contrasts`."""
    weights = [
        {"name": name, "k": k, "weight": weight}
        for name, by_k in (contrasts or {}).items()
        for k, weight in by_k.items()
        if weight
    ]
    return weights or None


def with_history(db: Connection, plans: Sequence[Row]) -> list[Row]:
    """The plans, whose trials are drafted already, with their history.

    A run whose contrasts are unchanged keeps the history that it has, so that later runs cannot
    change its verdicts.
    """
    columns = ", ".join(["run_id", "model_key", *_HISTORY, *_CLAIMS])
    model_keys = [plan["model_key"] for plan in plans]
    known = rows(db, f"select {columns} from runs where model_key in ?", [model_keys])
    by_id = {run["run_id"]: run for run in known}
    used_keys = {run["model_key"] for run in known}
    histories, stale = {}, []
    for plan in plans:
        run = by_id.get(plan["run_id"])
        if run and run["n_samples"] and all(run[key] == plan[key] for key in _CLAIMS):
            histories[plan["run_id"]] = {key: run[key] for key in _HISTORY}
        elif plan["model_key"] in used_keys:
            stale.append(plan["run_id"])
    if stale:
        found = rows(db, sql_file("plan/history"), {"run_ids": stale})
        histories |= {row["run_id"]: row for row in found}
    return [plan | histories.get(plan["run_id"], _NO_HISTORY) for plan in plans]


def amend_plans(tx: Session, claims: Sequence[Row]) -> None:
    """Draft each run's latest plan again, with these contrasts and the history that goes with them.

    A claim has `run_id`, `model_key`, `named_contrasts` and `primary_contrasts`.
    """
    changes = json.dumps(with_history(tx.db, claims))
    tx.append("plans", sql_file("plan/amended_plans"), {"changes": changes})


def draft_missing_history(tx: Session) -> bool:
    """Give the runs from format 1 the history that they would have had. False if none needs one."""
    columns = ", ".join(["run_id", "model_key", *_CLAIMS])
    older = rows(
        tx.db, f"select {columns} from runs where origin = 'planned' and n_samples is null"
    )
    # Runs with different model keys share no response.
    if len({run["model_key"] for run in older}) == len(older):
        return False
    amend_plans(tx, older)
    return True
