"""The warehouse's studies, and how far each of their runs has come."""

import threading
import time
from dataclasses import dataclass
from pathlib import Path

from irwh.errors import InputError, suggest
from irwh.report.status import run_states
from irwh.resources import sql_file
from irwh.store.db import Row, rows
from irwh.store.store import Store
from irwh.view.changes import Reading, State, read_state


class NotFoundError(InputError):
    """The address names something that the warehouse does not have."""


@dataclass(frozen=True)
class Listing:
    """`studies` has the one planned last first. `others` are superseded or archived runs."""

    studies: dict[str, list[Row]]
    others: list[Row]

    def runs_of(self, name: str) -> list[Row]:
        """The runs of a study, or the one run with this id."""
        if name in self.studies:
            return self.studies[name]
        every = [*(run for runs in self.studies.values() for run in runs), *self.others]
        if found := [run for run in every if run["run_id"] == name]:
            return found[:1]
        advice = suggest(name, self.studies) if self.studies else ""
        raise NotFoundError(f'There is no study "{name}". {advice}')


class Overview:
    """Any thread may ask for the listing. It is read again only when the warehouse changes."""

    def __init__(self, root: Path) -> None:
        self._store = Store(root, read_only=True)
        self._lock = threading.Lock()
        self._reading: Reading | None = None
        self._listing = Listing({}, [])

    def listing(self) -> Listing:
        with self._lock:
            state = read_state(self._store.root)
            if self._reading is None or self._reading.is_due(state):
                reading = Reading(state)
                self._listing = self._read(state)
                reading.cost_s = time.time() - reading.started_at
                self._reading = reading
            return self._listing

    def close(self) -> None:
        """Wait for a reading that is under way, and let no other start."""
        self._lock.acquire()

    def _read(self, state: State) -> Listing:
        with self._store.open() as session:
            studies = rows(session.db, "from studies order by planned_at desc, study")
            facts = rows(session.db, sql_file("view/runs"))
        # Runs are never removed, so the later reading has all those of the earlier.
        progress = {run["run_id"]: run for run in run_states(self._store)}
        runs = {run["run_id"]: progress[run["run_id"]] | run for run in facts}
        for run in runs.values():
            is_fetched = run["model_key"] in state.fetching and run["has_latest_fetch"]
            if is_fetched and run["state"] == "unfinished":
                run["state"] = "fetching"
        listed = {run_id for study in studies for run_id in study["run_ids"]}
        return Listing(
            {study["study"]: [runs[run_id] for run_id in study["run_ids"]] for study in studies},
            [run for run_id, run in runs.items() if run_id not in listed],
        )
