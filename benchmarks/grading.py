"""Agreement with labels, and time, of the `math` evaluator beside Math-Verify.

    python benchmarks/grading.py LABELLED.jsonl [MORE.jsonl.gz ...] [--errors] [--alone]

A row has `gold`, `response`, `correct` and, optionally, `question`.
"""

import argparse
import gzip
import hashlib
import json
import logging
import tempfile
import time
from pathlib import Path
from typing import Any

from irwh.score.evaluators import register_evaluator
from irwh.score.grading import open_graded
from irwh.store.db import now, rows
from irwh.store.schema import tables
from irwh.store.store import Store

Case = dict[str, Any]
# Each part of a file, by the values of `is_set_aside` that it takes.
PARTS = {"all": (False, True), "working": (False,), "set aside": (True,)}


def store_cases(
    warehouse: Store, cases: list[Case], run_id: str = "run", evaluator: str = "math"
) -> None:
    """A run with a trial for each case. Other keys of a case fill the columns of their names."""
    keys = {"run_id": run_id, "model_key": run_id, "dataset_checksum": run_id}
    records = [
        keys
        | dict.fromkeys(("row_index", "item_index", "skill_row_index"), index)
        | {"k": 0, "repeat_idx": 0, "prompt_hash": str(index)}
        | case
        | {"answer": str(case["gold"]), "response_text": case.get("response")}
        for index, case in enumerate(cases)
    ]
    with warehouse.open() as tx:
        answered = [row for row in records if row["response_text"] is not None]
        for table, own in (("problems", records), ("trials", records), ("responses", answered)):
            columns = tables()[table].columns
            tx.append_rows(table, [{key: row[key] for key in columns if key in row} for row in own])
        plan = {"max_tokens": 100, "max_token_warning_ratio": 0.95, "planned_at": now()}
        tx.append_rows("plans", [keys | plan | {"evaluator": register_evaluator(tx, evaluator)}])
        tx.commit()


def with_irwh(cases: list[Case]) -> tuple[list[Case], float]:
    with tempfile.TemporaryDirectory() as folder:
        store_cases(Store(Path(folder)), cases)
        start = time.perf_counter()
        with open_graded(Store(Path(folder))) as session:
            scores = rows(session.db, "from scores order by item_index")
        return scores, time.perf_counter() - start


def with_math_verify(cases: list[Case]) -> tuple[list[bool], float]:
    logging.disable()
    start = time.perf_counter()
    from math_verify import parse, verify

    verdicts = []
    for case in cases:
        gold = str(case["gold"])
        is_delimited = "$" in gold or "\\boxed" in gold or "####" in gold
        verdicts.append(
            verify(parse(gold if is_delimited else f"${gold}$"), parse(case["response"]))
        )
    return verdicts, time.perf_counter() - start


def is_set_aside(case: Case) -> bool:
    """A third of the problems, by a hash, so that no problem is in both parts."""
    problem = str(case.get("question") or case["gold"])
    return int(hashlib.sha256(problem.encode()).hexdigest(), 16) % 3 == 0


def report(grader: str, cases: list[Case], verdicts: list[bool], seconds: float) -> None:
    print(f"  {grader}, {seconds:.2f} s")
    for part, wanted in PARTS.items():
        pairs = [
            (bool(case["correct"]), verdict)
            for case, verdict in zip(cases, verdicts, strict=True)
            if is_set_aside(case) in wanted
        ]
        accepts, rejects = pairs.count((False, True)), pairs.count((True, False))
        n, n_right = len(pairs), sum(label for label, _ in pairs)
        print(
            f"    {part:<10} agrees on {n - accepts - rejects} of {n} "
            f"({1 - (accepts + rejects) / max(n, 1):.1%}), "
            f"false accepts {accepts} ({accepts / max(n - n_right, 1):.1%}), "
            f"false rejects {rejects} ({rejects / max(n_right, 1):.1%})"
        )


def report_doubt(cases: list[Case], scores: list[Case]) -> None:
    for part, wanted in PARTS.items():
        pairs = [
            (score["is_doubtful"], score["is_correct"] != case["correct"])
            for case, score in zip(cases, scores, strict=True)
            if is_set_aside(case) in wanted
        ]
        n_held, n_missed = pairs.count((True, True)), pairs.count((False, True))
        n_doubtful = n_held + pairs.count((True, False))
        print(
            f"    {part:<10} doubts {n_doubtful} ({n_doubtful / max(len(pairs), 1):.1%}), "
            f"which hold {n_held} of {n_held + n_missed} errors"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--errors", action="store_true", help="list the working part's errors")
    parser.add_argument("--alone", action="store_true", help="skip Math-Verify")
    options = parser.parse_args()
    for path in options.files:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            cases = [json.loads(line) for line in file if line.strip()]
        print(path.name)
        scores, seconds = with_irwh(cases)
        report("irwh", cases, [score["is_correct"] for score in scores], seconds)
        report_doubt(cases, scores)
        for case, score in zip(cases, scores, strict=True):
            is_error = score["is_correct"] != case["correct"]
            if options.errors and is_error and not is_set_aside(case):
                gold, predicted = score["gold_normalized"], score["predicted_normalized"]
                print(f"    {score['outcome']} by {score['rule']}: {gold} | {predicted}")
        if not options.alone:
            verdicts, their_seconds = with_math_verify(cases)
            report("Math-Verify", cases, verdicts, their_seconds)
            print(f"  irwh takes {seconds / their_seconds:.2f} of the time")


if __name__ == "__main__":
    main()
