"""The tables' columns, keys and partitions, as `sql/tables/` declares them."""

import re
from dataclasses import dataclass, replace
from functools import cache

from irwh.resources import SQL


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: dict[str, str]
    key: tuple[str, ...]
    # Every row of a part has one value in this column, so a run reads only its own parts.
    partition: str | None

    @property
    def no_rows(self) -> str:
        """A query with the table's columns and no rows."""
        nulls = ", ".join(f'null::{kind} as "{name}"' for name, kind in self.columns.items())
        return f"select {nulls} where false"


def _parse(text: str) -> Table:
    found = re.search(r"create table (\w+) \(\n(.*)    primary key \((.*?)\)", text, re.DOTALL)
    assert found, "a table's file has one column a line, then its primary key"
    partition = re.search(r"^-- partition: (\w+)$", text, re.MULTILINE)
    return Table(
        name=found[1],
        description=" ".join(re.findall(r"^-- (?!partition:)(.*)$", text, re.MULTILINE)),
        columns=dict(re.findall(r"^    (\w+) (.+?),(?:  --.*)?$", found[2], re.MULTILINE)),
        key=tuple(found[3].split(", ")),
        partition=partition[1] if partition else None,
    )


@cache
def tables() -> dict[str, Table]:
    files = sorted((SQL / "tables").glob("*.sql"))
    found = {table.name: table for table in (_parse(file.read_text("utf-8")) for file in files)}
    alternates = replace(
        found["responses"],
        name="alternate_responses",
        description="One row per imported response whose key had one already. No view scores it.",
        key=(*found["responses"].key, "fetch_id"),
    )
    return found | {alternates.name: alternates}
