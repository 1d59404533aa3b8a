import hashlib
import random
import re
from pathlib import Path

import pytest
from command import sums, write_jsonl

from irwh import Warehouse
from irwh.errors import InputError
from irwh.plan import prompts
from irwh.store.db import rows, value
from irwh.store.store import Store

CONTROLS = {"1": "{i,i,q}", "2": "{i,pad,q}", "3": "{i,other,q}"}


def planned(problems=None, **settings):
    """Plan a run, and give its trials with their prompts."""
    data = {"data_path": write_jsonl("d.jsonl", problems)} if problems else {"dataset": "starter"}
    [run_id] = Warehouse().plan({"provider": "mock", "k_values": [1], **data, **settings}).run_ids
    with Store(Warehouse().path).open([run_id]) as session:
        query = "from trials join prompts using (prompt_hash) order by item_index, repeat_idx, k"
        return rows(session.db, query)


def ids(found):
    return list(dict.fromkeys(trial["question_id"] for trial in found))


def left_out(found):
    with Store(Warehouse().path).open([found[0]["run_id"]]) as session:
        return value(session.db, "select selection::map(varchar, int) from runs")


def test_prompts_are_stripped_hashed_and_never_interpreted():
    problem = {
        "question": "\u00a0 {0} {{x}} '%s' \\1 é😀\x00?\n",
        "answer": "7",
        "skill_text": "\t{1} ",
    }
    [trial] = planned([problem], preamble="Go.")
    expected = (
        "Go.\n\n[Solving Hints]\n{1}\n[/Solving Hints]\n\nProblem:\n{0} {{x}} '%s' \\1 é😀\x00?\n"
    )
    assert trial["prompt"] == expected
    assert trial["prompt_hash"] == hashlib.sha256(expected.encode()).hexdigest()
    assert trial["prompt_chars"] == len(expected)


def test_planning_the_starter_dataset_gives_pinned_ids_and_hashes():
    found = planned(
        experiments=CONTROLS | {"0": "{q}", "4": "{q,sep,i}"},
        k_values=None,
        name="golden",
        shuffle_records=True,
        seed=42,
        sampling_seed=1,
        repeats=2,
    )
    hashes = "".join(trial["prompt_hash"] for trial in found)
    assert found[0]["run_id"] == "golden_starter_mock_6bd22d509e"
    assert hashlib.sha256(hashes.encode()).hexdigest()[:16] == "df3784314c04860d"
    assert sorted({(t["repeat_idx"], t["sampling_seed"]) for t in found}) == [
        (0, 174491123),
        (1, 225138965),
    ]


def test_items_are_chosen_in_the_originals_order_of_steps():
    problems = sums(30)
    problems[3]["skill_text"] = ""
    problems[5]["skill_text"] = "Mind 1052."
    kept = [p["question_id"] for n, p in enumerate(problems) if n not in (3, 5)]
    random.Random(42).shuffle(kept)
    settings = {"skip_answer_leakage": True, "shuffle_records": True, "seed": 42, "eval_offset": 4}
    found = planned(problems, sample_size=6, **settings)
    assert ids(found) == kept[4:10]
    assert left_out(found) == {"no insight": 1, "answer is a substring of the insight": 1}
    found = planned(problems, sample_size=6, mode="retrieved", library_size=10, **settings)
    assert ids(found) == kept[14:20]
    assert all(t["skill_source_id"] in kept[:10] and t["retrieval_score"] > 0 for t in found)


LEAKS = [
    ("42", "The result is 42.", True),
    ("42", "It is $42$, as n=42 shows", True),
    ("42", "So 142, 42.5, 1.42, 42,000, 42/5, -42, 2^42 and x_42 appear.", False),
    ("-42", "You get -42 here", True),
    ("12", "11. Look.\n12. Think.\n(12) Check.\nStep 12: stop.", False),
    ("12", "1. Expect 12 in the end.", True),
    ("7", "The result is 7.", False),
    ("No", "No, it is not.", False),
    ("TRUE", "It is true.", False),
    ("(B)", "Pick (B).", False),
    ("99", "Use the 99 given.", False),
    ("$\\frac{1}{2}$", "Half is \\frac{1}{2} here.", True),
    ("Abelian", "Show the group is abelian.", True),
    ("even", "Eventually it ends.", False),
    ("First 6 * 7.\n#### 42", "It comes to 42", True),
]


def test_drop_removes_only_insights_that_state_the_answer():
    problems = [
        {"question": f"Q{'x' * n} with 99?", "answer": a, "skill_text": i}
        for n, (a, i, _) in enumerate(LEAKS)
    ]
    found = planned(problems)
    assert ids(found) == [f"row_{n}" for n, (_, _, leaks) in enumerate(LEAKS) if not leaks]
    assert left_out(found) == {"insight states the answer": sum(leaks for _, _, leaks in LEAKS)}
    assert len(planned(problems, answer_leakage="keep")) == len(LEAKS)


def test_no_starter_insight_gives_its_answer_away():
    assert left_out(planned()) == {}


