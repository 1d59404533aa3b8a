"""Studies that would fool a plain paired test. They are made up, and share one warehouse."""

from datetime import datetime
from functools import cache

import pytest
from studies import only, run, store, table

from irwh.report.cautions import cautions
from irwh.report.compare import compare_runs
from irwh.report.data import read_report
from irwh.report.findings import findings
from irwh.score.grading import open_graded
from irwh.store.db import rows
from irwh.store.store import Store
from irwh.store.views import compute_once

LEAKS = [
    ("5", "The answer is 5."),
    ("5", "Add them. The result is five."),
    ("B", "The correct option is (B)."),
    ("B", "The answer is 8."),
    ("yes", "Answer: Yes, it does."),
    ("3", "Count the pairs, so x = 3."),
    ("7", r"Subtract to find $\boxed{7}$."),
    (r"\frac{1}{2}", "The answer is 0.5."),
    (r"\dfrac{14}{3}", "Expect 14/3 at the end."),
    ("1000", "It should come to $1,000 in all."),
    (r"\left( 3, \frac{\pi}{2} \right)", "The final answer is (3, π/2)."),
    (r"90^\circ", "The answer to this problem is **90°**."),
    (r"\text{Evelyn}", "The answer is Evelyn."),
]
NO_LEAKS = [
    ("5", "The answer is 50 less than the total."),
    ("5", "The answer is 5 times the radius."),
    ("2", "1. Square it.\n2. Divide by 2."),
    ("A", "The answer is a multiple of the base."),
    ("no", "The answer is no larger than the sum."),
    ("1", "The result is one of the roots."),
    ("12", "The answer is 12.5 if you forget to round."),
]


def cut_off(is_cut, tokens=lambda k, item: 100):
    def response(k, item):
        if is_cut(k, item):
            return {"finish_reason": "length", "completion_tokens": 1000}
        return {"completion_tokens": tokens(k, item)}

    return response


def without(answers, k, items):
    return answers | {k: [None if item in items else was for item, was in enumerate(answers[k])]}


def with_blanks(made, k, items):
    """Each of these replies came after a blank one that was billed as much."""
    failed = {"fetch_id": "f", "attempt": 1, "kind": "blank", "cost": 0.01, "is_final": False}
    made["failures"] = [
        failed | {key: trial[key] for key in ("prompt_hash", "model_key", "repeat_idx")}
        for trial in made["trials"]
        if trial["k"] == k and trial["item_index"] in items
    ]
    return made


def cached(k, item):
    """$1 for a prompt token, a tenth of that if it is cached, and $2 for an output token."""
    n_in, n_out, n_cached = 100 * k + item % 7, 20 + item % 5, 80 * (k == 2 and item % 3 > 0)
    usage = {"prompt_tokens": n_in, "completion_tokens": n_out, "cached_tokens": n_cached}
    return usage | {"cost": n_in - 0.9 * n_cached + 2 * n_out, "cost_source": "reported"}


def renamed(made, run_id):
    """Another run on the same stored responses."""
    names = ("plans", "conditions", "trials")
    own = {name: [row | {"run_id": run_id} for row in made[name]] for name in names}
    return own | {"problems": [], "responses": []}


