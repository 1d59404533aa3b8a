"""Reading a file of question ids."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from irwh.load.files import PARQUET, XLSX, bare_name, file_records, open_text, reading, signature
from irwh.load.grids import HEAD_ROWS
from irwh.load.json_files import json_values
from irwh.load.records import Unreadable, folded
from irwh.load.staging import cell_text

_COLUMN = "questionid"
_Values = Iterable[tuple[str, Any]]


def read_ids(path: Path) -> list[str]:
    """Ids one a line, in a JSON list or in a table's `question_id`: in order, without repeats."""
    with reading(path):
        texts = (cell_text(value, "question_id", place) for place, value in _values(path))
        ids = list(dict.fromkeys(filter(None, texts)))
        if not ids:
            raise Unreadable("no ids. Give one a line, a JSON list, or a question_id column.")
    return ids


def _values(path: Path) -> _Values:
    if signature(path) in (PARQUET, XLSX):
        return _column(path)
    with open_text(path) as file:
        head = list(islice(filter(None, map(str.strip, file)), HEAD_ROWS))
        cells = [cell for line in head for cell in re.split(r'[,;\t|"]', line)]
        if re.match(r"\[?\{", "".join(head[:2])) or _COLUMN in map(folded, cells):
            return _column(path)
        file.seek(0)
        text = file.read()
    suffix = bare_name(path).suffix.lower()
    if text.lstrip().startswith("[") or suffix == ".json":
        lists = [each if isinstance(each, list) else [each] for each in json_values(text)]
        return [("the list", value) for each in lists for value in each]
    lines = [line.strip().rstrip(",;").strip() for line in text.split("\n")]
    lines = [line for line in lines if line and not line.startswith(("# ", "```"))]
    is_split = [re.search(r"[,;\t]", re.sub(r'"[^"]*"', "", line)) for line in lines]
    if "\0" in text or (suffix in (".csv", ".tsv") and any(is_split)):
        return _column(path)
    if lines and all(is_split):
        raise Unreadable(
            f'"{lines[0][:60]}" may be several values. Give one id a line, in double quotes if it '
            "holds a comma, or add a header that names the question_id column."
        )
    return [("the list", re.sub(r'^"(.*)"$', r"\1", line)) for line in lines]


def _column(path: Path) -> _Values:
    names: dict[str, str] = {}
    for place, record in file_records(path, {_COLUMN}):
        names |= {key: folded(key) for key in record if key not in names}
        yield from ((place, value) for key, value in record.items() if names[key] == _COLUMN)
    if names and _COLUMN not in names.values():
        raise Unreadable(f"no question_id column. Columns found: {', '.join(names)}. Rename one.")
