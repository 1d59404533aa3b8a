"""Problems on disk as Arrow batches, where they wait until their checksum is known."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from irwh.load.checksum import COLUMNS

# The values of `COLUMNS`, and then the row's place for messages.
SpooledRow = tuple[Any, ...]

BATCH_BYTES = 4_000_000
_TEXT_FIELDS = [(name, pa.string()) for name in COLUMNS[1:]]
_SPOOLED = pa.schema([("row_index", pa.int64()), *_TEXT_FIELDS, ("place", pa.string())])
_PROBLEMS = pa.schema([("dataset_checksum", pa.string()), ("row_index", pa.int64()), *_TEXT_FIELDS])


def write_spool(batches: Iterable[Sequence[SpooledRow]], file: Path) -> None:
    """A second thread writes each batch while the next is made."""
    with (
        file.open("wb") as out,
        pa.ipc.new_stream(out, _SPOOLED) as writer,
        ThreadPoolExecutor(1) as thread,
    ):
        writing = None
        for rows in batches:
            indexes, *texts = zip(*rows, strict=True)
            batch = pa.record_batch([_integers(indexes), *map(_texts, texts)], schema=_SPOOLED)
            if writing:
                writing.result()
            writing = thread.submit(writer.write_batch, batch)
        if writing:
            writing.result()


def spooled_rows(file: Path) -> Iterator[SpooledRow]:
    for batch in _batches(file):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def problem_batches(file: Path, checksum: str) -> pa.RecordBatchReader:
    """The spooled rows with the columns of `problems`."""
    batches = (
        pa.record_batch([_texts([checksum] * len(batch)), *batch.columns[:-1]], schema=_PROBLEMS)
        for batch in _batches(file)
    )
    return pa.RecordBatchReader.from_batches(_PROBLEMS, batches)


def _batches(file: Path) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(file)) as source:
        yield from pa.ipc.open_stream(source)


# Arrays are built from buffers because `pa.array` imports pandas, wherever that is installed.
def _integers(numbers: Sequence[int]) -> pa.Array:
    data = pa.py_buffer(np.array(numbers, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, data])


def _texts(texts: Sequence[str | None]) -> pa.Array:
    """No text is empty, so a length of 0 marks a null."""
    encoded = [text.encode() if text else b"" for text in texts]
    lengths = np.array([0, *map(len, encoded)], np.int32)
    is_valid = np.packbits(lengths[1:] > 0, bitorder="little")
    buffers = is_valid, lengths.cumsum(dtype=np.int32), b"".join(encoded)
    return pa.Array.from_buffers(pa.string(), len(texts), list(map(pa.py_buffer, buffers)))
