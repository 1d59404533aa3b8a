"""How far runs and jobs have come: done, pending, failed by cause, attempts, and spent."""

import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from irwh.fetch.outcome import FetchOutcome
from irwh.resources import sql_file
from irwh.score.grading import open_graded
from irwh.store.db import Connection, Row, rows, value
from irwh.store.store import Store
from irwh.summarise.stopping import is_decided
from irwh.text import counted, dollars, one_line, plain

_AFTER_ERROR = {"failed": "failed", "pending": "pending after an error"}


@dataclass(frozen=True)
class Tally:
    """The distinct responses of a run or job after a fetch. Dollars are None if not known."""

    run_id: str
    fetch: FetchOutcome
    is_job: bool = False
    n_fresh: int = 0
    n_reused: int = 0
    n_missing: int = 0
    reused_cost: float | None = None
    n_unpriced: int = 0
    n_batched: int = 0
    causes: list[Row] = field(default_factory=list)
    # Its rows of `open_batches`.
    batches: list[Row] = field(default_factory=list)
    # The fetch's own attempts and latency, named as in `run_status`. Empty if it made none.
    attempts: Row = field(default_factory=dict)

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
    batches = _batches(db, counts.values())
    job_ids = value(db, "select list(job_id) from job_plans") or ()
    attempts = {}
    if any(fetch.fetch_ids for fetch in fetches.values()):
        attempts = dict(db.execute(sql_file("fetch/attempts"), parameters).fetchall())
    return tuple(
        Tally(
            fetch=fetch,
            is_job=run_id in job_ids,
            causes=causes.get(run_id, []),
            batches=batches.get(run_id, []),
            attempts=attempts.get(run_id, {}),
            # A job may have no requests, and so no row.
            **counts.get(run_id, {"run_id": run_id}),
        )
        for run_id, fetch in fetches.items()
    )


def tally_text(counts: Tally) -> str:
    spent = counts.fetch.spent if counts.fetch.fetch_ids else 0
    reused = counts.reused_cost if counts.n_reused else 0
    lines = [
        f"Responses: {counts.n_fresh:,} fresh, {counts.n_reused:,} reused, "
        f"{counts.n_missing:,} missing.",
        cost_line(spent, reused)
        + _unpriced(counts.n_unpriced, counts.fetch.spent or counts.reused_cost),
        *_attempts(counts.attempts),
    ]
    if counts.fetch.is_decided:
        lines.append("Stopped early: the missing ones serve only contrasts that are decided.")
    elif counts.n_missing:
        lines += _reasons(counts.causes, counts.n_batched, counts.batches)
        state = "Interrupted" if counts.fetch.is_interrupted else "Incomplete"
        # With no id, irwh fetch takes no job.
        other_way = "" if counts.is_job else ", or irwh fetch,"
        again = f" Run the same command again{other_way} for just the missing ones."
        lines.append(
            f"{state}: {counts.fetch.stop_reason}"
            if counts.fetch.stop_reason
            else f"{state}.{again if counts.n_batched < counts.n_missing else ''}"
        )
    return _block(f"{'Job' if counts.is_job else 'Run'} {counts.run_id}", lines)


def cost_line(spent: float | None, reused: float | None) -> str:
    """None is a cost that was neither reported nor priced."""
    if spent is None and not reused:
        return "Cost: unknown, as none was reported or priced"
    now, before = ("an unknown sum" if each is None else dollars(each) for each in (spent, reused))
    return f"Cost: {now} spent now, {before} reused"


