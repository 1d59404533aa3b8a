"""Fetching what runs and jobs lack, and writing the runs' result folders."""

import threading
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
from irwh.report.status import Tally, tallies
from irwh.score.grading import open_graded, refresh_catalog
from irwh.store.db import Connection
from irwh.store.store import Store
from irwh.summarise.stopping import is_decided, next_stage


def fetch_each(
    store: Store, runs: Sequence[Run], price_lists: PriceLists
) -> dict[str, FetchOutcome]:
    """Different endpoints side by side, up to an interruption or an error under `--fail-fast`."""
    if not runs:
        return {}
    # Imported here because they import asyncio, which a finished run does without.
    from irwh.fetch.accounts import holding_accounts
    from irwh.fetch.control import Control
    from irwh.fetch.endpoints import endpoint_of, fetch_by_endpoint
    from irwh.fetch.run import fetch_run

    control, is_side_by_side = Control(), len(set(map(endpoint_of, runs))) > 1
    # One thread grades at a time, so that memory does not grow with the endpoints.
    grading = threading.Lock()

    def tidy() -> None:
        # A thread that finds another at it has its own journals to attend to.
        if grading.acquire(blocking=False):
            try:
                refresh_catalog(store)
            finally:
                grading.release()

    def fetch(run: Run) -> FetchOutcome:
        label = run.config.label or run.config.model
        has_tables = not (is_side_by_side or run.purpose)
        fetch_stage = partial(
            fetch_run,
            store,
            run,
            interim=partial(_interim_table, store, run) if has_tables else None,
            tidy=tidy,
            price_lists=price_lists,
            accounts=accounts,
            control=control,
            label=f"{label} at {endpoint_of(run)}" if is_side_by_side else label,
        )
        if run.config.stop_when_decided and not run.purpose:
            return _fetch_look_by_look(store, run, lambda stage: fetch_stage(stage=stage), grading)
        return fetch_stage()

    with holding_accounts(store, runs) as accounts:
        return fetch_by_endpoint(runs, fetch, control)


def fetch_job(store: Store, job: Run) -> Tally:
    """Fetch what a committed job lacks. Raises `InputError`, with nothing sent, if it cannot."""
    from irwh.fetch.preflight import check_ready

    price_lists = PriceLists()
    with store.open([job.run_id]) as session:
        unfinished = check_ready(session.db, [job], price_lists)
    fetched = {job.run_id: FetchOutcome()} | fetch_each(store, unfinished, price_lists)
    refresh_catalog(store)
    with store.open([job.run_id]) as session:
        return tallies(session.db, fetched)[0]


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
    answered = [each.run_id for each in counts if not (each.n_missing or each.is_job)]
    return Outcome(run_ids, exit_code, counts, write_folders(db, roots, answered))


def _interim_table(store: Store, run: Run) -> str:
    with open_graded(store, [run.run_id]) as session:
        return interim_table(session.db, run.run_id)


def _fetch_look_by_look(
    store: Store, run: Run, fetch: Callable[[Stage], FetchOutcome], grading: threading.Lock
) -> FetchOutcome:
    """Fetch up to each planned look in turn, for the conditions that are still needed."""
    outcome, first_item = FetchOutcome(), 0
    while True:
        with grading, open_graded(store, [run.run_id]) as session:
            stage = next_stage(session.db, run.run_id, first_item)
            if stage is None:
                return replace(outcome, is_decided=is_decided(session.db, run.run_id))
        outcome = outcome.followed_by(fetch(stage))
        if outcome.is_interrupted or outcome.stop_reason:
            return outcome
        first_item = stage.items.stop
