"""Reading problems as the model saw them."""

from irwh.store.db import Connection, Row
from irwh.store.texts import with_texts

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
