"""From a config to planned runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from irwh.config.resolve import ConfigSource, resolve
from irwh.errors import InputError
from irwh.plan.planner import plan_runs
from irwh.plan.runs import Run
from irwh.score.evaluators import register_evaluator
from irwh.store.store import Location
from irwh.store.transaction import Transaction
from irwh.workflow.session import check_folder, opened


def draft_runs(tx: Transaction, config: ConfigSource, flags: Mapping[str, Any]) -> list[Run]:
    """Check a config whole, and draft its dataset, trials and prompts."""
    if config is None and not flags:
        raise InputError("Name a config or give flags. To try irwh: irwh --config mock_smoke")
    configs = resolve(config, flags)
    for each in configs:
        if each.output_root:
            check_folder(Path(each.output_root).expanduser(), "output_root")
    return plan_runs(tx, configs, [register_evaluator(tx, each.evaluator) for each in configs])


def plan(config: ConfigSource, flags: Mapping[str, Any], location: Location) -> list[str]:
    """Store a config's trials and prompts, and fetch nothing."""
    with opened(location) as store, store.transaction() as tx:
        runs = draft_runs(tx, config, flags)
        tx.commit()
    return [each.run_id for each in runs]
