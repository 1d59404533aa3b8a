"""The views of `sql/views/` and the macros of `sql/macros/`."""

import re
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from irwh.hashing import text_sha256
from irwh.resources import PACKAGE, SQL
from irwh.store.db import Connection, literal, value
from irwh.store.declarations import read_declaration

VIEWS_AT_ONCE = 2
_MACRO_NEEDS = re.compile(r"-- needs: (\w+)\ncreate macro (\w+)")


@dataclass(frozen=True)
class View:
    name: str
    description: str
    query: str
    # The stage under which `irwh sql` lists it, if it is meant for users.
    stage: str | None
    # The views that `compute_once` must visit before this one.
    needs: tuple[str, ...]
    is_computed_once: bool
    # The view whose columns' descriptions hold for this one too.
    columns_of: str | None


@cache
def views() -> dict[str, View]:
    return {
        each.name: View(
            each.name,
            each.description,
            each.sql,
            each.settings.get("listed"),
            each.names("needs"),
            "computed once" in each.settings,
            each.settings.get("columns of"),
        )
        for each in map(read_declaration, sorted(SQL.glob("views/*/*.sql")))
    }


@cache
def macros() -> str:
    """In the order of their files' numbers, since a macro can use only those before it."""
    versions = (
        f"create macro checker_version() as '{checker_version()}';"
        f"create macro rules_version() as '{rules_version()}';"
    )
    return versions + _joined(SQL.glob("macros/*.sql"))


@cache
def checker_version() -> str:
    """A hash of the checker's code. Verdicts of any other version are ignored."""
    return _version(_joined(PACKAGE.glob("score/check/*.py")))


@cache
def rules_version() -> str:
    """A hash of all that decides a built-in score: the SQL rules and the checker."""
    files = [*SQL.glob("macros/2*.sql"), *SQL.glob("views/score/*.sql"), SQL / "tables/grades.sql"]
    files += [SQL / "tables/outcome_values.sql", SQL / "queries/outcomes/new_values.sql"]
    return _version(_joined(files) + checker_version())


def view_statement(name: str, description: str, query: str) -> str:
    # Binding every view as it is made would take longer than most commands do.
    return (
        f"create or replace view {name} with (defer_binding) as {query}\n;"
        f"comment on view {name} is {literal(description)};"
    )


def compute_once(db: Connection, *names: str) -> None:
    """Make these views quick to read again, by keeping their rows and those of what they need.

    Only for a connection whose tables no longer change. No view's rows change, and a second call
    costs nothing.
    """
    done = _computed_tables(db)
    needs: dict[str, set[str]] = {}
    wanted = set(names) - done
    while wanted:
        name = wanted.pop()
        needs[name] = set(views()[name].needs) - done
        wanted |= needs[name] - needs.keys()
    order = TopologicalSorter(needs)
    order.prepare()
    # Planning a query takes one thread, and for a small run that is most of the time.
    with ExitStack() as cursors, ThreadPoolExecutor(VIEWS_AT_ONCE) as pool, ExitStack() as on_error:
        running: set[Future[str]] = set()
        ready: list[str] = []
        while order.is_active():
            # The view that the longest chain of others waits for goes first.
            ready = sorted(
                [*ready, *order.get_ready()], key=lambda name: _longest_chain_after(name, needs)
            )
            while ready and len(running) < VIEWS_AT_ONCE:
                cursor = cursors.enter_context(db.cursor())
                running.add(pool.submit(_keep_rows, cursor, views()[ready.pop()]))
                # So that Ctrl-C does not wait for a long query.
                on_error.callback(cursor.interrupt)
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            order.done(*(each.result() for each in finished))
        on_error.pop_all()


def _longest_chain_after(name: str, needs: dict[str, set[str]]) -> int:
    later = [other for other, needed in needs.items() if name in needed]
    return max((1 + _longest_chain_after(other, needs) for other in later), default=0)


def compute_statistics_of(db: Connection, query: str) -> None:
    """`compute_once` for the views and macros that a query names, if they build on contrasts.

    They read the same views many times over, and DuckDB would plan those anew each time.
    """
    words = set(re.findall(r"\w+", query.lower()))
    of_macros = [need for need, macro in _MACRO_NEEDS.findall(macros()) if macro in words]
    compute_once(db, *of_macros, *filter(_depends_on_contrasts, words & views().keys()))


def _depends_on_contrasts(name: str) -> bool:
    return name == "contrast_designs" or any(map(_depends_on_contrasts, views()[name].needs))


def _keep_rows(db: Connection, view: View) -> str:
    if view.is_computed_once:
        db.execute(
            f"create table computed.{view.name} as from main.{view.name};"
            + view_statement(view.name, view.description, f"from computed.{view.name}")
        )
    return view.name


def drop_computed(db: Connection) -> str:
    """Drop all working tables. Gives the statements that undo `compute_once` for the views."""
    if computed := _computed_tables(db):
        db.execute("drop schema computed cascade; create schema computed;")
    kept = [views()[name] for name in computed if name in views()]
    return "".join(view_statement(view.name, view.description, view.query) for view in kept)


def _computed_tables(db: Connection) -> set[str]:
    query = "select list(table_name) from duckdb_tables() where schema_name = 'computed'"
    return set(value(db, query) or ())


def _joined(files: Iterable[Path]) -> str:
    return "\n".join(file.read_text("utf-8") for file in sorted(files))


def _version(code: str) -> str:
    return text_sha256(code)[:12]
