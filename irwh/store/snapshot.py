"""The snapshot: the one file that says which parts and journals make up the warehouse."""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from irwh.errors import InputError

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT = 1
NAME = "snapshot.json"


@dataclass(frozen=True)
class Part:
    """A Parquet file, named for its SHA-256, or a journal. `path` is from the warehouse's root."""

    table: str
    partition: str | None
    path: str
    rows: int = 0
    size: int = 0


@dataclass
class Snapshot:
    parts: list[Part] = field(default_factory=list)
    journals: list[Part] = field(default_factory=list)
    # Parts that compaction replaced, and when. Open connections may still be reading them.
    retired: dict[str, float] = field(default_factory=dict)

    def add(self, parts: Collection[Part]) -> None:
        self.parts += parts
        for part in parts:
            self.retired.pop(part.path, None)

    def retire(self, parts: Collection[Part]) -> None:
        self.parts = [part for part in self.parts if part not in parts]
        self.retired |= {part.path: time.time() for part in parts}


def read_snapshot(root: Path) -> Snapshot:
    # Looked at first: a warehouse that is being made gets its snapshot before any table.
    has_tables = (root / "tables").is_dir()
    try:
        stored = json.loads((root / NAME).read_bytes())
        if stored["format"] > FORMAT:
            raise InputError(
                f"{root} has warehouse format {stored['format']}, and this irwh reads format "
                f"{FORMAT}. Upgrade irwh."
            )
        return Snapshot(
            [Part(**part) for part in stored["parts"]],
            [Part(**journal) for journal in stored["journals"]],
            stored["retired"],
        )
    except FileNotFoundError:
        if has_tables:
            raise InputError(
                f"{root} has a tables folder but no {NAME}. Restore that file from a backup, "
                "or name another folder with --warehouse."
            ) from None
        return Snapshot()
    except NotADirectoryError:
        raise InputError(f"{root} is not a folder. Name one with --warehouse.") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{root / NAME} is damaged ({error}). Restore it from a backup.") from None


def lock(root: Path, name: str) -> "BaseFileLock":
    """A lock between processes. The system frees it when its holder dies."""
    from filelock import FileLock

    return FileLock(root / "locks" / f"{name}.lock", thread_local=False)


@contextmanager
def editing(root: Path) -> Iterator[Snapshot]:
    """Change the snapshot: readers see all of the change or none of it."""
    with lock(root, "snapshot"):
        snapshot = read_snapshot(root)
        if not (root / NAME).exists():
            _write(root, snapshot)
        yield snapshot
        _write(root, snapshot)


def _write(root: Path, snapshot: Snapshot) -> None:
    stored = {
        "format": FORMAT,
        "parts": [vars(part) for part in snapshot.parts],
        "journals": [vars(journal) for journal in snapshot.journals],
        "retired": snapshot.retired,
    }
    draft = scratch_path(root, ".json")
    try:
        draft.write_text(json.dumps(stored), encoding="utf-8")
        publish(draft, root / NAME)
    finally:
        draft.unlink(missing_ok=True)


def scratch_path(root: Path, suffix: str) -> Path:
    """A new name on the warehouse's own file system, so that a rename can publish it."""
    (root / "tmp").mkdir(parents=True, exist_ok=True)
    return root / "tmp" / f"{uuid.uuid4().hex}{suffix}"


def publish(draft: Path, path: Path) -> None:
    """Put a finished file in place, so that not even a power cut leaves half of it there."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(path)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
