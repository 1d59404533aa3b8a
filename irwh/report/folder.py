"""A run's result folder: the original tool's four files, and the manifest."""

import json
import shutil
import tempfile
from pathlib import Path

from irwh.errors import IrwhError
from irwh.resources import sql_file
from irwh.store.db import Connection, Parameters, literal, value
from irwh.store.focus import pieces
from irwh.summarise.materialise import materialise

# Rows are sorted in memory, so a large run is written a range of items at a time.
PIECE_TRIALS = 25_000
MANIFEST = "manifest.json"
_ROWS = {"results.jsonl": "report/folder_results", "per_item_summary.jsonl": "report/folder_items"}


def write_folder(db: Connection, run_id: str, output_root: Path) -> Path:
    """Write `output_root/run_id/` from the views. Each file is replaced whole or not at all."""
    folder = output_root / run_id
    if folder.name != run_id or run_id == "..":
        raise IrwhError(f'The run id "{run_id}" cannot be the name of a folder.')
    folder.mkdir(parents=True, exist_ok=True)
    materialise(db, "contrasts")
    run = {"run_id": run_id}
    documents = {
        "config.json": value(db, "select config from runs where run_id = $run_id", run),
        "aggregate_summary.json": value(db, sql_file("report/folder_aggregates"), run),
        MANIFEST: value(db, "select manifest from manifests where run_id = $run_id", run),
    }
    texts = {
        name: (json.dumps(json.loads(document), indent=2, ensure_ascii=False) + "\n").encode()
        for name, document in documents.items()
    }
    is_complete = json.loads(texts["aggregate_summary.json"])["n_missing"] == 0
    stale = {} if is_complete and _has_rows(folder, texts[MANIFEST]) else _ROWS
    with tempfile.TemporaryDirectory(prefix=".irwh-", dir=folder) as scratch:
        for piece in pieces(db, run_id, PIECE_TRIALS) if stale else ():
            for name, query in stale.items():
                _append(db, sql_file(query), piece, Path(scratch, name))
        for name, text in texts.items():
            Path(scratch, name).write_bytes(text)
        for name in (*stale, *texts):
            Path(scratch, name).replace(folder / name)
    return folder


def _has_rows(folder: Path, manifest: bytes) -> bool:
    """Whether the rows are as they were left with this manifest, which counts every response."""
    try:
        written_at = (folder / MANIFEST).stat().st_mtime_ns
        return (folder / MANIFEST).read_bytes() == manifest and all(
            (folder / name).stat().st_mtime_ns <= written_at for name in _ROWS
        )
    except FileNotFoundError:
        return False


def _append(db: Connection, query: str, piece: Parameters, file: Path) -> None:
    target = file.with_suffix(".more") if file.exists() else file
    db.execute(f"copy ({query}) to {literal(target)} (format json)", piece)
    if target != file:
        with target.open("rb") as source, file.open("ab") as whole:
            shutil.copyfileobj(source, whole, 2**20)
        target.unlink()
