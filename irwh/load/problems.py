"""Records into problems, a batch of columns at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, repeat
from typing import Any

from irwh.config.backslashes import backslash_advice
from irwh.load.cells import PROMPT_FIELDS, field_text, lost_command_in, metadata_text
from irwh.load.fields import FIELDS, ColumnPath, descend
from irwh.load.limits import MAX_COLUMNS, too_many_columns
from irwh.load.records import Record, Records

# A list of values for each hashed column of `problems`, and each row's "place" for messages.
Batch = dict[str, Sequence[Any]]

# Small enough to stay in the processor's cache from one step to the next.
_GROUP_BYTES = 400_000
# Roughly what a row takes in memory however little it holds.
_ROW_OVERHEAD_BYTES = 100


@dataclass
class Converter:
    """Takes the chosen columns from records, and keeps what it saw along the way."""

    chosen: Mapping[str, ColumnPath]
    dropped: Counter[str] = field(default_factory=Counter)
    # A message about the first question or insight whose LaTeX has lost a backslash.
    lost_backslash: str | None = None
    # Every column seen, as keys, in order.
    columns: Record = field(default_factory=dict)
    # The fields that some row has a value for.
    filled: set[str] = field(default_factory=set)

    def batches(self, records: Records) -> Iterator[Batch]:
        first_index = 0
        for places, group in grouped(records):
            add_columns(self.columns, group)
            yield self._batch(first_index, places, group)
            first_index += len(group)

    def _batch(self, first_index: int, places: list[str], records: list[Record]) -> Batch:
        indexes = range(first_index, first_index + len(records))
        batch: Batch = {"row_index": indexes, "place": places, "record": records}
        batch |= {name: self._texts(name, places, records) for name in FIELDS}
        batch = self._with_value(self._with_value(batch, "question"), "answer")
        if None in batch["question_id"]:
            columns = (batch[name] for name in ("question_id", "record", "row_index", "place"))
            batch["question_id"] = list(map(_id_or_default, *columns))
        taken = {column.name for column in self.chosen.values() if not column.steps}
        kept = batch.pop("record")
        if self.columns.keys() <= taken:
            return batch | {"metadata": [None] * len(kept)}
        return batch | {"metadata": list(map(metadata_text, kept, repeat(taken), batch["place"]))}

    def _texts(self, name: str, places: list[str], records: list[Record]) -> list[str | None]:
        if name not in self.chosen:
            return [None] * len(records)
        key, steps = self.chosen[name]
        values = [record.get(key) for record in records]
        if steps:
            values = [descend(value, steps) for value in values]
        if name in PROMPT_FIELDS and not self.lost_backslash:
            commands = list(map(lost_command_in, values))
            if command := next(filter(None, commands), None):
                place = places[commands.index(command)]
                self.lost_backslash = f"in the {name} of {place}, {backslash_advice(command)}"
        texts = list(map(field_text, values, repeat(name), places))
        if any(texts):
            self.filled.add(name)
        return texts

    def _with_value(self, batch: Batch, name: str) -> Batch:
        """The rows that have this field. The others are counted as dropped."""
        if all(batch[name]):
            return batch
        self.dropped[f"no {name}"] += batch[name].count(None)
        return filtered(batch, batch[name])


def filtered(batch: Batch, is_kept: Sequence[object]) -> Batch:
    return {name: list(compress(values, is_kept)) for name, values in batch.items()}


def grouped(records: Records) -> Iterator[tuple[list[str], list[Record]]]:
    """The places and records of each `_GROUP_BYTES` of data."""
    places, group, n_bytes = [], [], 0
    for place, record, size in records:
        places.append(place)
        group.append(record)
        n_bytes += size + _ROW_OVERHEAD_BYTES
        if n_bytes >= _GROUP_BYTES:
            yield places, group
            places, group, n_bytes = [], [], 0
    if group:
        yield places, group


def add_columns(columns: Record, records: list[Record]) -> None:
    columns |= dict.fromkeys(chain.from_iterable(records))
    if len(columns) > MAX_COLUMNS:
        raise too_many_columns()


def _id_or_default(given: str | None, record: Record, index: int, place: str) -> str:
    return (
        given
        or field_text(record.get("source_question_id"), "question_id", place)
        or f"row_{index}"
    )
