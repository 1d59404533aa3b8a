"""The few studies that are kept open, each with what its pages share."""

import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from irwh.api.study import Study
from irwh.report.data import ReportData, RunSummary
from irwh.report.findings import Finding
from irwh.resources import sql_file
from irwh.store.db import Connection, Row
from irwh.store.store import Store
from irwh.store.views import compute_once
from irwh.view.changes import Reading, read_state
from irwh.view.overview import NotFoundError

MAX_OPEN_STUDIES = 3
# The text filter covers this much of each question.
SEARCHED_CHARS = 2000


class OpenStudy(Study):
    """A study as it stood at `reading`. Each of its parts is computed when a page needs it."""

    def __init__(self, store: Store, run_ids: Sequence[str], reading: Reading) -> None:
        super().__init__(store, run_ids)
        self.reading = reading

    @cached_property
    def db(self) -> Connection:
        with self._timed():
            return self._db

    @cached_property
    def report(self) -> ReportData:
        with self._timed():
            return self._report_data

    @cached_property
    def report_page(self) -> str:
        with self._timed():
            return self.html()

    @cached_property
    def indexed_db(self) -> Connection:
        """`db`, with what makes lists of items quick."""
        with self._timed():
            compute_once(self._db, "item_differences")
            query = f"create table computed.questions as {sql_file('view/questions')}"
            self._db.execute(query, {"most": SEARCHED_CHARS})
            return self._db

    def run(self, run_id: str | None) -> RunSummary:
        """The run with this id, or with None the first."""
        for run in self.report.runs:
            if run_id in (None, run.run_id):
                return run
        raise NotFoundError(f'This study has no run "{run_id}".')

    def contrasts_behind(self, finding: Finding) -> list[tuple[RunSummary, Row]]:
        """The run's contrast that a finding puts in words or, if it is pooled, each run's."""
        for pooled, members in self.report.by_contrast():
            if finding.contrast is pooled:
                return members
            if own := [(run, row) for run, row in members if row is finding.contrast]:
                return own
        return []

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.reading.cost_s += time.monotonic() - started


class OpenStudies:
    """For one thread. It takes no lock in the warehouse, and stores nothing there."""

    def __init__(self, root: Path) -> None:
        self._store = Store(root, read_only=True)
        # The one used longest ago comes first.
        self._open: OrderedDict[tuple[str, ...], OpenStudy] = OrderedDict()

    def get(self, runs: Sequence[Row]) -> OpenStudy:
        """The study of these rows of a `Listing`, opened again if its files have changed."""
        run_ids = tuple(run["run_id"] for run in runs)
        keys = ("run_id", "model_key", "dataset_checksum")
        state = read_state(self._store.root, {run[key] for run in runs for key in keys})
        study = self._open.pop(run_ids, None)
        if study and study.reading.is_due(state):
            study.close()
            study = None
        self.keep_at_most(MAX_OPEN_STUDIES - 1)
        self._open[run_ids] = study or OpenStudy(self._store, run_ids, Reading(state))
        return self._open[run_ids]

    def keep_at_most(self, n_studies: int) -> None:
        while len(self._open) > n_studies:
            self._open.popitem(last=False)[1].close()
