"""`irwh.connect` and `irwh.load_table`: one call each, without making a `Warehouse` first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from irwh.api.warehouse import Warehouse
from irwh.store.db import Connection
from irwh.store.location import Location

if TYPE_CHECKING:
    from irwh.load.dataset import Dataset


def connect(warehouse: Location = None, runs: Sequence[str] | str | None = None) -> Connection:
    """`Warehouse.connect` or, with `runs`, `Study.connect`, whose queries are quicker."""
    if not runs:
        return Warehouse(warehouse).connect()
    return Warehouse(warehouse).study(*([runs] if isinstance(runs, str) else runs)).connect()


def load_table(
    data: object = None,
    *,
    name: str | None = None,
    sql: str | None = None,
    warehouse: Location = None,
    **fields: str | None,
) -> Dataset:
    """`Warehouse.load`: do what `irwh load` does."""
    return Warehouse(warehouse).load(data, name=name, sql=sql, **fields)
