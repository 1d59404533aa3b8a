"""Scoring cases through a real warehouse, with the benchmark's own loader."""

import runpy
from pathlib import Path

from irwh.score.judge import open_scored
from irwh.store.db import rows

store_cases = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "grading.py"))[
    "store_cases"
]


def graded(warehouse, cases, run_id="run", evaluator="math"):
    """The rows of `results` for these cases, in order."""
    store_cases(warehouse, cases, run_id, evaluator)
    with open_scored(warehouse, [run_id]) as db:
        return rows(db, "from results order by item_index")
