"""The datasets that can be named: those of the catalog, and those loaded."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from irwh.errors import InputError, suggest
from irwh.resources import DATA, sql_file
from irwh.store.db import Connection, Row, rows, value

CORPORA = Path("trs", "corpora")


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    file: str
    n_rows: int
    # The rest is for downloads. An entry without them ships with irwh.
    repository: str | None = None
    n_bytes: int = 0
    sha256: str = ""

    @property
    def path(self) -> Path:
        """The copy on this machine, or else where a download goes."""
        if self.repository is None:
            return DATA / self.file
        here, checkout = "data" / CORPORA / self.file, DATA / CORPORA / self.file
        return checkout if checkout.is_file() and not here.is_file() else here


@cache
def entries() -> dict[str, Entry]:
    listed = json.loads((DATA / "datasets.json").read_text(encoding="utf-8"))
    return {name: Entry(name, **entry) for name, entry in listed.items()}


def find_loaded(db: Connection, name: str) -> Row:
    """The row of `datasets` for `name` or `name@checksum-prefix`."""
    versions = rows(db, "from datasets order by loaded_at desc")
    if found := [row for row in versions if row["name"] == name]:
        return found[0]
    label, _, prefix = name.rpartition("@")
    if found := [row for row in versions if row["name"] == label]:
        matching = [row for row in found if row["checksum"].startswith(prefix.lower())]
        if len(matching) == 1:
            return matching[0]
        choices = ", ".join(f"{label}@{row['checksum'][:12]}" for row in found)
        raise InputError(f'"{name}" does not name one version. Choose from: {choices}.')
    if name in entries():
        raise InputError(f'"{name}" is not loaded yet. Run: irwh load {name}')
    if name == "generic-jsonl" or re.search(r"[/\\]|\.(jsonl?|[ct]sv|gz|xlsx|parquet)$", name):
        raise InputError(f'No dataset "{name}". Give a file that exists, as data_path in a config.')
    names = [*entries(), *(row["name"] for row in versions)]
    raise InputError(f'No dataset "{name}". {suggest(name, names)} A file goes in data_path.')


def list_datasets(db: Connection) -> list[Row]:
    """Each loaded version, and then the catalog's entries that are not loaded."""
    loaded = rows(db, sql_file("load/versions"))
    names = {row["name"] for row in loaded}
    return loaded + [
        {
            "name": entry.name,
            "state": "on disk" if entry.path.is_file() else "to download",
            "version": None,
            "n_rows": entry.n_rows,
            "n_with_insight": None,
            "n_dropped": None,
            "source": entry.description,
        }
        for entry in entries().values()
        if entry.name not in names
    ]


def sample_rows(db: Connection, checksum: str, n_rows: int = 3) -> list[Row]:
    """The first problems of a dataset version."""
    return rows(db, sql_file("load/sample"), {"checksum": checksum, "n_rows": n_rows})


def is_stored(db: Connection, checksum: str, n_rows: int) -> bool:
    """A version that `loads` lists may have lost its problems, if they were dropped as damaged."""
    query = "select count(*) from problems where dataset_checksum = ?"
    return bool(value(db, query, [checksum]) >= n_rows)
