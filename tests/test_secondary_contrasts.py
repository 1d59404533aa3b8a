"""The trend over copies, and the main effects and interaction of a 2x2."""

import numpy as np
import pytest
from scipy import stats
from studies import run, store

from irwh.report.wording import outcome, subject
from irwh.store.db import rows
from irwh.store.views import compute_once

DOSES = {k: "{" + "i," * k + "q}" for k in (0, 1, 2, 3, 5)}
SQUARE = {0: "{i,q}", 1: "{i,i,q}", 2: "{i,q,q}", 3: "{i,i,q,q}"}
SCORES = np.random.default_rng(0).random((5, 60)) < np.array([[0.3], [0.4], [0.6], [0.5], [0.9]])


def made(run_id, recipes, **settings):
    return run(run_id, dict(zip(recipes, SCORES.tolist(), strict=False)), recipes, **settings)


def secondary(db, run_id):
    compute_once(db, "contrasts")
    return rows(db, "from contrasts where run_id = ? and is_primary is null", [run_id])


def check(row, by_item):
    test = stats.ttest_1samp(by_item, 0)
    assert row["accuracy_delta"] == pytest.approx(by_item.mean())
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(test.confidence_interval(), abs=1e-4)
    assert row["p_value"] == pytest.approx(test.pvalue, rel=1e-3)


def test_the_trend_is_the_mean_of_each_items_slope_and_leaves_the_pairs_alone(warehouse):
    db = store(warehouse, made("doses", DOSES))
    [trend] = secondary(db, "doses")
    check(trend, np.polyfit(np.log2([1, 2, 3, 5]), SCORES[1:].astype(float), 1)[0])
    assert trend["margin"] == pytest.approx(0.03 / np.log2(5))
    assert subject(trend) == "Trend over copies of the insight"
    assert "points per doubling" in outcome(trend)
    sizes = db.sql("select list(family_size order by contrast_id) from contrasts").fetchall()
    assert sizes == [([4, 4, 4, 4, 1],)]


def test_a_square_has_two_main_effects_and_an_interaction(warehouse):
    found = secondary(store(warehouse, made("square", SQUARE)), "square")
    neither, insight, question, both = SCORES[:4].astype(float)
    expected = {
        "Main effect of repeating the insight": (insight + both - neither - question) / 2,
        "Main effect of repeating the question": (question + both - neither - insight) / 2,
        "Interaction of repeating the insight with repeating the question": (
            both - insight - question + neither
        ),
    }
    assert list(map(subject, found)) == list(expected)
    for row, by_item in zip(found, expected.values(), strict=True):
        check(row, by_item)


def test_only_a_whole_series_or_square_in_a_fixed_sample_gets_them(warehouse):
    db = store(
        warehouse,
        made("two_doses", {0: "{q}", 1: "{i,q}", 2: "{i,i,q}"}),
        made("lopsided", {0: "{q}", 1: "{i,q}", 2: "{q,q}", 3: "{i,i,q,q}"}),
        made("sequential", DOSES, stop_when_decided=True),
        made("named", DOSES, contrasts={"gain": {2: 1, 1: -1}}),
        made("answered", DOSES, answered_ks=list(DOSES), earlier_contrasts=[], n_samples=1),
    )
    query = "select run_id, is_exploratory from contrast_designs where is_primary is null"
    assert db.sql(query).fetchall() == [("answered", False)]
