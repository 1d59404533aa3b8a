"""Outcomes, flags, evaluators and the filling of verdicts."""

import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from graded import graded, store_cases

from irwh.errors import InputError
from irwh.score import workers
from irwh.score.grading import open_graded, refresh_catalog
from irwh.store.db import value

HARD = {"gold": "x^2 - 1", "response": "Final answer: (x-1)(x+1)"}
DOCS = Path(__file__).parents[1] / "docs" / "grading.md"


def column(found, name):
    return [row[name] for row in found]


def test_missing_data_is_never_wrong_and_a_missing_answer_is(warehouse):
    key = {"model_key": "run", "repeat_idx": 0, "fetch_id": "f", "is_final": True}
    with warehouse.open() as tx:
        failures = [("0", 1, "recovered"), ("5", 1, "early"), ("5", 2, "late")]
        tx.append_rows(
            "failures",
            [key | {"prompt_hash": h, "attempt": n, "message": text} for h, n, text in failures],
        )
        tx.commit()
    cut = {"finish_reason": "length"}
    replies = [
        {"response": "Final answer: 4"},
        {"response": "Final answer: 5"},
        {"response": "I cannot solve this."},
        {"response": ""},
        {"response": "So we get 4"} | cut,
        {},
        {},
        {"response": "\\boxed{4} and to check"} | cut,
    ]
    found = graded(warehouse, [{"gold": "4"} | reply for reply in replies])
    assert column(found, "outcome") == [
        *("correct", "wrong", "no_answer", "no_answer"),
        *("truncated", "failed", "pending", "truncated"),
    ]
    assert column(found, "is_correct") == [True, False, False, False, False, None, None, False]
    assert column(found, "error") == [None] * 5 + ["late", None, None]


def test_token_flags_follow_the_warning_threshold(warehouse):
    usage = [(94, None, "4"), (95, 95, "4"), (100, 100, "")]
    found = graded(
        warehouse,
        [
            {"gold": "4", "completion_tokens": n, "reasoning_tokens": thought, "response": text}
            for n, thought, text in usage
        ],
    )
    assert column(found, "near_max_tokens") == [False, True, True]
    assert column(found, "reasoning_near_limit") == [False, True, True]
    assert column(found, "hit_max_tokens") == [False, False, True]
    assert column(found, "no_visible_output_at_limit") == [False, False, True]


@pytest.mark.parametrize(
    ("evaluator", "expected"),
    [
        ("exact", [True, False, False, False]),
        ("boxed", [True, False, True, True]),
        ("text-solution", [True, False, True, True]),
        ("math", [True, True, True, True]),
    ],
)
def test_built_in_evaluators_differ_as_documented(warehouse, evaluator, expected):
    pairs = [
        ("\\frac{1}{2}", "The answer is $1/2$."),
        ("1/2", "0.5"),
        ("Add them: \\boxed{7}.", "\\boxed{7}"),
        ("\\boxed{\\textbf{(B)}\\ 3}", "Answer: B"),
    ]
    cases = [{"gold": gold, "response": response} for gold, response in pairs]
    found = graded(warehouse, cases, evaluator=evaluator)
    assert column(found, "is_correct") == expected
    assert column(found, "is_exact_match") == [True, False, False, False]


def test_a_pair_is_unjudged_until_it_is_judged_once(warehouse):
    store_cases(warehouse, [HARD, HARD])
    outcomes = "select list(distinct outcome) from scores"
    assert value(warehouse.open().db, outcomes) == ["unjudged"]
    open_graded(warehouse).close()
    assert value(warehouse.open().db, "select count(*) from verdicts") == 1
    assert value(warehouse.open().db, outcomes) == ["correct"]


def test_a_check_past_its_time_is_stored_as_a_timeout(warehouse, monkeypatch):
    monkeypatch.setattr(workers, "CPU_SECONDS", 0.2)
    slow = {"gold": "x", "response": "Final answer: " + "+".join(["x*29999!/29998!"] * 200)}
    found = graded(warehouse, [slow, HARD])
    assert column(found, "rule") == ["timeout", "equivalence"]
    assert column(found, "outcome") == ["wrong", "correct"]
    assert value(warehouse.open().db, "select count(*) from scores where rule = 'timeout'") == 1


