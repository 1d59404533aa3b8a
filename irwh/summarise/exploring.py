"""Trying other contrasts on stored runs, without storing them."""

from collections.abc import Mapping
from typing import Any

from irwh.config.resolve import resolve
from irwh.plan.history import amend_plans, named_weights
from irwh.store.db import rows
from irwh.store.session import Session


def draft_contrasts(session: Session, contrasts: Mapping[str, Any]) -> None:
    """Give the session's runs these contrasts, in plans that must never be committed."""
    listed = "list(k order by k) as ks, list(name order by k) as names"
    query = f"select run_id, model_key, {listed} from runs join conditions using (run_id)"
    plans = []
    for run in rows(session.db, f"{query} group by all"):
        # A config that holds just enough for its rules on contrasts to be applied.
        settings = {"dataset": "any", "provider": "mock", "model": "mock", "k_values": run["ks"]}
        if any(run["names"]):
            by_k = dict(zip(run["ks"], run["names"], strict=True))
            names = [by_k.get(k, str(k)) for k in range(max(by_k) + 1)]
            settings["prompt_config"] = {"condition_names": names}
        [config] = resolve(settings | {"contrasts": contrasts}, {})
        claims = {"named_contrasts": named_weights(config.contrasts), "primary_contrasts": None}
        plans.append(run | claims)
    amend_plans(session, plans)
