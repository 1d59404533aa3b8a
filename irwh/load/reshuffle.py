"""A stored version of a dataset, with its options in another order."""

from collections.abc import Iterator

from irwh.load.multiple_choice import lettered
from irwh.load.options import LETTERS
from irwh.load.stored_rows import stored_rows
from irwh.store.db import Connection, Row


def reshuffled(db: Connection, checksum: str, seed: int) -> Iterator[Row]:
    return (_shuffled(row, seed) for row in stored_rows(db, checksum))


def _shuffled(row: Row, seed: int) -> Row:
    if not row["choices"]:
        return row
    right = [LETTERS.index(each) for each in row["accepted_answers"] or row["answer"].split(", ")]
    is_any = bool(row["accepted_answers"])
    return row | lettered(row["question"], row["choices"], right, is_any, seed)._asdict()
