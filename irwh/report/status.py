"""How far runs have come: done, pending, failed by cause, and spent."""

import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from irwh.fetch.outcome import FetchOutcome
from irwh.resources import sql_file
from irwh.score.grading import open_graded
from irwh.store.db import Connection, Row, rows
from irwh.store.store import Store
from irwh.summarise.stopping import is_decided
from irwh.text import dollars, plain

_AFTER_ERROR = {"failed": "failed", "pending": "pending after an error"}


@dataclass(frozen=True)
class Tally:
    """A run's distinct responses after a fetch. Dollars are None where no cost is known."""

    run_id: str
    fetch: FetchOutcome
    n_fresh: int
    n_reused: int
    n_missing: int
    reused_cost: float | None
    n_unpriced: int
    n_batched: int
    causes: list[Row]

    @property
    def is_complete(self) -> bool:
        return not self.n_missing or self.fetch.is_decided


def tallies(db: Connection, fetches: Mapping[str, FetchOutcome]) -> tuple[Tally, ...]:
    """For each run, given the outcome of its fetch."""
    parameters = {
        "run_ids": list(fetches),
        "fetch_ids": [list(fetch.fetch_ids) for fetch in fetches.values()],
    }
    counts = {row["run_id"]: row for row in rows(db, sql_file("report/tally"), parameters)}
    causes = _causes(db) if any(row["n_missing"] for row in counts.values()) else {}
    return tuple(
        Tally(fetch=fetch, causes=causes.get(run_id, []), **counts[run_id])
        for run_id, fetch in fetches.items()
    )


def tally_text(counts: Tally) -> str:
    spent = counts.fetch.spent if counts.fetch.fetch_ids else 0
    reused = counts.reused_cost if counts.n_reused else 0
    lines = [
        f"Responses: {counts.n_fresh:,} fresh, {counts.n_reused:,} reused, "
        f"{counts.n_missing:,} missing.",
        f"Cost: {dollars(spent)} spent now, {dollars(reused)} reused"
        + _unpriced(counts.n_unpriced, counts.fetch.spent or counts.reused_cost),
    ]
    if counts.fetch.is_decided:
        lines.append("Stopped early: the missing ones serve only contrasts that are decided.")
    elif counts.n_missing:
        lines += _reasons(counts.causes, counts.n_batched)
        state = "Interrupted" if counts.fetch.is_interrupted else "Incomplete"
        again = " Run the same command again, or irwh fetch, for just the missing ones."
        lines.append(
            f"{state}: {counts.fetch.stop_reason}"
            if counts.fetch.stop_reason
            else f"{state}.{again if counts.n_batched < counts.n_missing else ''}"
        )
    return _block(f"Run {counts.run_id}", lines)


def run_states(store: Store, run_ids: Collection[str] | None = None) -> list[Row]:
    """The rows of `run_status`, each with its `state` and the `causes` of its errors."""
    with store.open(run_ids) as session:
        runs = rows(session.db, "from run_status order by planned_at, run_id")
        causes = (
            _causes(session.db) if any(run["n_done"] != run["n_trials"] for run in runs) else {}
        )
    return [
        run | {"state": _state(store, run), "causes": causes.get(run["run_id"], [])} for run in runs
    ]


def status_text(states: Sequence[Row]) -> str:
    blocks = []
    for run in states:
        if run["n_trials"] is None:
            blocks.append(_block(run["run_id"], ["its trials are lost: run its config again"]))
            continue
        counts = (
            f"{run['state']}: {run['n_done']:,} of {run['n_trials']:,} done, "
            f"{run['n_pending']:,} pending, {run['n_failed']:,} failed; "
            f"its own fetches spent {dollars(run['spent'])}"
            + _unpriced(run["n_unpriced"], run["spent"])
        )
        blocks.append(_block(run["run_id"], [counts, *_reasons(run["causes"], run["n_batched"])]))
    return "\n".join(blocks)


def _state(store: Store, run: Row) -> str:
    if run["is_archived"]:
        return "archived"
    if run["n_trials"] is None:
        return "damaged"
    if run["origin"] == "imported":
        return "imported"
    if run["n_done"] == run["n_trials"]:
        return "complete"
    if run["stop_when_decided"]:
        with open_graded(store, [run["run_id"]]) as session:
            if is_decided(session.db, run["run_id"]):
                return "decided"
    return "unfinished"


def _causes(db: Connection) -> dict[str, list[Row]]:
    by_run: dict[str, list[Row]] = {}
    for cause in rows(db, "from failure_causes order by n_trials desc, kind, status, state"):
        by_run.setdefault(cause["run_id"], []).append(cause)
    return by_run


def _reasons(causes: list[Row], n_batched: int) -> list[str]:
    lines = [
        f"{cause['n_trials']:,} {_AFTER_ERROR[cause['state']]} ({cause['kind']}"
        + (f", HTTP {cause['status']}" if cause["status"] else "")
        + f"): {(cause['message'] or '')[:1000]}"
        for cause in causes
    ]
    if n_batched:
        lines.append(
            f"{n_batched:,} are out in batch files: irwh batch read, or irwh batch release."
        )
    return lines


def _unpriced(n_unpriced: int, known_cost: float | None) -> str:
    return f", and {n_unpriced:,} responses of unknown cost" if n_unpriced and known_cost else ""


def _block(heading: str, lines: list[str]) -> str:
    # Long lines are left whole, so that a provider's words can be searched for.
    return plain(heading + "\n" + textwrap.indent("\n".join(lines), "  "))
