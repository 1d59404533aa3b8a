"""Outcomes other than accuracy: from a user's file to the verdict."""

import json
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest
from command import irwh, query, sums, write_jsonl
from scipy import stats
from scripted_server import ScriptedServer, chat
from statsmodels.stats.multitest import multipletests
from studies import run, store

from irwh import Warehouse
from irwh.report import overview
from irwh.report.dashboard import dashboard
from irwh.report.data import read_report
from irwh.report.page import page_html
from irwh.score.outcomes import BUILT_IN
from irwh.store.db import rows
from irwh.store.evaluator_sql import outcome_query
from irwh.store.store import Store
from irwh.store.views import compute_once

QUERIES = {
    "number@1": "select response::double as value from cases",
    "large@1": "select response::double > 1 as value from cases",
    "broken@1": "select gone(response) as value from cases",
}
RECIPES = {0: "{q}", 1: "{i,q}", 2: "{i,i,q}"}
RNG = np.random.default_rng(0)
N = 60
BASE = RNG.lognormal(0, 1, N)
NOISY = {k: BASE * RNG.lognormal(0.4 * k, 0.3, N) for k in RECIPES}
OTHER = {k: BASE * RNG.lognormal(0.25 * k, 0.3, N) for k in RECIPES}
TAIL = np.r_[RNG.normal(-1, 0.3, N - 2), 9, 12]


def numbers(run_id, values, outcomes=("number@1",), cut=(), recipes=RECIPES, **settings):
    """A run whose replies are these values. `cut` has the (k, item) of those that are cut off."""
    answers = {k: [v if v is None else str(v) for v in column] for k, column in values.items()}

    def response(k, item):
        return {"finish_reason": "length" if (k, item) in cut else "stop"}

    settings = {"outcomes": list(outcomes), "cut_off_reasons": ["length"], **settings}
    return run(run_id, answers, recipes, response=response, **settings)


def stored(warehouse, *runs):
    with warehouse.open() as tx:
        tx.append_rows("outcomes", [{"outcome_id": k, "query": v} for k, v in QUERIES.items()])
        tx.commit()
    db = store(warehouse, *runs)
    compute_once(db, "outcome_contrasts")
    return db


def in_cell(level):
    return {"factors": [{"factor": "style", "level": level}]}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    # The hard half of the items has low values, and is lost under one condition only.
    hard = np.arange(N) % 2 == 0
    plain = np.where(hard, 0, 10) + RNG.normal(0, 1, N)

    def losing(lost):
        return {1: plain, 2: [lost if hard[item] else plain[item] + 2 for item in range(N)]}

    doses = {k: "{" + "i," * k + "q}" for k in (1, 2, 3, 5)}
    odd = ["nan", "inf", "-inf", "1e300", "words", *BASE[5:]]
    return stored(
        Store(tmp_path_factory.mktemp("outcomes")),
        numbers("a", NOISY, ["number@1", "large@1"], **in_cell("x")),
        numbers("b", OTHER, ["number@1", "large@1"], **in_cell("x")),
        numbers("c", dict.fromkeys(RECIPES, BASE), **in_cell("y")),
        numbers("odd", {1: odd, 2: ["nan"] * 5 + list(BASE[5:] + 1)}, ["number@1", "broken@1"]),
        numbers("cut", losing(-50), cut=[(2, item) for item in range(0, N, 2)]),
        numbers("missing", losing(None)),
        numbers("null", losing("nan")),
        numbers("tail", {1: BASE, 2: BASE + TAIL}),
        numbers("huge", dict.fromkeys(doses, BASE * 1e15), recipes=doses),
    )


def found(db, run_id, outcome="number"):
    return rows(db, "from outcome_contrasts where run_id = ? and outcome = ?", [run_id, outcome])


