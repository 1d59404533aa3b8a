"""Scoring cases through a real warehouse, with the benchmark's own loader."""

import runpy
from pathlib import Path

from irwh.score.grading import open_graded
from irwh.store.db import rows

store_cases = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "grading.py"))[
    "store_cases"
]


def graded(warehouse, cases, run_id="run", evaluator="math"):
    """The rows of `results` for these cases, in order."""
    store_cases(warehouse, cases, run_id, evaluator)
    with open_graded(warehouse, [run_id]) as session:
        return rows(session.db, "from results order by item_index")
