"""Seeded studies whose grades are drawn, and then read through the real statistical views.

The tests run it small, and benchmarks/verdicts.py large.
"""

import numpy as np
import pyarrow as pa
from studies import run, store

from irwh.store.db import rows
from irwh.store.views import compute_once, drop_computed

WRONG, CORRECT, TRUNCATED, FAILED, DOUBTFUL = range(5)
PAIR = ["{i,q}", "{i,i,q}"]
# The items that a fixed design needs to detect 3 points, when 22% of them flip by chance.
FIXED_ITEMS = 1917
SEQUENTIAL_ITEMS = round(1.08 * FIXED_ITEMS)


def share(found, *verdicts):
    return np.mean([row["verdict"] in verdicts for row in found])


class Simulator:
    def __init__(self, warehouse, seed=0):
        self.rng = np.random.default_rng(seed)
        self.db = store(warehouse, run("seed", {0: [True]}, PAIR))
        for name in ("runs", "problems", "trials", "scores"):
            self.db.execute(f"create table seed_{name} as from {name}")

    def draw(self, n_runs, n_items, effects=(0, 0), repeats=1):
        """Outcomes by run, item, condition and repeat. 44% of the items are coin tosses."""
        chance = self.rng.choice([0, 0.5, 1], (n_runs, n_items, 1, 1), p=[0.28, 0.44, 0.28])
        chance = chance + (chance == 0.5) * np.array(effects)[:, None] / 0.44
        return (self.rng.random((n_runs, n_items, len(effects), repeats)) < chance).astype("int8")

    def spoil(self, outcomes, rates, outcome):
        """Give each reply this outcome, at a rate for each condition or for each reply."""
        rates = np.array(rates)[:, None] if np.ndim(rates) == 1 else rates
        return np.where(self.rng.random(outcomes.shape) < rates, outcome, outcomes)

    def contrasts(self, outcomes, recipes=PAIR, **settings):
        self.load(outcomes, recipes, **settings)
        return rows(self.db, "from contrasts order by run_id::int, contrast_id")

    def load(self, outcomes, recipes=PAIR, n_questions=None, **settings):
        """Let runs 0, 1, ... stand for the warehouse's. `settings` are SQL for `runs` columns."""
        db, (n_runs, n_items, *_) = self.db, outcomes.shape
        db.execute(drop_computed(db))
        r, item, k, repeat = np.indices(outcomes.shape, "int32").reshape(4, -1)
        db.register(
            "made", pa.table({"r": r, "i": item, "c": k, "p": repeat, "y": outcomes.ravel()})
        )
        db.execute("create or replace table drawn as from made")
        columns = {"run_id": "r::text", "label": "r::text", "n_items": n_items} | settings
        changes = ", ".join(f"{given} as {name}" for name, given in columns.items())
        place = "r::text as run_id, i as item_index, i as row_index, c as k, p as repeat_idx"
        each_run = f"range({n_runs}) as numbers (r)"
        stand_ins = {
            "runs": f"select seed.* replace ({changes}) from seed_runs as seed, {each_run}",
            "conditions": f"""
                select r::text as run_id, (place - 1)::int as k, recipe, '' as instruction,
                    split(trim(recipe, '{{}}'), ',') as parts, null::text as name,
                    null::text as layout, null::text[] as contents, null::text as wording_hash
                from {each_run}, unnest({recipes}) with ordinality as listed (recipe, place)
            """,
            "trials": f"select seed.* replace ({place}) from drawn, seed_trials as seed",
            "stored.problems": f"""
                select seed.* replace (
                    i as row_index, 'Q' || i % {n_questions or n_items} as question
                )
                from seed_problems as seed, range({n_items}) as numbers (i)
            """,
            "scores": f"""
                select seed.* replace (
                    {place},
                    ['wrong', 'correct', 'truncated', 'failed', 'wrong'][y + 1] as outcome,
                    y = {DOUBTFUL} as is_doubtful,
                    if(y = {FAILED}, null, y = {CORRECT}) as is_correct
                )
                from drawn, seed_scores as seed
            """,
        }
        for name, query in stand_ins.items():
            db.execute(f"create or replace view {name} as {query}")
        # An empty table of this name keeps `compute_once` from copying the drawn scores.
        db.execute("create table computed.scores as select 1")
        compute_once(db, "contrasts")

    # Each method below gives one figure, over `n_runs` studies.

    def false_with_duplicates(self, n_runs, n_questions=30, copies=8):
        outcomes = np.tile(self.draw(n_runs, n_questions), (1, copies, 1, 1))
        return share(self.contrasts(outcomes, n_questions=n_questions), "better", "worse")

    def false_with_uneven_unknowns(self, n_runs, n_items, rates, kind=TRUNCATED):
        outcomes = self.spoil(self.draw(n_runs, n_items), rates, kind)
        return share(self.contrasts(outcomes), "better", "worse")

    def false_with_a_filter(self, n_runs, n_items, rate=0.4):
        """The filter takes some of one condition's wrong replies."""
        outcomes = self.draw(n_runs, n_items)
        rates = (outcomes == WRONG) * np.array([[0], [rate]])
        return share(self.contrasts(self.spoil(outcomes, rates, FAILED)), "better", "worse")

    def false_keeping_the_best(self, n_runs, n_items, n_recipes=7):
        """The config is cut to the pair with the lowest p, with the history that a plan stores."""
        recipes = ["{" + "i," * copies + "q}" for copies in range(1, n_recipes + 1)]
        outcomes = self.draw(n_runs, n_items, [0] * n_recipes)
        found = [row for row in self.contrasts(outcomes, recipes) if row["kind"] != "trend"]
        best = np.reshape([row["p_value"] for row in found], (n_runs, -1)).argmin(1) + 1
        kept = np.stack([outcomes[:, :, 0], outcomes[np.arange(n_runs), :, best]], axis=2)
        earlier = [
            {"signature": row["signature"], "role": "planned"} for row in found[: n_recipes - 1]
        ]
        history = {"earlier_contrasts": earlier, "answered_ks": [0, 1]}
        return share(self.contrasts(kept, **history), "better", "worse")

    def false_doubling(self, n_runs, sizes):
        outcomes, n_found = self.draw(n_runs, sizes[-1]), 0
        for look, size in enumerate(sizes, 1):
            found = self.contrasts(outcomes[:, :size], n_samples=look)
            goes_on = [row["verdict"] not in ("better", "worse") for row in found]
            outcomes, n_found = outcomes[goes_on], n_found + goes_on.count(False)
        return n_found / n_runs

    def power_lost_to_the_rule(self, n_runs, n_items, effect, kind=TRUNCATED):
        """With 10% of replies unknown on both sides: the findings that the rule withholds."""
        outcomes = self.spoil(self.draw(n_runs, n_items, (0, effect)), (0.1, 0.1), kind)
        found = self.contrasts(outcomes)
        return np.mean([row["p_holm"] < 0.05 and row["verdict"] != "better" for row in found])

    def false_between_levels(self, n_studies, n_items, n_levels, is_paired):
        """Every level has the same effect. All but the first flip a tenth as many items."""
        outcomes = self.draw(n_studies * n_levels, n_items)
        is_quiet = np.arange(len(outcomes))[:, None] % n_levels > 0
        is_still = is_quiet & (self.rng.random(outcomes.shape[:2]) < 0.9)
        outcomes[is_still] = WRONG
        # Each study has a factor of its own name, and so a test of its own.
        factors = f"[{{factor: (r // {n_levels})::text, level: (r % {n_levels})::text}}]"
        self.load(outcomes, factors=factors, label="'model'")
        if not is_paired:
            self.db.execute("update computed.run_items set question_key = hash(run_id, item_index)")
        found = rows(self.db, "from factor_tests()")
        assert [row["is_paired"] for row in found] == [is_paired] * n_studies
        return np.mean([row["p_value"] < 0.05 for row in found])

    def false_between_groups(self, n_runs, n_items, n_groups):
        self.load(self.draw(n_runs, n_items, (0, 0.05)))
        self.db.execute(f"update computed.run_items set topic = 't' || item_index % {n_groups}")
        return np.mean(
            [row["p_value"] < 0.05 for row in rows(self.db, "from group_tests('topic')")]
        )

    def sequential(self, n_runs, effect, n_items=SEQUENTIAL_ITEMS):
        outcomes = self.draw(n_runs, n_items, (0, effect))
        return self.contrasts(outcomes, stop_when_decided="true")


def calls_against_fixed(found):
    return np.mean([row["end_index"] for row in found]) / FIXED_ITEMS
