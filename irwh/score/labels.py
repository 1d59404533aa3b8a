"""Storing the verdicts of people and judges."""

import json
from collections.abc import Sequence
from typing import Literal

from irwh.resources import sql_file
from irwh.store.db import Row, now
from irwh.store.schema import tables
from irwh.store.session import Session

Labeller = Literal["person", "model"]


def draft_labels(tx: Session, graded_by: Labeller, labels: Sequence[Row]) -> int:
    """Draft the labels that differ from this labeller's latest on their case, and count them.

    Each is a row of `labels` without `graded_by` and `labelled_at`.
    """
    columns = tables()["labels"].columns.items()
    shape = {name: kind for name, kind in columns if name not in ("graded_by", "labelled_at")}
    tx.db.execute(
        "create or replace table computed.given_labels as "
        "select unnest(from_json(?, ?), max_depth := 2)",
        [json.dumps(labels), json.dumps([shape])],
    )
    query = sql_file("review/new_labels")
    return tx.append("labels", query, {"graded_by": graded_by, "now": now()})
