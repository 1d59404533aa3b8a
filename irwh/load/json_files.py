"""Records from JSON and JSON Lines."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from irwh.load import shapes
from irwh.load.grids import n_known
from irwh.load.json_stream import document_too_large, invalid_json, json_values
from irwh.load.limits import MAX_DOCUMENT_VALUES, MAX_ROW_BYTES, within_row_limit
from irwh.load.paths import matches
from irwh.load.records import JSON, Record, Records, Unreadable, folded
from irwh.load.text_files import first_text, text_blocks, text_lines


def json_records(path: Path, known: Collection[str], unwrap: bool) -> Records:
    """Objects one a line or in a list; with `unwrap`, also one object that holds the table."""
    if _has_an_object_a_line(path):
        return _line_records(path)
    values = json_values(path)
    head = list(islice(values, 2))
    if unwrap and len(head) == 1 and first_text(path).startswith("{"):
        return _numbered((row, len(repr(row))) for row in _unwrapped(head[0][0], known))
    return _numbered(chain(head, values))


def _has_an_object_a_line(path: Path) -> bool:
    """Either suffix may hold either layout, so the first two lines tell."""
    text = first = rest = ""
    for block in text_blocks(path):
        text = (text + block).lstrip()
        first, _, rest = (part.strip() for part in text.partition("\n"))
        if rest or len(text) > MAX_ROW_BYTES:
            break
    if not (first.startswith("{") and rest.startswith(("{", "\ufeff"))):
        return False
    # In a JSONL file, a broken first line is reported as that line.
    is_named_lines = path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
    return first.endswith("}") or is_named_lines


def _line_records(path: Path) -> Records:
    for number, line in enumerate(within_row_limit(lambda: text_lines(path)), 1):
        # Files that were joined end to end have a byte order mark at each seam.
        if text := line.lstrip("\ufeff").strip():
            try:
                record, end = JSON.raw_decode(text)
                if end < len(text):
                    raise JSONDecodeError("Extra data", text, end)
            except JSONDecodeError as error:
                raise invalid_json(number, error) from None
            if not isinstance(record, dict):
                raise _not_an_object(f"line {number}")
            yield f"line {number}", record, end


def _numbered(values: Iterable[tuple[Any, int]]) -> Records:
    for number, (record, size) in enumerate(values, 1):
        if not isinstance(record, dict):
            raise _not_an_object(f"record {number}")
        yield f"record {number}", record, size


def _unwrapped(document: Record, known: Collection[str]) -> Iterable[Any]:
    """The rows of an object that holds the columns, rows keyed by id, or the list of rows."""
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    # Beside a list of rows, keys such as "prompt" and "label" describe the whole file.
    is_wrapper = any(n_known(list(rows[0]), known) for rows in lists.values())
    if n_known(list(document), known) and (
        matches(["question", "problem"], document) or not is_wrapper
    ):
        return _rows_of_columns(document)
    values = list(document.values())
    is_keyed = bool(values) and all(isinstance(value, dict) for value in values)
    inner = {*known, *map(folded, shapes.QUESTION_LISTS.split())}
    if is_keyed and any(folded(key) in inner for key in values[0]):
        return map(_with_id, document, values)
    if len(lists) > 1:
        first, second, *_ = lists
        raise Unreadable(
            f'"{first}" and "{second}" each hold a list of rows. Choose one with --sql (data_sql '
            f'in a config): select unnest("{first}", max_depth := 2) from source'
        )
    rows = next(iter(lists.values()), [document])
    if matches(shapes.SCORED_OPTIONS.split(), rows[0]):
        # What is said once for all the problems belongs with each.
        passages = matches(shapes.PASSAGE_WITH_OPTIONS.split(), document)
        shared = {name: document[name] for name in passages}
        return (shared | row if isinstance(row, dict) else row for row in rows)
    return rows


def _rows_of_columns(document: Record) -> Iterator[Record]:
    """A column is a list or, as pandas writes it, an object. Anything else is a single row."""
    columns = list(document.values())
    if all(isinstance(column, dict) for column in columns):
        if len(columns) * len(columns[0]) > MAX_DOCUMENT_VALUES:
            raise document_too_large()
        for index in columns[0]:
            yield {name: column.get(index) for name, column in document.items()}
    elif all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        for row in zip(*columns, strict=True):
            yield dict(zip(document, row, strict=True))
    else:
        yield document


def _with_id(key: str, record: Record) -> Record:
    return record if "questionid" in map(folded, record) else {"question_id": key} | record


def _not_an_object(place: str) -> Unreadable:
    return Unreadable(f'{place} is not an object like {{"question": ..., "answer": ...}}.')
