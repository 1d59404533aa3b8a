"""Importing result folders of the original tool. The folders here are made up, in its format."""

import json
import shutil
from pathlib import Path

import pytest
from command import files_under, irwh, query, write_jsonl

NAME = "20260101_120000_trs-deepmath_oracle_openrouter_lab-model:free_k0-1-2"


def row(item, k, text, is_correct, n_out=10, **more):
    usage = {"prompt_tokens": 50 + k, "completion_tokens": n_out, "total_tokens": 50 + k + n_out}
    return {
        "run_id": NAME,
        "dataset": "trs-deepmath",
        "mode": "oracle",
        "provider": "openrouter",
        "model": "lab/model:free",
        "repeat_idx": 0,
        "item_index": item,
        "question_id": f"q_{item}",
        "difficulty": [5, 5.5, None][item],
        "k": k,
        "question": f"What is {item + 1} over 4?",
        "gold_answer": f"\\frac{{{item + 1}}}{{4}}",
        "is_correct": is_correct,
        "skill_text": "Divide.",
        "prompt_hash": "0123456789abcdef",
        "response_text": text,
        "usage": usage,
        "cost": [0, 0.5, 1][k],
        "error": None,
    } | more


ROWS = [
    row(1, 2, "", False, 0, error="HTTP 429"),
    row(0, 0, "Final answer: 0.25", False),
    row(0, 1, "Final answer: 1/4", True, error="stale timeout"),
    row(0, 2, "Final answer: 3", False),
    row(1, 0, "\ud83d Final answer: 2/4", True),
    row(1, 1, " \n", False, 0),
    row(1, 2, "Final answer: 2/4", True),
    row(1, 2, "", False, 0, error="a later failure"),
    row(2, 0, "", False, 0, error="HTTP 500"),
    row(2, 1, "", False, 64),
    row(2, 2, "Final answer: 9", False),
]
AGGREGATES = {
    "conditions": {
        "0": {"n": 3, "accuracy": 1 / 3, "mean_completion_tokens": 20 / 3, "total_cost": 0},
        "1": {"n": 3, "accuracy": 1 / 3, "total_completion_tokens": 74.0, "mean_cost": 0.5},
        "2": {"n": 3, "accuracy": 1 / 3, "mean_reasoning_tokens": None},
    },
    "repetition_deltas": {"1_to_2": {"accuracy_delta": 0.0, "mean_cost_delta": 0.5}},
    "transition_counts": {"improved_by_repetition": 1, "hurt_by_repetition": 1, "stable_wrong": 1},
    "total_cost": 4.5,
}


@pytest.fixture
def folder():
    folder = Path("old", NAME)
    write_jsonl(folder / "results.jsonl", ROWS)
    write_jsonl(folder / "backup_1" / "results.jsonl", ROWS[:3])
    (folder / "config.json").write_text(json.dumps({"max_tokens": 64, "k_values": [0, 1, 2]}))
    (folder / "aggregate_summary.json").write_text(json.dumps(AGGREGATES))
    Path("old/never_started").mkdir()
    Path("old/never_started/config.json").write_text("{}")
    return folder


def test_a_faulty_tree_becomes_ordinary_runs(folder):
    said = irwh("import", "old").stdout
    assert "2 failed calls count as missing" in said
    assert "1 verdicts changed: 1 to correct, 0 to wrong" in said
    assert "16 of its own aggregates" in said
    assert "never_started: skipped" in said
    found = query("from results order by item_index, k")
    assert [trial["outcome"] for trial in found] == [
        *("correct", "correct", "wrong", "correct", "failed", "correct"),
        *("failed", "truncated", "wrong"),
    ]
    assert [trial["recorded_is_correct"] for trial in found[:3]] == [False, True, False]
    assert [trial["recipe"] for trial in found[:3]] == ["{q}", "{i,q}", "{i,i,q}"]
    assert found[0]["prompt_hash"].startswith("0123456789abcdef")
    assert ":" not in found[0]["run_id"]
    assert query("from pending") == []
    assert "instruction" in irwh("report", "20260101").stdout
    assert "items_from" in irwh("fetch", "20260101", code=2).stderr
    irwh("verify")


def test_importing_again_or_a_copy_changes_nothing(folder):
    irwh("import", folder)
    before = files_under("warehouse")
    assert "here already" in irwh("import", "old", shutil.copytree(folder, "copy")).stdout
    assert files_under("warehouse") == before


def test_old_items_can_be_run_again(folder):
    irwh("import", folder)
    problems = [
        {"question_id": f"q_{n}", "question": f"What is {n + 1} over 4?", "answer": "1"}
        for n in (7, 2, 1, 0)
    ]
    data = write_jsonl("d.jsonl", problems)
    irwh(
        "plan",
        "--data-path",
        data,
        "--provider",
        "mock",
        "--k-values",
        0,
        "--items-from",
        "20260101",
    )
    found = query("select question_id from pending_trials order by item_index")
    assert [trial["question_id"] for trial in found] == ["q_0", "q_1", "q_2"]


def test_aggregates_that_do_not_match_are_named(folder):
    (folder / "aggregate_summary.json").write_text(json.dumps(AGGREGATES | {"total_cost": 4.5001}))
    assert "total_cost is 4.5001 there and 4.5" in irwh("import", folder, code=3).stdout
    assert len(query("from trials")) == 9


def test_a_torn_last_line_is_left_out_and_a_broken_one_is_named(folder):
    file = folder / "results.jsonl"
    whole = file.read_text()
    file.write_text('{"k": 1}\n'.join([whole, whole]))
    assert "row 12" in irwh("import", folder, code=2).stderr
    assert not Path("warehouse").exists()
    file.write_text(whole + whole[:99])
    assert "cut off" in irwh("import", folder).stdout


def test_irwhs_own_result_folder_imports_too(after_smoke):
    assert "here already" in irwh("import", "results").stdout
    assert "0 verdicts changed" in irwh("import", "results", "--warehouse", "other").stdout
    figures = "select recipe, n, accuracy, total_tokens from condition_summary order by k"
    assert query(figures, "--warehouse", "other") == query(figures)
