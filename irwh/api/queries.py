"""Running the user's own SQL."""

import atexit
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import duckdb

from irwh.errors import InputError
from irwh.score.grading import open_graded
from irwh.store.db import Connection
from irwh.store.memory import lift_limit
from irwh.store.session import Session
from irwh.store.store import Store
from irwh.store.views import compute_statistics_of

if TYPE_CHECKING:
    import polars as pl

_LISTING = "irwh sql alone lists the tables and views."


def as_frame(result: duckdb.DuckDBPyRelation | None) -> "pl.DataFrame":
    if result is None:
        raise InputError("The statement gives no rows. To run it, use connect().")
    frame: pl.DataFrame = result.pl()
    return frame


def user_connection(store: Store, run_ids: Collection[str] | None) -> Connection:
    session = open_graded(store, run_ids)
    session.keep_connection()
    # Its cursors can outlive it, and they may read files in the scratch folder.
    atexit.register(session.space.remove)
    lift_limit(session.db)
    return session.db


@contextmanager
def user_query(session: Session, query: str) -> Iterator[duckdb.DuckDBPyRelation | None]:
    """The query's rows, if it has any. A mistake in it, found now or later, is an `InputError`."""
    try:
        if not (statements := session.db.extract_statements(query)):
            raise InputError(f"The query is empty. {_LISTING}")
        if any(each.type != duckdb.StatementType.SELECT for each in statements):
            session.keep_connection()
        elif session.is_unaltered:
            compute_statistics_of(session.db, query)
        yield session.db.sql(query)
    except (duckdb.InterruptException, duckdb.OutOfMemoryException):
        raise
    except duckdb.Error as error:
        if any(str(session.file(part)) in str(error) for part in session.parts):
            raise
        raise InputError(f"{error}\n{_LISTING}") from None
