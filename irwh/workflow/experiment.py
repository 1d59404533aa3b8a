"""Running an experiment: plan, fetch, dashboard and result folders."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irwh.config.resolve import ConfigSource
from irwh.fetch.preflight import check_ready
from irwh.fetch.run import FetchOutcome, fetch_run
from irwh.plan.runs import Run
from irwh.report.dashboard import dashboard, interim_table
from irwh.report.folder import write_folder
from irwh.report.status import Tally, tally, tally_text
from irwh.score.judge import open_scored
from irwh.store.store import Location, Store
from irwh.summarise.stopping import is_decided
from irwh.workflow.planning import draft_runs
from irwh.workflow.session import opened


@dataclass(frozen=True)
class Outcome:
    """What a run did. `exit_code` is 0 if complete, 3 if incomplete and 130 if interrupted."""

    run_ids: tuple[str, ...]
    exit_code: int = 0
    tallies: tuple[Tally, ...] = ()


def run(
    config: ConfigSource = None,
    *,
    warehouse: Location = None,
    dry_run: bool = False,
    **settings: Any,
) -> Outcome:
    """Do what `irwh run` does, printing included.

    `config` is a name, a path or a dict, and `settings` override it. Bad input raises
    `InputError` with nothing sent. An incomplete run returns, with `exit_code` 3.
    """
    with opened(warehouse, tidy=not dry_run) as store:
        with store.transaction("report" if dry_run else "score") as tx:
            runs = draft_runs(tx, config, settings)
            if dry_run:
                from irwh.report.preview import preview

                print(preview(tx.db, runs))
                return Outcome(tuple(each.run_id for each in runs))
            check_ready(tx.db, runs)
            tx.commit()
        return complete(store, runs)


def complete(store: Store, runs: Sequence[Run]) -> Outcome:
    """Fetch what the runs lack, then print the dashboard and write the result folders."""
    fetched: dict[str, FetchOutcome] = {}
    for each in runs:
        last = fetched[each.run_id] = _fetch(store, each)
        if last.is_interrupted or (last.stop_reason and not each.config.continue_on_error):
            break
    run_ids = [each.run_id for each in runs]
    with store.connect(run_ids) if last.is_interrupted else open_scored(store, run_ids) as db:
        tallies = tuple(tally(db, run_id, fetched.get(run_id)) for run_id in run_ids)
        if not last.is_interrupted and any(each.n_fresh or each.n_reused for each in tallies):
            print(dashboard(db, run_ids, width=shutil.get_terminal_size().columns), flush=True)
        for each, counts in zip(runs, tallies, strict=True):
            print(f"\n{tally_text(counts)}", flush=True)
            if each.config.output_root and not last.is_interrupted:
                folder = write_folder(db, each.run_id, Path(each.config.output_root).expanduser())
                print(f"  Results: {folder}")
    is_whole = all(counts.is_complete for counts in tallies)
    return Outcome(tuple(run_ids), 130 if last.is_interrupted else 0 if is_whole else 3, tallies)


def _fetch(store: Store, run: Run) -> FetchOutcome:
    def interim() -> str:
        with open_scored(store, [run.run_id]) as db:
            return interim_table(db, run.run_id)

    def decided() -> bool:
        with open_scored(store, [run.run_id]) as db:
            return is_decided(db, run.run_id)

    stopping_rule = decided if run.config.stop_when_decided else None
    return fetch_run(store, run, interim=interim, is_decided=stopping_rule)
