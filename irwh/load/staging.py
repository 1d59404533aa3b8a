"""From a source's records to its spooled problems, with what was chosen and dropped."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from irwh.config.schema import AUTO
from irwh.load.answer_keys import LEAST_FIT, find_answer_key
from irwh.load.checksum import COLUMNS, LATER_COLUMNS
from irwh.load.classes import find_classes, may_be_classes
from irwh.load.fields import REQUIRED, Layout, choose_layout, how_to_name
from irwh.load.multiple_choice import MISFIT, MultipleChoice
from irwh.load.problems import PICTURE, Batch, Converter, add_columns, filtered, grouped
from irwh.load.reading import Reading
from irwh.load.records import Record, Records, Unreadable
from irwh.load.spool import Spool

# Columns are first chosen by this many records.
_HEAD_ROWS = 20


def stage(
    read: Callable[[], Records],
    named: Mapping[str, str],
    reading: Reading,
    file: Path,
    origin: Path | None = None,
) -> tuple[Spool, Converter]:
    """Choose columns by the first records, and start again if later ones change the choice."""
    rest = read()
    head = list(islice(rest, _HEAD_ROWS))
    unread: list[Records] = [chain(head, rest)]

    def records() -> Records:
        return unread.pop() if unread else read()

    chooser = _Chooser(named, reading, records, head, origin)
    try:
        converter = chooser.converter(_columns(iter(head)))
    except Unreadable:
        converter = chooser.converter(_columns(records()))
    while True:
        spool = Spool(converter.batches(records()), file)
        if not (better := chooser.revised(converter)):
            break
        converter = better
    _check_rows(spool, converter)
    return _without_duplicates(spool, converter.dropped), converter


class _Chooser:
    """Chooses how to read a source, and chooses again with what a whole pass has shown."""

    def __init__(
        self,
        named: Mapping[str, str],
        reading: Reading,
        records: Callable[[], Records],
        head: list[tuple[str, Record, int]],
        origin: Path | None,
    ) -> None:
        self._named, self._reading, self._records = named, reading, records
        self._head, self._origin = [record for _, record, _ in head], origin
        # Columns with a promising name that turned out to add nothing.
        self._useless: set[str] = set()
        self._may_have_choices = True

    def converter(self, columns: Record) -> Converter:
        layout, reading = self._layout(columns), self._reading
        if not layout.choices:
            return Converter(layout, reading, self._classes(layout))
        if not (key := find_answer_key(self._records(), layout, reading)):
            self._may_have_choices = False
            return self.converter(columns)
        seed = reading.seed if reading.shuffle_choices or key.gives_answer_away else None
        choice = MultipleChoice(layout.choices, key, seed, reading.answer_list == "any")
        return Converter(layout, reading, choice)

    def revised(self, done: Converter) -> Converter | None:
        if self._layout(done.columns) != done.layout:
            return self.converter(done.columns)
        if self._reading.decimal_mark == AUTO and done.decimal_marks.is_comma():
            self._reading = replace(self._reading, decimal_mark="comma")
            return self.converter(done.columns)
        if useless := self._unfilled(done) - self._useless:
            self._useless |= useless
            try:
                return self.converter(done.columns)
            except Unreadable:  # No other column will do, so the blank one is reported.
                return None
        return None

    def _classes(self, layout: Layout) -> MultipleChoice | None:
        is_as_written = "answer" in self._named and not layout.wording
        if is_as_written or not (
            self._reading.field_choices and may_be_classes(self._head, layout)
        ):
            return None
        return find_classes(self._records(), layout, self._reading, self._origin)

    def _layout(self, columns: Record) -> Layout:
        useful = {name: value for name, value in columns.items() if name not in self._useless}
        return choose_layout(useful, self._named, self._reading, self._may_have_choices)

    def _unfilled(self, done: Converter) -> set[str]:
        chosen = done.layout.chosen
        sought = [] if done.multiple_choice else [f for f in REQUIRED if f not in self._named]
        # A passage column of nulls needs no second pass, since `metadata` would not hold it either.
        if "passage" in chosen and done.columns[chosen["passage"].name] is not None:
            sought += ["passage"] if self._reading.field_passage == AUTO else []
        return {chosen[field].name for field in sought if field not in done.filled}


def _check_rows(spool: Spool, converter: Converter) -> None:
    chosen, dropped = converter.layout.chosen, converter.dropped
    for name, column in chosen.items():
        if column.steps and name not in converter.filled and name != "aliases":
            raise Unreadable(f'no row has a value at "{column}". {how_to_name(name)}')
    if not spool.n_rows:
        causes = ", ".join(f"{n:,} with {cause}" for cause, n in dropped.items())
        taken = " and ".join(f'"{chosen[name]}"' for name in REQUIRED if name in chosen)
        advice = f"Check the columns {taken}."
        if dropped[PICTURE]:
            advice = "irwh sends no pictures. If the text is enough, use --keep-all-rows."
        raise Unreadable(f"every row was dropped: {causes}. {advice}")
    if spool.n_rows < LEAST_FIT * (spool.n_rows + dropped[MISFIT]):
        raise Unreadable(
            f"{dropped[MISFIT]:,} rows have {MISFIT}, so the file may give its answers in more "
            "than one way. Load each part by itself, or make them alike with --sql."
        )


def _columns(records: Records) -> Record:
    columns: Record = {}
    for _, group in grouped(records):
        add_columns(columns, group)
    if not columns:
        raise Unreadable("no rows. It needs at least one, with a question and an answer.")
    return columns


def _without_duplicates(spool: Spool, dropped: Counter[str]) -> Spool:
    """Only rows whose ids have the same hash are compared, so most files need no second pass."""
    hashes = np.sort(spool.id_hashes)
    shared = hashes[1:][hashes[1:] == hashes[:-1]]
    if not shared.size:
        return spool
    batches = _first_of_each_id(spool.batches(), set(np.unique(shared).tolist()), dropped)
    return spool.rewritten(batches)


def _first_of_each_id(
    batches: Iterator[Batch], shared_hashes: set[int], dropped: Counter[str]
) -> Iterator[Batch]:
    firsts: dict[str, tuple[str, int]] = {}

    def is_first(question_id: str, place: str, *content: str | None) -> bool:
        if hash(question_id) not in shared_hashes:
            return True
        first_place, first_hash = firsts.setdefault(question_id, (place, hash(content)))
        if first_hash != hash(content):
            raise Unreadable(
                f'{first_place} and {place} differ, yet share the id "{question_id}". '
                "Give each its own, or name another column with --field-question-id."
            )
        if first_place != place:
            dropped["duplicate row"] += 1
        return first_place == place

    for batch in batches:
        content = (map(repr, batch[name]) for name in (*COLUMNS[1:], *LATER_COLUMNS))
        yield filtered(batch, list(map(is_first, batch["question_id"], batch["place"], *content)))
