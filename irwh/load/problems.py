"""Records into problems, a batch of columns at a time."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, repeat
from typing import Any

from irwh.config.backslashes import backslash_advice
from irwh.config.schema import AUTO
from irwh.load import shapes
from irwh.load.answer_lists import accepted, alias_texts, listed_answers, span_answers
from irwh.load.cells import PROMPT_FIELDS, field_text, field_texts, lost_command_in, metadata_text
from irwh.load.decimals import DecimalMarks, with_decimal_point
from irwh.load.fields import FIELDS, Layout
from irwh.load.limits import MAX_COLUMNS, too_many_columns
from irwh.load.multiple_choice import MultipleChoice
from irwh.load.passages import passage_text, with_numbers
from irwh.load.paths import descend, is_blank, matches
from irwh.load.reading import Reading
from irwh.load.records import Record, Records

# A list of values for each hashed column of `problems`, and each row's "place" for messages.
Batch = dict[str, Sequence[Any]]

PICTURE = "a picture"
# Small enough to stay in the processor's cache from one step to the next.
_GROUP_BYTES = 400_000
# Roughly what a row takes in memory however little it holds.
_ROW_OVERHEAD_BYTES = 100
_HEAD_ROWS = 100
_NO_PICTURE = {"none", "null", "nan", "n/a", "na", "no", "false", "0", "-", "[]"}


@dataclass
class Converter:
    """Takes the chosen columns from records, and keeps what it saw along the way."""

    layout: Layout
    reading: Reading
    multiple_choice: MultipleChoice | None = None
    dropped: Counter[str] = field(default_factory=Counter)
    # A message about the first question or insight whose LaTeX has lost a backslash.
    lost_backslash: str | None = None
    # Every column seen, in order, with one of its values.
    columns: Record = field(default_factory=dict)
    # The first records, by which the unused columns are judged.
    head: list[Record] = field(default_factory=list)
    # The fields that some row has a value for.
    filled: set[str] = field(default_factory=set)
    # The rows whose answers are a list, by how it was read.
    answer_lists: Counter[str] = field(default_factory=Counter)
    # Whether a file of multiple choice also has rows with an answer and no options.
    has_open_rows: bool = False
    decimal_marks: DecimalMarks = field(default_factory=DecimalMarks)

    def batches(self, records: Records) -> Iterator[Batch]:
        first_index = 0
        for places, group in grouped(records):
            add_columns(self.columns, group)
            self.head = self.head or group[:_HEAD_ROWS]
            yield self._batch(first_index, places, group)
            first_index += len(group)

    def taken(self) -> set[str]:
        """The columns that do not go to `metadata`."""
        chosen = (path for name, path in self.layout.chosen.items() if name != "aliases")
        taken = {path.name for path in (*chosen, *self.layout.passages) if not path.steps}
        if choice := self.multiple_choice:
            taken |= choice.columns.whole_columns
            if choice.key.column and not choice.key.column.steps:
                taken.add(choice.key.column.name)
        return taken

    def unused(self) -> list[str]:
        """The columns of which nothing is read."""
        layout, choice = self.layout, self.multiple_choice
        paths = [*layout.chosen.values(), *layout.passages, layout.numbers]
        paths += choice.columns.paths if choice else ()
        used = self.taken() | {path.name for path in paths if path}
        return [name for name in self.columns if name not in used]

    def _batch(self, first_index: int, places: list[str], records: list[Record]) -> Batch:
        indexes = range(first_index, first_index + len(records))
        batch: Batch = {"row_index": indexes, "place": places, "record": records}
        batch |= {name: self._texts(name, places, records) for name in FIELDS}
        batch |= dict.fromkeys(("passage", "choices", "accepted_answers"), [None] * len(records))
        batch = self._without_pictures(self._with_value(batch, "question"))
        batch = self._with_choices(self._with_answers(self._with_passages(batch)))
        batch = self._with_wording(batch)
        batch = self._with_value(batch, "answer")
        if None in batch["question_id"]:
            columns = (batch[name] for name in ("question_id", "record", "row_index", "place"))
            batch["question_id"] = list(map(_id_or_default, *columns))
        taken, kept = self.taken(), batch.pop("record")
        if self.columns.keys() <= taken:
            return batch | {"metadata": [None] * len(kept)}
        return batch | {"metadata": list(map(metadata_text, kept, repeat(taken), batch["place"]))}

    def _values(self, name: str, records: Sequence[Record]) -> list[Any]:
        key, steps = self.layout.chosen[name]
        values = [record.get(key) for record in records]
        return [descend(value, steps) for value in values] if steps else values

    def _texts(
        self, name: str, places: Sequence[str], records: Sequence[Record]
    ) -> list[str | None]:
        if name not in self.layout.chosen:
            return [None] * len(records)
        values = self._values(name, records)
        if name in PROMPT_FIELDS:
            self._check_backslashes(name, places, values)
        texts = field_texts(values, name, places)
        if any(texts):
            self.filled.add(name)
        return texts

    def _check_backslashes(self, name: str, places: Sequence[str], values: list[Any]) -> None:
        if not self.lost_backslash:
            commands = list(map(lost_command_in, values))
            if command := next(filter(None, commands), None):
                place = places[commands.index(command)]
                self.lost_backslash = f"in the {name} of {place}, {backslash_advice(command)}"

    def _with_value(self, batch: Batch, name: str) -> Batch:
        """The rows that have this field. The others are counted as dropped."""
        if all(batch[name]):
            return batch
        self.dropped[f"no {name}"] += batch[name].count(None)
        return filtered(batch, batch[name])

    def _without_pictures(self, batch: Batch) -> Batch:
        if not (names := self.layout.pictures):
            return batch
        is_kept = [not any(_is_picture(row.get(name)) for name in names) for row in batch["record"]]
        self.dropped += Counter({PICTURE: is_kept.count(False)})
        return filtered(batch, is_kept)

    def _with_passages(self, batch: Batch) -> Batch:
        if "passage" not in self.layout.chosen:
            return batch
        columns, records = self.layout.passages, batch["record"]
        for column in columns:
            self._check_backslashes("passage", batch["place"], list(map(column.value_in, records)))
        texts = map(passage_text, records, repeat(columns), batch["place"])
        # A question that quotes its whole passage needs no second copy.
        passages = [
            None if text is None or text in question else text
            for text, question in zip(texts, batch["question"], strict=True)
        ]
        if not any(passages):
            return batch
        self.filled.add("passage")
        questions = [shapes.QUESTION_WORDS.get(text, text) for text in batch["question"]]
        return batch | {"passage": passages, "question": questions}

    def _with_wording(self, batch: Batch) -> Batch:
        if wording := self.layout.wording:
            return batch | {"question": list(map(wording.format, batch["question"]))}
        if column := self.layout.numbers:
            numbers = list(map(column.value_in, batch["record"]))
            names = "passage", "question"
            return batch | {name: list(map(with_numbers, batch[name], numbers)) for name in names}
        return batch

    def _with_answers(self, batch: Batch) -> Batch:
        """Reads lists of answers, aliases and decimal commas."""
        if "answer" not in self.layout.chosen:
            return batch
        answers, alternatives = list(batch["answer"]), list(batch["accepted_answers"])
        if self.reading.decimal_mark == "comma":
            answers = [answer and with_decimal_point(answer) for answer in answers]
        elif self.reading.decimal_mark and not self.multiple_choice:
            self.decimal_marks.add(answers)
        if (mode := self._list_mode()) and not self.multiple_choice:
            for row, value in enumerate(self._values("answer", batch["record"])):
                may_be_list = type(value) in (list, dict) or (
                    type(value) is str and value[:1] == "["
                )
                if may_be_list and (found := self._listed(value, mode, batch, row)):
                    meaning, answers[row], alternatives[row] = found
                    self.answer_lists[meaning] += 1
        if "aliases" in self.layout.chosen:
            for row, value in enumerate(self._values("aliases", batch["record"])):
                if answers[row] and (aliases := alias_texts(value, batch["place"][row])):
                    alternatives[row] = accepted([*(alternatives[row] or [answers[row]]), *aliases])
                    self.filled |= {"aliases"} if alternatives[row] else set()
        return batch | {"answer": answers, "accepted_answers": alternatives}

    def _listed(
        self, value: Any, mode: str, batch: Batch, row: int
    ) -> tuple[str, str, list[str] | None] | None:
        if type(value) is dict:
            return span_answers(value.get(shapes.SPANS), None, batch["place"][row])
        if mode != shapes.SPANS:
            return listed_answers(value, mode, batch["place"][row])
        name, steps = self.layout.chosen["answer"]
        kinds = descend(batch["record"][row], (*(name, *steps)[:-1], "types"))
        return span_answers(value, kinds, batch["place"][row])

    def _list_mode(self) -> str | None:
        column = self.layout.chosen["answer"]
        last_name = (column.name, *column.steps)[-1]
        if self.reading.answer_list == AUTO and matches(shapes.ALTERNATIVES.split(), [last_name]):
            return "any"
        if self.reading.answer_list == AUTO and matches([shapes.SPANS], [last_name]):
            return shapes.SPANS
        return self.reading.answer_list

    def _with_choices(self, batch: Batch) -> Batch:
        if not (choice := self.multiple_choice):
            return batch
        for path in choice.columns.paths:
            values = [path.value_in(record) for record in batch["record"]]
            self._check_backslashes("options", batch["place"], values)
        read = list(map(choice.read, batch["record"], batch["question"], batch["place"]))
        self.dropped.update(found for found in read if isinstance(found, str))
        self.has_open_rows |= None in compress(read, batch["answer"])
        names = "choices", "answer", "accepted_answers"
        as_open = zip(*(batch[name] for name in names), strict=True)
        rows = [
            new if isinstance(new, tuple) else old for new, old in zip(read, as_open, strict=True)
        ]
        batch |= {name: [row[place] for row in rows] for place, name in enumerate(names)}
        return filtered(batch, [not isinstance(found, str) for found in read])


def filtered(batch: Batch, is_kept: Collection[object]) -> Batch:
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
    """Add the columns that are new, each with its first value here that is not blank."""
    names = dict.fromkeys(chain.from_iterable(records))
    if names.keys() <= columns.keys():
        return
    columns |= names | columns
    if len(columns) > MAX_COLUMNS:
        raise too_many_columns()
    for name, value in chain.from_iterable(map(dict.items, records)):
        if columns[name] is None and not is_blank(value):
            columns[name] = value


def _is_picture(value: Any) -> bool:
    return not is_blank(value) and str(value).strip().lower() not in _NO_PICTURE


def _id_or_default(given: str | None, record: Record, index: int, place: str) -> str:
    return (
        given
        or field_text(record.get("source_question_id"), "question_id", place)
        or f"row_{index}"
    )