def test_a_number_gets_the_paired_t_test_and_a_family_of_its_own(db):
    own = found(db, "a")
    expected = [stats.ttest_rel(NOISY[row["k"]], NOISY[row["baseline_k"]]) for row in own]
    adjusted = multipletests([each.pvalue for each in expected], method="holm")[1]
    for row, test, p_holm in zip(own, expected, adjusted, strict=True):
        assert [row["ci_low"], row["ci_high"]] == pytest.approx(list(test.confidence_interval()))
        assert [row["p_value"], row["p_holm"]] == pytest.approx([test.pvalue, p_holm], rel=1e-4)
        assert (row["family_size"], row["verdict"]) == (2, "higher")
    [mean] = rows(db, "from outcome_summary where run_id = 'a' and outcome = 'number' and k = 2")
    interval = stats.ttest_1samp(NOISY[2], 0).confidence_interval()
    assert [mean["ci_low"], mean["ci_high"]] == pytest.approx(list(interval))


def test_true_or_false_gets_mcnemars_test(db):
    row = found(db, "a", "large")[0]
    d = (NOISY[2] > 1).astype(int) - (NOISY[1] > 1)
    fewer, moved = min(sum(d > 0), sum(d < 0)), sum(d != 0)
    mid_p = 2 * stats.binom.cdf(fewer, moved, 0.5) - stats.binom.pmf(fewer, moved, 0.5)
    assert (row["method"], row["p_value"]) == ("mcnemar", pytest.approx(mid_p))


def test_models_are_pooled_within_item_and_cell_and_reported(db):
    report = read_report(db, ["a", "b", "c"])
    [row] = [
        r for r in report.pooled_outcomes if (r["outcome"], r["kind"]) == ("number", "insight")
    ]
    test = stats.ttest_rel((NOISY[1] + OTHER[1]) / 2, (NOISY[0] + OTHER[0]) / 2)
    assert (row["n_models"], row["n"], row["family_size"]) == (2, N, 2)
    assert row["p_value"] == pytest.approx(test.pvalue, rel=1e-4)
    for width in (40, 80):
        text = dashboard(db, report, width=width)
        assert len(text.splitlines()) <= overview.MAX_LINES
        assert "n = 60: higher" in " ".join(text.partition("Other outcomes")[2].split())
    assert "{i,q} against {q}, pooled (style=x)" in page_html(db, report)


def test_what_is_not_a_usable_number_is_no_value(db):
    [row] = found(db, "odd")
    assert (row["n"], row["delta"], row["verdict"]) == (N - 5, pytest.approx(1), "higher")
    counts = "select outcome, k, n_no_value from outcome_summary where run_id = 'odd'"
    assert db.sql(counts).fetchall() == [
        *(("number", k, 5) for k in (1, 2)),
        *(("broken", k, N) for k in (1, 2)),
    ]


@pytest.mark.parametrize(
    ("run_id", "reason"),
    [("cut", "truncated replies"), ("missing", "missing replies"), ("null", "missing values")],
)
def test_replies_that_one_condition_loses_withhold_the_verdict(db, run_id, reason):
    [row] = found(db, run_id)
    assert (row["n"], row["delta"]) == (N / 2, pytest.approx(2))
    assert (row["verdict"], row["withheld"]) == ("inconclusive", reason)


def test_a_long_tail_against_the_effect_withholds_the_verdict(db):
    [row] = found(db, "tail")
    assert row["p_holm"] < 0.05
    assert (row["verdict"], row["withheld"]) == ("inconclusive", "skewed values")


def test_rounding_errors_of_large_values_are_no_trend(db):
    own = found(db, "huge")
    assert "trend" in [row["kind"] for row in own]
    assert {(row["delta"], row["verdict"]) for row in own} == {(0, "inconclusive")}


def test_false_findings_stay_near_5_per_cent_on_a_skewed_outcome(warehouse):
    rng = np.random.default_rng(1)
    values = {k: rng.lognormal(0, 1, 30) for k in range(400)}
    pairs = {f"pair {k}": {k: -1, k + 1: 1} for k in range(0, 400, 2)}
    null = numbers("null", values, recipes={k: f"{{p{k},q}}" for k in values}, contrasts=pairs)
    ps = stored(warehouse, null).sql("select p_value from outcome_contrasts").fetchall()
    assert len(ps) == 200
    assert 0.015 < np.mean([p < 0.05 for (p,) in ps]) < 0.08


