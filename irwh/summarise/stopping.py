"""What a run with `stop_when_decided` still has to fetch."""

from irwh.fetch.stage import Stage
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows
from irwh.store.views import compute_once


def next_stage(db: Connection, run_id: str, first_item: int) -> Stage | None:
    """None if no undecided contrast lacks a response from `first_item` on."""
    needed = _needed(db, run_id, first_item)
    if needed["end_item"] is None:
        return None
    return Stage(range(first_item, needed["end_item"]), needed["ks"])


def is_decided(db: Connection, run_id: str) -> bool:
    """Whether a contrast is decided, and the others have all their responses."""
    needed = _needed(db, run_id, 0)
    return bool(needed["has_decision"]) and needed["end_item"] is None


def _needed(db: Connection, run_id: str, first_item: int) -> Row:
    compute_once(db, "contrasts")
    parameters = {"run_id": run_id, "first_item": first_item}
    [needed] = rows(db, sql_file("summarise/needed_trials"), parameters)
    return needed
