"""Export: each table and view as one Parquet file."""

import tempfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pyarrow as pa

from irwh.errors import InputError
from irwh.score.result_texts import ORDER, TEXT_COLUMNS, result_texts
from irwh.store.db import Connection, literal, value
from irwh.store.exports import INDEX, BundleIndex, ExportIndex, read_index
from irwh.store.files import file_sha256
from irwh.store.location import holds_parts
from irwh.store.parquet import FileWriter, query_batches, schema_of
from irwh.store.schema import fact_tables, tables
from irwh.store.views import compute_once, views

# The grader's own steps. They would read every response again, and `results` has what they hold.
SKIPPED = (
    *("answers", "cases", "rule_grades", "built_in_grades", "computed_grades", "ungraded_trials"),
    *("grades", "trial_cases", "trial_labels", "reviewable_trials", "sampled_trials"),
    *("outcome_values", "counted_trials"),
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


def table_queries(db: Connection, with_views: bool, only_listed: bool = False) -> dict[str, str]:
    """The tables, and if asked all views or those listed for users, each with its query."""
    extra = _described(db, only_listed) if with_views else []
    return {name: f"from {name}" for name in [*fact_tables(), *extra] if name not in SKIPPED}


def write_export(
    db: Connection,
    folder: Path,
    queries: Mapping[str, str],
    bundle: BundleIndex | None = None,
    documents: Mapping[str, str] | None = None,
) -> dict[str, int]:
    """Write each query as NAME.parquet, and a bundle's `documents`. Gives the row counts."""
    documents = documents or {}
    outdated = _replaceable_files(folder, documents)
    outdated += [folder / f"{name}.parquet" for name in _described(db)]
    compute_once(db, *(name for name in queries if name in views()))
    folder.mkdir(parents=True, exist_ok=True)
    # All files are written before any is replaced, so a failure leaves an earlier export whole.
    with tempfile.TemporaryDirectory(prefix=".irwh-", dir=folder) as scratch:
        files = {name: Path(scratch, f"{name}.parquet") for name in queries}
        counts = {name: _write(db, name, queries[name], file) for name, file in files.items()}
        for name, text in documents.items():
            Path(scratch, name).write_bytes(text.encode())
        if bundle:
            hashes = {name: file_sha256(Path(scratch, name)) for name in documents}
            bundle = replace(bundle, documents=hashes)
        hashes = {file.name: file_sha256(file) for file in files.values()}
        ExportIndex(hashes, bundle=bundle).write(folder)
        for file in outdated:
            file.unlink(missing_ok=True)
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)
    return counts


def _described(db: Connection, only_listed: bool = False) -> list[str]:
    described = db.execute("select name, stage from descriptions").fetchall()
    return [name for name, stage in described if stage or not only_listed]


def _replaceable_files(folder: Path, new_documents: Collection[str]) -> list[Path]:
    """The files of an earlier export. A document that someone wrote or edited is never replaced."""
    earlier = ExportIndex({})
    # A damaged index is mended by exporting again.
    with suppress(InputError, FileNotFoundError):
        earlier = read_index(folder)
    unedited = [
        name
        for name, sha256 in earlier.documents.items()
        if (folder / name).is_file() and file_sha256(folder / name) == sha256
    ]
    for name in new_documents:
        if name not in unedited and (folder / name).exists():
            raise InputError(
                f"{folder / name} is not as irwh wrote it, and the bundle would replace it. Move "
                "it, or name another folder."
            )
    parquet = [name for name in earlier.sha256 if name.endswith(".parquet")]
    return [folder / name for name in [*parquet, *unedited]]


def _write(db: Connection, name: str, query: str, file: Path) -> int:
    if name == "results":
        return _write_results(db, file)
    if name in tables() and (long_text := tables()[name].long_text):
        relation = db.sql(query)
        with FileWriter(file, schema_of(relation), long_text) as writer:
            for batch in query_batches(relation):
                writer.write(batch)
        return writer.n_rows
    options = "format parquet, compression zstd, compression_level 1"
    return int(value(db, f"copy ({query}) to {literal(file)} ({options})"))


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
