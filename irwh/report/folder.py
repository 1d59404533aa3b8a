"""A run's result folder: the original tool's four files, and the manifest."""

import json
import shutil
import tempfile
from pathlib import Path

from irwh.errors import IrwhError
from irwh.resources import sql_file
from irwh.store.db import Connection, literal, rows, value
from irwh.summarise.materialise import materialise

# Rows are sorted in memory, so a large run is written a range of items at a time.
CHUNK_TRIALS = 50_000
_ITEMS = """
    select * replace (number_or_text(difficulty) as difficulty)
    from per_item_summary
    where run_id = $run_id and item_index between $first and $last
    order by item_index, repeat_idx
"""


def write_folder(db: Connection, run_id: str, output_root: Path) -> Path:
    """Write `output_root/run_id/` from the views. Each file is replaced whole or not at all."""
    folder = output_root / run_id
    if folder.name != run_id or run_id == "..":
        raise IrwhError(f'The run id "{run_id}" cannot be the name of a folder.')
    folder.mkdir(parents=True, exist_ok=True)
    materialise(db, "contrasts")
    [run] = rows(db, "select config, n_items, repeats from runs where run_id = ?", [run_id])
    n_conditions = value(db, "select count(*) from conditions where run_id = ?", [run_id])
    step = max(1, CHUNK_TRIALS // (n_conditions * run["repeats"]))
    chunks = [
        {"run_id": run_id, "first": first, "last": first + step - 1}
        for first in range(0, run["n_items"], step)
    ]
    documents = {
        "config.json": run["config"],
        "aggregate_summary.json": value(
            db, sql_file("report/folder_aggregates"), {"run_id": run_id}
        ),
        "manifest.json": value(db, "select manifest from manifests where run_id = ?", [run_id]),
    }
    with tempfile.TemporaryDirectory(prefix=".irwh-", dir=folder) as scratch:
        _write_lines(db, sql_file("report/folder_results"), chunks, Path(scratch, "results.jsonl"))
        _write_lines(db, _ITEMS, chunks, Path(scratch, "per_item_summary.jsonl"))
        for name, document in documents.items():
            text = json.dumps(json.loads(document), indent=2, ensure_ascii=False)
            Path(scratch, name).write_text(text + "\n", encoding="utf-8")
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)
    return folder


def _write_lines(db: Connection, query: str, chunks: list[dict[str, object]], file: Path) -> None:
    later = file.with_suffix(".more")
    for chunk in chunks:
        target = later if file.exists() else file
        db.execute(f"copy ({query}) to {literal(target)} (format json)", chunk)
        if target == later:
            with later.open("rb") as source, file.open("ab") as whole:
                shutil.copyfileobj(source, whole, 2**20)
            later.unlink()
