"""The numbers of the chosen runs, read once for the dashboard, the page, figures and tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from irwh.errors import InputError, suggest
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, literal, literals, rows, value
from irwh.store.views import compute_once
from irwh.text import levels_text

MAX_FIELD_VALUES = 1000
REPORT_VIEWS = (
    "condition_summary",
    "contrasts",
    "transition_counts",
    "run_details",
    "choice_summary",
)


@dataclass(frozen=True)
class RunSummary:
    label: str
    settings: Row
    conditions: list[Row]
    contrasts: list[Row]
    transitions: dict[str, int]
    choices: Row | None = None
    # Its levels of the factors that vary in the report, such as "dataset=a, preamble=direct".
    cell: str = ""
    # Its rows of `outcome_summary`, and of `outcome_contrasts` or, among several, `joint_outcomes`.
    outcome_means: Sequence[Row] = ()
    outcome_contrasts: Sequence[Row] = ()

    @property
    def run_id(self) -> str:
        return str(self.settings["run_id"])

    @property
    def model(self) -> str:
        """The model's label, which its runs in other cells share."""
        return _model(self.settings)


Members = list[tuple[RunSummary, Row]]
# The like contrasts of one cell: their pooled row, if any, and the row of each run.
Pool = tuple[Row | None, Members]


@dataclass(frozen=True)
class ReportData:
    """With several runs, their own contrasts are one family and the pooled ones another."""

    runs: list[RunSummary]
    pooled: list[Row]
    # The superseded and archived runs of their studies, each with its `reason`.
    unopened: Sequence[Row] = ()
    # The levels of each factor that varies. The dataset is one, and the model is not.
    factors: dict[str, list[str]] = field(default_factory=dict)
    # The rows of the macros `factor_tests` and `wins_and_losses`.
    factor_tests: Sequence[Row] = ()
    wins: Sequence[Row] = ()
    # The name that means just these runs on the command line, if a study's does.
    study: str | None = None
    pooled_outcomes: Sequence[Row] = ()

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(run.model for run in self.runs))

    @property
    def cells(self) -> list[str]:
        return list(dict.fromkeys(run.cell for run in self.runs))

    def by_signature(self) -> dict[str, list[Pool]]:
        """For each contrast, its pool in each cell."""
        pools: dict[str, list[Pool]] = {}
        for pooled, members in self.by_contrast():
            pools.setdefault(members[0][1]["signature"], []).append((pooled, members))
        return pools

    def by_contrast(self) -> list[Pool]:
        """Each set of like contrasts: its pooled row, if any, and its row in each run."""
        members: dict[int, Members] = {}
        for run in self.runs:
            for contrast in run.contrasts:
                key = contrast["pool_id" if len(self.runs) > 1 else "contrast_id"]
                members.setdefault(key, []).append((run, contrast))
        pooled = {row["pool_id"]: row for row in self.pooled}
        return [(pooled.get(pool_id), found) for pool_id, found in members.items()]


def read_report(db: Connection, run_ids: Sequence[str]) -> ReportData:
    compute_once(db, *REPORT_VIEWS)
    settings = {row["run_id"]: row for row in rows(db, "from run_details")}
    if jobs := [each for each in run_ids if each not in settings]:
        raise InputError(f"{jobs[0]} is a job, which has no report. Try irwh status.")
    conditions = grouped(rows(db, sql_file("report/conditions")), "run_id")
    transitions = grouped(rows(db, "from transition_counts"), "run_id")
    contrasts = grouped(rows(db, sql_file("report/contrasts")), "run_id")
    choices = {row["run_id"]: row for row in rows(db, "from choice_summary")}
    joint, wins, others = [], [], []
    if len(run_ids) > 1:
        query = f"from joint_contrasts({literals(run_ids)})"
        db.execute(f"create or replace table computed.joint as {query}")
        joint, wins = rows(db, "from computed.joint"), rows(db, "from wins_of('computed.joint')")
        others = rows(db, sql_file("report/unopened_runs"))
    judged = {(row["run_id"], row["contrast_id"]): row for row in joint}
    factors, cells = _factors_and_cells(joint)
    has_outcomes = any(settings[run_id]["outcomes"] for run_id in run_ids)
    outcome_means, outcome_tests = _read_outcomes(db, run_ids) if has_outcomes else ({}, {})
    labels = _labels([settings[run_id] for run_id in run_ids], cells)
    runs = [
        RunSummary(
            label,
            settings[run_id],
            conditions.get(run_id, []),
            [
                row | judged.get((run_id, row["contrast_id"]), {})
                for row in contrasts.get(run_id, [])
            ],
            {row["label"]: row["n"] for row in transitions[run_id]},
            choices=choices.get(run_id),
            cell=cells.get(run_id, ""),
            outcome_means=outcome_means.get(run_id, ()),
            outcome_contrasts=outcome_tests.get(run_id, ()),
        )
        for run_id, label in zip(run_ids, labels, strict=True)
    ]
    unopened = [row for row in others if row["reason"] != "not named"]
    studies = {run.settings["study"] for run in runs}
    return ReportData(
        runs,
        [row for row in joint if row["run_id"] is None],
        unopened,
        factors,
        rows(db, f"from factor_tests({literals(run_ids)})") if factors else (),
        wins,
        studies.pop() if joint and len(studies) == 1 and unopened == others else None,
        outcome_tests.get(None, ()),
    )


