"""The figures of the chosen runs, read once for the dashboard, the page, figures and tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from irwh.errors import InputError, suggest
from irwh.store.db import Connection, Row, literal, literals, rows, value
from irwh.summarise.materialise import materialise

MAX_FIELD_VALUES = 1000
_RUNS = """
    with sources as (
        select
            run_id,
            histogram(reported_model) as reported_models,
            histogram(upstream_provider) as upstream_providers,
            histogram(model_digest) as model_digests
        from scores
        group by run_id
    )
    select * exclude (config, environment, planned_at) from runs left join sources using (run_id)
"""
_CONDITIONS = """
    select condition_summary.*, instruction
    from condition_summary
    inner join conditions using (run_id, k)
    order by k
"""


@dataclass(frozen=True)
class RunFigures:
    label: str
    settings: Row
    conditions: list[Row]
    contrasts: list[Row]
    transitions: dict[str, int]

    @property
    def run_id(self) -> str:
        return str(self.settings["run_id"])


@dataclass(frozen=True)
class Study:
    """With several runs, every verdict allows for all their contrasts and the pooled ones."""

    runs: list[RunFigures]
    pooled: list[Row]

    def by_contrast(self) -> list[tuple[Row | None, list[tuple[RunFigures, Row]]]]:
        """Each distinct contrast: its pooled row, if any, and its row in each run that has it."""
        members: dict[str, list[tuple[RunFigures, Row]]] = {}
        for run in self.runs:
            for contrast in run.contrasts:
                members.setdefault(contrast["signature"], []).append((run, contrast))
        pooled = {row["signature"]: row for row in self.pooled}
        return [(pooled.get(signature), found) for signature, found in members.items()]


def read_study(db: Connection, run_ids: Sequence[str]) -> Study:
    materialise(db, "contrast_tests")
    settings = {row["run_id"]: row for row in rows(db, _RUNS)}
    conditions = rows(db, _CONDITIONS)
    transitions = rows(db, "from transition_counts")
    contrasts = rows(
        db,
        """
        select contrasts.*, weights from contrasts
        inner join contrast_designs using (run_id, contrast_id)
        order by contrast_id
        """,
    )
    joint = rows(db, f"from joint_contrasts({literals(run_ids)})") if len(run_ids) > 1 else []
    judged = {(row["run_id"], row["contrast_id"]): row for row in joint}
    labels = _labels([settings[run_id] for run_id in run_ids])
    runs = [
        RunFigures(
            label,
            settings[run_id],
            [row for row in conditions if row["run_id"] == run_id],
            [
                row | judged.get((run_id, row["contrast_id"]), {})
                for row in contrasts
                if row["run_id"] == run_id
            ],
            {row["label"]: row["n"] for row in transitions if row["run_id"] == run_id},
        )
        for run_id, label in zip(run_ids, labels, strict=True)
    ]
    return Study(runs, [row for row in joint if row["run_id"] is None])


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
    materialise(db, "run_items")
    query = "select count(distinct field_value(?, topic, difficulty, metadata)) from run_items"
    n_values = value(db, query, [field])
    if not n_values:
        known = db.execute("""
            select unnest(json_keys(metadata)) from run_items
            union select 'topic' from run_items where topic is not null
            union select 'difficulty' from run_items where difficulty is not null
        """).fetchall()
        names = [name for (name,) in known if name != field]
        advice = suggest(field, names) if names else "They have no topic, difficulty or metadata."
        raise InputError(f'--by: no item has a value for "{field}". {advice}')
    if n_values > MAX_FIELD_VALUES:
        raise InputError(
            f'--by: "{field}" has {n_values:,} values, and a report shows {MAX_FIELD_VALUES:,}. '
            "Choose a coarser field."
        )
    return rows(db, f"from effects_by({literal(field)})")
