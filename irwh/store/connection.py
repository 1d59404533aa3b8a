"""Defining the tables, views and macros on a connection.

`stored.NAME` is every row in the table's open files. `NAME` is the same or, in a study, the rows
that the table's file under `sql/tables/` selects from it. The schema `computed` holds
the rows of views that are computed once, and the working tables of a command.
"""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import ClassVar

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
from irwh.store.views import View, compute_once, drop_computed, macros, view_statement, views

Files = Mapping[str, Sequence[Path]]

_CUSTOM_SCORES = "One row per answered trial of a run with a user's evaluator: its decision."


class Tables:
    """The tables of a connection that has the `definitions`, which can be pointed at any files."""

    def __init__(self, db: Connection) -> None:
        self.db = db
        db.execute(definitions())
        # The statement last run for each name, which need not run again.
        self._statements: dict[str, str] = {}
        self._to_restore = ""

    def show(
        self, files: Files, run_ids: Collection[str] | None, is_current_format: bool = True
    ) -> None:
        """With `run_ids`, every table and view holds just what belongs to those runs and jobs."""
        self.free_memory()
        self.db.execute(self._to_restore)
        self._to_restore = ""
        statements = {}
        for name, table in tables().items():
            statements[f"stored.{name}"] = _stored_statement(table, files[name], is_current_format)
            own = f"from stored.{name}" if run_ids is None else table.in_study
            statements[name] = view_statement(name, table.description, own)
        if run_ids is None:
            statements["open_runs"] = "drop table if exists stored.open_runs;"
        else:
            ids = f"select unnest({literals(run_ids)}::varchar[]) as run_id"
            statements["open_runs"] = f"create or replace table stored.open_runs as {ids};"
        self._run(statements)
        if run_ids is not None:
            compute_once(self.db, "runs")
        query = custom_scores(self.db, has_evaluators=bool(files["evaluators"]))
        self._run({"custom_scores": view_statement("custom_scores", _CUSTOM_SCORES, query)})

    def free_memory(self) -> None:
        """Drop what was computed. The views that read it work again after the next `show`."""
        self._to_restore += drop_computed(self.db)

    def update(self, name: str, files: Sequence[Path], is_current_format: bool) -> None:
        """Point one table at other files."""
        self._run({f"stored.{name}": _stored_statement(tables()[name], files, is_current_format)})

    def _run(self, statements: dict[str, str]) -> None:
        changed = [text for name, text in statements.items() if self._statements.get(name) != text]
        self.db.execute("".join(changed))
        self._statements |= statements


class ConnectionPool:
    """Connections with the views and macros, which take longer to define than most queries do."""

    # What `warm_up_first` started, until a pool is made.
    _first: ClassVar[list[Future[Tables]]] = []

    def __init__(self) -> None:
        self._idle: list[Tables | Future[Tables]] = [*self._first]
        self._first.clear()

    @classmethod
    def warm_up_first(cls) -> None:
        """`warm_up` for the next pool, so that a process can import the rest of irwh meanwhile."""
        cls._first.append(_start_connection())

    def warm_up(self) -> None:
        """Start to make a connection on another thread, if none is idle."""
        if not self._idle:
            self._idle.append(_start_connection())

    def take(self) -> Tables:
        try:
            idle = self._idle.pop()
        except IndexError:
            return Tables(open_database())
        return idle.result() if isinstance(idle, Future) else idle

    def give_back(self, connection: Tables) -> None:
        connection.free_memory()
        self._idle.append(connection)


def _start_connection() -> Future[Tables]:
    thread = ThreadPoolExecutor(1)
    # Read here, since the other thread would wait for the interpreter's lock after each file.
    definitions()
    connection = thread.submit(lambda: Tables(open_database()))
    thread.shutdown(wait=False)
    return connection


def _stored_statement(table: Table, files: Sequence[Path], is_current_format: bool) -> str:
    """Make `stored.NAME` read these files."""
    scan = text_scan if table.long_text else parquet_scan
    if not files:
        query = table.no_rows
    elif is_current_format:
        query = f"from {scan(files)}"
    else:
        query = table.with_all_columns(scan(files, "union_by_name = true"))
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
