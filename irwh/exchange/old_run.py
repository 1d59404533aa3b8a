"""Turning a result folder of the original tool into an ordinary run."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from irwh.config.schema import RunConfig
from irwh.exchange.old_folder import (
    ROWS,
    check_aggregates,
    old_conditions,
    read_rows,
    read_settings,
)
from irwh.hashing import digest
from irwh.load.checksum import dataset_checksum
from irwh.plan.environment import environment
from irwh.plan.run_id import readable_id
from irwh.providers.urls import without_credentials
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, literals, now, rows, value
from irwh.store.schema import tables
from irwh.store.session import Session


@dataclass(frozen=True)
class OldRun:
    folder: Path
    # None where the folder has no rows.
    run_id: str | None = None
    is_new: bool = False
    is_torn: bool = False
    n_checked: int = 0
    differences: list[str] = field(default_factory=list)
    # Its trials, failed calls, and verdicts that irwh's grading changed.
    counts: Row = field(default_factory=dict)

    def __str__(self) -> str:
        if self.run_id is None:
            return f"{self.folder}: skipped, as it has no rows in {ROWS}."
        counts = self.counts
        n_changed = counts["n_now_correct"] + counts["n_now_wrong"]
        lines = [
            f"{self.folder}: {'imported as' if self.is_new else 'here already as'} {self.run_id}",
            f"  {counts['n_trials']:,} trials; "
            f"{counts['n_failed']:,} failed calls count as missing.",
            f"  {n_changed:,} verdicts changed: {counts['n_now_correct']:,} to correct, "
            f"{counts['n_now_wrong']:,} to wrong.",
        ]
        if self.is_torn:
            lines.append(f"  The last line of {ROWS} was cut off, and is left out.")
        if not (self.folder / "config.json").is_file():
            lines.append("  It has no config.json, so k is taken as the number of insight copies.")
        if self.differences:
            lines.append(
                "  Its aggregate_summary.json does not match its rows, which are what counts here:"
            )
            lines += [f"    {difference}" for difference in sorted(self.differences)[:5]]
        elif self.n_checked:
            lines.append(f"  The old verdicts give {self.n_checked} of its own aggregates to 1e-9.")
        else:
            lines.append("  It has no aggregates to check.")
        return "\n".join(lines)


def draft_old_run(tx: Session, folder: Path) -> OldRun:
    if not (folder / ROWS).is_file():
        return OldRun(folder)
    db, settings = tx.db, read_settings(folder)
    is_torn = read_rows(tx, folder, settings)
    [facts] = rows(db, sql_file("exchange/old_facts"))
    if not facts["n_items"]:
        return OldRun(folder)
    # The rows decide the id, so a copy of a folder is the same run wherever it lies.
    fingerprint = digest([facts["run_id"], facts["model"], facts["content"]])
    run_id = readable_id([facts["run_id"] or "imported"], fingerprint)
    known = value(db, "select run_id from runs where run_id in (?, ?)", [run_id, facts["run_id"]])
    if not known:
        given = {key: v for key, v in (*settings.items(), *facts.items()) if v is not None}
        _add_run(
            tx, folder, given | {"run_id": run_id, "model_key": f"old-{fingerprint[:12]}"}, settings
        )
    return OldRun(folder, known or run_id, not known, is_torn, *check_aggregates(db, folder))


def with_changes(db: Connection, old: OldRun) -> OldRun:
    """The run with its `counts`, from a connection on which it is graded."""
    if old.run_id is None:
        return old
    [counts] = rows(db, sql_file("exchange/old_changes"), [old.run_id])
    return replace(old, counts=counts)


def _add_run(tx: Session, folder: Path, run: dict[str, Any], settings: dict[str, Any]) -> None:
    db = tx.db
    # Its own name, so that the sample does not become the latest version of the whole dataset.
    dataset = f"imported:{run.get('dataset', 'unknown')}"
    checksum = _add_problems(tx, dataset, folder)
    conditions = old_conditions(folder, settings, run["k_values"])
    tx.append_rows("conditions", [{"run_id": run["run_id"], **each} for each in conditions])
    db.execute(
        f"create or replace table computed.old_trials as {sql_file('exchange/old_trials')}",
        {key: run.get(key) for key in ("run_id", "model_key", "seed")} | {"checksum": checksum},
    )
    _append_own_columns(tx, "trials", "from computed.old_trials")
    _append_own_columns(tx, "responses", sql_file("exchange/old_responses"))
    _append_own_columns(tx, "failures", "from computed.old_trials where not is_answered")
    fetch = {"fetch_id": run["model_key"], "via": "import", "started_at": now()}
    tx.append_rows("fetches", [fetch | {key: run[key] for key in ("run_id", "model_key")}])
    config = {
        key: without_credentials(v) if key.endswith("_url") and isinstance(v, str) else v
        for key, v in settings.items()
    }
    defaults = {name: known.default for name, known in RunConfig.model_fields.items()}
    kept = ("max_tokens", "max_token_warning_ratio", "equivalence_margin")
    ours = {
        "origin": "imported",
        "label": run.get("label") or run.get("model", "unknown"),
        "dataset": dataset,
        "dataset_checksum": checksum,
        "evaluator": defaults["evaluator"],
        "stop_when_decided": run.get("stop_when_decided", False),
        "selection": {},
        "config_run_ids": [run["run_id"]],
        "config": config,
        "config_sha256": digest(config),
        "environment": environment(),
        "planned_at": now(),
    }
    recorded = {key: run[key] for key in tables()["plans"].columns if key in run}
    tx.append_rows("plans", [{key: defaults[key] for key in kept} | recorded | ours])


def _append_own_columns(tx: Session, table: str, query: str) -> None:
    own = f"columns(lambda name: name in {literals(tables()[table].columns)})"
    tx.append(table, f"select {own} from ({query})")


def _add_problems(tx: Session, name: str, folder: Path) -> str:
    tx.db.execute(f"create or replace table computed.old_items as {sql_file('exchange/old_items')}")
    checksum = dataset_checksum(tx.db, "computed.old_items")
    if tx.append(
        "problems",
        "select $checksum as dataset_checksum, * from computed.old_items",
        {"checksum": checksum},
    ):
        columns = "count(*) as n_rows, count(skill_text) as n_with_insight"
        [counts] = rows(tx.db, f"select {columns} from computed.old_items")
        load = {"name": name, "dataset_checksum": checksum, "source": folder.resolve().name}
        tx.append_rows(
            "loads", [load | counts | {"n_dropped": 0, "dropped": {}, "loaded_at": now()}]
        )
    return checksum
