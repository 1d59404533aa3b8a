"""Recomputing a bundle's findings from its responses, and naming those that differ."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from irwh.plan.runs import JUDGE
from irwh.resources import sql_file
from irwh.score.grading import grade
from irwh.score.judge import contradicted_labels
from irwh.store.db import Connection, Row, literals, parquet_scan, rows, value
from irwh.store.exports import BundleIndex
from irwh.store.store import Store
from irwh.store.views import compute_once, rules_version
from irwh.text import levels_text

# Sums that threads add in another order differ in their last digits.
TOLERANCE = 1e-6
MAX_COLUMNS_SHOWN = 3
_SHOWN_FIRST = ("verdict", "accuracy_delta", "delta", "n")


@dataclass(frozen=True)
class _FindingTable:
    # The columns that tell its rows apart.
    key: tuple[str, ...]
    # A macro takes the runs' ids, and needs several. The others are views.
    is_macro: bool = False
    is_of_outcomes: bool = False


_TABLES = {
    "contrasts": _FindingTable(("run_id", "contrast_id")),
    "joint_contrasts": _FindingTable(("run_id", "contrast_id", "pool_id"), is_macro=True),
    "factor_tests": _FindingTable(("signature", "factor"), is_macro=True),
    "outcome_contrasts": _FindingTable(
        ("outcome_id", "run_id", "contrast_id"), is_of_outcomes=True
    ),
    "joint_outcomes": _FindingTable(
        ("outcome_id", "run_id", "contrast_id", "pool_id"), is_macro=True, is_of_outcomes=True
    ),
}


@dataclass(frozen=True)
class Recheck:
    n_findings: int
    # A sentence for each finding or label that is not as the bundle states it.
    differences: list[str]
    # Labels of people, and of judges whose replies the bundle lacks.
    n_trusted_labels: int


def finding_queries(db: Connection, run_ids: Sequence[str]) -> dict[str, str]:
    """The tables in which a bundle states its findings, each with its query, made quick to run."""
    with_outcomes = value(db, "select count(*) from outcomes") > 0
    compute_once(db, "contrasts", *(["outcome_differences"] if with_outcomes else []))
    return {
        name: f"from {name}({literals(run_ids)})" if table.is_macro else f"from {name}"
        for name, table in _TABLES.items()
        if (len(run_ids) > 1 or not table.is_macro) and (with_outcomes or not table.is_of_outcomes)
    }


def recheck(store: Store, bundle: BundleIndex, file_names: Sequence[str]) -> Recheck:
    """Grade every response anew, and compare the findings with those in these files."""
    n_findings, differences = 0, list[str]()
    with store.open() as session:
        # Stored verdicts could have been edited too, so the checker decides every pair again.
        session.parts = [part for part in session.parts if part.table != "verdicts"]
        session.show(bundle.run_ids)
        grade(session, may_commit=False)
        labels = contradicted_labels(session.db)
        n_trusted = value(session.db, sql_file("review/trusted_labels"), [JUDGE])
        for name, query in finding_queries(session.db, bundle.run_ids).items():
            if f"{name}.parquet" in file_names:
                stated = rows(session.db, f"from {parquet_scan([store.root / f'{name}.parquet'])}")
                n_findings += len(stated)
                differences += _differences(name, stated, rows(session.db, query))
    if differences and bundle.rules_version != rules_version():
        differences.append(
            f"The bundle was graded by the rules {bundle.rules_version} of irwh "
            f"{bundle.irwh_version}, and this irwh has {rules_version()}, which may be the cause."
        )
    return Recheck(n_findings, [*map(_contradiction, labels), *differences], n_trusted)


def _contradiction(label: Row) -> str:
    words = {True: "correct", False: "incorrect", None: "no verdict"}
    return (
        f'In labels.parquet, the label of {label["case_hash"]} by "{label["judge_label"]}" '
        f"is {words[label['is_correct']]}, and that judge's reply gives {words[label['verdict']]}."
    )


def _differences(table: str, stated: list[Row], recomputed: list[Row]) -> Iterator[str]:
    def key(row: Row) -> str:
        return repr([row.get(column) for column in _TABLES[table].key])

    unmatched = {key(row): row for row in recomputed}
    for row in stated:
        if (fresh := unmatched.pop(key(row), None)) is None:
            yield f"{_subject(table, row)} is stated, and the responses do not give it."
        elif changes := _changes(row, fresh):
            yield f"{_subject(table, fresh)} differs: {changes}."
    for row in unmatched.values():
        yield f"{_subject(table, row)} is left out."


def _subject(table: str, row: Row) -> str:
    whose = row.get("run_id") or (f"by {row['factor']}" if "factor" in row else "pooled")
    cell = [] if row.get("run_id") else row.get("cell") or []
    levels = levels_text({each["factor"]: each["level"] for each in cell})
    where = ", ".join(filter(None, [row.get("outcome"), whose, levels]))
    return f'In {table}.parquet, "{row.get("name")}" ({where})'


def _changes(stated: Row, recomputed: Row) -> str:
    """Columns that only one side has come from another version, and are not compared."""
    columns = [
        name
        for name in dict.fromkeys([*_SHOWN_FIRST, *stated])
        if name in stated and name in recomputed and not _is_same(stated[name], recomputed[name])
    ]
    changes = [
        f"{name} is {_shown(stated[name])}, and recomputed {_shown(recomputed[name])}"
        for name in columns[:MAX_COLUMNS_SHOWN]
    ]
    if len(columns) > MAX_COLUMNS_SHOWN:
        changes.append(f"and {len(columns) - MAX_COLUMNS_SHOWN} more")
    return "; ".join(changes)


def _is_same(stated: Any, recomputed: Any) -> bool:
    if isinstance(stated, float) and isinstance(recomputed, float):
        is_close = math.isclose(stated, recomputed, rel_tol=TOLERANCE, abs_tol=TOLERANCE**2)
        return is_close or (math.isnan(stated) and math.isnan(recomputed))
    if isinstance(stated, dict) and isinstance(recomputed, dict):
        return _is_same([*stated.values()], [*recomputed.values()])
    if isinstance(stated, list) and isinstance(recomputed, list):
        return len(stated) == len(recomputed) and all(map(_is_same, stated, recomputed))
    return bool(stated == recomputed)


def _shown(found: Any) -> str:
    if found is None:
        return "null"
    return f"{found:.7g}" if isinstance(found, float) else str(found)
