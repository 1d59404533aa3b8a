"""Reading a stored version's rows back, to make another version of them."""

from collections.abc import Iterable, Iterator
from itertools import islice

from irwh.load.checksum import COLUMNS, LATER_COLUMNS
from irwh.load.problems import Batch
from irwh.store.db import Connection, Row, literal
from irwh.store.texts import texts_in_order

_BATCH_ROWS = 64
# `texts_in_order` gives only values that have a length.
_NAMES = (*COLUMNS, *LATER_COLUMNS)
_SELECTED = ", ".join(["row_index::varchar", *_NAMES[1:]])


def stored_rows(db: Connection, checksum: str, among: str | None = None) -> Iterator[Row]:
    """In the file's order: all of them, or those whose `row_index` is in the table `among`."""
    chosen = f"semi join {among} using (row_index)" if among else ""
    keys = (
        "select row_number() over (order by row_index) - 1 as position, dataset_checksum, "
        f"row_index from problems {chosen} where dataset_checksum = {literal(checksum)}"
    )
    for texts in filter(None, texts_in_order(db, "problems", _SELECTED, keys)):
        row = dict(zip(_NAMES, texts, strict=True))
        yield row | {"row_index": int(row["row_index"]), "place": f"row {row['row_index']}"}


def in_batches(rows: Iterable[Row]) -> Iterator[Batch]:
    rest = iter(rows)
    while group := list(islice(rest, _BATCH_ROWS)):
        yield {name: [row[name] for row in group] for name in group[0]}
