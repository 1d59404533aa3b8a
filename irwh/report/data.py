"""The numbers of the chosen runs, read once for the dashboard, the page, figures and tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from irwh.errors import InputError, suggest
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, literal, literals, rows, value
from irwh.store.views import compute_once

MAX_FIELD_VALUES = 1000


@dataclass(frozen=True)
class RunSummary:
    label: str
    settings: Row
    conditions: list[Row]
    contrasts: list[Row]
    transitions: dict[str, int]
    choices: Row | None = None

    @property
    def run_id(self) -> str:
        return str(self.settings["run_id"])


@dataclass(frozen=True)
class ReportData:
    """With several runs, their own contrasts are one family and the pooled ones another."""

    runs: list[RunSummary]
    pooled: list[Row]
    # The superseded and archived runs of their studies, each with its `reason`.
    unopened: Sequence[Row] = ()

    def by_contrast(self) -> list[tuple[Row | None, list[tuple[RunSummary, Row]]]]:
        """Each set of like contrasts: its pooled row, if any, and its row in each run."""
        members: dict[int, list[tuple[RunSummary, Row]]] = {}
        for run in self.runs:
            for contrast in run.contrasts:
                key = contrast["pool_id" if len(self.runs) > 1 else "contrast_id"]
                members.setdefault(key, []).append((run, contrast))
        pooled = {row["pool_id"]: row for row in self.pooled}
        return [(pooled.get(pool_id), found) for pool_id, found in members.items()]


def read_report(db: Connection, run_ids: Sequence[str]) -> ReportData:
    compute_once(db, "condition_summary", "contrasts", "transition_counts")
    settings = {row["run_id"]: row for row in rows(db, sql_file("report/run_settings"))}
    conditions = rows(db, sql_file("report/conditions"))
    transitions = rows(db, "from transition_counts")
    contrasts = rows(db, sql_file("report/contrasts"))
    choices = {row["run_id"]: row for row in rows(db, sql_file("report/choices"))}
    joint, unopened = [], []
    if len(run_ids) > 1:
        joint = rows(db, f"from joint_contrasts({literals(run_ids)})")
        unopened = rows(db, sql_file("report/unopened_runs"))
    judged = {(row["run_id"], row["contrast_id"]): row for row in joint}
    labels = _labels([settings[run_id] for run_id in run_ids])
    runs = [
        RunSummary(
            label,
            settings[run_id],
            [row for row in conditions if row["run_id"] == run_id],
            [
                row | judged.get((run_id, row["contrast_id"]), {})
                for row in contrasts
                if row["run_id"] == run_id
            ],
            {row["label"]: row["n"] for row in transitions if row["run_id"] == run_id},
            choices=choices.get(run_id),
        )
        for run_id, label in zip(run_ids, labels, strict=True)
    ]
    return ReportData(runs, [row for row in joint if row["run_id"] is None], unopened)


def _labels(runs: list[Row]) -> list[str]:
    """The models' labels, with as much more as it takes to tell the runs apart."""
    labels = [run["label"] or run["model"] or run["run_id"] for run in runs]
    for longer in (
        [f"{label} ({run['experiment_name']})" for label, run in zip(labels, runs, strict=True)],
        [run["run_id"] for run in runs],
    ):
        uses = Counter(labels)
        labels = [new if uses[old] > 1 else old for old, new in zip(labels, longer, strict=True)]
    return labels


def read_effects_by(db: Connection, field: str) -> list[Row]:
    compute_once(db, "contrasts")
    query = "select count(distinct field_value(?, topic, difficulty, metadata)) from run_items"
    n_values = value(db, query, [field])
    if not n_values:
        known = db.execute(sql_file("report/item_fields")).fetchall()
        names = [name for (name,) in known if name != field]
        advice = suggest(field, names) if names else "They have no topic, difficulty or metadata."
        raise InputError(f'--by: no item has a value for "{field}". {advice}')
    if n_values > MAX_FIELD_VALUES:
        raise InputError(
            f'--by: "{field}" has {n_values:,} values, and a report shows {MAX_FIELD_VALUES:,}. '
            "Choose a coarser field."
        )
    return rows(db, f"from effects_by({literal(field)})")
