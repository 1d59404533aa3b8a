"""Drafting a source's rows of `problems`. It imports pyarrow, which a finished run does without."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from irwh.config.schema import AUTO
from irwh.load.account import account_of
from irwh.load.catalog import is_stored
from irwh.load.fields import known_names
from irwh.load.files import file_records, selected_records, table_delimiter
from irwh.load.nested import one_question_each
from irwh.load.records import Records, Unreadable
from irwh.load.relations import relation_records
from irwh.load.reshuffle import reshuffled
from irwh.load.row_checks import check_options_are_shown, n_repeats, without_conflicts
from irwh.load.source import Source
from irwh.load.spool import Spool
from irwh.load.staging import stage
from irwh.load.stored_rows import in_batches
from irwh.load.unused_columns import (
    check_alternatives_are_no_options,
    check_answers_are_no_indexes,
    check_passage_is_shown,
    long_unused,
)
from irwh.store.db import Row, rows
from irwh.store.session import Session

_SPOOL = "problems.arrows"


def add_problems(tx: Session, source: Source, files: Sequence[Path], is_published: bool) -> Row:
    """Gives the columns of `loads` that describe them. A catalog file `is_published`."""
    reading, known = source.reading, known_names(source.fields)
    if is_published:
        reading = replace(reading, keep_all_rows=True)
    delimiter = table_delimiter(files[0], known) if files and reading.decimal_mark == AUTO else None
    if reading.decimal_mark == AUTO and delimiter != ";":
        reading = replace(reading, decimal_mark="point")

    def read() -> Records:
        if not files:
            return one_question_each(relation_records(source.data, source.sql))
        if source.sql:
            return one_question_each(selected_records(files, known, source.sql, tx.scratch))
        return one_question_each(file_records(files, known))

    # A select may give the numbers of classes another meaning than the file does.
    origin = files[0] if files and not source.sql else None
    spool, converter = stage(read, source.fields, reading, tx.scratch / _SPOOL, origin)
    seeks_passage = reading.field_passage == AUTO and not reading.keeps_all_rows
    if unshown := long_unused(converter) if seeks_passage else []:
        check_passage_is_shown(converter, unshown)
    if reading.field_choices and not (is_published or converter.multiple_choice):
        check_options_are_shown(spool)
        if "answer" not in source.fields:
            check_answers_are_no_indexes(converter)
            if reading.answer_list == AUTO:
                check_alternatives_are_no_options(converter)
    if not reading.keeps_all_rows:
        spool = without_conflicts(tx.db, spool, converter.dropped)
    if converter.lost_backslash:
        # Correcting a stored version would buy its responses again, and a catalog file is fixed.
        is_known = rows(tx.db, "from loads where dataset_checksum = ? limit 1", [spool.checksum])
        if not (is_known or is_published):
            raise Unreadable(converter.lost_backslash)
        tx.listener.notice(f'"{source.name}" is used as it is, but {converter.lost_backslash}')
    dropped = {"n_dropped": converter.dropped.total(), "dropped": json.dumps(converter.dropped)}
    doubtful_comma = converter.decimal_marks.comma_example() if delimiter else None
    account = account_of(converter, n_repeats(spool), doubtful_comma, unshown)
    return account | dropped | _stored(tx, spool)


def add_reshuffled(tx: Session, checksum: str, seed: int) -> Row:
    return add_rows(tx, reshuffled(tx.db, checksum, seed))


def add_rows(tx: Session, problems: Iterable[Row]) -> Row:
    """`add_problems` for rows that were made from `stored_rows`."""
    return _stored(tx, Spool(in_batches(problems), tx.scratch / _SPOOL))


def _stored(tx: Session, spool: Spool) -> Row:
    if not is_stored(tx.db, spool.checksum, spool.n_rows):
        tx.append_batches("problems", *spool.problems())
    spool.file.unlink()
    return {
        "dataset_checksum": spool.checksum,
        "n_rows": spool.n_rows,
        "n_with_insight": spool.n_with_insight,
    }
