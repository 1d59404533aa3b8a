"""A stored version of a dataset, with its options in another order."""

from collections.abc import Iterator
from itertools import islice

from irwh.load.checksum import COLUMNS, LATER_COLUMNS
from irwh.load.multiple_choice import lettered
from irwh.load.options import LETTERS
from irwh.load.problems import Batch
from irwh.store.db import Connection, Row, literal
from irwh.store.texts import texts_in_order

_BATCH_ROWS = 64
# `texts_in_order` gives only values that have a length.
_NAMES = (*COLUMNS, *LATER_COLUMNS)
_SELECTED = ", ".join(["row_index::varchar", *_NAMES[1:]])


def reshuffled(db: Connection, checksum: str, seed: int) -> Iterator[Batch]:
    keys = (
        "select row_number() over (order by row_index) - 1 as position, dataset_checksum, "
        f"row_index from problems where dataset_checksum = {literal(checksum)}"
    )
    stored = texts_in_order(db, "problems", _SELECTED, keys)
    rows = (_shuffled(dict(zip(_NAMES, row, strict=True)), seed) for row in stored if row)
    while group := list(islice(rows, _BATCH_ROWS)):
        yield {name: [row[name] for row in group] for name in group[0]}


def _shuffled(row: Row, seed: int) -> Row:
    row |= {"row_index": int(row["row_index"]), "place": f"row {row['row_index']}"}
    if not row["choices"]:
        return row
    right = [LETTERS.index(each) for each in row["accepted_answers"] or row["answer"].split(", ")]
    is_any = bool(row["accepted_answers"])
    return row | lettered(row["question"], row["choices"], right, is_any, seed)._asdict()
