"""Made-up runs with chosen outcomes, stored in a real warehouse and read through the real views."""

import hashlib
import json
from datetime import datetime

import pyarrow as pa

from irwh.score.grading import open_graded
from irwh.store.db import rows

PAIR = {1: "{i,q}", 2: "{i,i,q}"}
REPLIES = {True: "Final answer: 7", False: "Final answer: 8"}


def run(run_id, answers, recipes=PAIR, first_item=0, response=None, problem=None, **settings):
    """A run's rows by table.

    `answers[k][item]` is True, False, a reply's text or None (missing), or a list of those, one
    for each repeat. `response(k, item)` gives other columns of the response, and
    `problem(item)` those of the problem.
    """
    cells = [
        (k, item, repeat, answer)
        for k, column in answers.items()
        for item, cell in enumerate(column)
        for repeat, answer in enumerate(cell if isinstance(cell, list) else [cell])
    ]
    n_items = len(next(iter(answers.values())))
    where = {"dataset_checksum": run_id if problem else f"data{first_item}-{n_items}"}
    plan = where | {
        "run_id": run_id,
        "experiment_name": run_id,
        "label": run_id,
        "origin": "planned",
        "dataset": "sevens",
        "mode": "oracle",
        "provider": "ollama",
        "model": run_id,
        "model_key": f"key-{run_id}",
        "n_items": n_items,
        "repeats": 1 + max(cell[2] for cell in cells),
        "max_tokens": 1000,
        "max_token_warning_ratio": 0.95,
        "evaluator": "exact",
        "equivalence_margin": 0.03,
        "stop_when_decided": False,
        "truncated_replies": "unknown",
        "selection": {},
        "config": {},
        "planned_at": datetime(2026, 1, 1),
    }
    instructions = settings.pop("instructions", {})
    weights = settings.pop("contrasts", {})
    plan |= settings
    plan["named_contrasts"] = [
        {"name": name, "k": k, "weight": weight}
        for name, by_k in weights.items()
        for k, weight in by_k.items()
    ] or None
    found = {"plans": [plan], "trials": [], "responses": []}
    found["conditions"] = [
        {
            "run_id": run_id,
            "k": k,
            "recipe": recipes[k],
            "parts": recipes[k].strip("{}").split(","),
            "instruction": instructions.get(k, "Solve it."),
        }
        for k in answers
    ]
    found["problems"] = [
        where
        | {
            "row_index": item,
            "question_id": f"p{item}",
            "question": f"What is {item + first_item + 7} minus {item + first_item}?",
            "answer": "7",
            "skill_text": "Subtract.",
            "choices": None,
            "topic": ["algebra", "geometry"][item % 2],
            "metadata": json.dumps({"grade level": item % 3}),
        }
        | (problem(item) if problem else {})
        for item in range(n_items)
    ]
    for k, item, repeat, answer in cells:
        prompt = f"{run_id} {item} {recipes[k]}"
        key = {
            "prompt_hash": hashlib.sha256(prompt.encode()).hexdigest(),
            "model_key": plan["model_key"],
            "repeat_idx": repeat,
        }
        place = {"item_index": item, "row_index": item, "skill_row_index": item}
        trial = {"run_id": run_id, "question_id": f"p{item}", "k": k, "recipe": recipes[k]}
        found["trials"].append(key | where | place | trial)
        if answer is not None:
            found["responses"].append(key | _response(k, item, answer, response))
    return found


def _response(k, item, answer, extra):
    row = {
        "response_text": REPLIES.get(answer, answer),
        "finish_reason": "stop",
        "reported_model": "snapshot-1",
        "upstream_provider": None,
        "system_fingerprint": None,
        "prompt_tokens": 100 * k + 50,
        "completion_tokens": 20 + (item * 7 + k * item**2) % 31,
        "reasoning_tokens": None,
        "visible_output_tokens": 4,
        "is_usage_estimated": False,
        "cost": None,
        "cost_source": None,
        "cached_tokens": None,
        "fetched_at": datetime(2026, 1, 2),
    } | (extra(k, item) if extra else {})
    return row | {"total_tokens": row["prompt_tokens"] + row["completion_tokens"]}


def store(warehouse, *runs):
    """Store the runs, and open them as the commands do."""
    with warehouse.open() as tx:
        tx.append_rows("plans", [each["plans"][0] for each in runs])
        for table in ("conditions", "problems", "trials", "responses", "failures"):
            if made := [row for each in runs for row in each.get(table, ())]:
                tx.append_batches(table, pa.Table.from_pylist(made).to_batches())
        tx.commit()
    return open_graded(warehouse, [each["plans"][0]["run_id"] for each in runs]).db


def table(fixed, broken, right=0, wrong=0):
    """The answers of `PAIR` for a two-by-two table."""
    return {
        1: [False] * fixed + [True] * broken + [True] * right + [False] * wrong,
        2: [True] * fixed + [False] * broken + [True] * right + [False] * wrong,
    }


def only(db, query, *parameters):
    [row] = rows(db, query, parameters)
    return row
