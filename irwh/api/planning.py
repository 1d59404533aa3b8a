"""From a config to planned runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from irwh.api.paths import writable_folder
from irwh.config.resolve import ConfigSource, resolve
from irwh.config.study_name import study_name
from irwh.errors import InputError
from irwh.fetch.estimate import Estimate, estimate
from irwh.plan.archive import archived_runs
from irwh.plan.planner import plan_runs
from irwh.plan.runs import Run
from irwh.report.preview import preview
from irwh.score.evaluators import register_evaluator
from irwh.score.grading import grade
from irwh.score.outcomes import with_stored_outcomes
from irwh.store.session import Session
from irwh.store.views import compute_once


@dataclass(frozen=True)
class Preview:
    """What a run would do: each run's calls and cost, and as text its prompts and design too."""

    estimates: list[Estimate]
    text: str

    def __str__(self) -> str:
        return self.text


def draft_runs(tx: Session, config: ConfigSource, flags: Mapping[str, Any]) -> list[Run]:
    """Check a config, and draft its dataset, trials and prompts. Archived runs are left out."""
    if config is None and not flags:
        raise InputError("Name a config or give flags. To try irwh: irwh --config mock_smoke")
    configs = resolve(config, flags)
    for root in {each.output_root for each in configs if each.output_root}:
        writable_folder(root, "output_root")
    names = {name: register_evaluator(tx, name) for name in {each.evaluator for each in configs}}
    evaluators = [names[each.evaluator] for each in configs]
    configs = with_stored_outcomes(tx, configs)
    return _without_archived(tx, plan_runs(tx, configs, evaluators, study_name(config, flags)))


def preview_runs(tx: Session, runs: Sequence[Run]) -> Preview:
    estimates = estimate(tx.db, runs)
    tx.show([run.run_id for run in runs])
    grade(tx, may_commit=False)
    compute_once(tx.db, "scores")
    return Preview(estimates, preview(tx.db, runs, estimates))


def _without_archived(tx: Session, runs: list[Run]) -> list[Run]:
    archived = archived_runs(tx)
    notes = [
        f"{run.run_id} is archived, and so is left out. To bring it back: irwh archive "
        f"{run.run_id} --undo"
        for run in runs
        if run.run_id in archived
    ]
    if len(notes) == len(runs):
        raise InputError("\n".join([*notes, "For fresh responses, set a new fetch_tag."]))
    for note in notes:
        tx.listener.notice(note)
    return [run for run in runs if run.run_id not in archived]
