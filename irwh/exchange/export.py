"""Export: each table and view as one Parquet file."""

import json
import tempfile
from pathlib import Path

from irwh.errors import InputError
from irwh.store.db import Connection
from irwh.store.parts import write_parquet
from irwh.store.schema import tables
from irwh.store.snapshot import FORMAT, NAME, file_sha256

INDEX = "export.json"


def check_destination(folder: Path, warehouse: Path) -> None:
    """Refuse a folder in which an export could overwrite anything but an earlier export."""
    if (folder / NAME).exists() or folder.resolve() == warehouse:
        raise InputError(f"{folder} is a warehouse. Export to another folder.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to export to.")
    if not (folder / INDEX).exists() and (others := sorted(folder.glob("*.parquet"))):
        raise InputError(
            f"{folder} holds {others[0].name}, which irwh did not export. Name another."
        )


def write_export(db: Connection, folder: Path, with_views: bool) -> dict[str, int]:
    """Write the connection's tables, and views if asked. Gives each one's row count."""
    described = [name for (name,) in db.execute("select name from descriptions").fetchall()]
    names = [name for name in described if with_views or name in tables()]
    folder.mkdir(parents=True, exist_ok=True)
    db.execute("set preserve_insertion_order = false")
    counts, sums = {}, {}
    # All files are written before any is replaced, so a failure leaves an earlier export whole.
    with tempfile.TemporaryDirectory(prefix=".irwh-", dir=folder) as scratch:
        for name in names:
            file = Path(scratch, f"{name}.parquet")
            counts[name] = write_parquet(db, f"from {name}", file)
            sums[file.name] = file_sha256(file)
        index = json.dumps({"format": FORMAT, "sha256": sums}, indent=2)
        (folder / INDEX).write_text(index + "\n", encoding="utf-8")
        for name in described:
            (folder / f"{name}.parquet").unlink(missing_ok=True)
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)
    return counts
