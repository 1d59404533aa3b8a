"""From a config to planned runs."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from irwh.config.resolve import ConfigSource, resolve
from irwh.errors import InputError
from irwh.plan.planner import plan_runs
from irwh.plan.runs import Run
from irwh.score.evaluators import register_evaluator
from irwh.store.transaction import Transaction
from irwh.store.warehouse import Location
from irwh.workflow.session import opened


def draft_runs(tx: Transaction, config: ConfigSource, flags: Mapping[str, Any]) -> list[Run]:
    """Check a config whole, and draft its dataset, trials and prompts."""
    if config is None and not flags:
        raise InputError("Name a config or give flags. To try irwh: irwh --config mock_smoke")
    configs = resolve(config, flags)
    for each in configs:
        _check_output_root(each.output_root)
    return plan_runs(tx, configs, [register_evaluator(tx, each.evaluator) for each in configs])


def plan(config: ConfigSource, flags: Mapping[str, Any], location: Location) -> list[str]:
    """Store a config's trials and prompts, and fetch nothing."""
    with opened(location) as house, house.transaction() as tx:
        runs = draft_runs(tx, config, flags)
        tx.commit()
    return [each.run_id for each in runs]


def _check_output_root(output_root: str | None) -> None:
    if output_root:
        path = Path(output_root).expanduser().absolute()
        nearest = next(folder for folder in (path, *path.parents) if os.path.lexists(folder))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(
                f'output_root: "{output_root}" cannot be written, as {nearest} is not a writable '
                "folder. Name another, or null for none."
            )
