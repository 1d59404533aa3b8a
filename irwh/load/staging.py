"""Records into problems, written as lines that DuckDB reads."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from irwh.config.files import with_backslashes
from irwh.load.fields import LABELS, REQUIRED, Column, choose_columns, descend, how_to_name
from irwh.load.records import MAX_ROW_BYTES, Record, Records, Suspect, Unreadable, as_text

_HEAD_ROWS = 100


@dataclass
class Staged:
    chosen: dict[str, Column]
    n_rows: int = 0
    n_with_insight: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    columns: Record = field(default_factory=dict)
    filled: set[str] = field(default_factory=set)


def stage(read: Callable[[], Records], named: Mapping[str, str], file: Path) -> Staged:
    """Choose columns by the first records, and start again if later ones change the choice."""
    try:
        chosen = choose_columns(_columns(read(), _HEAD_ROWS), named)
    except Unreadable:
        chosen = choose_columns(_columns(read(), None), named)
    staged = _write(read(), chosen, file)
    if (final := choose_columns(staged.columns, named)) != chosen:
        staged = _write(read(), final, file)
    for name, column in staged.chosen.items():
        if column.steps and name not in staged.filled:
            raise Unreadable(f'no row has a value at "{column}". {how_to_name(name)}')
    if not staged.n_rows:
        causes = ", ".join(f"{count:,} with {cause}" for cause, count in staged.dropped.items())
        taken = " and ".join(f'"{staged.chosen[name]}"' for name in REQUIRED)
        raise Unreadable(f"every row was dropped: {causes}. Check the columns {taken}.")
    return staged


def cell_text(value: Any, name: str, place: str) -> str | None:
    """A field's value as one text, or None if it is blank."""
    if isinstance(value, str):
        if isinstance(value, Suspect) and name not in LABELS:
            raise Unreadable(
                f"{place}: the {name} is a spreadsheet date, time or error ({value}), so what was "
                "typed is lost. Format the column as Text and type the value again."
            )
        # JSON reads a typed \frac as a form feed and "rac", which no response could match.
        return (with_backslashes(value) if name == "answer" else value).strip() or None
    if isinstance(value, list):
        joint = "\n" if name in ("question", "skill_text") else ", "
        return joint.join(filter(None, (cell_text(each, name, place) for each in value))) or None
    if isinstance(value, dict):
        if value and name not in LABELS:
            raise Unreadable(
                f"{place}: the {name} is an object with the keys {', '.join(value)}. "
                f"A path such as COLUMN.{next(iter(value))} reaches inside. {how_to_name(name)}"
            )
        return _json(as_text(value))
    return as_text(value) or None


def _columns(records: Records, most: int | None) -> Record:
    columns = dict.fromkeys(key for _, record in islice(records, most) for key in record)
    if not columns:
        raise Unreadable("no rows. It needs at least one, with a question and an answer.")
    return columns


def _write(records: Records, chosen: dict[str, Column], file: Path) -> Staged:
    staged = Staged(chosen)
    taken = {column.name for column in chosen.values() if not column.steps}
    seen: dict[str, tuple[str, int]] = {}
    with file.open("wb", buffering=1 << 20) as out:
        for index, (place, record) in enumerate(records):
            staged.columns.update(record)
            problem = {}
            for name, (key, steps) in chosen.items():
                value = descend(record.get(key), steps) if steps else record.get(key)
                if text := cell_text(value, name, place):
                    problem[name] = text
            staged.filled.update(problem)
            if lacking := [name for name in REQUIRED if name not in problem]:
                staged.dropped[f"no {lacking[0]}"] += 1
                continue
            if "question_id" not in problem:
                problem["question_id"] = _spare_id(record, index, place)
            question_id = problem["question_id"]
            others = {key: as_text(value) for key, value in record.items() if key not in taken}
            content = _encoded(problem, others, place)
            first = seen.setdefault(question_id, (place, hash(content)))
            if first[1] != hash(content):
                raise Unreadable(
                    f'{first[0]} and {place} differ, yet share the id "{question_id}". '
                    "Give each its own, or name another column with --field-question-id."
                )
            if first[0] != place:
                staged.dropped["duplicate row"] += 1
                continue
            out.write(b'{"row_index":%d,%b\n' % (index, content[1:]))
            staged.n_rows += 1
            staged.n_with_insight += "skill_text" in problem
    return staged


def _spare_id(record: Record, index: int, place: str) -> str:
    return cell_text(record.get("source_question_id"), "question_id", place) or f"row_{index}"


def _encoded(problem: dict[str, str], others: Record, place: str) -> bytes:
    try:
        metadata = _json({key: value for key, value in others.items() if value not in (None, "")})
        content = orjson.dumps(problem | {"metadata": metadata}, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError as error:
        raise Unreadable(f"{place} cannot be stored: {error}. Mend or remove it.") from None
    if len(content) > MAX_ROW_BYTES:
        raise Unreadable(f"{place} is over the limit of {MAX_ROW_BYTES:,} bytes. Shorten it.")
    return content


def _json(values: Record) -> str | None:
    return orjson.dumps(values, option=orjson.OPT_SORT_KEYS).decode() if values else None
