"""The `math` evaluator on the table in grading_cases.txt, and on generated answers."""

import random
import re
from fractions import Fraction
from pathlib import Path

import pytest
from graded import graded
from hypothesis import given
from hypothesis import strategies as st

from irwh.resources import DATA
from irwh.score.check.verdict import check
from irwh.store.db import open_database, rows
from irwh.store.store import Store

TABLE = Path(__file__).with_name("grading_cases.txt").read_text("utf-8")
_, *_pieces = re.split(r"(?m)^\[([a-z, ]+)\]$", TABLE)
SECTIONS = dict(zip(_pieces[::2], _pieces[1::2], strict=True))


def cases_of(kind):
    cases, question = [], ""
    for line in SECTIONS[kind].strip().splitlines():
        line = line.replace("⏎", "\n")
        if line.startswith("? "):
            question = line[2:]
            continue
        gold, sign, answer = re.split(" ([=!]=) ", line)
        response = answer if kind.startswith("response") else f"Work.\nFinal answer: {answer}"
        response = f"Final answer: {answer}" if answer == gold else response
        cases.append({"gold": gold, "response": response, "question": question, "is": sign == "=="})
    return [case | {"kind": kind} for case in cases]


@pytest.fixture(scope="module")
def graded_table(tmp_path_factory):
    """Each case with its row of `results`."""
    cases = [case for kind in SECTIONS for case in cases_of(kind)]
    return list(zip(cases, graded(Store(tmp_path_factory.mktemp("rules")), cases), strict=True))


@pytest.mark.parametrize("kind", SECTIONS)
def test_each_kind_of_answer_gets_its_verdict(graded_table, kind):
    own = [(case, row) for case, row in graded_table if case["kind"] == kind]
    assert own
    misjudged = [
        (case["gold"], case["response"], row["predicted_normalized"], row["rule"])
        for case, row in own
        if row["is_correct"] is not case["is"] or row["rule"] == "checker_error"
    ]
    assert not misjudged, "\n".join(map(str, misjudged))


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("boxes_pattern", r"\boxed{1} and \boxed{\frac{1}{2}}", r"\boxed{1} so \boxed{2}"),
        ("marker_pattern", "Réponse finale :", "answer"),
        ("marked_value_pattern", "\n- 1\n- 2", "1\n2"),
        ("prose_answer_pattern", "answer is: Oslo", "answer is consistent"),
        ("json_answer_pattern", '"answer": [1, 2]', '"work": 1'),
        ("hashes_pattern", "#### 1,200", "#### Steps\nAdd."),
        ("decoy_pattern", "checking the answer", "the answer"),
        ("sign_off_pattern", "Hope this helps!", "Hope Street"),
        ("reasoning_opener", "[THINK]", "[/THINK]"),
        ("reasoning_closer", "[/THINK]", "[THINK]"),
        ("end_token", "<|eot_id|>", "<x|y>"),
    ],
)
def test_each_piece_of_extraction_matches_its_own_text(warehouse, pattern, matched, unmatched):
    query = f"select regexp_full_match(unnest(?), {pattern}(), 'i') as is_match"
    with warehouse.open() as session:
        found = rows(session.db, query, [[matched, unmatched]])
    assert [row["is_match"] for row in found] == [True, False]


def test_every_starter_gold_matches_itself_in_a_box(warehouse):
    golds = rows(open_database(), "select answer from read_json(?)", [str(DATA / "starter.jsonl")])
    cases = [{"gold": row["answer"], "response": f"$\\boxed{{{row['answer']}}}$"} for row in golds]
    assert {row["outcome"] for row in graded(warehouse, cases)} == {"correct"}


@given(st.fractions(), st.fractions(), st.integers(1, 99))
def test_fractions_match_exactly_when_they_are_equal(one, other, factor):
    def written(number: Fraction) -> str:
        return f"\\frac{{{number.numerator * factor}}}{{{number.denominator * factor}}}"

    assert check(str(one), written(one), "")[0]
    assert check(str(one), written(other), "")[0] == (one == other)


def test_scrambled_answers_are_all_scored(warehouse):
    draw = random.Random(0)
    tokens = [*re.findall(r"\\[a-z]+|\w+|\W", TABLE), "\0", "٣", "²", "\\boxed{", "'", '"']

    def scrambled():
        start = draw.randrange(len(tokens))
        run = tokens[start : start + draw.randrange(1, 12)]
        run.insert(draw.randrange(len(run)), draw.choice(tokens))
        return "".join(run)

    cases = [{"gold": scrambled(), "response": f"Final answer: {scrambled()}"} for _ in range(1500)]
    found = graded(warehouse, cases)
    assert {row["outcome"] for row in found} <= {"correct", "wrong", "no_answer"}
    failed = [row for row in found if row["rule"] in ("checker_error", "timeout")]
    assert [(row["gold_normalized"], row["predicted_normalized"]) for row in failed] == []
