"""Turning records into problems: counted, hashed and spooled in one pass."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa

from irwh.config.backslashes import backslash_advice
from irwh.load.cells import PROMPT_FIELDS, field_text, lost_command_in, metadata_text
from irwh.load.checksum import COLUMNS, encoded, row_hash
from irwh.load.fields import FIELDS, REQUIRED, ColumnPath, choose_columns, descend, how_to_name
from irwh.load.limits import MAX_COLUMNS, MAX_ROW_BYTES, row_too_large, too_many_columns
from irwh.load.records import Record, Records, Unreadable, unstorable
from irwh.load.spool import BATCH_BYTES, SpooledRow, problem_batches, spooled_rows, write_spool

# Columns are first chosen by this many records.
_HEAD_ROWS = 20
_ID, _INSIGHT = COLUMNS.index("question_id"), COLUMNS.index("skill_text")


@dataclass
class Staged:
    file: Path
    chosen: dict[str, ColumnPath]
    checksum: str = ""
    n_rows: int = 0
    n_with_insight: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    # A message about the first question or insight whose LaTeX has lost a backslash.
    lost_backslash: str | None = None
    # Every column seen, as keys, in order.
    columns: Record = field(default_factory=dict)
    # The fields that some row has a value for.
    filled: set[str] = field(default_factory=set)
    # Python's hash of each row's id, which takes far less memory than the ids.
    id_hashes: "array[int]" = field(default_factory=lambda: array("q"))

    def problems(self) -> pa.RecordBatchReader:
        return problem_batches(self.file, self.checksum)


def stage(read: Callable[[], Records], named: Mapping[str, str], file: Path) -> Staged:
    """Choose columns by the first records, and start again if later ones change the choice."""
    records = read()
    head = list(islice(records, _HEAD_ROWS))
    records = chain(head, records)
    try:
        chosen = choose_columns(_columns(iter(head)), named)
    except Unreadable:
        chosen = choose_columns(_columns(records), named)
        records = read()
    staged = Staged(file, chosen)
    _spool(_problems(records, staged), staged)
    if (final := choose_columns(staged.columns, named)) != chosen:
        staged = Staged(file, final)
        _spool(_problems(read(), staged), staged)
    for name, column in staged.chosen.items():
        if column.steps and name not in staged.filled:
            raise Unreadable(f'no row has a value at "{column}". {how_to_name(name)}')
    if not staged.n_rows:
        causes = ", ".join(f"{count:,} with {cause}" for cause, count in staged.dropped.items())
        taken = " and ".join(f'"{staged.chosen[name]}"' for name in REQUIRED)
        raise Unreadable(f"every row was dropped: {causes}. Check the columns {taken}.")
    _drop_duplicates(staged)
    return staged


def _columns(records: Records) -> Record:
    columns: Record = {}
    for _, record, _ in records:
        _add_columns(columns, record)
    if not columns:
        raise Unreadable("no rows. It needs at least one, with a question and an answer.")
    return columns


def _add_columns(columns: Record, record: Record) -> None:
    if not record.keys() <= columns.keys():
        columns.update(dict.fromkeys(record))
        if len(columns) > MAX_COLUMNS:
            raise too_many_columns()


def _problems(records: Records, staged: Staged) -> Iterator[SpooledRow]:
    """A row for each record that has a question and an answer."""
    taken = {column.name for column in staged.chosen.values() if not column.steps}
    paths = [(name, *column, name in PROMPT_FIELDS) for name, column in staged.chosen.items()]
    blank: dict[str, str | None] = dict.fromkeys(FIELDS)
    for index, (place, record, _) in enumerate(records):
        _add_columns(staged.columns, record)
        texts = blank.copy()
        for name, key, steps, is_sent in paths:
            value = descend(record.get(key), steps) if steps else record.get(key)
            texts[name] = field_text(value, name, place)
            if steps and texts[name]:
                staged.filled.add(name)
            if is_sent and not staged.lost_backslash and (command := lost_command_in(value)):
                staged.lost_backslash = f"in the {name} of {place}, {backslash_advice(command)}"
        if not (texts["question"] and texts["answer"]):
            staged.dropped["no answer" if texts["question"] else "no question"] += 1
            continue
        if not texts["question_id"]:
            spare_id = field_text(record.get("source_question_id"), "question_id", place)
            texts["question_id"] = spare_id or f"row_{index}"
        metadata = None if record.keys() <= taken else metadata_text(record, taken, place)
        yield index, *texts.values(), metadata, place


def _spool(rows: Iterable[SpooledRow], staged: Staged) -> None:
    """Write the rows to the staged file, and set its checksum and counts."""
    checksum = sha256()
    staged.n_rows = staged.n_with_insight = 0
    staged.id_hashes = array("q")

    def batches() -> Iterator[list[SpooledRow]]:
        for batch in _hashed_batches(rows, checksum.update):
            staged.n_rows += len(batch)
            staged.n_with_insight += sum(row[_INSIGHT] is not None for row in batch)
            staged.id_hashes.extend([hash(row[_ID]) for row in batch])
            yield batch

    write_spool(batches(), staged.file)
    staged.checksum = checksum.hexdigest()


def _hashed_batches(
    rows: Iterable[SpooledRow], add_hash: Callable[[bytes], None]
) -> Iterator[list[SpooledRow]]:
    batch, n_bytes = [], 0
    for row in rows:
        try:
            line = encoded(row[:-1])
        except orjson.JSONEncodeError as error:
            raise unstorable(row[-1], error) from None
        if len(line) > MAX_ROW_BYTES:
            raise row_too_large(row[-1])
        add_hash(row_hash(line))
        batch.append(row)
        n_bytes += len(line)
        if n_bytes >= BATCH_BYTES:
            yield batch
            batch, n_bytes = [], 0
    if batch:
        yield batch


def _drop_duplicates(staged: Staged) -> None:
    """If any ids may be shared, spool the rows again without the repeats."""
    hashes = np.sort(staged.id_hashes)
    shared = set(np.unique(hashes[1:][hashes[1:] == hashes[:-1]]).tolist())
    if shared:
        draft = staged.file.replace(staged.file.with_suffix(".draft"))
        _spool(_first_of_each_id(spooled_rows(draft), shared, staged.dropped), staged)
        draft.unlink()


def _first_of_each_id(
    rows: Iterable[SpooledRow], shared_hashes: set[int], dropped: Counter[str]
) -> Iterator[SpooledRow]:
    firsts: dict[str, tuple[str, int]] = {}
    for row in rows:
        _, *content, place = row
        if hash(row[_ID]) in shared_hashes:
            content_hash = hash(tuple(content))
            first_place, first_hash = firsts.setdefault(row[_ID], (place, content_hash))
            if first_hash != content_hash:
                raise Unreadable(
                    f'{first_place} and {place} differ, yet share the id "{row[_ID]}". '
                    "Give each its own, or name another column with --field-question-id."
                )
            if first_place != place:
                dropped["duplicate row"] += 1
                continue
        yield row
