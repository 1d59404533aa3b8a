"""The statistical views against SciPy, statsmodels and published values."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import ttost_paired
from studies import only, run, store, table

from irwh.fetch.stage import Stage
from irwh.store.db import rows, value
from irwh.store.store import Store
from irwh.store.views import compute_once
from irwh.summarise.stopping import is_decided, next_stage

COPIES = {0: "{q}", 1: "{i,q}", 2: "{i,i,q}", 3: "{i,i,i,q}"}
SQUARE = {0: "{i,q}", 1: "{i,i,q}", 2: "{i,q,q}", 3: "{i,i,q,q}"}


@pytest.fixture(scope="module")
def macros(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("empty")).open().db


def drawn(shape, chances, seed=0):
    rng = np.random.default_rng(seed)
    return {k: rng.random(shape) < chance for k, chance in enumerate(chances)}


def listed(arrays):
    return {k: array.tolist() for k, array in arrays.items()}


def bounds(row, prefix=""):
    return pytest.approx((row[f"{prefix}ci_low"], row[f"{prefix}ci_high"]), abs=1e-5)


@given(st.floats(-12, 12), st.integers(1, 40) | st.integers(1, 5_000_000))
def test_t_tail_and_critical_value_match_scipy(macros, t, df):
    found = only(macros, "select t_p(t, df) p, t95(df) c from (select ?::double t, ? df)", t, df)
    assert found["p"] == pytest.approx(2 * stats.t.sf(abs(t), df), rel=1e-5)
    assert found["c"] == pytest.approx(stats.t.ppf(0.975, df), abs=2e-5)


@given(st.integers(0, 60) | st.integers(0, 2_000_000), st.integers(0, 3000))
def test_binomial_tail_matches_scipy_at_any_size(macros, fewer, lead):
    found = value(macros, "select coin_cdf(k, m) from (select ? k, ? m)", [fewer, 2 * fewer + lead])
    expected = stats.binom.cdf(fewer, 2 * fewer + lead, 0.5)
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-300)


def test_one_repeat_gives_the_published_interval_and_p_values(warehouse):
    db = store(warehouse, run("a", table(6, 16, right=100, wrong=39)))
    found = only(db, "from contrasts")
    # Fagerland, Lydersen and Laake's example, as in the R package contingencytables.
    assert (found["n"], found["fixed"], found["broken"]) == (161, 6, 16)
    assert (found["ci_low"], found["ci_high"]) == pytest.approx((-0.1195, -0.0032), abs=5e-5)
    assert found["p_value"] == pytest.approx(0.034690, abs=1e-6)
    assert found["p_exact"] == pytest.approx(mcnemar([[100, 16], [6, 39]]).pvalue)
    assert found["verdict"] == "worse"
    summary = only(db, "from condition_summary where k = 2")
    assert proportion_confint(106, 161, method="wilson") == bounds(summary)


def test_repeats_are_averaged_and_tested_by_item(warehouse):
    answers = drawn((80, 3), [0.5, 0.5, 0.6])
    db = store(warehouse, run("a", listed(answers), COPIES, equivalence_margin=0.1))
    found = only(db, "from contrasts where k = 2")
    treated, baseline = answers[2].mean(1), answers[1].mean(1)
    expected = stats.ttest_rel(treated, baseline)
    assert (found["n"], found["method"]) == (80, "t")
    assert found["p_value"] == pytest.approx(expected.pvalue)
    assert tuple(expected.confidence_interval()) == bounds(found)
    assert found["p_equivalence"] == pytest.approx(ttost_paired(treated, baseline, -0.1, 0.1)[0])
    summary = only(db, "from condition_summary where k = 2")
    assert tuple(stats.ttest_1samp(treated, 0).confidence_interval()) == bounds(summary)
    assert summary["repeat_disagreement"] == pytest.approx(np.mean(treated % 1 > 0))


def test_holm_matches_statsmodels_within_a_run_and_across_runs(warehouse):
    runs = [
        run(name, listed(drawn(150, [0.4, 0.5, 0.6, 0.55], ord(name))), COPIES) for name in "ab"
    ]
    db = store(warehouse, *runs)
    compute_once(db, "contrasts")
    for query, size in (
        ("from contrasts where run_id = 'a'", 3),
        ("from joint_contrasts(['a', 'b']) where run_id is not null", 6),
        ("from joint_contrasts(['a', 'b']) where run_id is null", 3),
    ):
        found = rows(db, f"{query} and is_primary is not null")
        expected = multipletests([row["p_value"] for row in found], method="holm")[1]
        assert [row["p_holm"] for row in found] == pytest.approx(list(expected))
        assert {row["family_size"] for row in found} == {size}


def test_verdicts_need_evidence(warehouse):
    cases = {
        "few": (table(0, 0, right=10), "inconclusive"),
        "flat": (table(20, 20, right=960), "equivalent"),
        "noisy": (table(12, 8, right=80), "inconclusive"),
        "clear": (table(30, 5, right=65), "better"),
        "same": ({1: [[True, True]] * 10, 2: [[True, True]] * 10}, "inconclusive"),
        "nudge": (
            {1: [[True] * 9] * 20, 2: [[True] * 8 + [False]] + [[True] * 9] * 19},
            "inconclusive",
        ),
        "all": ({1: [[False, False]] * 20, 2: [[True, True]] * 20}, "better"),
        "empty": ({1: [True, None], 2: [None, True]}, "inconclusive"),
    }
    db = store(warehouse, *(run(name, answers) for name, (answers, _) in cases.items()))
    found = {row["run_id"]: row for row in rows(db, "from contrasts")}
    assert {name: row["verdict"] for name, row in found.items()} == {
        name: verdict for name, (_, verdict) in cases.items()
    }
    assert found["same"]["ci_low"] < -0.1 < 0.1 < found["same"]["ci_high"]
    assert [found["empty"][name] for name in ("n", "ci_low", "p_value")] == [0, None, None]


def test_token_and_cost_differences_match_a_paired_t_test(warehouse):
    tokens = np.random.default_rng(0).integers(10, 900, (3, 40))

    def usage(k, item):
        return {"completion_tokens": int(tokens[k, item]), "cost": tokens[k, item] / 1000}

    found = only(store(warehouse, run("a", table(5, 5, 30), response=usage)), "from contrasts")
    low, high = stats.ttest_rel(tokens[2], tokens[1]).confidence_interval()
    assert (low, high) == bounds(found, "output_tokens_")
    assert (low + 100, high + 100) == bounds(found, "total_tokens_")
    assert (low / 1000, high / 1000) == bounds(found, "cost_")
    assert found["median_output_tokens_delta"] == np.median(tokens[2] - tokens[1])


def test_named_weights_give_a_factorial_s_effects(warehouse):
    y = drawn(90, [0.4, 0.5, 0.5, 0.8])
    weights = {
        "insight": {1: 0.5, 3: 0.5, 0: -0.5, 2: -0.5},
        "interaction": {3: 1, 0: 1, 1: -1, 2: -1},
    }
    db = store(warehouse, run("a", listed(y), SQUARE, contrasts=weights))
    found = rows(db, "from contrasts")
    assert [row["name"] for row in found] == list(weights)
    for row in found:
        d = sum(weight * y[k] for k, weight in weights[row["name"]].items())
        assert row["accuracy_delta"] == pytest.approx(d.mean())
        assert row["p_value"] == pytest.approx(stats.ttest_1samp(d, 0).pvalue)


def test_rounded_weights_show_no_effect_where_nothing_changed(warehouse):
    weights = {"thirds": {0: -1, 1: 0.3333, 2: 0.3333, 3: 0.3333}}
    answers = dict.fromkeys(SQUARE, [True, False] * 50)
    found = only(store(warehouse, run("a", answers, SQUARE, contrasts=weights)), "from contrasts")
    assert (found["accuracy_delta"], found["fixed"], found["broken"]) == (0, 0, 0)


def test_pooling_matches_recipes_and_questions_and_clusters_by_item(warehouse):
    a, b = drawn(70, [0.5, 0.6], seed=1), drawn(70, [0.5, 0.6], seed=2)
    db = store(
        warehouse,
        run("a", listed(a), {0: "{i,q}", 1: "{i,i,q}"}),
        # The same ids stand for other questions here, and the same k for other recipes.
        run("b", listed(b), {1: "{i,q}", 0: "{i,i,q}"}, first_item=10),
    )
    compute_once(db, "item_differences")
    stacked = np.r_[(1.0 * a[1] - a[0])[10:], (1.0 * b[0] - b[1])[:60]]
    groups = {"groups": np.tile(np.arange(60), 2)}
    fit = sm.OLS(stacked, np.ones(120)).fit(cov_type="cluster", cov_kwds=groups, use_t=True)
    pooled = only(db, "from joint_contrasts() where run_id is null")
    assert (pooled["n"], pooled["n_models"]) == (60, 2)
    assert tuple(fit.conf_int()[0]) == bounds(pooled)
    gap = only(db, "from run_differences('a', 'b') where kind = 'effect'")
    assert tuple(stats.ttest_rel(stacked[60:], stacked[:60]).confidence_interval()) == bounds(gap)
    assert gap["agreement"] == pytest.approx(np.mean(stacked[60:] == stacked[:60]))


def test_runs_on_other_questions_are_compared_as_independent_samples(warehouse):
    db = store(
        warehouse, run("a", table(90, 40, 870)), run("b", table(50, 60, 890), first_item=5000)
    )
    compute_once(db, "item_differences")
    a, b = (np.repeat([1, -1, 0], counts) for counts in ([90, 40, 870], [50, 60, 890]))
    found = only(db, "from unpaired_differences('a', 'b')")
    expected = stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(tuple(expected), abs=5e-4)
    assert rows(db, "from run_differences('a', 'b')") == []


def test_effects_by_a_field_test_each_group(warehouse):
    answers = {1: [False] * 60, 2: [True, False] * 30}
    db = store(warehouse, run("a", answers))
    compute_once(db, "item_differences")
    topics = db.sql("select value, n, fixed, verdict from effects_by('topic')").fetchall()
    assert topics == [("algebra", 30, 30, "better"), ("geometry", 30, 0, "inconclusive")]
    levels = db.sql("select value, fixed from effects_by('grade level')").fetchall()
    assert levels == [("0", 10), ("1", 10), ("2", 10)]


def test_sample_sizes_match_the_textbook(warehouse):
    db = store(warehouse, run("a", listed(drawn(100, [1, 1, 1, 1])), COPIES))
    compute_once(db, "contrast_power")
    query = "select *, items_needed(0.05, variance, z95(), is_binary) as needed from contrast_power"
    [found] = rows(db, f"{query} where contrast_id = 1")
    assert (found["is_assumed"], found["needed"]) == (True, 689)
    assert found["detectable_alone"] == pytest.approx(0.1314, abs=1e-4)
    assert found["z_family"] == pytest.approx(stats.norm.isf(0.025 / 3), abs=1e-6)


@given(st.floats(0, 30), st.floats(1e-9, 0.4))
def test_the_normal_tail_and_its_inverse_match_scipy(macros, z, tail):
    query = "select normal_tail(a) p, normal_point(b) z from (select ?::double a, ?::double b)"
    found = only(macros, query, z, tail)
    assert found["p"] == pytest.approx(stats.norm.sf(z), rel=2e-7)
    assert found["z"] == pytest.approx(stats.norm.isf(tail), abs=1e-6)


def test_the_boundaries_of_five_looks_and_the_chi_squared_tail_match_check_values(macros):
    query = (
        "select list(look_boundary(normal_point(0.025 / ?), j) order by j) from range(1, 6) t(j)"
    )
    expected = [3.1921, 2.6843, 2.4255, 2.2572, 2.1347]
    assert value(macros, query, [1]) == pytest.approx(expected, abs=1e-4)
    assert value(macros, query, [9])[-1] == pytest.approx(2.8815, abs=1e-4)
    inverse = value(macros, "select fixed_sample_score(look_boundary(z95(), 2), 2)")
    assert inverse == pytest.approx(stats.norm.isf(0.025))
    tail = value(macros, "select normal_tail(chi_squared_deviate(10.245902, 2))")
    assert tail == pytest.approx(stats.chi2.sf(10.245902, 2), abs=2e-4)


def joined(*parts):
    return {k: [answer for part in parts for answer in part[k]] for k in parts[0]}


def test_a_sequential_contrast_is_frozen_at_the_look_that_decides_it(warehouse):
    looks = joined(table(50, 41, 323), table(63, 28, 323))
    unanswered = {1: [None] * 1242, 2: [None] * 1242}
    reversal = joined(looks, table(0, 200, 214), {1: [None] * 828, 2: [None] * 828})
    gapped = joined(looks, unanswered)
    gapped[1][500] = None
    db = store(
        warehouse,
        run("stopped", joined(looks, unanswered), stop_when_decided=True),
        run("later", reversal, stop_when_decided=True),
        run("gapped", gapped, stop_when_decided=True),
        run("format 1", reversal, stop_when_decided=True, truncated_replies=None),
    )
    assert (is_decided(db, "stopped"), is_decided(db, "gapped")) == (True, False)
    assert next_stage(db, "gapped", 0) == Stage(range(828), [1, 2])
    found = {row["run_id"]: row for row in rows(db, "from contrasts")}
    for name in ("stopped", "later"):
        assert [found[name][key] for key in ("look", "n", "verdict")] == [2, 828, "better"]
        assert bounds(found[name]) == (0.009422, 0.096602)
    assert [found["gapped"][key] for key in ("look", "n", "verdict")] == [1, 414, "inconclusive"]
    assert found["format 1"]["look"] == 3
    assert only(db, "from decisions where run_id = 'later'")["decided_at_item"] == 827


def test_the_token_ratio_unknown_replies_and_heterogeneity_match_check_values(warehouse):
    tokens = {1: [100, 200, 300, 400, 1000], 2: [90, 150, 330, 280, 700]}
    unknown = joined(table(15, 5, 40, 30), {1: [True] * 4 + [None] * 6, 2: [None] * 4 + [True] * 6})
    models = {"a": (1, 1, 0, 1, 0, 1), "b": (0, 1, 0, 0, -1, 1), "c": (0, 0, -1, 0, 0, -1)}
    db = store(
        warehouse,
        run("ratio", table(0, 0, 5), response=lambda k, i: {"completion_tokens": tokens[k][i]}),
        run("unknown", unknown),
        *(
            run(name, {1: [d < 0 for d in ds], 2: [d > 0 for d in ds]})
            for name, ds in models.items()
        ),
    )
    compute_once(db, "contrasts")
    ratio = only(db, "from contrasts where run_id = 'ratio'")
    assert (ratio["token_ratio"], ratio["median_token_ratio"]) == pytest.approx((0.775, 0.75))
    assert bounds(ratio, "token_ratio_") == (0.600561, 1.000106)
    found = only(db, "from contrasts where run_id = 'unknown'")
    assert (found["delta_all_wrong"], found["delta_all_right"]) == pytest.approx((0.12, 0.10))
    pooled = only(db, "from joint_contrasts(['a', 'b', 'c']) where run_id is null")
    assert pooled["accuracy_delta"] == pytest.approx(1 / 6)
    assert pooled["p_models_differ"] == pytest.approx(stats.f.sf(5, 2, 10), abs=1e-3)