def run_states(store: Store, run_ids: Collection[str] | None = None) -> list[Row]:
    """The rows of `run_status`, each with its `state`, its errors' `causes` and its `batches`.

    After them come the rows of `job_status` for the runs' studies. Their `state` is "job", and
    their id is also in `run_id`.
    """
    with store.open(run_ids) as session:
        jobs = []
        if session.files()["job_plans"]:
            if run_ids is not None:
                session.show([*run_ids, *value(session.db, sql_file("fetch/jobs_of_study"))])
            query = "select job_id as run_id, *, 'job' as state from job_status order by planned_at"
            jobs = rows(session.db, query)
        runs = rows(session.db, "from run_status order by planned_at, run_id")
        has_missing = any(each["n_failed"] or each["n_pending"] for each in [*runs, *jobs])
        causes = _causes(session.db) if has_missing and session.files()["failures"] else {}
        batches = _batches(session.db, [*runs, *jobs])
    runs = [run | {"state": _state(store, run)} for run in runs]
    for each in [*runs, *jobs]:
        each["causes"] = causes.get(each["run_id"], [])
        each["batches"] = batches.get(each["run_id"], [])
    return [*runs, *jobs]


def status_text(states: Sequence[Row]) -> str:
    return "\n".join(_block(each["run_id"], _status_lines(each)) for each in states)


def _status_lines(row: Row) -> list[str]:
    if row["state"] == "job":
        state = f"{row['purpose']} by {row['label']}, for {row['study']}"
        n_wanted = row["n_requests"]
    elif row["n_trials"] is None:
        return ["its trials are lost: run its config again"]
    else:
        state, n_wanted = row["state"], row["n_trials"]
    counts = (
        f"{state}: {row['n_done']:,} of {n_wanted:,} done, "
        f"{row['n_pending']:,} pending, {row['n_failed']:,} failed"
    )
    if (spent := row["spent"]) is not None:
        counts += f"; its own fetches spent {dollars(spent)}{_unpriced(row['n_unpriced'], spent)}"
    elif row.get("n_attempts"):
        counts += "; cost unknown"
    return [counts, *_attempts(row), *_reasons(row["causes"], row["n_batched"], row["batches"])]


def _attempts(row: Row) -> list[str]:
    if not row.get("n_attempts"):
        return []
    line = f"Attempts: {row['n_attempts']:,}, of which {row['n_failed_attempts']:,} failed."
    if (median_s := row["median_latency_s"]) is not None:
        line += f" Latency: median {median_s:,.2f} s, slowest {row['max_latency_s']:,.2f} s."
    if not row["n_unknown_bills"]:
        return [line]
    unknown = counted(row["n_unknown_bills"], "failed attempt")
    return [line, f"{unknown} may be billed on top of that cost, as the model may have run."]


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


def _batches(db: Connection, counts: Iterable[Row]) -> dict[str, list[Row]]:
    by_run: dict[str, list[Row]] = {}
    if any(each["n_batched"] for each in counts):
        for batch in rows(db, "select * exclude (clue) from open_batches order by submitted_at"):
            by_run.setdefault(batch["run_id"], []).append(batch)
    return by_run


def _reasons(causes: list[Row], n_batched: int, batches: list[Row]) -> list[str]:
    lines = [
        f"{cause['n_trials']:,} {_AFTER_ERROR[cause['state']]} ({cause['kind']}"
        + (f", HTTP {cause['status']}" if cause["status"] else "")
        + f"): {(cause['message'] or '')[:1000]}"
        for cause in causes
    ]
    lines += [
        f"Batch {one_line(batch['batch_id'] or 'with no stored id')}: "
        f"{counted(batch['n_requests'], 'request')}, "
        f"out since {batch['submitted_at']:%Y-%m-%d %H:%M} UTC."
        for batch in batches
    ]
    if batches:
        lines.append(
            f"{n_batched:,} are out in batches. Run the config with batch: true to pick them up; "
            "irwh batch release cancels them."
        )
    elif n_batched:
        lines.append(
            f"{n_batched:,} are out in batch files: irwh batch read, or irwh batch release."
        )
    return lines


def _unpriced(n_unpriced: int, known_cost: float | None) -> str:
    return f", and {n_unpriced:,} responses of unknown cost" if n_unpriced and known_cost else ""


def _block(heading: str, lines: list[str]) -> str:
    # Long lines are left whole, so that a provider's words can be searched for.
    return plain(heading + "\n" + textwrap.indent("\n".join(lines), "  "))
