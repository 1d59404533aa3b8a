"""Reading runs: status, reports, one item, and one run against another."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from irwh.errors import InputError
from irwh.plan.runs import paired_runs
from irwh.report.status import status_text
from irwh.score.judge import open_scored
from irwh.store.store import Location
from irwh.workflow.naming import latest_runs, named_runs
from irwh.workflow.session import check_folder, opened

NO_RUNS = "No runs yet in {}. To try irwh: irwh --config mock_smoke"


@dataclass(frozen=True)
class Files:
    """Where to save a report's page, figures and tables."""

    html: Path | None = None
    figures: Path | None = None
    tables: Path | None = None


def _width() -> int:
    return shutil.get_terminal_size().columns


def status(names: Sequence[str] | None, config: str | None, location: Location) -> str:
    with opened(location) as store:
        run_ids = named_runs(store, names, config) if names or config else None
        return status_text(store, run_ids) or NO_RUNS.format(store.root)


def report(
    names: Sequence[str] | None,
    config: str | None,
    location: Location,
    by: Sequence[str],
    effect: float | None,
    files: Files,
) -> str:
    from irwh.report.dashboard import dashboard

    if effect is not None and not 0 < effect < 1:
        raise InputError(f"--effect: {effect:g} should be a proportion: 0.05 is 5 points.")
    folders = {"--html": files.html and files.html.parent, "--figures": files.figures}
    for flag, folder in (folders | {"--tables": files.tables}).items():
        if folder:
            check_folder(folder, flag)
    with opened(location) as store:
        run_ids = named_runs(store, names, config) or latest_runs(store)
        if not run_ids:
            if files != Files():
                raise InputError(NO_RUNS.format(store.root))
            return NO_RUNS.format(store.root)
        with open_scored(store, run_ids) as db:
            text = dashboard(db, run_ids, by=by, effect=effect, width=_width())
            saved = []
            if files.html:
                from irwh.report.page import write_page

                write_page(db, run_ids, files.html, by=by)
                saved.append(files.html)
            if files.figures:
                from irwh.report.figures import save_figures

                saved += save_figures(db, run_ids, files.figures)
            if files.tables:
                from irwh.report.tables import save_tables

                saved += save_tables(db, run_ids, files.tables)
        return "\n".join([text, *(f"Saved {path}" for path in saved)])


def show(name: str, question_id: str, location: Location) -> str:
    from irwh.report.item import item_text

    with opened(location) as store:
        run_ids = named_runs(store, [name])
        with open_scored(store, run_ids) as db:
            return "\n\n".join(item_text(db, run_id, question_id, _width()) for run_id in run_ids)


def compare(first: str, second: str, location: Location) -> str:
    from irwh.report.compare import comparison

    with opened(location) as store:
        with store.connect(through="plan") as db:
            pairs = paired_runs(db, first, second)
        with open_scored(store, [run_id for pair in pairs for run_id in pair]) as db:
            return "\n\n\n".join(comparison(db, *pair, _width()) for pair in pairs)