def test_controls_take_an_insights_place_and_survive_a_larger_sample():
    small = planned(experiments=CONTROLS, k_values=None, sample_size=5)
    large = planned(experiments=CONTROLS, k_values=None)
    assert [t["prompt"] for t in small] == [t["prompt"] for t in large[:15]]
    copies = re.compile(r"(.*Hints\]\n)(.*)\n\nLet me repeat it:\n\n(.*)(\n\[/Solving.*)", re.S)
    insights = {t["question_id"]: copies.fullmatch(t["prompt"])[2] for t in large}
    for twice, pad, other in zip(large[::3], large[1::3], large[2::3], strict=True):
        parts = [copies.fullmatch(trial["prompt"]) for trial in (twice, pad, other)]
        assert len({part.group(1, 2, 4) for part in parts}) == 1
        assert 1 <= len(parts[1][3].split()) / len(parts[0][3].split()) < 1.6
        assert parts[2][3] == insights[other["other_source_id"]] != parts[0][3]
    reseeded = planned(experiments=CONTROLS, k_values=None, sample_size=5, seed=1)
    assert [t["other_source_id"] for t in reseeded] != [t["other_source_id"] for t in small]


def test_batches_do_not_change_the_plan(monkeypatch):
    whole = planned(sums(9), k_values=[0, 2], repeats=2)
    monkeypatch.setattr(prompts, "BATCH_BYTES", 1000)
    for size in ("problems._GROUP_BYTES", "spool.BATCH_BYTES"):
        monkeypatch.setattr(f"irwh.load.{size}", 1)
    monkeypatch.setenv("IRWH_WAREHOUSE", "other")
    assert planned(sums(9), k_values=[0, 2], repeats=2) == whole
    assert len(list(Path("other/tables/problems").iterdir())) == 2
    assert len(whole) == 36


def test_fixed_item_sets_come_from_a_run_or_a_file(tmp_path):
    problems = sums(12)
    pilot = ids(planned(problems, name="pilot", shuffle_records=True, sample_size=4))
    assert ids(planned(problems, items_from="pilot", eval_offset=2, seed=5)) == pilot
    rest = planned(problems, exclude_items_from="pilot")
    assert ids(rest) == [p["question_id"] for p in problems if p["question_id"] not in pilot]
    (tmp_path / "ids.txt").write_text("p7\np2\n")
    assert ids(planned(problems, items_from="ids.txt")) == ["p7", "p2"]
    renamed = [p | {"question_id": f"new{n}"} for n, p in enumerate(problems)]
    assert len(planned(renamed, exclude_items_from="pilot")) == 8
    with pytest.raises(InputError, match="no id in"):
        planned(renamed, exclude_items_from="ids.txt")
    with pytest.raises(InputError, match="4 ids that"):
        planned(renamed, items_from="pilot")
    with pytest.raises(InputError, match="another question"):
        planned([p | {"question": p["question"] + "!"} for p in problems], items_from="pilot")
    with pytest.raises(InputError, match="own name"):
        planned(problems, name="pilot", exclude_items_from="pilot")


def test_a_stopping_run_shuffles_its_items():
    order = ids(planned(sums(20), stop_when_decided=True))
    fixed = ids(planned(sums(20)))
    assert sorted(order) == sorted(fixed) != order
    assert order != fixed


def test_the_run_id_holds_the_name_safely_and_ignores_opinions():
    def run_id(**settings):
        return planned(sums(3), **{"name": "a/../b: c", "k_values": [0, 1]} | settings)[0]["run_id"]

    opinions = {"evaluator": "exact", "equivalence_margin": 0.1, "contrasts": {"x": {0: -1, 1: 1}}}
    with_opinions, plain = run_id(**opinions, max_cost=3), run_id()
    assert re.fullmatch(r"a-\.\.-b-c_d_mock_[0-9a-f]{10}", plain)
    assert with_opinions == plain
    assert len({plain, run_id(repeats=2), run_id(fetch_tag="b"), run_id(preamble="Go")}) == 4
    run_id(**opinions)
    with Store(Warehouse().path).open() as session:
        assert value(session.db, "select arg_max(evaluator, planned_at) from runs") == "exact"
        assert value(session.db, "select count(*) from runs") == 4


@pytest.mark.parametrize(
    ("problems", "settings", "message"),
    [
        (sums(3), {"eval_offset": 3}, "eval_offset: 3 skips all 3"),
        (sums(3), {"mode": "retrieved"}, "library_size: 1000"),
        (sums(1), {"experiments": {"1": "{other,q}"}}, "too few"),
        ([{"question": "Q", "answer": "1"}], {}, "has no insights"),
        ([sums(1)[0] | {"skill_text": "x" * 9000}], {"k_values": [900]}, "k=900.*past the limit"),
        (sums(3000), {"repeats": 10_000}, "trials, past the limit"),
        (sums(3), {"experiments": [{"name": "a"}, {"name": "a"}]}, "same run"),
    ],
)
def test_a_plan_that_cannot_run_stores_nothing(problems, settings, message):
    with pytest.raises(InputError, match=message):
        planned(problems, **settings)
    assert not Warehouse().path.exists()
