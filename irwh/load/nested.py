"""Rows that each hold several questions, as a row for each question."""

from collections.abc import Iterator
from itertools import chain, islice

from irwh.load import shapes
from irwh.load.limits import MAX_ROWS, too_many_rows
from irwh.load.paths import matches
from irwh.load.records import Record, Records

_QUESTION_NAMES = " ".join(["question", *shapes.USUAL_NAMES["question"]]).split()


def one_question_each(records: Records) -> Records:
    head = list(islice(records, 1))
    if not head or not _list_of_questions(head[0][1]):
        return chain(head, records)
    return _expanded(chain(head, records))


def _list_of_questions(record: Record) -> str | None:
    lists = [key for name in shapes.QUESTION_LISTS.split() for key in matches([name], record)]
    if not lists or matches(_QUESTION_NAMES, record):
        return None
    return lists[0] if isinstance(record[lists[0]], list) else None


def _expanded(records: Records) -> Records:
    n_rows = 0
    for place, record, _ in records:
        for number, row in enumerate(_rows(record), 1):
            if (n_rows := n_rows + 1) > MAX_ROWS:
                raise too_many_rows()
            yield f"{place}, question {number}", row, len(repr(row))


def _rows(record: Record) -> Iterator[Record]:
    if not (name := _list_of_questions(record)):
        yield record
        return
    questions = record[name]
    # The row's id is not that of any one question.
    shared = {key: value for key, value in record.items() if key not in (name, "question_id")}
    for place, question in enumerate(questions):
        if isinstance(question, dict):
            yield from _rows(shared | question)
        else:
            # Lists as long as that of the questions have a member for each.
            own = {
                key: value[place]
                for key, value in shared.items()
                if isinstance(value, list) and len(value) == len(questions)
            }
            yield shared | own | {"question": question}
