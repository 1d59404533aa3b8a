"""One item under every condition of a run."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from irwh.config.conversations import messages_of
from irwh.errors import InputError, suggest
from irwh.load.posed import shown_insights, with_problems
from irwh.report.layout import Table, heading, table_text
from irwh.report.wording import condition_name, number, prompt_text
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, literal, rows
from irwh.store.texts import with_texts
from irwh.text import plain


@dataclass(frozen=True)
class Item:
    """A problem as one run posed it. `trials` are rows of `scores`, with their names and texts."""

    run_id: str
    question_id: str
    question: str | None
    answer: str | None
    skill_text: str | None
    trials: list[Row]
    # The id and score of each card that the insight is made of, if it is from a library.
    cards: Sequence[tuple[str, float]] = ()


def with_replies(db: Connection, trials: list[Row]) -> list[Row]:
    """Rows of `scores`, each with its response's texts, which are null where it has none."""
    return with_texts(db, trials, "responses", ["response_text", "reasoning_text"])


def read_item(db: Connection, run_id: str, question_id: str) -> Item:
    trials = with_replies(db, rows(db, sql_file("report/item_trials"), [run_id, question_id]))
    if not trials:
        query = "select distinct question_id from scores where run_id = ? order by all limit 5000"
        known = [name for (name,) in db.execute(query, [run_id]).fetchall()]
        raise InputError(f'Run {run_id} has no item "{question_id}". {suggest(question_id, known)}')
    trials = with_texts(db, trials, "prompts", ["prompt"])
    first = (
        f"select *, 0 as position from trials where run_id = {literal(run_id)} "
        f"and item_index = {trials[0]['item_index']} limit 1"
    )
    [insight] = shown_insights(db, "skill_text", first)
    [shown] = rows(db, first)
    cards = list(zip(shown["skill_source_ids"] or (), shown["retrieval_scores"] or (), strict=True))
    [own] = with_problems(db, trials[:1])
    skill_text = insight[0] if insight else None
    return Item(run_id, question_id, own["question"], own["answer"], skill_text, trials, cards)


def item_text(item: Item, width: int) -> str:
    trials = item.trials
    has_repeats = any(trial["repeat_idx"] for trial in trials)

    def name(trial: Row) -> str:
        repeat = f", repeat {trial['repeat_idx']}" if has_repeats else ""
        return condition_name(trial) + repeat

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
    sources = ", ".join(f"{source} (score {score:.2f})" for source, score in item.cards)
    blocks = [
        section(f"Question {item.question_id}", item.question),
        section("Insight", item.skill_text),
        section("Retrieved from", sources or None),
        section("Gold answer", item.answer),
        table_text(Table("Answers", header, body, n_labels=4), width),
    ]
    for trial in trials:
        if not trial["repeat_idx"] and len(messages_of(trial["prompt"] or "")) > 1:
            turns = prompt_text(trial["prompt"])
            blocks.append(section(f"k={condition_name(trial)}: conversation", turns))
        blocks.append(section(f"k={name(trial)}: reasoning", trial["reasoning_text"] or None))
        blocks.append(section(f"k={name(trial)}: {trial['outcome']}", trial["response_text"]))
    return "\n\n".join(filter(None, blocks))


def _start(text: str, most: int = 24) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def _wrapped(text: str, width: int) -> str:
    lines = (plain(line) for line in text.strip().replace("\r\n", "\n").split("\n"))
    return "\n".join(textwrap.fill(line, max(width, 1), break_on_hyphens=False) for line in lines)
