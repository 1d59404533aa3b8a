"""Defining the tables and views of `sql/` on a connection."""

import hashlib
import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from irwh.resources import PACKAGE, SQL
from irwh.store.custom import custom_scores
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
def checker_version() -> str:
    """A hash of the checker's code. Verdicts of any other version are ignored."""
    files = sorted((PACKAGE / "score" / "check").glob("*.py"))
    code = "".join(file.read_text("utf-8") for file in files)
    return hashlib.sha256(code.encode()).hexdigest()[:12]


@cache
def definitions() -> str:
    """Every view and macro in `sql/`, by stage and then by path. Other files there are queries."""
    files = [file for stage in STAGES for file in sorted((SQL / stage).rglob("*.sql"))]
    script = "\n".join(filter(_DEFINES.search, (file.read_text("utf-8") for file in files)))
    comments = [
        f"comment on view {name} is {literal(' '.join(re.findall(r'^-- ?(.*)', lead, re.M)))};"
        for lead, name in _VIEW.findall(script)
    ]
    version = f"create macro checker_version() as '{checker_version()}';"
    deferred = _VIEW.sub(r"create view \2 with (defer_binding) as", script)
    return "\n".join([version, deferred, *comments])


def define_views(db: Connection, run_ids: Collection[str] | None = None) -> None:
    """Add every view and macro to a connection that has the tables."""
    db.execute(definitions())
    description = "One row per answered trial of a run with a user's evaluator: its decision."
    db.execute(view_statement("custom_scores", description, custom_scores(db, run_ids)))