def test_two_unguarded_scripts_can_judge_at_once(warehouse):
    store_cases(warehouse, [HARD])
    Path("script.py").write_text("import irwh\nprint('started')\nirwh.connect()\n")
    command = [sys.executable, "script.py"]
    scripts = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [script.communicate()[0] for script in scripts] == ["started\n"] * 2
    assert value(warehouse.open().db, "select count(*) from verdicts") == 1


def test_an_answer_that_is_code_stays_text(warehouse):
    code = "__import__('pathlib').Path('ran').touch()"
    found = graded(warehouse, [{"gold": "x", "response": f"\\boxed{{{code}}}"}])
    assert column(found, "outcome") == ["wrong"]
    assert not Path("ran").exists()


def test_a_huge_response_is_scored(warehouse):
    pieces = ["9", "\\boxed{", "<think>", "<answer>", "answer: \n", "é {"]
    fillers = [piece * (1_000_000 // len(piece)) for piece in pieces]
    responses = [each + end for each in fillers for end in ("", "</think>\n\nFinal answer: 4")]
    found = graded(warehouse, [{"gold": "4", "response": text} for text in responses])
    assert column(found, "is_correct") == [False, True] * len(pieces)


def test_the_documented_evaluator_scores_alike_in_the_catalog(warehouse):
    [example] = re.findall(r"```sql\n(-- tolerance.sql.*?)```", DOCS.read_text("utf-8"), re.DOTALL)
    Path("tolerance.sql").write_text(example)
    cases = [
        {"gold": "100", "response": f"Final answer: {answer}", "metadata": {"tolerance": 0.05}}
        for answer in ("104", "106", "many")
    ]
    found = graded(warehouse, cases, evaluator="tolerance.sql")
    assert column(found, "outcome") == ["correct", "wrong", "no_answer"]
    refresh_catalog(warehouse)
    with duckdb.connect(warehouse.root / "irwh.duckdb", read_only=True) as db:
        outcomes = value(db, "select list(outcome order by item_index) from scores")
    assert outcomes == column(found, "outcome")


def test_an_edited_evaluator_scores_the_same_responses_again(warehouse):
    for test, outcome in (("=", "wrong"), ("<>", "correct")):
        Path("mine.sql").write_text(f"select response {test} gold as is_correct from cases;")
        assert column(graded(warehouse, [HARD], evaluator="mine.sql"), "outcome") == [outcome]


def test_an_evaluator_that_fails_on_one_response_scores_the_rest(warehouse):
    Path("mine.sql").write_text("select response::int = gold::int as is_correct from cases")
    cases = [{"gold": "4", "response": text} for text in ("4", "four")]
    assert column(graded(warehouse, cases, evaluator="mine.sql"), "is_correct") == [True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("selec 1", "syntax"),
        ("select true as ok from cases", "is_correct"),
        ("select 1 as is_correct from cases", "true or false"),
        ("select respons = gold as is_correct from cases", "respons"),
        ("select true as is_correct; select 2", "one select"),
        ("select true as is_correct from 'other.csv'", "from cases"),
        ("select (select true) as is_correct from cases", "subquery"),
        ("select true as is_correct from cases where false", "no other clause"),
        ("select bool_and(true) as is_correct from cases", "aggregate"),
    ],
)
def test_an_unfit_evaluator_is_refused_with_its_cause(warehouse, text, cause):
    Path("mine.sql").write_text(text)
    with pytest.raises(InputError, match=f"(?si)mine.sql.*{cause}.*It should"):
        store_cases(warehouse, [HARD], evaluator="mine.sql")


def test_a_broken_stored_evaluator_leaves_only_its_own_run_unjudged(warehouse):
    store_cases(warehouse, [HARD], "good")
    store_cases(warehouse, [HARD], "bad")
    with warehouse.open() as tx:
        tx.append_rows("evaluators", [{"evaluator": "x", "query": "select gone as is_correct"}])
        later = "select * replace ('x' as evaluator, planned_at + interval 1 second as planned_at)"
        tx.append("plans", f"{later} from plans where run_id = 'bad'")
        tx.commit()
    refresh_catalog(warehouse)
    query = "select run_id, outcome, rule from scores order by 1"
    with duckdb.connect(warehouse.root / "irwh.duckdb", read_only=True) as db:
        assert db.sql(query).fetchall()[0] == ("bad", "unjudged", "broken_evaluator")
    assert open_graded(warehouse).db.sql(query).fetchall() == [
        ("bad", "unjudged", "broken_evaluator"),
        ("good", "correct", "equivalence"),
    ]
