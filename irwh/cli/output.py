"""What the commands share: the warehouse with progress on stderr, and printing."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from irwh.api.study import Study
from irwh.api.warehouse import Warehouse
from irwh.cli.progress import StderrListener
from irwh.errors import InputError
from irwh.store.location import Location
from irwh.text import plain


def open_warehouse(location: Location) -> Warehouse:
    return Warehouse(location, StderrListener())


def named_study(warehouse: Warehouse, names: list[str] | None, config: str | None) -> Study | None:
    """The runs that the command line names, if it names any."""
    return warehouse.study(*(names or ()), config=config) if names or config else None


def study_to_fetch(
    warehouse: Warehouse, names: list[str] | None, config: str | None
) -> Study | None:
    """The named runs, or else the one run that is unfinished."""
    if study := named_study(warehouse, names, config):
        return study
    unfinished = [run for run in warehouse.status() if run["state"] == "unfinished"]
    if len(unfinished) > 1:
        listed = "".join(
            f"\n  {run['run_id']}  ({run['n_trials'] - run['n_done']:,} to go)"
            for run in unfinished
        )
        raise InputError(f"{len(unfinished)} runs are unfinished. Name one or more:{listed}")
    if not unfinished:
        say("Nothing is pending.")
        return None
    return warehouse.study(unfinished[0]["run_id"])


def width() -> int:
    return shutil.get_terminal_size().columns


def say(text: object) -> None:
    with printing():
        print(plain(str(text)))


@contextmanager
def printing() -> Iterator[None]:
    """A reader that stops early, as `head` does, changes neither the work nor the exit code."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def labels_text(study: Study) -> str:
    """What labels changed. Empty if the study has none."""
    if not (report := study.label_report()):
        return ""
    return report.brief_text(width()) if len(study.run_ids) > 1 else report.text(width())
