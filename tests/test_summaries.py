"""Default pairs, condition summaries and transition labels."""

import pytest
from studies import only, run, store, table

from irwh.store.db import rows
from irwh.store.views import compute_once

COPIES = {0: "{q}", 1: "{i,q}", 2: "{i,i,q}", 3: "{i,i,i,q}"}
DESIGNS = {
    "{q} {i,q} {i,i,q} {i,i,i,q}": "1>0 2>1 3>1",
    "{i,q} {q,i} {i,q,sep,i,q} {q,i,sep,q,i} {q} {q,sep,q} {q,sep,q,i}": "0>4 1>4 2>0 3>1 5>4 6>1",
    "{i,q} {q,i,sep,q,i}": "1>0",
    "{i,q} {i,i,q} {i,pad,q} {i,other,q} {pad,q} {pad,pad,q}": "0>4 1>0 1>2 1>3 1>5 2>0 3>0 5>0",
    "{i,q} {i,q} {i,i,q} {i,i,q}": "2>0",
    "{q,q} {q,q}": "",
}


def test_default_pairs_follow_the_recipes(warehouse):
    runs = []
    for place, design in enumerate(DESIGNS):
        recipes = dict(enumerate(design.split()))
        runs.append(run(f"r{place}", {k: [True] for k in recipes}, recipes))
    db = store(warehouse, *runs)
    compute_once(db, "contrasts")
    for place, expected in enumerate(DESIGNS.values()):
        pairs = "from contrasts where run_id = ? and k is not null order by k, baseline_k"
        found = rows(db, pairs, [f"r{place}"])
        assert " ".join(f"{row['k']}>{row['baseline_k']}" for row in found) == expected


def test_named_contrasts_test_nothing_twice(warehouse):
    recipes = {1: "{i,q}", 2: "{i,i,q}", 3: "{i,i,q}"}
    named = {"twice": {2: 1, 1: -1}, "again": {3: 1, 1: -1}, "itself": {3: 1, 2: -1}}
    db = store(warehouse, run("a", {k: [True] for k in recipes}, recipes, contrasts=named))
    found = only(db, "from contrasts")
    assert (found["name"], found["k"], found["baseline_k"]) == ("twice", 2, 1)
    assert only(db, "from repetition_deltas")["name"] == "1_to_2"


def test_labels_span_every_condition_and_skip_incomplete_items(warehouse):
    items = {
        (False, False, False, True): "improved_by_repetition",
        (True, True, True, False): "hurt_by_repetition",
        (True, True, True, True): "stable_correct",
        (False, False, False, False): "stable_wrong",
        (False, True, True, True): "mixed",
        (None, False, True, True): None,
    }
    answers = {k: [item[k] for item in items] for k in COPIES}
    made = run("a", answers, COPIES, response=lambda k, _: {"completion_tokens": [9, 5, 5, 7][k]})
    db = store(warehouse, made)
    found = rows(db, "from per_item_summary order by item_index")
    assert [row["transition_label"] for row in found] == list(items.values())
    assert [row["best_k"] for row in found] == [3, 1, 1, None, 1, 2]
    assert found[-1]["correct_by_k"] == {0: None, 1: False, 2: True, 3: True}
    assert [row["n"] for row in rows(db, "from transition_counts")] == [1] * 5


def test_a_missing_answer_is_neither_wrong_nor_paired(warehouse):
    db = store(warehouse, run("a", {1: [True, True, False, False], 2: [None, True, True, None]}))
    summary = only(db, "from condition_summary where k = 2")
    assert (summary["n"], summary["n_missing"], summary["accuracy"]) == (2, 2, 1)
    for view in ("contrasts", "repetition_deltas"):
        found = only(db, f"from {view}")
        assert (found["n"], found["accuracy_delta"]) == (2, 0.5)


def test_a_condition_has_no_accuracy_while_an_answer_is_unjudged(warehouse):
    db = store(warehouse, run("a", table(30, 0, 10)))
    db.execute(
        "update computed.scores set outcome = 'unjudged', is_correct = null "
        "where k = 2 and item_index = 3"
    )
    assert [row["accuracy"] for row in rows(db, "from condition_summary")] == [0.25, None]
    assert only(db, "from contrasts")["accuracy_delta"] is None


def test_unknown_is_null_and_a_partial_cost_is_no_total(warehouse):
    def usage(k, item):
        return {"cost": None if (k, item) == (2, 0) else 0.5}

    db = store(warehouse, run("a", table(2, 0, 2), response=usage))
    whole, partial = rows(db, "from condition_summary")
    assert (whole["total_cost"], whole["cost_per_correct"]) == (2, 1)
    assert (partial["total_cost"], partial["known_cost"], partial["n_unpriced"]) == (None, 1.5, 1)
    assert whole["mean_reasoning_tokens"] is whole["total_reasoning_tokens"] is None
    assert whole["tokens_per_correct"] == pytest.approx(whole["total_tokens"] / 2)


def test_computing_a_view_once_changes_no_figure(warehouse):
    db = store(warehouse, run("a", table(9, 4, 20, 7)))
    before = only(db, "from contrasts")
    compute_once(db, "contrasts")
    compute_once(db, "contrasts")
    assert only(db.cursor(), "from contrasts") == pytest.approx(before)
