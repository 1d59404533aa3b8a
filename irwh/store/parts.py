"""Writing Parquet parts."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from irwh.store.db import Connection, Parameters, literal, value
from irwh.store.snapshot import Part, file_sha256, publish, scratch_path

# Small row groups bound the memory of writing long texts, and let a lookup skip most of a part.
PARQUET = "format parquet, compression zstd, compression_level 1, row_group_size 8192"


@dataclass(frozen=True)
class Draft:
    """A part that is written but not yet in the warehouse."""

    table: str
    partition: str | None
    file: Path
    rows: int


def write_parquet(db: Connection, query: str, file: Path, parameters: Parameters = None) -> int:
    """Write a query's rows, and count them."""
    return int(value(db, f"copy ({query}\n) to {literal(file)} ({PARQUET})", parameters))


def place(root: Path, draft: Draft) -> Part:
    """Move a draft among the warehouse's tables. It counts once the snapshot lists it."""
    file = Path(shutil.move(draft.file, scratch_path(root, ".parquet")))
    path = f"tables/{draft.table}/{file_sha256(file)[:32]}.parquet"
    size = file.stat().st_size
    publish(file, root / path)
    return Part(draft.table, draft.partition, path, draft.rows, size)
