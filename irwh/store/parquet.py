"""Reading and writing Parquet in pieces that are sized by bytes.

DuckDB works on 2,048 rows at a time, which for long replies is hundreds of megabytes in each
thread. It never reads past the end of a row group, so small row groups keep every query small.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Self

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from irwh.store.schema import tables
from irwh.store.stored_urls import without_secrets

ROW_GROUP_BYTES = 8 * 2**20
# Before compression. A command reads only the parts that hold its rows, so they are kept small.
PART_BYTES = 128 * 2**20
# Few enough that a batch of the longest replies is still small.
BATCH_ROWS = 256
# For a table with no long text.
SHORT_BATCH_ROWS = 4096
MOST_OPEN_FILES = 64

Batches = Iterable[pa.RecordBatch]


def schema_of(relation: duckdb.DuckDBPyRelation) -> pa.Schema:
    """A query's columns as Arrow's, in which a JSON column stays one."""
    fields = relation.limit(0).to_arrow_table().schema
    return pa.schema(
        field.with_type(pa.json_()) if str(kind) == "JSON" else field
        for field, kind in zip(fields, relation.types, strict=True)
    )


@cache
def _arrow_types() -> dict[str, pa.DataType]:
    """By the names that the tables' files use."""
    kinds = list({kind for table in tables().values() for kind in table.columns.values()})
    with duckdb.connect(config={"threads": 1}) as db:
        nulls = db.sql(
            "select " + ", ".join(f"null::{kind} as c{n}" for n, kind in enumerate(kinds))
        )
        return dict(zip(kinds, schema_of(nulls).types, strict=True))


def table_schema(name: str) -> pa.Schema:
    return pa.schema(
        (column, _arrow_types()[kind]) for column, kind in tables()[name].columns.items()
    )


def query_batches(relation: duckdb.DuckDBPyRelation, n_rows: int = BATCH_ROWS) -> Batches:
    reader: Batches = relation.to_arrow_reader(n_rows)
    return reader


def file_batches(file: Path) -> Iterator[pa.RecordBatch]:
    with pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False) as reader:
        for group in range(reader.num_row_groups):
            yield from reader.iter_batches(BATCH_ROWS, row_groups=[group], use_threads=False)


def is_well_formed(file: Path, table: str) -> bool:
    """Whether a file has the table's columns and small row groups, as a part must."""
    with pq.ParquetFile(file) as reader:
        groups = map(reader.metadata.row_group, range(reader.num_row_groups))
        sizes = [group.total_byte_size for group in groups]
        return (
            reader.schema_arrow.names == list(tables()[table].columns)
            and max(sizes, default=0) <= 2 * ROW_GROUP_BYTES
            and sum(sizes) <= 2 * PART_BYTES
        )


def is_half_full(file: Path) -> bool:
    metadata = pq.read_metadata(file)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return bool(2 * sum(group.total_byte_size for group in groups) >= PART_BYTES)


def conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch with the schema's columns and types. Columns that it lacks are null."""
    if batch.schema == schema:
        return batch
    given = dict(zip(batch.schema.names, batch.columns, strict=True))
    if unknown := given.keys() - set(schema.names):
        raise ValueError(f"no such column: {', '.join(sorted(unknown))}")
    columns = []
    for field in schema:
        column = given[field.name] if field.name in given else pa.nulls(len(batch), field.type)
        if field.type == pa.json_() and column.type == pa.string():
            # A cast would import pyarrow.compute, which most commands do without.
            column = pa.ExtensionArray.from_storage(field.type, column)
        columns.append(column if column.type == field.type else column.cast(field.type))
    return pa.RecordBatch.from_arrays(columns, schema=schema)


class FileWriter:
    """Writes one file, in row groups of about `ROW_GROUP_BYTES`."""

    def __init__(
        self, file: Path, schema: pa.Schema, long_text: Collection[str], zstd_level: int = 1
    ) -> None:
        # A dictionary and a range of values help neither long texts nor hashes.
        short = [name for name in schema.names if name not in (*long_text, "prompt_hash")]
        self.file = file
        self.n_rows = self.n_bytes = self.n_buffered_bytes = 0
        self._schema = schema
        self._buffer: list[pa.RecordBatch] = []
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._writer = pq.ParquetWriter(
            file,
            schema,
            compression="zstd",
            compression_level=zstd_level,
            use_dictionary=short,
            write_statistics=short,
            store_schema=False,
        )

    def write(self, batch: pa.RecordBatch) -> None:
        batch = conformed(batch, self._schema)
        n_bytes = batch.nbytes
        n_slices = 1 + 2 * n_bytes // ROW_GROUP_BYTES
        step = max(1, -(-len(batch) // n_slices))
        for start in range(0, len(batch), step):
            piece = batch.slice(start, step)
            size = n_bytes if n_slices == 1 else piece.nbytes
            if self.n_buffered_bytes + size > ROW_GROUP_BYTES:
                self.flush()
            self._buffer.append(piece)
            self.n_rows += len(piece)
            self.n_bytes += size
            self.n_buffered_bytes += size

    def flush(self) -> None:
        """Start a row group's compression, which goes on while the next one is gathered."""
        self._wait()
        if self._buffer:
            self._writing = self._thread.submit(self._write_group, self._buffer)
        self._buffer, self.n_buffered_bytes = [], 0

    def close(self) -> None:
        with self._writer, self._thread:
            self._wait()
            if self._buffer:
                self._write_group(self._buffer)
            self._buffer = []

    def _write_group(self, batches: list[pa.RecordBatch]) -> None:
        self._writer.write_table(pa.Table.from_batches(batches))

    def _wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def write_parts(
    name: str, batches: Batches, new_file: Callable[[], Path]
) -> list[tuple[str | None, FileWriter]]:
    """Write a table's rows to files of one partition each. Gives each partition and its file."""
    table, schema = tables()[name], table_schema(name)
    written: list[tuple[str | None, FileWriter]] = []
    current: dict[str | None, FileWriter] = {}
    try:
        for batch in (without_secrets(name, each) for each in batches):
            for partition, rows in _by_partition(batch, table.partition):
                if partition not in current:
                    if len(current) >= MOST_OPEN_FILES:
                        current.pop(next(iter(current))).close()
                    current[partition] = FileWriter(
                        new_file(), schema, table.long_text, table.zstd_level
                    )
                    written.append((partition, current[partition]))
                current[partition].write(rows)
                if current[partition].n_bytes >= PART_BYTES:
                    current.pop(partition).close()
            if sum(each.n_buffered_bytes for each in current.values()) > PART_BYTES:
                for writer in current.values():
                    writer.flush()
    finally:
        for writer in current.values():
            writer.close()
    return written


def _by_partition(
    batch: pa.RecordBatch, column: str | None
) -> Iterator[tuple[str | None, pa.RecordBatch]]:
    if not len(batch):
        return
    if column is None:
        yield None, batch
        return
    keys = batch[column]
    # The usual case, which needs no import.
    if keys[1:].equals(keys[:-1]):
        yield keys[0].as_py(), batch
        return
    import pyarrow.compute as pc

    for partition in keys.unique():
        yield partition.as_py(), batch.filter(pc.equal(keys, partition))
