"""The grader's error rate, and effects corrected for it."""

import numpy as np
import pytest
from studies import only, run, store, table

import irwh
from irwh.score.grading import open_graded


def reply(is_accepted, item, k):
    return f"Item {item} under {k}.\nFinal answer: {7 if is_accepted else 8}"


def with_own_replies(answers):
    return {k: [reply(*each[::-1], k) for each in enumerate(answers[k])] for k in answers}


def label(study, truth, n_items):
    """Label the queue by `truth[k][item]`. Gives the items that were in it."""
    places = {case.id: case.reply.split(".")[0].split() for case in study.review_queue(n_items)}
    study.label({key: truth[int(k)][int(item)] for key, (_, item, _, k) in places.items()})
    return sorted({int(place[1]) for place in places.values()})


def test_the_corrected_effect_is_the_prediction_powered_estimate(warehouse):
    draw = np.random.default_rng(0)
    truth = draw.random((2, 300)) < 0.7
    accepted = truth & (draw.random((2, 300)) > [[0.05], [0.3]])
    store(warehouse, run("a", with_own_replies({1: accepted[0], 2: accepted[1]})))
    study = irwh.Warehouse().study("a")
    labels = {1: truth[0].tolist(), 2: truth[1].tolist()}
    audited = label(study, labels, 80)
    # A larger sample that is partly labelled changes nothing.
    queue = list(study.review_queue(150))
    assert len(queue) == 2 * (150 - 80)
    study.label({case.id: False for case in queue[:100]})

    g = accepted[1].astype(int) - accepted[0]
    r = (truth[1].astype(int) - truth[0] - g)[audited]
    variance = (np.sum(r**2) + 2) / 82 - (r.sum() / 82) ** 2
    se = np.sqrt((g.var(ddof=1) + 2 * np.cov(g[audited], r)[0, 1]) / 300 + variance / 80)
    with open_graded(warehouse) as session:
        found = only(session.db, "from corrected_effects")
        errors = only(session.db, "from grader_errors")
    assert (found["n"], found["n_audited"]) == (300, 80)
    assert [found[name] for name in ("rule_delta", "accuracy_delta", "ci_high")] == pytest.approx(
        [g.mean(), g.mean() + r.mean(), g.mean() + r.mean() + 1.96 * se], abs=1e-5
    )
    assert errors["error_rate"] == pytest.approx((truth != accepted)[:, audited].mean())
    assert (errors["n_items"], errors["n_replies"], errors["n_false_accepts"]) == (80, 160, 0)


def test_the_report_names_the_findings_that_depend_on_labels(warehouse):
    answers = with_own_replies(table(fixed=20, broken=0, right=10))
    store(warehouse, run("a", answers), run("b", answers))
    house = irwh.Warehouse()
    alone = house.study("a")
    label(alone, {1: [False] * 20 + [True] * 10, 2: [True] * 30}, 3)
    assert "No finding depends on the labels" in alone.label_report().line

    before = dict(alone.sql("select item_index, is_correct from scores where k = 1").rows())
    alone.label({case.id: True for case in alone.review_queue(30)})
    report = alone.label_report()
    assert report.line.endswith("1 verdict would differ by the rules alone.")
    assert "By the rules alone: +66.7 points" in report.paragraphs[1]
    n_changed = alone.sql("select sum(n_people_to_right) from label_changes").item()
    assert 17 <= n_changed <= list(before.values()).count(False)
    assert report.tables[0].rows[0] == ["1 {i,q}", "30", str(n_changed), "0", "0"]
    assert alone.contrasts["verdict"].to_list() == ["inconclusive"]

    both = house.study("a", "b").label_report()
    assert both.line.endswith("3 verdicts would differ by the rules alone.")
    assert "in the pooled runs" in both.paragraphs[1]