def _read_outcomes(
    db: Connection, run_ids: Sequence[str]
) -> tuple[dict[Any, list[Row]], dict[Any, list[Row]]]:
    """The means and the tests by run. Pooled tests are under None."""
    compute_once(db, "outcome_summary", "outcome_differences")
    tests = f"joint_outcomes({literals(run_ids)})" if len(run_ids) > 1 else "outcome_contrasts"
    return (
        grouped(rows(db, "from outcome_summary"), "run_id"),
        grouped(rows(db, f"from {tests}"), "run_id"),
    )


def grouped(found: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in found:
        groups.setdefault(row[column], []).append(row)
    return groups


def _factors_and_cells(joint: list[Row]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The levels of each factor that varies, and the name of each run's cell."""
    cells = {
        row["run_id"]: {own["factor"]: own["level"] for own in row["cell"]}
        for row in joint
        if row["run_id"]
    }
    factors = {}
    for factor in dict.fromkeys(factor for cell in cells.values() for factor in cell):
        if len(levels := dict.fromkeys(cell.get(factor) for cell in cells.values())) > 1:
            factors[factor] = [level for level in levels if level is not None]
    names = {
        run_id: levels_text({factor: cell[factor] for factor in factors if factor in cell})
        for run_id, cell in cells.items()
    }
    return factors, names


def _model(settings: Row) -> str:
    return str(settings["label"] or settings["model"] or settings["run_id"])


def _labels(runs: list[Row], cells: dict[str, str]) -> list[str]:
    """The models' labels and cells, with as much more as it takes to tell the runs apart."""
    labels = [
        f"{_model(run)} ({cell})" if (cell := cells.get(run["run_id"])) else _model(run)
        for run in runs
    ]
    for longer in (
        [f"{_model(run)} ({run['experiment_name']})" for run in runs],
        [run["run_id"] for run in runs],
    ):
        uses = Counter(labels)
        labels = [new if uses[old] > 1 else old for old, new in zip(labels, longer, strict=True)]
    return labels


def count_values(db: Connection, name: str) -> int:
    """How many values the items have for a field, once numbers are in bins. A factor has none."""
    groups = f"item_groups({literal(name)}, 'run_items')"
    query = f"select max(n) from (select count(distinct value) as n from {groups} group by run_id)"
    return int(value(db, query) or 0)


def read_effects_by(db: Connection, name: str) -> list[Row]:
    compute_once(db, "contrasts")
    n_values = count_values(db, name)
    if not n_values:
        known = [each for (each,) in db.execute(sql_file("report/item_fields")).fetchall()]
        factors = value(db, "select list(distinct factor) from run_factors") or []
        if name not in (of_runs := ["model", "dataset", *factors]):
            advice = suggest(name, [each for each in (*known, *of_runs) if each != name])
            raise InputError(f'--by: no item or run has a value for "{name}". {advice}')
    if n_values > MAX_FIELD_VALUES:
        raise InputError(
            f'--by: "{name}" has {n_values:,} values, and a report shows {MAX_FIELD_VALUES:,}. '
            "Choose a coarser field."
        )
    return rows(db, f"from effects_by({literal(name)})")


def read_group_tests(db: Connection, report: ReportData, name: str) -> list[Row]:
    run_ids = literals(run.run_id for run in report.runs)
    return rows(db, f"from group_tests({literal(name)}, {run_ids})")
