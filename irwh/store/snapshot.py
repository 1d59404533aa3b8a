"""The snapshot: an index of the parts that make up the warehouse, replaced whole on each change."""

import json
import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from irwh.errors import InputError
from irwh.store.files import publish, temporary_path
from irwh.store.locks import Lock
from irwh.store.schema import fact_tables, tables
from irwh.store.views import rules_version

FORMAT = 3
NAME = "snapshot.json"
HASH_DIGITS = 32
_PART_NAME = re.compile(rf"[0-9a-f]{{{HASH_DIGITS}}}\.parquet")


@dataclass(frozen=True)
class Part:
    """A Parquet file with rows of one table. `path` is from the warehouse's root.

    In a warehouse it is named for its SHA-256. `partition` is None if any value may be in it.
    """

    table: str
    partition: str | None
    path: str
    rows: int = 0
    size: int = 0


@dataclass
class Snapshot:
    format: int = FORMAT
    parts: list[Part] = field(default_factory=list)
    # Parts that others replaced, and when. Open connections may still be reading them.
    retired: dict[str, float] = field(default_factory=dict)

    def add(self, parts: Collection[Part]) -> None:
        self.parts += parts
        for part in parts:
            self.retired.pop(part.path, None)

    def retire(self, parts: Collection[Part]) -> None:
        gone = set(parts)
        self.parts = [part for part in self.parts if part not in gone]
        self.retired |= {part.path: time.time() for part in parts}

    def retire_cache(self) -> None:
        self.retire([part for part in self.parts if tables()[part.table].is_cache])


def table_folder(table: str) -> str:
    """Where a table's parts are. A cache holds for one version of the grading rules."""
    return f"cache/{rules_version()}/{table}" if tables()[table].is_cache else f"tables/{table}"


def check_format(found: int, where: Path) -> None:
    if found > FORMAT:
        raise InputError(
            f"{where} has warehouse format {found}, and this irwh reads up to format {FORMAT}. "
            "Upgrade irwh."
        )


def read_snapshot(root: Path) -> Snapshot:
    """One that is lost or unreadable reads as empty, which leaves every part unlisted."""
    try:
        stored = json.loads((root / NAME).read_bytes())
        check_format(stored["format"], root)
        parts = [Part(**part) for part in stored["parts"] if tables()[part["table"]]]
        return Snapshot(stored["format"], parts, dict(stored["retired"]))
    except NotADirectoryError:
        raise InputError(f"{root} is not a folder. Name one with --warehouse.") from None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return Snapshot()


def part_paths(root: Path, table: str) -> list[str]:
    """The parts that are in a table's folder, listed or not."""
    folder = table_folder(table)
    with suppress(FileNotFoundError):
        names = sorted(os.listdir(root / folder))  # noqa: PTH208
        return [f"{folder}/{name}" for name in names if _PART_NAME.fullmatch(name)]
    return []


def unlisted_parts(root: Path, snapshot: Snapshot) -> list[Part]:
    """Parts on disk that the snapshot does not know: it was lost, or an older one was restored."""
    known = {part.path for part in snapshot.parts} | snapshot.retired.keys()
    return [
        Part(table, None, path)
        for table in fact_tables()
        for path in part_paths(root, table)
        if path not in known
    ]


@contextmanager
def editing(root: Path) -> Iterator[Snapshot]:
    """Change the snapshot: readers see all of the change or none of it."""
    with Lock(root, "snapshot"):
        snapshot = read_snapshot(root)
        yield snapshot
        stored = {
            "format": snapshot.format,
            "parts": [vars(part) for part in snapshot.parts],
            "retired": snapshot.retired,
        }
        draft = temporary_path(root, ".json")
        try:
            draft.write_text(json.dumps(stored), encoding="utf-8")
            publish(draft, root / NAME)
        finally:
            draft.unlink(missing_ok=True)
