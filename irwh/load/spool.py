"""Problems on disk as Arrow batches, where they wait until their checksum is known."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa

from irwh.load.checksum import COLUMNS, LATER_COLUMNS, encoded, row_hash
from irwh.load.limits import MAX_ROW_BYTES, row_too_large
from irwh.load.problems import Batch
from irwh.load.records import unstorable
from irwh.store.arrays import equal_length_array, integer_array, text_array, text_list_array

BATCH_BYTES = 4_000_000
PIECE_BATCHES = 8
_LISTS = ("choices", "accepted_answers")
_HASHED = [
    ("row_index", pa.int64()),
    *(
        (name, pa.list_(pa.string()) if name in _LISTS else pa.string())
        for name in (*COLUMNS[1:], *LATER_COLUMNS)
    ),
]
_SPOOLED = pa.schema([*_HASHED, ("place", pa.string())])
_PROBLEMS = pa.schema([("dataset_checksum", pa.string()), *_HASHED])


class Spool:
    """Writes the batches to the file as it is made, hashing and counting them."""

    def __init__(self, batches: Iterable[Batch], file: Path) -> None:
        self.file = file
        self.n_rows = self.n_with_insight = 0
        # Python's hash of each row's id, which takes far less memory than the id.
        self.id_hashes = array("q")
        # Likewise of all that each row shows the model, and of its answer.
        self.prompt_hashes, self.answer_hashes = array("q"), array("q")
        self._digest = sha256()
        filled = (batch for batch in batches if batch["row_index"])
        self._n_batches = _write(map(self._added, filled), file)
        self.checksum = self._digest.hexdigest()

    def batches(self) -> Iterator[Batch]:
        return (batch.to_pydict() for batch in self._read())

    def rewritten(self, batches: Iterable[Batch]) -> "Spool":
        """A spool of these batches, which are made from this one's, in its place."""
        new = Spool(batches, self.file.with_name(f"{self.file.name}.new"))
        self.file.unlink()
        return new

    def problems(self) -> list[Iterable[pa.RecordBatch]]:
        """The rows with the columns of `problems`, in pieces that can be read side by side."""
        firsts = range(0, self._n_batches, PIECE_BATCHES)
        return [map(self._as_problems, self._read(first, PIECE_BATCHES)) for first in firsts]

    def _as_problems(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        checksums = equal_length_array(self.checksum.encode() * len(batch), len(batch))
        return pa.record_batch([checksums, *batch.columns[:-1]], schema=_PROBLEMS)

    def _added(self, batch: Batch) -> pa.RecordBatch:
        has_later = any(any(batch[name]) for name in LATER_COLUMNS)
        names = (*COLUMNS, *LATER_COLUMNS) if has_later else COLUMNS
        rows = zip(*(batch[name] for name in names), strict=True)
        self._digest.update(b"".join(map(_checked_hash, rows, batch["place"])))
        self.n_rows += len(batch["row_index"])
        self.n_with_insight += sum(map(bool, batch["skill_text"]))
        self.id_hashes.extend(map(hash, batch["question_id"]))
        prompts = batch["question"]
        if has_later:
            prompts = list(map(_prompt_key, batch["passage"], prompts, batch["choices"]))
        self.prompt_hashes.extend(map(hash, prompts))
        self.answer_hashes.extend(map(hash, batch["answer"]))
        texts = (
            (text_list_array if name in _LISTS else text_array)(batch[name])
            for name in _SPOOLED.names[1:]
        )
        return pa.record_batch([integer_array(batch["row_index"]), *texts], schema=_SPOOLED)

    def _read(self, first: int = 0, most: int | None = None) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(bytes(self.file)) as source:
            yield from map(pa.ipc.open_file(source).get_batch, range(first, self._n_batches)[:most])


def _prompt_key(passage: str | None, question: str, choices: list[str] | None) -> object:
    return (passage, question, *(choices or ())) if passage or choices else question


def _checked_hash(row: Sequence[Any], place: str) -> bytes:
    try:
        line = encoded(row)
    except orjson.JSONEncodeError as error:
        raise unstorable(place, error) from None
    if len(line) > MAX_ROW_BYTES:
        raise row_too_large(place)
    return row_hash(line)


def _write(batches: Iterable[pa.RecordBatch], file: Path) -> int:
    """A second thread joins and writes each `BATCH_BYTES` of batches while the next are made.

    Gives the number of batches in the file.
    """
    with (
        pa.OSFile(bytes(file), "wb") as out,
        pa.ipc.new_file(out, _SPOOLED) as writer,
        ThreadPoolExecutor(1) as thread,
    ):
        writing = None
        for table in _tables(batches):
            if writing:
                writing.result()
            writing = thread.submit(lambda rows: writer.write_table(rows.combine_chunks()), table)
        if writing:
            writing.result()
        return int(writer.stats.num_record_batches)


def _tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    held, n_bytes = [], 0
    for batch in batches:
        held.append(batch)
        n_bytes += batch.get_total_buffer_size()
        if n_bytes >= BATCH_BYTES:
            yield pa.Table.from_batches(held)
            held, n_bytes = [], 0
    if held:
        yield pa.Table.from_batches(held)
