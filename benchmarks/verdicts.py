"""How often the verdicts are wrong, and what they cost, in seeded studies through the real views.

Usage: python benchmarks/verdicts.py [STUDIES]
"""

import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import mean

from irwh.store.store import Store

# Studies are drawn this many at a time, to bound the memory.
BATCH = 250


def main(n_studies: int) -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    simulation = import_module("simulation")
    with tempfile.TemporaryDirectory() as folder:
        made = simulation.Simulator(Store(Path(folder)))
        n_fixed = simulation.FIXED_ITEMS
        figures: dict[str, Callable[[], float]] = {
            "false findings, 30 questions 32 times each": lambda: made.false_with_duplicates(
                BATCH, copies=32
            ),
            "false findings, 10% against 6% cut off": lambda: made.false_with_uneven_unknowns(
                BATCH, 1000, (0.1, 0.06)
            ),
            "false findings, a filter on 40% of wrong replies": lambda: made.false_with_a_filter(
                BATCH, 500
            ),
            "false findings, the best of seven recipes": lambda: made.false_keeping_the_best(
                BATCH, 200
            ),
            "false findings, doubling from 100 to 1,600": lambda: made.false_doubling(
                BATCH, [100, 200, 400, 800, 1600]
            ),
            "power lost, 10% cut off on both sides": lambda: made.power_lost_to_the_rule(
                BATCH, n_fixed, 0.03
            ),
            "false findings, 10% against 6% doubtful": lambda: made.false_with_uneven_unknowns(
                BATCH, 1000, (0.1, 0.06), simulation.DOUBTFUL
            ),
            "false differences, two paired levels": lambda: made.false_between_levels(
                BATCH, 200, 2, is_paired=True
            ),
            "false differences, four paired levels": lambda: made.false_between_levels(
                BATCH, 200, 4, is_paired=True
            ),
            "false differences, three independent levels": lambda: made.false_between_levels(
                BATCH, 200, 3, is_paired=False
            ),
            "false differences, 20 groups of 10 items": lambda: made.false_between_groups(
                BATCH, 200, 20
            ),
            "false findings, five looks": lambda: simulation.share(
                made.sequential(BATCH, 0), "better", "worse"
            ),
            "calls of a fixed design, 5 points": lambda: simulation.calls_against_fixed(
                made.sequential(BATCH, 0.05)
            ),
        }
        for name, figure in figures.items():
            print(f"{mean(figure() for _ in range(n_studies // BATCH)):6.1%}  {name}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
