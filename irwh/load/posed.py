"""Reading problems as the model saw them."""

from collections.abc import Iterator

from irwh.store.db import Connection, Row, value
from irwh.store.texts import Texts, texts_in_order, with_texts

# SQL, over `problems`, for the passage, the stem and the lettered options.
POSED = "posed_question(passage, question, choices)"
GOLD = "coalesce(array_to_string(accepted_answers, ' | '), answer)"


def with_problems(db: Connection, keys: list[Row]) -> list[Row]:
    """A few rows that hold a problem's key, each with its `question` and `answer` for a reader."""
    found = with_texts(db, keys, "problems", [POSED, GOLD])
    return [
        key | {"question": row[POSED], "answer": row[GOLD]}
        for key, row in zip(keys, found, strict=True)
    ]


def shown_insights(db: Connection, expression: str, trials: str) -> Iterator[Texts | None]:
    """An expression over `skill_text` for each row of a query on `trials` that has a `position`."""
    rows = f"select position, dataset_checksum, skill_row_index as row_index from ({trials})"
    own = texts_in_order(db, "problems", expression, rows)
    with db.cursor() as cursor:
        if not value(cursor, "select stored.retrieved_insights_files()"):
            return own
    retrieved = texts_in_order(db, "retrieved_insights", expression, trials)
    return (first or second for first, second in zip(own, retrieved, strict=True))
