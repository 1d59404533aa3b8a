"""How far runs have come: done, pending, failed by cause, and spent."""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass

from irwh.fetch.run import FetchOutcome
from irwh.resources import sql_file
from irwh.score.judge import open_scored
from irwh.store.db import Connection, Row, rows, value
from irwh.store.store import Store
from irwh.summarise.stopping import is_decided
from irwh.text import dollars, plain

_CAUSES = "from failure_causes order by n_trials desc, kind, status"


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


def tally(db: Connection, run_id: str, fetch: FetchOutcome | None) -> Tally:
    fetch = fetch or FetchOutcome()
    [counts] = rows(db, sql_file("report/tally"), {"run_id": run_id, "fetch_id": fetch.fetch_id})
    if not counts["n_missing"]:
        return Tally(run_id, fetch, **counts, n_batched=0, causes=[])
    causes = [cause for cause in rows(db, _CAUSES) if cause["run_id"] == run_id]
    return Tally(run_id, fetch, **counts, n_batched=_n_batched(db).get(run_id, 0), causes=causes)


def tally_text(counts: Tally) -> str:
    spent = counts.fetch.spent if counts.fetch.fetch_id else 0
    reused = counts.reused_cost if counts.n_reused else 0
    lines = [
        f"Responses: {counts.n_fresh:,} fresh, {counts.n_reused:,} reused, "
        f"{counts.n_missing:,} missing.",
        f"Cost: {dollars(spent)} spent now, {dollars(reused)} reused"
        + _unpriced(counts.n_unpriced, counts.fetch.spent or counts.reused_cost),
    ]
    if counts.fetch.is_decided:
        lines.append("Stopped early, as every contrast is decided. The rest need not be fetched.")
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
    """The rows of `run_status`, each with its state, its failures and what is out in batches."""
    with store.connect(run_ids, through="fetch") as db:
        runs = rows(db, "from run_status order by planned_at, run_id")
        causes = rows(db, _CAUSES) if any(run["n_failed"] for run in runs) else []
        n_batched = _n_batched(db)
    return [
        run
        | {
            "state": _state(store, run),
            "causes": [cause for cause in causes if cause["run_id"] == run["run_id"]],
            "n_batched": n_batched.get(run["run_id"], 0),
        }
        for run in runs
    ]


def status_text(store: Store, run_ids: Collection[str] | None) -> str:
    blocks = []
    for run in run_states(store, run_ids):
        counts = (
            f"{run['state']}: {run['n_done']:,} of {run['n_trials']:,} done, "
            f"{run['n_pending']:,} pending, {run['n_failed']:,} failed; "
            f"its own fetches spent {dollars(run['spent'])}"
            + _unpriced(run["n_unpriced"], run["spent"])
        )
        blocks.append(_block(run["run_id"], [counts, *_reasons(run["causes"], run["n_batched"])]))
    return "\n".join(blocks)


def _state(store: Store, run: Row) -> str:
    if run["origin"] == "imported":
        return "imported"
    if run["n_done"] == run["n_trials"]:
        return "complete"
    if run["stop_when_decided"]:
        with open_scored(store, [run["run_id"]]) as db:
            if is_decided(db, run["run_id"]):
                return "decided"
    return "unfinished"


def _n_batched(db: Connection) -> dict[str, int]:
    if not value(db, "select count(*) from fetches where via = 'batch'"):
        return {}
    query = """
        select run_id, count(*) from trials
        semi join batched using (prompt_hash, model_key, repeat_idx)
        group by run_id
    """
    return dict(db.execute(query).fetchall())


def _reasons(causes: list[Row], n_batched: int) -> list[str]:
    lines = [
        f"{cause['n_trials']:,} failed ({cause['kind']}"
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
