"""Retrieved mode with `library`, `cards_per_item` and `index_fields`."""

import hashlib
import json
from pathlib import Path

import pytest
from command import irwh, sums, write_jsonl

from irwh import InputError, Warehouse
from irwh.config.resolve import resolve
from irwh.plan.planner import plan_runs
from irwh.store.db import rows

CARDS = [
    ("How many red apples fill a crate?", "Count the fruit."),
    ("How many red apples are left?", "Take away."),
    ("How many green pears fill a crate?", "Count the fruit."),
    ("How fast is the train?", "Divide, as for 120 miles."),
    ("Which coin is fake?", "Weigh the crate."),
    ("Whose turn is next?", "Go round."),
    ("When does a kettle boil?", "Watch it."),
    ("How many red apples fill a crate today?", None),
]
ITEMS = [("how many RED apples  fill a crate?", "7"), ("How far is the train?", "120")]


def config(**settings):
    cards = [{"question": asked, "answer": "1", "hint": hint} for asked, hint in CARDS]
    items = [{"question": asked, "answer": answer} for asked, answer in ITEMS]
    return {
        "data_path": write_jsonl("test.jsonl", items),
        "library": write_jsonl("train.jsonl", cards),
        "provider": "mock",
        "k_values": [1],
    } | settings


def drafted(warehouse, settings):
    """The run's row of `runs`, and its trials with their prompts. Nothing is stored."""
    with warehouse.open() as tx:
        plan_runs(tx, resolve(settings), ["math"])
        trials = rows(tx.db, "from trials inner join prompts using (prompt_hash) order by 3, k")
        return rows(tx.db, "from runs")[0], trials


def test_several_cards_are_one_insight_wherever_it_is_shown():
    settings = config(cards_per_item=2, answer_leakage="keep", k_values=[0, 1])
    study = Warehouse().run(settings | {"experiments": {"0": "{other, q}", "1": "{i, q}"}})
    [run_id], shown = study.run_ids, "Count the fruit.\n\nTake away."
    other, given = (
        Warehouse()
        .sql("from trials natural join prompts where item_index = 0 order by k")
        .to_dicts()
    )
    # row_0 is the same question, and the item's own id.
    assert given["skill_source_ids"] == ["row_2", "row_1"]
    assert given["retrieval_scores"][0] == given["retrieval_score"] > given["retrieval_scores"][1]
    assert f"[Solving Hints]\n{shown}\n[/Solving Hints]" in given["prompt"]
    drawn = [int(each.removeprefix("row_")) for each in other["other_source_ids"]]
    assert len(set(drawn) & {3, 4, 5, 6}) == 2
    assert "\n\n".join(CARDS[row][1] for row in drawn) in other["prompt"]

    written = (study.outcome.folders[run_id] / "results.jsonl").read_text("utf-8")
    line = json.loads(written.splitlines()[0])
    assert (line["skill_text"], line["skill_source_id"]) == (shown, "row_2")
    assert line["skill_text_hash"] == hashlib.sha256(shown.encode()).hexdigest()[:16]
    items = (study.outcome.folders[run_id] / "per_item_summary.jsonl").read_text("utf-8")
    assert json.loads(items.splitlines()[0])["skill_text_hash"] == line["skill_text_hash"]
    irwh("export", "bundle", run_id, "--bundle")
    assert '"library": "train@' in Path("bundle/config.json").read_text("utf-8")
    texts = Warehouse().sql(
        "select skill_text from results where item_index = 0 "
        "union select skill_text from cases where item_index = 0"
    )
    assert texts.rows() == [(shown,)]
    said = irwh("show", run_id, "row_0").stdout
    assert shown in said
    assert "row_2 (score" in said


def test_leaks_are_sought_in_what_the_item_is_shown(warehouse):
    run, [trial] = drafted(warehouse, config())
    assert json.loads(run["selection"]) == {"retrieved insight states the answer": 1}
    assert (run["mode"], run["library"], trial["question_id"]) == ("retrieved", "train", "row_0")

    settings = config()
    write_jsonl("train.jsonl", [{"question": "How?", "answer": "1", "hint": "The answer is 7."}])
    study = Warehouse().run(settings, output_root=None)
    assert study.scores.sort("item_index")["is_leaked"].to_list() == [True, False]


def test_index_fields_choose_what_is_searched(warehouse):
    _, trials = drafted(warehouse, config(index_fields=["insight"], sample_size=1))
    assert [trial["skill_source_ids"] for trial in trials] == [["row_4"]]


def test_the_keys_work_within_one_dataset_and_enter_the_id_only_when_used(warehouse):
    plain = {"data_path": write_jsonl("sums.jsonl", sums(8)), "provider": "mock", "k_values": [1]}
    plain |= {"mode": "retrieved", "library_size": 5}
    before, best = drafted(warehouse, plain)
    run, trials = drafted(warehouse, plain | {"cards_per_item": 2})
    assert before["run_id"] == "sums_mock_80ebfa6f12" != run["run_id"]
    assert [trial["skill_source_ids"] for trial in trials] == [["p0", "p1"]] * 3
    assert [trial["retrieval_score"] for trial in trials] == [t["retrieval_score"] for t in best]

    settings = config()
    first, _ = drafted(warehouse, settings)
    write_jsonl("train.jsonl", [{"question": "How?", "answer": "1", "hint": "Think."}])
    assert drafted(warehouse, settings)[0]["run_id"] != first["run_id"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"library": "nowhere"}, 'library: No dataset "nowhere"'),
        ({"library": "test.jsonl"}, '"test" has no insights'),
        ({"mode": "oracle"}, "library is for retrieved mode"),
        ({"index_fields": ["insigt"]}, 'Did you mean "insight"'),
        ({"cards_per_item": 9, "experiments": {"1": "{other, q}"}}, '"train" has too few'),
    ],
)
def test_a_library_that_cannot_serve_is_refused(warehouse, settings, message):
    with pytest.raises(InputError, match=message):
        drafted(warehouse, config(**settings))
