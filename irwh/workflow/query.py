"""Querying the warehouse with SQL."""

import re
import sys

import duckdb

from irwh.errors import InputError
from irwh.report.formats import Format, descriptions_text, write_rows
from irwh.store.db import Connection
from irwh.store.warehouse import Location
from irwh.workflow.session import opened


def connect(warehouse: Location = None) -> Connection:
    """A DuckDB connection with every table and view, as the warehouse stands now.

    It lives in memory: it blocks no fetch, and what you create on it is not stored.
    """
    from irwh.score.judge import judge_pending

    with opened(warehouse) as house:
        judge_pending(house)
    db = house.connect()
    # irwh's own cap would only get in the way of the user's queries.
    db.execute("reset memory_limit")
    return db


def print_query(query: str | None, output: Format, location: Location) -> None:
    """Print a query's rows. With no query, the tables and views."""
    with opened(location) as house:
        db = house.connect()
        try:
            if query is None and output == "table":
                print(descriptions_text(db))
                return
            query = "from descriptions" if query is None else query
            if _needs_scores(db, query):
                from irwh.score.judge import judge_pending

                if judge_pending(house):
                    db = house.connect()
            if not db.extract_statements(query):
                raise InputError("The query is empty. irwh sql alone lists the tables and views.")
            if (result := db.sql(query)) is not None:
                write_rows(result, output, sys.stdout)
        except duckdb.Error as error:
            if str(house.root / "tables") in str(error):
                raise
            raise InputError(f"{error}\nirwh sql alone lists the tables and views.") from None
        finally:
            db.close()


def _needs_scores(db: Connection, query: str) -> bool:
    """Whether a query names `scores`, or a view or macro that is built on it."""
    from irwh.store.views import definitions

    made = re.split(r"(?m)^create (?:view|macro) (\w+)", definitions())
    bodies = dict(zip(made[1::2], made[2::2], strict=True))
    seen: set[str] = set()
    words = set(re.findall(r"\w+", query.lower()))
    while fresh := (words & bodies.keys()) - seen:
        seen |= fresh
        words = {w for name in fresh for w in re.findall(r"\w+", bodies[name].partition(";\n")[0])}
    return "scores" in seen
