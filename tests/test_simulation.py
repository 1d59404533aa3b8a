"""Many seeded studies through the real views: few false findings, and a real effect is found."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from studies import run, store

from irwh.store.db import rows
from irwh.store.views import compute_once

RECIPES = {1: "{i,q}", 2: "{i,i,q}", 3: "{i,i,i,q}"}


def stand_in(db, name, query):
    """Let these rows stand for a view's, since storing hundreds of runs would be slow."""
    db.execute(f"create or replace table computed.{name} as {query}")
    db.execute(f"create or replace view {name} as from computed.{name}")


def simulate(warehouse, n_runs, n_items, effect=0.0, repeats=1, n_models=1, **settings):
    """Runs r0, r1, ... whose `scores` are drawn. Each `n_models` in a row share their items.

    Most items are easy or hard, so about 15% flip by chance. With several models each item also
    has an effect of its own, which is 0 on average and the same in all of them.
    """
    answers = {k: [[True] * repeats] for k in RECIPES}
    db = store(warehouse, run("seed", answers, RECIPES, **settings))
    rng = np.random.default_rng(2)
    studies = (n_runs // n_models, 1, n_items, 1, 1)
    chance = rng.choice([0.02, 0.5, 0.98], studies, p=[0.375, 0.25, 0.375])
    own = rng.choice([-0.3, 0.3], studies) * (n_models > 1)
    chance = chance + (chance == 0.5) * (effect / 0.25 + own) * np.array([[0], [1], [1]])
    shape = (n_runs // n_models, n_models, n_items, len(RECIPES), repeats)
    is_correct = (rng.random(shape) < chance).reshape(n_runs, *shape[2:])
    r, item, k, repeat = np.indices(is_correct.shape).reshape(4, -1)
    db.register(
        "drawn", pa.table({"r": r, "i": item, "c": k + 1, "p": repeat, "y": is_correct.ravel()})
    )
    copies = (
        f"select * exclude (r) replace ('r' || r as run_id) from {{}}, range({n_runs}) as t (r)"
    )
    for name in ("runs", "conditions"):
        stand_in(db, name, copies.format(name))
    db.execute("update computed.runs set model_key = run_id, label = run_id")
    drawn = """
        select seed.* replace (
            'r' || r as run_id, i as item_index, c as k, p as repeat_idx, y as is_correct,
            y as is_exact_match, if(y, 'correct', 'wrong') as outcome
        )
        from drawn, (from scores limit 1) as seed
    """
    stand_in(db, "scores", drawn)
    items = "select distinct run_id, item_index, item_index as question_key from scores"
    stand_in(db, "run_items", items)
    compute_once(db, "item_differences")
    return db


def assert_few_false(found, n_studies):
    """At most 5% of studies find anything, allowing for the simulation's own error."""
    wrong = {row["run_id"] for row in found if row["verdict"] in ("better", "worse")}
    assert len(wrong) <= stats.binom.ppf(0.99, n_studies, 0.05)
    covered = np.mean([row["ci_low"] <= 0 <= row["ci_high"] for row in found])
    assert covered >= stats.binom.ppf(0.01, n_studies, 0.95) / n_studies


@pytest.mark.parametrize(
    ("n_runs", "n_items", "settings"),
    [(600, 150, {}), (400, 80, {"repeats": 3}), (200, 250, {"stop_when_decided": True})],
    ids=["one repeat", "repeats", "early stopping"],
)
def test_no_effect_gives_at_most_one_false_finding_in_twenty(warehouse, n_runs, n_items, settings):
    found = rows(simulate(warehouse, n_runs, n_items, **settings), "from contrasts")
    assert len(found) == 2 * n_runs
    assert_few_false(found, n_runs)


def test_pooling_models_on_shared_items_keeps_its_level(warehouse):
    db = simulate(warehouse, 600, 100, n_models=4)
    # A signature of its own makes each study a pool of its own, and all fit in one query.
    db.execute(
        "update computed.contrast_designs set signature = (run_id[2:]::int // 4) || signature"
    )
    every_run = [f"r{n}" for n in range(600)]
    db.execute(f"""
        create temp table pools as
        select *, split_part(signature, '+', 1) as run_id, run_id as family
        from pooled_tests({every_run}) where not is_exact
    """)
    found = rows(db, "from holm('pools')")
    assert {(row["n"], row["n_models"], row["family_size"]) for row in found} == {(100, 4, 2)}
    assert_few_false(found, 150)


def test_a_planted_five_points_are_recovered(warehouse):
    found = rows(simulate(warehouse, 100, 1000, effect=0.05), "from contrasts")
    assert np.mean([row["accuracy_delta"] for row in found]) == pytest.approx(0.05, abs=0.003)
    assert np.mean([row["ci_low"] <= 0.05 <= row["ci_high"] for row in found]) >= 0.91
    assert np.mean([row["verdict"] == "better" for row in found]) >= 0.9


def test_early_stopping_finds_a_planted_effect(warehouse):
    db = simulate(warehouse, 12, 2500, effect=0.05, stop_when_decided=True)
    found = rows(db, "from contrasts")
    assert np.mean([row["verdict"] == "better" for row in found]) >= 0.9
    assert all(row["ci_low"] <= 0.05 <= row["ci_high"] for row in found)
