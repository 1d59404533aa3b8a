"""Export: each table and view as one Parquet file."""

import json
import tempfile
from pathlib import Path

from irwh.errors import InputError
from irwh.store.db import Connection, parquet_scan, value
from irwh.store.focus import pieces
from irwh.store.parts import write_parquet
from irwh.store.schema import tables
from irwh.store.snapshot import FORMAT, NAME, file_sha256

INDEX = "export.json"
# The grader's inputs. They would read every response twice more, and `results` has what they hold.
SKIPPED = ("answers", "cases")
PIECE_TRIALS = 100_000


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
    names = [name for name in described if name in tables() or (with_views and name not in SKIPPED)]
    folder.mkdir(parents=True, exist_ok=True)
    db.execute("set preserve_insertion_order = false")
    counts, sums = {}, {}
    # All files are written before any is replaced, so a failure leaves an earlier export whole.
    with tempfile.TemporaryDirectory(prefix=".irwh-", dir=folder) as scratch:
        for name in names:
            file = Path(scratch, f"{name}.parquet")
            write = _write_results if name == "results" else _write_whole
            counts[name] = write(db, name, file)
            sums[file.name] = file_sha256(file)
        index = json.dumps({"format": FORMAT, "sha256": sums}, indent=2)
        (folder / INDEX).write_text(index + "\n", encoding="utf-8")
        for name in described:
            (folder / f"{name}.parquet").unlink(missing_ok=True)
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)
    return counts


def _write_whole(db: Connection, name: str, file: Path) -> int:
    return write_parquet(db, f"from {name}", file)


def _write_results(db: Connection, name: str, file: Path) -> int:
    """Joining every trial to its texts at once would spill them all, so many go in pieces."""
    if value(db, "select count(*) from trials") <= PIECE_TRIALS:
        return _write_whole(db, name, file)
    query = f"from {name} where run_id = $run_id and item_index between $first and $last"
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        written: list[Path] = []
        for (run_id,) in db.execute("select run_id from runs order by all").fetchall():
            for piece in pieces(db, run_id, PIECE_TRIALS):
                written.append(Path(scratch, f"{len(written)}.parquet"))
                write_parquet(db, query, written[-1], piece)
        return write_parquet(db, f"from {parquet_scan(written)}", file)