def made_runs():
    same, gain, loss = table(0, 0, 120, 80), table(30, 10, 100, 60), table(10, 30, 100, 60)
    stopped = {k: column[:20] + [None] * 480 for k, column in gain.items()}
    few = table(5, 1, 14, 10)
    many = {k: column * 8 for k, column in few.items()}
    guesses = cut_off(lambda k, item: k == 2 and item % 5 == 0)
    control = {1: "{i,q}", 2: "{i,i,q}", 3: "{i,pad,q}"}
    insights = LEAKS + NO_LEAKS
    later = {"planned_at": datetime(2026, 2, 1)}

    def insight(item):
        answer, text = insights[item]
        choices = ["6", "8"] if answer in ("A", "B") else None
        return {"answer": answer, "skill_text": text, "choices": choices}

    return [
        run("once", few),
        run("duplicated", many, problem=lambda item: {"question": f"Q{' ' * item}{item % 30}"}),
        run("repeated", {k: [[each] * 3 for each in column] for k, column in few.items()}),
        run("guesses", same, response=guesses),
        run("budget", same, response=guesses, truncated_replies="wrong"),
        run("survives", table(80, 0, 60, 60), response=cut_off(lambda k, i: k == 2 and i < 6)),
        run(
            "thinks less",
            table(0, 0, 200),
            response=cut_off(lambda k, i: i < 60 // k, lambda k, i: 1000 - 150 * k),
        ),
        run("all cut", same, response=cut_off(lambda k, item: True)),
        run("filtered", without(table(30, 30, 80, 60), 2, range(30, 54))),
        run("too long", without(table(0, 0, 120, 80), 2, range(140, 200))),
        with_blanks(run("blanks", same, response=lambda k, i: {"cost": 0.01}), 2, range(0, 200, 2)),
        run("new server", gain, response=lambda k, item: {"system_fingerprint": f"fp{k}"}),
        run(
            "router", gain, response=lambda k, i: {"upstream_provider": f"h{(i + k * i // 3) % 3}"}
        ),
        run("reordered", loss, {1: "{q,i}", 2: "{i,i,q}"}),
        run("filler", same | {3: [False] * 40 + same[1][40:]}, control),
        run("leaks", table(0, 0, len(insights)), problem=insight),
        run("kept", table(0, 0, len(insights)), problem=insight, config={"answer_leakage": "keep"}),
        run("cached", few, response=cached),
        run("unchanged", table(0, 0, 76)),
        run("shorter", same, response=lambda k, i: {"completion_tokens": (6 - k) * (20 + i % 9)}),
        run("as long", same, response=lambda k, i: {"completion_tokens": 200 + (i * k) % 9}),
        run("runaway", same, response=lambda k, i: {"completion_tokens": 5 * k + 900 * (i < 1)}),
        run("worked", same, evaluator="math", problem=lambda item: {"answer": "Take 1.\n#### 7"}),
        run("format", {1: [True] * 50, 2: [True] * 20 + ["7"] * 30}, evaluator="math"),
        run("longer", same, response=lambda k, i: {"completion_tokens": (4 + k) * (20 + i % 9)}),
        run("cut and stopped", stopped, response=cut_off(lambda k, item: True)),
        run("gain", gain),
        run("gain too", gain),
        run("loss", loss),
        run("stalled", stopped),
        run("smoke", table(0, 0, 3)),
        run("other dataset", gain, dataset="eights"),
        run("other instruction", gain, instructions={1: "Be brief.", 2: "Be brief."}),
        run("raised cap", same, model="gain", label="gain", **later),
        renamed(run("gain", gain), "renamed"),
    ]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    connection = store(Store(tmp_path_factory.mktemp("verdicts")), *made_runs())
    compute_once(connection, "contrasts", "condition_summary")
    return connection


@pytest.fixture(scope="module")
def said(db):
    """What the report on one run says."""
    return cache(lambda run_id: text_of(read_report(db, [run_id])))


def text_of(report):
    lines = [line for found in findings(report) for line in (str(found), *found.remarks)]
    return "\n".join([*lines, *cautions(report)])


def contrast(db, run_id):
    return only(db, "from contrasts where run_id = ?", run_id)


@pytest.mark.parametrize(
    ("run_id", "verdict", "withheld", "words"),
    [
        ("guesses", "inconclusive", "truncated replies", "Raise max_tokens"),
        ("budget", "worse", None, "accuracy within max_tokens"),
        ("survives", "better", None, "Uneven truncation"),
        ("thinks less", "inconclusive", "truncated replies", "+0.0 if all right"),
        ("all cut", "inconclusive", "truncated replies", "Raise max_tokens"),
        ("filtered", "inconclusive", "missing replies", "+0.0 if they are all wrong"),
        ("too long", "inconclusive", "missing replies", "irwh status"),
        ("blanks", "inconclusive", "blank replies", "second chance"),
        ("new server", "inconclusive", "server change", "new fetch_tag"),
        ("router", "better", None, "Mixed upstream providers"),
        ("reordered", "worse", None, "Changing the order and repeating the insight"),
        ("unchanged", "inconclusive", None, "[-3.6, +3.6]"),
        ("duplicated", "inconclusive", None, "leaves 30 items"),
        ("format", "inconclusive", None, "state their answer as asked: 40.0% against 100.0%"),
    ],
)
def test_the_verdict_and_its_reason(db, said, run_id, verdict, withheld, words):
    found = contrast(db, run_id)
    assert (found["verdict"], found["withheld"]) == (verdict, withheld)
    assert words in said(run_id)


@pytest.mark.parametrize("run_id", ["duplicated", "repeated"])
def test_copies_of_a_question_or_a_reply_change_nothing(db, run_id):
    keys = ("n", "method", "p_value", "ci_low", "ci_high", "verdict")
    found, once = contrast(db, run_id), contrast(db, "once")
    assert [found[key] for key in keys] == [once[key] for key in keys]
    query = "select n_items, ci_low from condition_summary where run_id = ?"
    assert rows(db, query, [run_id]) == rows(db, query, ["once"])


def test_a_guess_before_the_cut_is_truncated_and_wrong(db):
    found = only(db, "from condition_summary where run_id = 'guesses' and k = 2")
    assert (found["n_truncated"], found["accuracy"]) == (40, 0.48)


def test_accuracies_are_on_the_same_items(db):
    found = rows(db, "select n_items, accuracy from condition_summary where run_id = 'too long'")
    assert found == [{"n_items": 140, "accuracy": pytest.approx(120 / 140)}] * 2


def test_costs_count_billed_blanks_and_are_compared_uncached(db):
    assert contrast(db, "blanks")["cost_delta"] == pytest.approx(0.005)
    assert only(db, "from run_costs where run_id = 'blanks'")["total_cost"] == pytest.approx(5)
    assert contrast(db, "cached")["cost_delta"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("run_id", "verdict", "words"),
    [
        ("shorter", "fewer", "Output tokens -20.0% [-20.0%, -20.0%], median -20.0%: fewer"),
        ("as long", "equivalent", "equivalent (within 5%)"),
        ("thinks less", "fewer", "censored by max_tokens"),
        ("all cut", "inconclusive", "withheld: truncated replies"),
        ("cut and stopped", "inconclusive", "withheld: truncated replies"),
        ("blanks", "inconclusive", "withheld: blank replies"),
        ("runaway", "inconclusive", "withheld: runaway replies"),
    ],
)
def test_tokens_have_a_verdict_of_their_own(db, said, run_id, verdict, words):
    assert contrast(db, run_id)["token_verdict"] == verdict
    assert words in said(run_id)


def test_a_control_is_also_tested_against_the_plain_insight(db, said):
    found = db.sql("select kind, verdict from contrasts where run_id = 'filler'").fetchall()
    assert found == [("repetition", "equivalent"), ("control", "better"), ("filler", "worse")]
    assert "does not show that repeating helps" in said("filler")


def test_an_insight_that_states_the_answer_is_left_out_and_counted(db, said):
    query = "select distinct item_index from scores where run_id = 'leaks' and is_leaked order by 1"
    assert [row["item_index"] for row in rows(db, query)] == list(range(len(LEAKS)))
    assert contrast(db, "leaks")["n"] == len(NO_LEAKS)
    assert f"states the answer: {len(LEAKS)} items" in said("leaks")
    assert contrast(db, "kept")["n"] == len(LEAKS + NO_LEAKS)


def test_exact_match_has_no_verdict_where_it_accepts_nothing(db, said):
    assert contrast(db, "worked")["exact_verdict"] is None
    assert "exact match" not in said("worked")


def test_a_mean_of_opposite_effects_is_no_finding(db):
    report = read_report(db, ["gain", "loss"])
    assert report.pooled[0]["verdict"] == "inconclusive"
    assert [found.verdict for found in findings(report)] == ["better", "worse"]
    assert "The models differ" in text_of(report)


def test_a_mean_of_opposite_changes_in_tokens_is_no_finding(db):
    report = read_report(db, ["shorter", "longer"])
    [pooled] = report.pooled
    assert (pooled["verdict"], pooled["token_withheld"]) == ("equivalent", "models differ")
    assert "shorter -20.0%, longer +20.0%" in text_of(report)


def test_only_like_runs_that_are_under_way_are_pooled(db):
    others = ["stalled", "smoke", "other dataset", "other instruction"]
    report = read_report(db, ["gain", "gain too", *others])
    [pooled] = report.pooled
    assert [pooled[key] for key in ("n", "n_models", "verdict")] == [200, 2, "better"]
    assert pooled["token_ratio"] == pytest.approx(contrast(db, "gain")["token_ratio"])
    assert (
        "pool: stalled (dataset=sevens) (barely started, n = 20), "
        "smoke (dataset=sevens) (barely started, n = 3)."
    ) in text_of(report)


def test_a_superseded_run_stays_out_of_the_pool(db):
    report = read_report(db, ["gain", "raised cap", "gain too"])
    assert report.pooled[0]["accuracy_delta"] == pytest.approx(0.05)
    assert "pool: gain (gain) (superseded" in text_of(report)


def test_a_report_names_the_runs_of_its_study_that_it_leaves_out(warehouse):
    later = {"planned_at": datetime(2026, 2, 1), "study": "s"}
    old, new = run("old", table(1, 1), study="s"), run("new", table(1, 1), label="old", **later)
    store(warehouse, old, new, run("other", table(1, 1), **later))
    report = read_report(open_graded(warehouse, ["new", "other"]).db, ["new", "other"])
    assert "Left out of the study: old (superseded)." in cautions(report)


def test_a_comparison_leaves_out_shared_responses(db):
    itself = compare_runs(db, "gain", "renamed")
    assert itself.paired == itself.unpaired == []
    assert "nothing to compare" in str(itself)
    other = " ".join(str(compare_runs(db, "gain", "loss")).split())
    assert "where chance gives 0" in other
    assert "agree on the change" not in other
