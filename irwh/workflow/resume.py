"""Fetching for runs that are planned already, directly or through batch files."""

from collections.abc import Sequence
from pathlib import Path

from irwh.errors import InputError
from irwh.fetch.preflight import check_ready
from irwh.plan.runs import Run, stored_run
from irwh.report.status import run_states, status_text
from irwh.store.store import Location, Store
from irwh.text import plain
from irwh.workflow.experiment import Outcome, complete
from irwh.workflow.naming import named_runs
from irwh.workflow.session import opened


def runs_to_fetch(store: Store, names: Sequence[str] | None, config: str | None) -> list[Run]:
    """The named runs, or else the one that is unfinished."""
    run_ids = named_runs(store, names, config)
    if not run_ids:
        unfinished = [run for run in run_states(store) if run["state"] == "unfinished"]
        if len(unfinished) > 1:
            listed = "".join(
                f"\n  {run['run_id']}  ({run['n_trials'] - run['n_done']:,} to go)"
                for run in unfinished
            )
            raise InputError(f"{len(unfinished)} runs are unfinished. Name one or more:{listed}")
        if not unfinished:
            print("Nothing is pending.")
        run_ids = [run["run_id"] for run in unfinished]
    with store.connect(through="plan") as db:
        return [stored_run(db, run_id) for run_id in run_ids]


def fetch(names: Sequence[str] | None, config: str | None, location: Location) -> Outcome:
    with opened(location) as store:
        runs = runs_to_fetch(store, names, config)
        if not runs:
            return Outcome(())
        with store.connect({name for run in runs for name in run.config_run_ids}) as db:
            check_ready(db, runs)
        return complete(store, runs)


def write_batches(
    names: Sequence[str] | None,
    config: str | None,
    folder: Path,
    shards: int | None,
    location: Location,
) -> int:
    """Gives the exit code: 3 if `max_cost` held some requests back."""
    from irwh.fetch.batch import write_batch

    exit_code = 0
    with opened(location) as store:
        for run in runs_to_fetch(store, names, config):
            written = write_batch(store, run, folder, shards)
            print(plain(f"{run.run_id}\n{written}"))
            exit_code = 3 if written.stop_reason else exit_code
    return exit_code


def read_batches(paths: Sequence[Path], location: Location) -> int:
    """Gives the exit code: 3 if a line failed or was foreign."""
    from irwh.fetch.batch_results import read_batch

    with opened(location) as store:
        result = read_batch(store, paths)
        print(plain(f"{result}\n\n{status_text(store, result.run_ids)}"))
    return 3 if result.n_failed or result.n_foreign else 0


def release_batches(names: Sequence[str] | None, config: str | None, location: Location) -> None:
    from irwh.fetch.batch import release_batch

    with opened(location) as store:
        for run in runs_to_fetch(store, names, config):
            print(f"{run.run_id}\n{release_batch(store, run)}")
