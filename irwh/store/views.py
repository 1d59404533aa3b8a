"""Defining the tables and views of `sql/` on a connection."""

import hashlib
import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from irwh.resources import PACKAGE, SQL
from irwh.store.custom import custom_scores
from irwh.store.db import Connection, literal, parquet_scan
from irwh.store.schema import Table

Stage = Literal["load", "plan", "fetch", "score", "summarise", "report"]
STAGES: tuple[Stage, ...] = get_args(Stage)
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
def rules_version() -> str:
    """A hash of all that decides a built-in score: the SQL rules and the checker."""
    return hashlib.sha256((_script("score") + checker_version()).encode()).hexdigest()[:12]


@cache
def _script(stage: str) -> str:
    """A stage's views and macros, by path. Its other files are queries."""
    texts = (file.read_text("utf-8") for file in sorted((SQL / stage).rglob("*.sql")))
    return "\n".join(filter(_DEFINES.search, texts))


def definitions(through: Stage = "report") -> str:
    """The views and macros of the stages up to and including one."""
    script = "\n".join(map(_script, STAGES[: STAGES.index(through) + 1]))
    comments = [
        f"comment on view {name} is {literal(' '.join(re.findall(r'^-- ?(.*)', lead, re.M)))};"
        for lead, name in _VIEW.findall(script)
    ]
    versions = [
        f"create macro {version.__name__}() as '{version()}';"
        for version in (checker_version, rules_version)
    ]
    deferred = _VIEW.sub(r"create view \2 with (defer_binding) as", script)
    return "\n".join([*versions, deferred, *comments])


def define_views(
    db: Connection, run_ids: Collection[str] | None = None, through: Stage = "report"
) -> None:
    """Add the views and macros to a connection that has the tables."""
    db.execute(definitions(through))
    if STAGES.index(through) >= STAGES.index("score"):
        description = "One row per answered trial of a run with a user's evaluator: its decision."
        db.execute(view_statement("custom_scores", description, custom_scores(db, run_ids)))