@pytest.mark.parametrize(
    ("insight", "reply", "share"),
    [
        ("Use the symmetry of the triangle.", "By SYMMETRY, it is 3.", 1 / 2),
        ("Symmetry, symmetry and parity", "asymmetry, parityless", 0),
        (r"Take \frac{a}{b}: parity", r"\frac 1 2, parity-wise", 1 / 2),
        ("Parity", "<think>parity</think> 3", 0),
        ("Über Größe, чётность", "gegenüber GRÖßE: чётность", 2 / 3),
        ("The triangle, 42", "triangle 42", None),
        (None, "anything", None),
    ],
)
def test_echo_is_the_share_of_the_insights_own_words(warehouse, insight, reply, share):
    with warehouse.open() as tx:
        case = (
            "(select '' as run_id, 0 as item_index, 0 as k, 0 as repeat_idx, 'Which triangle?' as "
            "question, getvariable('case')[1] as skill_text, getvariable('case')[2] as response)"
        )
        tx.db.execute('set variable "case" = ?::varchar[]', [[insight, reply]])
        [row] = rows(tx.db, outcome_query(tx.db, BUILT_IN["echo"].read_text(), case))
    assert row["value"] == share


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("select length(response) as size from cases", "no column named value"),
        ("select response as value from cases", "VARCHAR, not a number"),
        ("select (select 1 from 'data.jsonl') as value from cases", "no other clause or subquery"),
        ("copy (select 1) to 'written.csv'", "cannot use this outcome"),
        ("select avg(k) as value from cases", "cannot use this outcome"),
        ("select random() as value from cases", "cannot use this outcome"),
        ("select default_is_correct as value from cases", "default_is_correct"),
    ],
)
def test_an_unfit_file_is_refused_before_anything_is_stored(text, cause):
    Path("own.sql").write_text(text)
    done = irwh("run", "--config", "mock_smoke", "--outcomes", "own.sql", code=2)
    assert cause in done.stderr
    assert [path.name for path in Path().rglob("*") if path.is_file()] == ["own.sql"]


def test_an_unknown_name_and_two_files_of_one_name_are_refused():
    Path("echo.sql").write_text("select 1 as value")
    for names, cause in ((["eco"], '"echo"'), (["echo", "echo.sql"], "Rename one")):
        words = ("run", "--config", "mock_smoke", "--outcomes", json.dumps(names))
        assert cause in irwh(*words, code=2).stderr


def test_an_outcome_is_added_and_edited_for_free_and_travels_with_its_study():
    def script(call):
        return chat("Hundreds last. " * call.prompt.count("hundreds") + "Final answer: 4")

    with ScriptedServer(script) as server:
        config = {
            "data_path": write_jsonl("data.jsonl", sums(12)),
            "provider": "openai-compatible",
            "api_base_url": server.url,
            "model": "m",
            "k_values": [0, 1],
            "sample_size": 12,
        }
        Warehouse().run(config, output_root=None)
        Path("c.json").write_text(json.dumps(config | {"outcomes": ["echo", "n.sql"]}))
        Path("n.sql").write_text("select 1 as value from cases")
        Warehouse().run("c.json", output_root=None)
        Path("n.sql").write_text("select k as value from cases")
        shown = irwh("run", "--config", "c.json").stdout
        assert len(server.calls) == 24
    assert "echo, exploratory" in shown
    assert shown.count(" higher") == 2
    means = "select outcome, k, mean from outcome_summary"
    with duckdb.connect("warehouse/irwh.duckdb", read_only=True) as bare:
        expected = rows(bare, means)
    assert [row["mean"] for row in expected if row["outcome"] == "n"] == [0, 1]
    irwh("export", "out", "--no-views")
    shutil.rmtree("warehouse")
    irwh("import", "out")
    assert query(means) == expected
