"""Defining the tables and views of `sql/` on a connection."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from irwh.resources import SQL
from irwh.store.db import Connection, literal, parquet_scan
from irwh.store.schema import Table

STAGES = ("load", "plan", "fetch", "score", "summarise", "report")
_VIEW = re.compile(r"^((?:--.*\n)*)create view (\w+) as\b", re.MULTILINE)
_DEFINES = re.compile(r"^create (view|macro) ", re.MULTILINE)


def view_statement(name: str, description: str, query: str) -> str:
    # Binding every view as it is made would take longer than most commands do.
    return (
        f"create or replace view {name} with (defer_binding) as {query}\n;"
        f"comment on view {name} is {literal(description)};"
    )


def table_statement(table: Table, files: Sequence[Path], has_journal: bool = False) -> str:
    """The view that stands for a table: its parts, and the journal rows not yet in one."""
    sources = [f"select * from {parquet_scan(files)}" if files else table.no_rows]
    if has_journal:
        sources.append(f"select * from journal.{table.name}")
    return view_statement(table.name, table.description, " union all ".join(sources))


@cache
def definitions() -> str:
    """Every view and macro in `sql/`, by stage and then by path. Other files there are queries."""
    files = [file for stage in STAGES for file in sorted((SQL / stage).rglob("*.sql"))]
    script = "\n".join(filter(_DEFINES.search, (file.read_text("utf-8") for file in files)))
    comments = [
        f"comment on view {name} is {literal(' '.join(re.findall(r'^-- ?(.*)', lead, re.M)))};"
        for lead, name in _VIEW.findall(script)
    ]
    return "\n".join([_VIEW.sub(r"create view \2 with (defer_binding) as", script), *comments])


def define_views(db: Connection) -> None:
    """Add every view and macro to a connection that has the tables."""
    db.execute(definitions())
