"""The statistics as they would be if nobody had labelled a reply."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from irwh.resources import sql_file
from irwh.store.db import Connection
from irwh.store.views import views


@contextmanager
def by_rules_alone(db: Connection) -> Iterator[Connection]:
    """A cursor on which `contrasts`, and the views that it rests on, ignore every label.

    Temporary tables hide the views of their names, on this cursor only. So the verdicts come from
    the very SQL that gives the report's.
    """
    with db.cursor() as cursor:
        cursor.execute(f"create temp view scores as {sql_file('review/scores_by_rules')}")
        for name in _steps_from_scores("contrasts")[1:]:
            cursor.execute(f"create temp table {name} as {views()[name].query}")
        yield cursor


@cache
def _steps_from_scores(name: str) -> list[str]:
    """`scores`, then each view between it and this one, in order. Empty if it needs no scores."""
    earlier = [step for needed in views()[name].needs for step in _steps_from_scores(needed)]
    return [*dict.fromkeys(earlier), name] if earlier or name == "scores" else []
