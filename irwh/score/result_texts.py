"""The long texts of `results`, read beside its other columns so that memory stays flat."""

from collections.abc import Iterator, Sequence
from typing import Any

from irwh.load.posed import POSED, shown_insights
from irwh.resources import sql_file
from irwh.store.db import Connection, literals
from irwh.store.texts import texts_in_order

TEXT_COLUMNS = ("question", "skill_text", "response_text", "reasoning_text")
ORDER = "run_id, item_index, repeat_idx, k"


def result_texts(
    db: Connection, run_ids: Sequence[str], expression: str = "{}"
) -> Iterator[tuple[Any, ...]]:
    """`TEXT_COLUMNS` for each trial of these runs in `ORDER`, each put through a SQL expression."""
    question, insight, response, reasoning = map(expression.format, (POSED, *TEXT_COLUMNS[1:]))
    trials = sql_file("score/result_keys").format(run_ids=literals(run_ids))
    for own, card, reply in zip(
        texts_in_order(db, "problems", question, trials),
        shown_insights(db, insight, trials),
        texts_in_order(db, "responses", f"{response}, {reasoning}", trials),
        strict=True,
    ):
        yield (own or (None,)) + (card or (None,)) + (reply or (None, None))
