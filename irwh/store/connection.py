"""Defining the tables, views and macros on a connection.

`stored.NAME` is every row in the table's open files. `NAME` is the same or, in a study, the rows
that the table's file under `sql/tables/` selects from it. The schema `computed` holds
the rows of views that are computed once, and the working tables of a command.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from irwh.store.db import (
    Connection,
    file_list,
    literal,
    literals,
    open_database,
    parquet_scan,
    text_scan,
)
from irwh.store.evaluator_sql import custom_scores
from irwh.store.schema import Table, tables
from irwh.store.views import View, compute_once, forget_computed, macros, view_statement, views

Files = Mapping[str, Sequence[Path]]

_CUSTOM_SCORES = "One row per answered trial of a run with a user's evaluator: its decision."


class ConnectionPool:
    """Connections that have the views and macros, which take longer to define than most queries."""

    def __init__(self) -> None:
        self._idle: list[Connection] = []

    def take(self) -> Connection:
        with suppress(IndexError):
            return self._idle.pop()
        db = open_database()
        db.execute(definitions())
        return db

    def give_back(self, db: Connection) -> None:
        forget_computed(db)
        self._idle.append(db)


def define_tables(
    db: Connection, files: Files, run_ids: Collection[str] | None, is_current_format: bool = True
) -> None:
    """Point a connection that has the `definitions` at these files, whatever it showed before.

    With `run_ids`, every table and view holds just what belongs to those runs.
    """
    forget_computed(db)
    statements = []
    for name, table in tables().items():
        statements.append(stored_statement(table, files[name], is_current_format))
        own = f"from stored.{name}" if run_ids is None else table.in_study
        statements.append(view_statement(name, table.description, own))
    if run_ids is not None:
        ids = f"select unnest({literals(run_ids)}::varchar[]) as run_id"
        statements.append(f"create or replace table stored.open_runs as {ids};")
    db.execute("".join(statements))
    if run_ids is not None:
        compute_once(db, "runs")
    query = custom_scores(db, has_evaluators=bool(files["evaluators"]))
    db.execute(view_statement("custom_scores", _CUSTOM_SCORES, query))


def stored_statement(table: Table, files: Sequence[Path], is_current_format: bool = True) -> str:
    """Make `stored.NAME` read these files."""
    scan = text_scan if table.long_text else parquet_scan
    if not files:
        query = table.no_rows
    elif is_current_format:
        query = f"from {scan(files)}"
    else:
        query = f"({table.no_rows}) union all by name from {scan(files, 'union_by_name = true')}"
    statement = f"create or replace view stored.{table.name} with (defer_binding) as {query};"
    if table.long_text:
        listed = f"{file_list(files)}::varchar[]"
        statement += f"create or replace macro stored.{table.name}_files() as {listed};"
    return statement


@cache
def definitions() -> str:
    """The statements that make the views and macros."""
    declared: list[Table | View] = [*tables().values(), *views().values()]
    described = [(each.name, each.description, each.stage) for each in declared]
    described.append(("custom_scores", _CUSTOM_SCORES, None))
    values = ", ".join(
        f"({literal(name)}, {literal(description)}, {literal(stage) if stage else 'null'})"
        for name, description, stage in sorted(described)
    )
    return (
        "create schema stored; create schema computed;"
        "create view stored.descriptions with (defer_binding) as "
        f"from (values {values}) as described (name, description, stage);"
        + "".join(
            view_statement(each.name, each.description, each.query) for each in views().values()
        )
        + macros()
    )
