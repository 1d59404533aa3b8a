"""Drawing the part `other`: insights that belong to other problems."""

import json
from collections.abc import Sequence
from dataclasses import replace

from irwh.errors import InputError
from irwh.load.dataset import Dataset
from irwh.plan.item import Item
from irwh.resources import sql_file
from irwh.store.db import Connection

# An item's row, how many cards it needs, and the library's rows whose cards it must not get.
Draw = tuple[int, int, Sequence[int | None]]


def with_other_cards(
    db: Connection, seed: int, dataset: Dataset, items: Sequence[Item]
) -> list[Item]:
    """Each item gets an insight of its dataset that is neither its own nor the one it is given."""
    wanted = [(item.row_index, 1, (item.row_index, item.skill_row_index)) for item in items]
    drawn = other_rows(db, seed, dataset, dataset, wanted)
    return [replace(item, other_row_index=drawn[item.row_index][0]) for item in items]


def other_rows(
    db: Connection, seed: int, dataset: Dataset, library: Dataset, wanted: Sequence[Draw]
) -> dict[int, list[int]]:
    """The library's rows that are drawn for each row of the dataset."""
    items = [{"row_index": row, "n_cards": n, "ruled_out": taken} for row, n, taken in wanted]
    parameters = {
        "checksum": dataset.checksum,
        "library": library.checksum,
        "items": json.dumps(items),
        "seed": seed,
    }
    drawn = dict(db.execute(sql_file("plan/other_cards"), parameters).fetchall())
    if len(drawn) < len(wanted):
        raise InputError(
            f'The part "other" needs another item\'s insight, and "{library.name}" has too few '
            "different ones."
        )
    return drawn
