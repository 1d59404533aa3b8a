"""From a source's records to its spooled problems, with what was chosen and dropped."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

import numpy as np

from irwh.load.checksum import COLUMNS
from irwh.load.fields import REQUIRED, choose_columns, how_to_name
from irwh.load.problems import Batch, Converter, add_columns, filtered, grouped
from irwh.load.records import Record, Records, Unreadable
from irwh.load.spool import Spool

# Columns are first chosen by this many records.
_HEAD_ROWS = 20


def stage(
    read: Callable[[], Records], named: Mapping[str, str], file: Path
) -> tuple[Spool, Converter]:
    """Choose columns by the first records, and start again if later ones change the choice."""
    rest = read()
    head = list(islice(rest, _HEAD_ROWS))
    records: Records = chain(head, rest)
    try:
        chosen = choose_columns(_columns(iter(head)), named)
    except Unreadable:
        chosen = choose_columns(_columns(records), named)
        records = read()
    converter = Converter(chosen)
    spool = Spool(converter.batches(records), file)
    if (final := choose_columns(converter.columns, named)) != chosen:
        converter = Converter(final)
        spool = Spool(converter.batches(read()), file)
    for name, column in final.items():
        if column.steps and name not in converter.filled:
            raise Unreadable(f'no row has a value at "{column}". {how_to_name(name)}')
    if not spool.n_rows:
        causes = ", ".join(f"{n:,} with {cause}" for cause, n in converter.dropped.items())
        taken = " and ".join(f'"{final[name]}"' for name in REQUIRED)
        raise Unreadable(f"every row was dropped: {causes}. Check the columns {taken}.")
    return _without_duplicates(spool, converter.dropped), converter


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
    unique = Spool(batches, spool.file.with_suffix(".unique"))
    spool.file.unlink()
    return unique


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
        content = (batch[name] for name in COLUMNS[1:])
        yield filtered(batch, list(map(is_first, batch["question_id"], batch["place"], *content)))
