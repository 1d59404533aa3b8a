"""Fetching what runs and jobs lack, and writing the runs' result folders."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from irwh.api.outcome import Outcome
from irwh.api.stages import Stages
from irwh.fetch.outcome import FetchOutcome
from irwh.plan.runs import Run
from irwh.providers.price_lists import PriceLists
from irwh.report.cache import ReportCache
from irwh.report.dashboard import interim_table
from irwh.report.folder import write_folders
from irwh.report.status import Tally, tallies
from irwh.score.grading import open_graded, refresh_catalog
from irwh.store.db import Connection
from irwh.store.store import Store
from irwh.store.views import compute_once
from irwh.text import levels_text

if TYPE_CHECKING:
    from irwh.fetch.control import Control


def fetch_each(
    store: Store, runs: Sequence[Run], price_lists: PriceLists
) -> dict[str, FetchOutcome]:
    """Fetch every run, unless an interruption or an error under `--fail-fast` comes first.

    Batches go out first, so that they run while the other runs are fetched.
    """
    if not runs:
        return {}
    # Imported here because they import asyncio, which a finished run does without.
    from irwh.fetch.control import Control

    control, batched = Control(), [run for run in runs if run.config.batch]
    if not batched:
        return _fetch_directly(store, runs, price_lists, control)
    from irwh.fetch.batch.run import BatchFetch

    stages = {run.run_id: Stages(store, run) for run in batched}
    batches = BatchFetch(store, batched, lambda run: iter(stages[run.run_id]), control)
    batches.send()
    direct = [run for run in runs if not run.config.batch]
    fetched = _fetch_directly(store, direct, price_lists, control)
    for run_id, outcome in batches.finish().items():
        fetched[run_id] = replace(outcome, is_decided=stages[run_id].is_decided)
    return fetched


def _fetch_directly(
    store: Store, runs: Sequence[Run], price_lists: PriceLists, control: "Control"
) -> dict[str, FetchOutcome]:
    """Fetch without batches, with different endpoints side by side."""
    from irwh.fetch.accounts import holding_accounts
    from irwh.fetch.endpoints import endpoint_of, fetch_by_endpoint
    from irwh.fetch.run import fetch_run

    is_side_by_side = len(set(map(endpoint_of, runs))) > 1
    # One thread grades at a time, so that memory does not grow with the endpoints.
    grading = threading.Lock()

    def tidy() -> None:
        # If another thread is doing this, skip it: waiting would hold up this fetch.
        if grading.acquire(blocking=False):
            try:
                refresh_catalog(store)
            finally:
                grading.release()

    def fetch(run: Run) -> FetchOutcome:
        label = run.config.display_name
        if factors := run.config.factors:
            label += f" ({levels_text(factors)})"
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
        outcome, stages = FetchOutcome(), Stages(store, run, grading)
        for stage in stages:
            outcome = outcome.followed_by(fetch_stage(stage=stage))
            if outcome.is_interrupted or outcome.stop_reason:
                break
        return replace(outcome, is_decided=stages.is_decided)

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


def conclude(
    db: Connection, cache: ReportCache, runs: Sequence[Run], fetched: dict[str, FetchOutcome]
) -> Outcome:
    """Count the runs' responses and, unless a fetch was interrupted, write their result folders."""
    fetches = {run.run_id: fetched.get(run.run_id, FetchOutcome()) for run in runs}
    run_ids = tuple(fetches)
    if any(each.is_interrupted for each in fetched.values()):
        return Outcome(run_ids, 130, tallies(db, fetches))
    roots = {
        run.run_id: Path(run.config.output_root).expanduser()
        for run in runs
        if run.config.output_root
    }
    with db.cursor() as cursor, ThreadPoolExecutor(1) as pool:
        counting = pool.submit(tallies, cursor, fetches)
        if roots and fetched:
            # After a fetch the folders need new statistics, so start on them during the count.
            compute_once(db, "scores", "run_items", "contrast_designs")
    counts = counting.result()
    exit_code = 0 if all(each.is_complete for each in counts) else 3
    answered = [each.run_id for each in counts if not (each.n_missing or each.is_job)]
    return Outcome(run_ids, exit_code, counts, write_folders(db, cache, roots, answered))


def _interim_table(store: Store, run: Run) -> str:
    with open_graded(store, [run.run_id]) as session:
        return interim_table(session.db, run.run_id)
