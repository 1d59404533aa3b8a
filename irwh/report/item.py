"""One item under every condition of a run."""

import textwrap

from irwh.errors import InputError, suggest
from irwh.report.layout import Table, heading, table_text
from irwh.report.sections import condition_name
from irwh.report.wording import number
from irwh.store.db import Connection, Row, rows
from irwh.text import plain

_TEXTS = """
    select own.question, own.answer, card.skill_text
    from run_items as items
    inner join problems as own using (dataset_checksum, row_index)
    left join problems as card
        on card.dataset_checksum = items.dataset_checksum and card.row_index = items.skill_row_index
    where run_id = $run_id and item_index = $item_index
"""
_REPLIES = """
    select prompt_hash, model_key, repeat_idx, response_text, reasoning_text
    from responses
    where prompt_hash in (select unnest(?::varchar[]))
"""


def with_replies(db: Connection, trials: list[Row]) -> list[Row]:
    """Rows of `scores`, each with its response's texts, which are null where it has none."""

    def key(row: Row) -> tuple[str, str, int]:
        return row["prompt_hash"], row["model_key"], row["repeat_idx"]

    replies = {key(row): row for row in rows(db, _REPLIES, [[t["prompt_hash"] for t in trials]])}
    missing = {"response_text": None, "reasoning_text": None}
    return [trial | replies.get(key(trial), missing) for trial in trials]


def item_text(db: Connection, run_id: str, question_id: str, width: int) -> str:
    query = "from scores where run_id = ? and question_id = ? order by k, repeat_idx"
    trials = with_replies(db, rows(db, query, [run_id, question_id]))
    if not trials:
        query = "select distinct question_id from scores where run_id = ? order by all limit 5000"
        known = [name for (name,) in db.execute(query, [run_id]).fetchall()]
        raise InputError(f'Run {run_id} has no item "{question_id}". {suggest(question_id, known)}')
    [item] = rows(db, _TEXTS, {"run_id": run_id, "item_index": trials[0]["item_index"]})
    has_repeats = any(trial["repeat_idx"] for trial in trials)

    def name(trial: Row) -> str:
        return condition_name(trial) + f", repeat {trial['repeat_idx']}" * has_repeats

    def section(title: str, text: str | None) -> str:
        return "" if text is None else f"{heading(title, width)}\n{_wrapped(text, width)}"

    body = [
        [
            name(trial),
            trial["outcome"],
            _start(trial["predicted_answer"] or "-"),
            trial["rule"] or "-",
            number(trial["completion_tokens"]),
        ]
        for trial in trials
    ]
    header = ["k recipe", "outcome", "answer", "rule", "out tokens"]
    blocks = [
        section(f"Question {question_id}", item["question"]),
        section("Insight", item["skill_text"]),
        section("Gold answer", item["answer"]),
        table_text(Table("Answers", header, body, n_labels=4), width),
    ]
    for trial in trials:
        blocks.append(section(f"k={name(trial)}: reasoning", trial["reasoning_text"] or None))
        blocks.append(section(f"k={name(trial)}: {trial['outcome']}", trial["response_text"]))
    return "\n\n".join(filter(None, blocks))


def _start(text: str, most: int = 24) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def _wrapped(text: str, width: int) -> str:
    lines = (plain(line) for line in text.strip().replace("\r\n", "\n").split("\n"))
    return "\n".join(textwrap.fill(line, max(width, 1), break_on_hyphens=False) for line in lines)
