"""Drafting the job that has a model write an insight, or card, for each problem of a dataset."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import pyarrow as pa

from irwh.config.parts import COLUMN, SHOWN_CHARS
from irwh.config.schema import RunConfig
from irwh.errors import InputError, suggest
from irwh.hashing import digest, text_sha256
from irwh.load.dataset import Dataset
from irwh.load.posed import POSED
from irwh.load.records import folded
from irwh.plan.card_prompt import BRACE_ADVICE, CardPrompt
from irwh.plan.item_sets import item_set
from irwh.plan.items import ItemChooser
from irwh.plan.jobs import draft_job
from irwh.plan.runs import Run
from irwh.plan.slots import COLUMNS, text_sql
from irwh.resources import sql_file
from irwh.store.arrays import text_array
from irwh.store.db import Connection, Row, value
from irwh.store.session import Session
from irwh.store.texts import texts_in_order

# The columns that hold a worked solution, the likeliest first.
SOLUTION_COLUMNS = ("solution", "worked_solution", "rationale", "explanation", "reasoning")
_ATTEMPT_FIELDS = ("attempt", "verdict")
_BATCH_CHARS = 4_000_000


@dataclass(frozen=True)
class Distillation:
    job: Run
    source: Dataset
    prompt: CardPrompt
    # The hash of each chosen row's prompt. None for a row whose attempt has not arrived.
    asked: dict[int, str | None]


def chosen_rows(tx: Session, config: RunConfig, dataset: Dataset, study: str) -> list[Row]:
    """The rows that a run of this config would draw, whether or not they have an insight."""
    plain = config.model_copy(update={"mode": "oracle", "answer_leakage": "keep"})
    fixed = item_set(tx.db, config, "items_from", study)
    excluded = item_set(tx.db, config, "exclude_items_from", study)
    drawn = ItemChooser(tx).choose(plain, replace(dataset, n_with_insight=0), fixed, excluded)
    return [{"row_index": item.row_index} for item in drawn.items]


def draft_distillation(
    tx: Session,
    config: RunConfig,
    study: str,
    source: Dataset,
    rows: Sequence[Row],
    prompt: CardPrompt,
) -> Distillation:
    """`rows` are from `chosen_rows`, or from the query `attempts` if the prompt shows those."""
    asked: dict[int, str | None] = dict.fromkeys(sorted(row["row_index"] for row in rows))
    ready = [row for row in rows if "attempt" not in prompt.fields or row["prompt_hash"]]
    ready.sort(key=lambda row: row["row_index"])
    columns = _columns(tx.db, source, prompt)

    def batches() -> Iterator[pa.RecordBatch]:
        held, n_chars = [], 0
        for row, text in zip(ready, _prompts(tx.db, source, ready, prompt, columns), strict=True):
            asked[row["row_index"]] = text_sha256(text)
            held.append(text)
            n_chars += len(text)
            if n_chars >= _BATCH_CHARS or row is ready[-1]:
                yield pa.record_batch([text_array(held)], ["prompt"])
                held, n_chars = [], 0

    # Other prompts make another job, or this one would also buy what an abandoned one left pending.
    variant = digest([source.checksum, prompt.text, ready])
    job = draft_job(tx, "distill", study, config, batches(), variant=variant)
    return Distillation(job, source, prompt, asked)


def _columns(db: Connection, source: Dataset, prompt: CardPrompt) -> dict[str, str]:
    """SQL over `problems` for each of the prompt's fields that a problem fills."""
    metadata = value(db, sql_file("plan/column_names"), [source.checksum])
    solutions = [
        text_sql(f"{{{COLUMN}{name}}}")
        for wanted in SOLUTION_COLUMNS
        for name in sorted(metadata)
        if folded(name) == folded(wanted)
    ]
    known = {name: text_sql(f"{{{COLUMN}{name}}}") for name in (*metadata, *COLUMNS)} | {
        "question": POSED,
        "answer": "gold_for_reader(answer, choices, accepted_answers)",
        "solution": f"coalesce({', '.join([*solutions, 'solution_in(answer)'])})",
    }
    names = [name for name in prompt.fields if name not in _ATTEMPT_FIELDS]
    for name in names:
        if name not in known:
            raise InputError(
                f'--prompt: "{source.name}" has no field {{{name[:SHOWN_CHARS]}}}. '
                f"{suggest(name, known, most=30)} {BRACE_ADVICE}"
            )
    return {name: known[name] for name in names}


def _prompts(
    db: Connection,
    source: Dataset,
    rows: Sequence[Row],
    prompt: CardPrompt,
    columns: dict[str, str],
) -> Iterator[str]:
    listed = json.dumps([row | {"position": n} for n, row in enumerate(rows)])
    db.execute(
        f"create or replace table computed.distilled_rows as {sql_file('plan/distilled_rows')}",
        {"checksum": source.checksum, "rows": listed},
    )
    keys = "from computed.distilled_rows"
    problems = texts_in_order(db, "problems", ", ".join(columns.values()), keys)
    whole = r"concat_ws(e'\n\n', nullif(reasoning_text, ''), response_text)"
    attempts = (
        texts_in_order(db, "responses", whole, keys)
        if "attempt" in prompt.fields
        else repeat((None,), len(rows))
    )
    for row, problem, attempt in zip(rows, problems, attempts, strict=True):
        assert problem
        assert attempt
        texts = dict(zip(columns, problem, strict=True))
        yield prompt.filled(texts | {"attempt": attempt[0], "verdict": row.get("verdict")})
