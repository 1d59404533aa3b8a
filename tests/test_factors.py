"""Effects by cell, factor and group, against SciPy and statsmodels, and one planted in a cell."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from command import irwh, sums, write_jsonl
from scipy import stats
from scripted_server import ScriptedServer, chat
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.multitest import multipletests
from studies import only, run, store, table

from irwh.errors import InputError
from irwh.report.cautions import cautions
from irwh.report.dashboard import dashboard
from irwh.report.data import read_report
from irwh.report.findings import findings
from irwh.store.db import literals, rows
from irwh.store.store import Store
from irwh.store.views import compute_once

N = 150
rng = np.random.default_rng(0)
# By model, dataset and preamble: each item's answer under the baseline, and under the repeat.
GRID = {
    (model, dataset, preamble): rng.random((2, N)) < [[0.4], [0.75 if is_planted else 0.4]]
    for model in "ab"
    for dataset in "xy"
    for preamble in ("direct", "stepwise")
    for is_planted in [(dataset, preamble) == ("x", "direct")]
}
GRID_IDS = ["-".join(key) for key in GRID]
HEAT = {level: rng.random((2, N)) < [[0.4], [0.4 + 0.06 * level]] for level in range(3)}
GAIN, FLAT = table(50, 5, 60, 85), table(10, 10, 90, 90)


def at(run_id, answers, model="m", first_item=0, dataset="x", options=(), **levels):
    if not isinstance(answers, dict):
        answers = dict(enumerate(answers.tolist(), 1))
    factors = [{"factor": factor, "level": level} for factor, level in levels.items()]
    settings = {"model": model, "label": model, "dataset": dataset, "factors": factors}
    return run(run_id, answers, first_item=first_item, **settings, **dict(options))


def cut_where(is_cut):
    return {"response": lambda k, item: {"finish_reason": "length"} if is_cut(k, item) else {}}


def scored(item):
    return {"metadata": json.dumps({"score": item / 8, "few": item % 3})}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    new_server = {"response": lambda k, item: {"system_fingerprint": f"fp{k}"}}
    looks = {"stop_when_decided": True}
    connection = store(
        Store(tmp_path_factory.mktemp("factors")),
        *(
            at("-".join(key), answers, key[0], 1000 * (key[1] == "y"), key[1], preamble=key[2])
            for key, answers in GRID.items()
        ),
        *(at(f"heat{level}", answers, heat=str(level)) for level, answers in HEAT.items()),
        *(at(f"set{n}", HEAT[n], first_item=1000 * n, dataset=f"d{n}") for n in HEAT),
        at("gain", GAIN, way="one"),
        at("flat", FLAT, way="two"),
        at("flat too", FLAT, "other", way="two"),
        at("all cut", GAIN, options=cut_where(lambda k, item: True), way="two"),
        at("half cut", GAIN, options=cut_where(lambda k, item: k == 2 and item < 45), way="two"),
        at("new server", FLAT, options=new_server, way="two"),
        at("fifth look", table(10, 5, 84, 101), options={"n_samples": 5}, way="two"),
        at("small gain", table(22, 5, 72, 101), way="one"),
        at("gain looks", table(200, 0), options=looks, way="one"),
        at("flat looks", FLAT, options=looks, way="two"),
        at("maths", GAIN, task="maths"),
        at("trivia", FLAT, first_item=1000, dataset="y", task="trivia"),
        run("scored", GAIN, problem=scored),
        run("even doubt", GAIN),
        run("uneven doubt", table(30, 5, 80, 85)),
        run("small doubt", GAIN),
    )
    connection.execute("""
        update computed.scores set is_doubtful = not is_correct and case run_id
            when 'even doubt' then item_index >= 180
            when 'uneven doubt' then k = 1 and item_index < 20
            when 'small doubt' then k = 1 and item_index < 8
        end
    """)
    compute_once(connection, "contrasts", "condition_summary")
    return connection


def factor_tests(db, *run_ids):
    return rows(db, f"from factor_tests({literals(run_ids)})")


def change(answers):
    return 1.0 * answers[1] - answers[0]


def mean_change(dataset, preambles):
    return np.mean([change(GRID[m, dataset, each]) for m in "ab" for each in preambles], axis=0)


def test_two_levels_are_paired_on_shared_items_and_independent_otherwise(db):
    by_dataset, by_preamble = factor_tests(db, *GRID_IDS)
    direct, stepwise = (
        np.r_[mean_change("x", [each]), mean_change("y", [each])] for each in ("direct", "stepwise")
    )
    x, y = (mean_change(each, ["direct", "stepwise"]) for each in "xy")
    paired, apart = stats.ttest_rel(stepwise, direct), stats.ttest_ind(y, x)
    for found, expected, within in ((by_preamble, paired, 1e-4), (by_dataset, apart, 0.02)):
        bounds = tuple(expected.confidence_interval())
        assert (found["ci_low"], found["ci_high"]) == pytest.approx(bounds, rel=within)
        assert np.log(found["p_value"]) == pytest.approx(np.log(expected.pvalue), rel=2 * within)
        assert (found["is_paired"], found["n"]) == (expected is paired, 2 * N)
    holm = multipletests([by_dataset["p_value"], by_preamble["p_value"]], method="holm")[1]
    assert [by_dataset["p_holm"], by_preamble["p_holm"]] == pytest.approx(list(holm))


def test_more_levels_get_an_analysis_of_variance_or_cochrans_q(db):
    d = np.array([change(each) for each in HEAT.values()])
    residuals = d - d.mean(0) - d.mean(1, keepdims=True) + d.mean()
    f = N * d.mean(1).var(ddof=1) / ((residuals**2).sum() / 2 / (N - 1))
    spread = np.cov(residuals)
    df = np.trace(spread) ** 2 / np.trace(spread @ spread)  # Greenhouse and Geisser
    [paired] = factor_tests(db, "heat0", "heat1", "heat2")
    assert paired["p_value"] == pytest.approx(stats.f.sf(f, df, df * (N - 1)), abs=0.004)
    q = combine_effects(d.mean(1), d.var(1, ddof=1) / N).test_homogeneity()
    [apart] = factor_tests(db, "set0", "set1", "set2")
    assert apart["p_value"] == pytest.approx(q.pvalue, abs=0.006)
    assert [each["accuracy_delta"] for each in apart["levels"]] == pytest.approx(list(d.mean(1)))


@pytest.mark.parametrize(
    ("run_ids", "verdict", "withheld"),
    [
        (["gain", "flat"], "differs", None),
        (["gain", "all cut"], "inconclusive", "truncated replies"),
        (["gain", "half cut"], "inconclusive", "truncated replies"),
        (["gain", "new server"], "inconclusive", "server change"),
        (["small gain", "fifth look"], "inconclusive", "repeated looks"),
        (["gain looks", "flat looks"], "differs", None),
    ],
)
def test_a_difference_is_withheld_as_other_verdicts_are(db, run_ids, verdict, withheld):
    [found] = factor_tests(db, *run_ids)
    assert (found["verdict"], found["withheld"]) == (verdict, withheld)
    assert found["alpha"] == pytest.approx(0.002 if "fifth look" in run_ids else 0.05)
    assert found["n"] == (40 if "gain looks" in run_ids else 200)


def test_a_level_stands_for_no_other_models_than_the_rest(db):
    assert factor_tests(db, "gain", "flat", "flat too") == factor_tests(db, "gain", "flat")
    assert "No test of way" in " ".join(cautions(read_report(db, ["gain", "flat too"])))


def test_a_factor_that_sets_the_dataset_is_tested_in_its_place(db):
    [found] = factor_tests(db, "maths", "trivia")
    assert (found["factor"], found["is_paired"], found["verdict"]) == ("task", False, "differs")


def test_models_are_pooled_and_counted_within_cells(db):
    found = findings(read_report(db, GRID_IDS))
    assert [each.cell for each in found if each.verdict == "better"] == [
        "dataset=x, preamble=direct"
    ]
    assert found[0].contrast["accuracy_delta"] == pytest.approx(mean_change("x", ["direct"]).mean())
    query = f"select level, wins, ties, losses from wins_and_losses({literals(GRID_IDS)})"
    assert db.sql(query).fetchall() == [
        (None, 2, 6, 0),
        *(("x", 2, 2, 0), ("y", 0, 4, 0), ("direct", 2, 2, 0), ("stepwise", 0, 4, 0)),
    ]


def test_a_number_is_cut_into_bins_and_the_groups_are_compared(db):
    query = "select value, n from effects_by('{}') where run_id = 'scored'"
    bins = db.sql(query.format("score")).fetchall()
    assert bins == [(f"{low} to {low + 4.875}", 40) for low in range(0, 25, 5)]
    assert db.sql(query.format("few")).fetchall() == [("0", 67), ("1", 67), ("2", 66)]
    report = read_report(db, ["scored"])
    text = dashboard(db, report, by=["score", "few"], width=100)
    assert re.findall(r"Between the groups: (\w+)", text) == ["differs", "inconclusive"]
    with pytest.raises(InputError, match='Did you mean "preamble"'):
        dashboard(db, report, by=["preambel"], width=80)


@pytest.mark.parametrize(
    ("run_id", "n_doubtful", "withheld"),
    [("even doubt", 20, None), ("small doubt", 8, None), ("uneven doubt", 20, "doubtful replies")],
)
def test_doubt_withholds_only_what_it_could_explain(db, run_id, n_doubtful, withheld):
    report = read_report(db, [run_id])
    [found] = findings(report)
    assert found.contrast["withheld"] == withheld
    assert found.verdict == ("inconclusive" if withheld else "better")
    assert report.runs[0].conditions[0]["n_doubtful"] == n_doubtful
    assert "irwh judge or irwh review" in " ".join(found.remarks if withheld else cautions(report))


def test_summaries_name_the_model_and_the_dataset(db):
    for view in ("condition_summary", "contrasts", "repetition_deltas", "per_item_summary"):
        query = f"select distinct label, dataset from {view} where run_id = 'b-y-direct'"
        assert only(db, query) == {"label": "b", "dataset": "y"}


def test_an_effect_planted_in_one_cell_is_reported_as_just_that():
    def model(call):
        n = int(re.search(r"What is (\d+)", call.prompt)[1])
        is_planted = n < 40 and "At once" in call.prompt and call.prompt.count("hundreds last") > 1
        return chat(f"Final answer: {n + 100 if n % 2 or is_planted else 0}")

    files = {"near": sums(40), "far": sums(80)[40:]}
    with ScriptedServer(model) as server:
        config = {
            "experiment_name": "planted",
            "provider": "openai-compatible",
            "api_base_url": f"{server.url}/v1",
            "models": ["small", "large"],
            "k_values": [1, 2],
            "sample_size": 40,
            "output_root": None,
            "experiments": [
                {
                    "data_path": write_jsonl(f"{dataset}.jsonl", problems),
                    "preamble": preamble,
                    "factors": {"preamble": level},
                }
                for dataset, problems in files.items()
                for level, preamble in {"direct": "At once.", "stepwise": "Step by step."}.items()
            ],
        }
        Path("planted.json").write_text(json.dumps(config))
        ran = irwh("run", "--config", "planted.json").stdout
    printed = irwh("report", "--by", "preamble").stdout
    for text in (" ".join(each.split()) for each in (ran, printed)):
        assert re.findall(r"pooled \(([^)]*)\): (\S+) points \S+ \S+ n = 40: better", text) == [
            ("dataset=near, preamble=direct", "+50.0")
        ]
        assert "2 wins, 6 ties, 0 losses" in text
        assert "By preamble: differs (paired, n = 80" in text
        assert "By dataset: differs (independent, n = 80" in text
    assert re.search(r"Difference: -25.0 \[.*paired", printed)
    assert len(printed.splitlines()) <= 100
    everything, *_, one_run = (
        shlex.split(line, comments=True)[1:] for line in re.findall(r"(?m)^  irwh .*", printed)
    )
    assert irwh(*everything).stdout.count(", pooled (") == 4
    assert "mean visible" in irwh(*one_run).stdout
