"""Export: each table and view as one Parquet file."""

import tempfile
from itertools import islice
from pathlib import Path

import pyarrow as pa

from irwh.errors import InputError
from irwh.score.result_texts import ORDER, TEXT_COLUMNS, result_texts
from irwh.store.db import Connection, literal, value
from irwh.store.exports import INDEX, ExportIndex
from irwh.store.files import file_sha256
from irwh.store.location import holds_parts
from irwh.store.parquet import FileWriter, query_batches, schema_of
from irwh.store.schema import fact_tables, tables
from irwh.store.views import compute_once, views

# The grader's own steps. They would read every response again, and `results` has what they hold.
SKIPPED = (
    *("answers", "cases", "rule_grades", "built_in_grades", "computed_grades", "ungraded_trials"),
    *("grades", "trial_cases", "trial_labels", "reviewable_trials", "sampled_trials"),
)


def check_destination(folder: Path, warehouse: Path) -> Path:
    """Refuse a folder in which an export could overwrite anything but an earlier export."""
    if holds_parts(folder) or folder.resolve() == warehouse:
        raise InputError(f"{folder} is a warehouse. Export to another folder.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to export to.")
    if not (folder / INDEX).exists() and (others := sorted(folder.glob("*.parquet"))):
        raise InputError(
            f"{folder} holds {others[0].name}, which irwh did not export. Name another."
        )
    return folder


def write_export(db: Connection, folder: Path, with_views: bool) -> dict[str, int]:
    """Write the connection's tables, and views if asked. Gives each one's row count."""
    described = [name for (name,) in db.execute("select name from descriptions").fetchall()]
    names = [name for name in described if name not in SKIPPED] if with_views else fact_tables()
    compute_once(db, *(name for name in names if name in views()))
    folder.mkdir(parents=True, exist_ok=True)
    counts, sums = {}, {}
    # All files are written before any is replaced, so a failure leaves an earlier export whole.
    with tempfile.TemporaryDirectory(prefix=".irwh-", dir=folder) as scratch:
        for name in names:
            file = Path(scratch, f"{name}.parquet")
            counts[name] = _write(db, name, file)
            sums[file.name] = file_sha256(file)
        ExportIndex(sums).write(folder)
        for name in described:
            (folder / f"{name}.parquet").unlink(missing_ok=True)
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)
    return counts


def _write(db: Connection, name: str, file: Path) -> int:
    if name == "results":
        return _write_results(db, file)
    if name in tables() and (long_text := tables()[name].long_text):
        relation = db.sql(f"from {name}")
        with FileWriter(file, schema_of(relation), long_text) as writer:
            for batch in query_batches(relation):
                writer.write(batch)
        return writer.n_rows
    options = "format parquet, compression zstd, compression_level 1"
    return int(value(db, f"copy (from {name}) to {literal(file)} ({options})"))


def _write_results(db: Connection, file: Path) -> int:
    """The long texts are added outside DuckDB, which would hold thousands of them at a time."""
    texts = result_texts(db, value(db, "select list(run_id) from runs") or [])
    with FileWriter(file, schema_of(db.sql("from results")), TEXT_COLUMNS) as writer:
        others = f"select * exclude ({', '.join(TEXT_COLUMNS)}) from results order by {ORDER}"
        for batch in query_batches(db.sql(others)):
            columns = zip(*islice(texts, len(batch)), strict=True)
            for name, column in zip(TEXT_COLUMNS, columns, strict=True):
                batch = batch.append_column(name, pa.array(column, pa.string()))
            writer.write(batch)
    return writer.n_rows
