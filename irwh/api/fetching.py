"""Fetching what runs lack, and writing their result folders."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from irwh.api.outcome import Outcome
from irwh.fetch.outcome import FetchOutcome
from irwh.fetch.stage import Stage
from irwh.plan.runs import Run
from irwh.providers.price_lists import PriceLists
from irwh.report.dashboard import interim_table
from irwh.report.folder import write_folders
from irwh.report.status import tallies
from irwh.score.grading import open_graded, refresh_catalog
from irwh.store.db import Connection
from irwh.store.store import Store
from irwh.summarise.stopping import is_decided, next_stage


def fetch_each(
    store: Store, runs: Sequence[Run], price_lists: PriceLists
) -> dict[str, FetchOutcome]:
    """One run after another, up to an interruption, or to an error under `--fail-fast`."""
    fetched = {}
    for run in runs:
        last = fetched[run.run_id] = _fetch(store, run, price_lists)
        if last.is_interrupted or (last.stop_reason and not run.config.continue_on_error):
            break
    return fetched


def conclude(db: Connection, runs: Sequence[Run], fetched: dict[str, FetchOutcome]) -> Outcome:
    """Count the runs' responses and, unless a fetch was interrupted, write their result folders."""
    counts = tallies(db, {run.run_id: fetched.get(run.run_id, FetchOutcome()) for run in runs})
    run_ids = tuple(run.run_id for run in runs)
    if any(each.is_interrupted for each in fetched.values()):
        return Outcome(run_ids, 130, counts)
    roots = {
        run.run_id: Path(run.config.output_root).expanduser()
        for run in runs
        if run.config.output_root
    }
    exit_code = 0 if all(each.is_complete for each in counts) else 3
    answered = [each.run_id for each in counts if not each.n_missing]
    return Outcome(run_ids, exit_code, counts, write_folders(db, roots, answered))


def _fetch(store: Store, run: Run, price_lists: PriceLists) -> FetchOutcome:
    # Imported here because it imports asyncio, which a finished run does without.
    from irwh.fetch.run import fetch_run

    def interim() -> str:
        with open_graded(store, [run.run_id]) as session:
            return interim_table(session.db, run.run_id)

    def fetch(stage: Stage | None) -> FetchOutcome:
        tidy = partial(refresh_catalog, store)
        return fetch_run(
            store, run, interim=interim, stage=stage, tidy=tidy, price_lists=price_lists
        )

    if run.config.stop_when_decided:
        return _fetch_look_by_look(store, run, fetch)
    return fetch(None)


def _fetch_look_by_look(
    store: Store, run: Run, fetch: Callable[[Stage], FetchOutcome]
) -> FetchOutcome:
    """Fetch up to each planned look in turn, for the conditions that are still needed."""
    outcome, first_item = FetchOutcome(), 0
    while True:
        with open_graded(store, [run.run_id]) as session:
            stage = next_stage(session.db, run.run_id, first_item)
            if stage is None:
                return replace(outcome, is_decided=is_decided(session.db, run.run_id))
        outcome = outcome.followed_by(fetch(stage))
        if outcome.is_interrupted or outcome.stop_reason:
            return outcome
        first_item = stage.items.stop
