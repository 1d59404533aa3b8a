"""The tables, as `sql/tables/` declares them."""

import re
from dataclasses import dataclass
from functools import cache

from irwh.resources import SQL
from irwh.store.declarations import Declaration, read_declaration

_STUDY_MARK = "\n-- In a study:\n"


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: dict[str, str]
    key: tuple[str, ...]
    # Every row of a part has one value in this column, so a run reads only its own parts.
    partition: str | None
    long_text: tuple[str, ...]
    # Below 1 is quicker, and loses little where most of the text is copies, as in prompts.
    zstd_level: int
    # A cache can be deleted at any time, and is never exported.
    is_cache: bool
    # The stage under which `irwh sql` lists it, if it is meant for users.
    stage: str | None
    # The query for the rows that belong to the runs in `stored.open_runs`.
    in_study: str

    @property
    def no_rows(self) -> str:
        """A query with the table's columns and no rows."""
        nulls = ", ".join(f'null::{kind} as "{name}"' for name, kind in self.columns.items())
        return f"select {nulls} where false"

    def with_all_columns(self, scan: str) -> str:
        """A query on a scan of older files, with nulls for the columns that they lack."""
        return f"({self.no_rows}) union all by name from {scan}"


@cache
def tables() -> dict[str, Table]:
    declared = {file.stem: read_declaration(file) for file in sorted(SQL.glob("tables/*.sql"))}
    return {
        name: _table(own, declared[own.settings.get("columns of", name)])
        for name, own in declared.items()
    }


def fact_tables() -> list[str]:
    return [name for name, table in tables().items() if not table.is_cache]


def _table(own: Declaration, with_columns: Declaration) -> Table:
    """DuckDB's parser would add 50 ms to every command, so a test compares this with it."""
    statement, _, in_study = own.sql.partition(_STUDY_MARK)
    key = re.search(r"primary key \((.*?)\)", statement)
    assert key, f"{own.name} needs a primary key"
    assert in_study, f"{own.name} must say which of its rows belong to a study"
    column_lines = with_columns.sql.partition("primary key")[0]
    return Table(
        name=own.name,
        description=own.description,
        columns=dict(re.findall(r"(?m)^    (\w+) (.+?),(?: +--.*)?$", column_lines)),
        key=tuple(key[1].split(", ")),
        partition=own.settings.get("partition"),
        long_text=own.names("long text"),
        zstd_level=int(own.settings.get("zstd level", 1)),
        is_cache="cache" in own.settings,
        stage=own.settings.get("listed"),
        in_study=in_study,
    )
