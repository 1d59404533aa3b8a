"""Options, passages and several answers, from a file to a graded result."""

import json
from pathlib import Path

from command import irwh, write_jsonl
from graded import graded
from scripted_server import ScriptedServer, chat

METALS = {"gold": "B", "choices": ["oak", "copper", "a (B) grade glass", "3"]}
MANY = {"gold": "L", "choices": [f"{n} jars" for n in range(13)]}
CITY = {"gold": "New York", "accepted_answers": ["New York", "NYC", "1898"]}
POINT = {"gold": "[6, 2]", "accepted_answers": ["[6, 2]", "(6, 2)"]}
EITHER = METALS | {"accepted_answers": ["B", "D"]}
BOTH = METALS | {"gold": "B, D"}
# A problem, the answers that are right, and some that are not.
VERDICTS = [
    (METALS, ["B", "(b)", "**B. copper**", "Copper", "option B"], ["A", "3", "B or D", "B. oak"]),
    (MANY, ["L", "(L) 11 jars", "11 jars"], ["K", "M. 12 jars"]),
    (CITY, ["NYC", "new york.", "1898", "It is NYC"], ["York", "1899", "NYC or Boston"]),
    (POINT, ["[6, 2]", "[6,2]", "(6, 2)", "6, 2", "[6.0, 2]"], ["2, 6", "[2, 6]", "6"]),
    (EITHER, ["B", "D", "(D) 3"], ["A"]),
    (BOTH, ["B, D", "D and B", "BD"], ["B", "A, B"]),
]


def test_the_grader_is_given_the_options_and_all_accepted_answers(warehouse):
    cases = [
        problem | {"question": "Which?", "response": f"So.\nFinal answer: {answer}", "is": verdict}
        for problem, right, wrong in VERDICTS
        for verdict, answers in ((True, right), (False, wrong))
        for answer in answers
    ]
    found = zip(cases, graded(warehouse, cases), strict=True)
    assert [(c["gold"], c["response"]) for c, row in found if row["is_correct"] != c["is"]] == []


def test_every_reader_sees_what_the_model_saw_and_the_report_knows_of_chance():
    problems = [
        {"context": f"Story {n}.", "question": "Which?", "choices": list("wxyz"), "answer": n % 4}
        for n in range(24)
    ]
    posed = "Story 0.\n\nWhich?\n\nA. w\nB. x\nC. y\nD. z"
    with ScriptedServer(lambda call: chat("Final answer: A")) as server:
        flags = ["--data-path", write_jsonl("d.jsonl", problems), "--k-values", "0"]
        flags += ["--provider", "openai-compatible", "--model", "m", "--api-base-url", server.url]
        dry = irwh("run", *flags, "--dry-run").stdout
        report = " ".join(irwh("run", *flags).stdout.split())
    assert 'passage is from "context"' in dry
    assert posed in dry
    assert any(posed in call.prompt for call in server.calls)
    assert "the level of chance is 25" in report
    assert "favours the letter A" in report
    [results] = Path("results").glob("*/results.jsonl")
    lines = [json.loads(line) for line in results.read_text().splitlines()]
    assert posed in [line["question"] for line in lines]
    assert sum(line["is_correct"] for line in lines) == 6
    assert posed in irwh("show", results.parent.name, "row_0").stdout


def test_a_null_keeps_the_run_of_release_0_1_0_and_survives_in_the_result_folder():
    rows = [{"body": f"{n} mugs.", "question": "How many?", "answer": n} for n in range(3)]
    flags = ["--data-path", write_jsonl("d.jsonl", rows), "--provider", "mock", "--k-values", "0"]
    irwh("run", *flags, "--field-passage", "null")
    [config] = Path("results").glob("*/config.json")
    assert "version f92d5b9902fe" in irwh("run", "--config", config, "--dry-run").stdout
    notice = " ".join(irwh("run", *flags, "--dry-run").stderr.split())
    assert "now read differently from d@f92d5b9902fe" in notice
    assert "field_passage: null" in notice
