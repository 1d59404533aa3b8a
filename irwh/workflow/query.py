"""Querying the warehouse with SQL."""

import re
import sys
from collections.abc import Sequence

import duckdb

from irwh.errors import InputError
from irwh.report.formats import Format, descriptions_text, write_rows
from irwh.score.judge import judge_pending, open_scored
from irwh.store.db import Connection
from irwh.store.focus import hide_other_runs
from irwh.store.store import Location
from irwh.store.views import definitions
from irwh.workflow.naming import named_runs
from irwh.workflow.session import opened

_LISTING = "irwh sql alone lists the tables and views."


def connect(warehouse: Location = None, runs: Sequence[str] | str | None = None) -> Connection:
    """A DuckDB connection with every table and view, as the warehouse stands now.

    It lives in memory: it blocks no fetch, and what you create on it is not stored. With `runs`
    it holds just those, scored once, which makes queries quick in a large warehouse.
    """
    with opened(warehouse) as store:
        if runs:
            db = open_scored(store, named_runs(store, [runs] if isinstance(runs, str) else runs))
            hide_other_runs(db)
        else:
            judge_pending(store)
            db = store.connect()
    # irwh's own cap would only get in the way of the user's queries.
    db.execute("reset memory_limit")
    return db


def print_query(
    query: str | None, output: Format, runs: Sequence[str] | None, location: Location
) -> None:
    """Print a query's rows. With no query, the tables and views."""
    text = "from descriptions" if query is None else query
    with opened(location) as store:
        run_ids = named_runs(store, runs) if runs else None
        with open_scored(store, run_ids) if _needs_scores(text) else store.connect(run_ids) as db:
            if run_ids:
                hide_other_runs(db)
            try:
                if not db.extract_statements(text):
                    raise InputError(f"The query is empty. {_LISTING}")
                if query is None and output == "table":
                    print(descriptions_text(db))
                elif (result := db.sql(text)) is not None:
                    write_rows(result, output, sys.stdout)
            except duckdb.Error as error:
                is_ours = isinstance(error, duckdb.InterruptException)
                if is_ours or str(store.root / "tables") in str(error):
                    raise
                raise InputError(f"{error}\n{_LISTING}") from None


def _needs_scores(query: str) -> bool:
    """Whether a query names `scores`, or a view or macro that is built on it."""
    code = re.sub(r"(?m)^ *--.*", "", definitions())
    made = re.split(r"(?m)^create (?:view|macro) (\w+)", code)
    bodies = dict(zip(made[1::2], made[2::2], strict=True))
    seen: set[str] = set()
    words = set(re.findall(r"\w+", query.lower()))
    while fresh := (words & bodies.keys()) - seen:
        seen |= fresh
        words = {w for name in fresh for w in re.findall(r"\w+", bodies[name].partition(";\n")[0])}
    return "scores" in seen
