"""Seeded studies through the real views: few false findings, and a real effect is found cheaply.

These are small, so each limit allows for the simulation's own error. benchmarks/verdicts.py
measures the figures closely.
"""

import numpy as np
import pytest
from scipy import stats
from simulation import DOUBTFUL, Simulator, calls_against_fixed, share

from irwh.store.db import rows
from irwh.store.store import Store


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return Simulator(Store(tmp_path_factory.mktemp("simulated")))


@pytest.fixture(autouse=True)
def seeded(made):
    made.rng = np.random.default_rng(0)


def at_most(rate, n_studies):
    return stats.binom.ppf(0.99, n_studies, rate) / n_studies


@pytest.mark.parametrize(("n_items", "repeats"), [(150, 1), (60, 3)])
def test_no_effect_gives_at_most_one_false_finding_in_twenty(made, n_items, repeats):
    found = made.contrasts(made.draw(300, n_items, repeats=repeats))
    assert share(found, "better", "worse") <= at_most(0.05, 300)
    assert np.mean([row["ci_low"] > 0 or row["ci_high"] < 0 for row in found]) <= at_most(0.05, 300)


def test_duplicates_make_no_false_findings(made):
    assert made.false_with_duplicates(200) <= at_most(0.05, 200)


def test_uneven_truncation_and_a_filter_make_no_false_findings(made):
    assert made.false_with_uneven_unknowns(100, 400, (0.15, 0.03)) <= 0.05
    assert made.false_with_a_filter(100, 200) <= at_most(0.05, 100)


def test_keeping_the_best_recipe_makes_no_false_findings(made):
    assert made.false_keeping_the_best(150, 80) <= at_most(0.05, 150)


def test_doubling_until_significant_makes_few_false_findings(made):
    assert made.false_doubling(300, [25, 50, 100, 200]) <= at_most(0.07, 300)


def test_even_truncation_costs_little_power(made):
    assert made.power_lost_to_the_rule(200, 300, 0.075) <= at_most(0.06, 200)


def test_uneven_doubt_makes_no_false_findings_and_even_doubt_costs_little_power(made):
    assert made.false_with_uneven_unknowns(100, 400, (0.12, 0.02), DOUBTFUL) <= 0.05
    assert made.power_lost_to_the_rule(100, 300, 0.075, DOUBTFUL) <= at_most(0.06, 100)


@pytest.mark.parametrize(("n_levels", "is_paired"), [(2, True), (4, True), (3, False)])
def test_levels_with_one_effect_seldom_differ(made, n_levels, is_paired):
    assert made.false_between_levels(100, 80, n_levels, is_paired) <= at_most(0.05, 100)


def test_many_small_groups_seldom_differ(made):
    assert made.false_between_groups(100, 120, 30) <= at_most(0.05, 100)


def test_five_looks_keep_their_level(made):
    assert share(made.sequential(200, 0, n_items=200), "better", "worse") <= at_most(0.05, 200)


def test_five_looks_find_five_points_with_half_the_calls(made):
    found = made.sequential(60, 0.05)
    assert share(found, "better") >= 0.95
    assert np.mean([row["ci_low"] <= 0.05 <= row["ci_high"] for row in found]) >= 0.9
    assert calls_against_fixed(found) <= 0.55


def test_pooling_models_on_shared_items_keeps_its_level(made):
    # Each item has an effect of its own, which is 0 on average and the same in all four models.
    own = np.repeat(made.rng.choice([-0.3, 0.3], (100, 60, 1, 1)), 4, axis=0)
    chance = 0.5 + own * np.array([[0], [1]])
    made.load((made.rng.random(chance.shape) < chance).astype("int8"), dataset="(r // 4)::text")
    found = rows(made.db, "from joint_contrasts() where run_id is null")
    assert {(row["n"], row["n_models"]) for row in found} == {(60, 4)}
    for column in ("p_value", "p_models_differ"):
        assert np.mean([row[column] < 0.05 for row in found]) <= at_most(0.05, 100)
