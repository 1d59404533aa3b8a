"""The review sheet: writing it for a spreadsheet, and reading its labels back."""

import csv
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from irwh.errors import InputError
from irwh.load.files import file_records, reading
from irwh.load.records import Unreadable, folded
from irwh.report.wording import clipped
from irwh.score.review import ID_PREFIX, Case, case_hash
from irwh.store.files import publish
from irwh.text import one_line, plain

# By name, with their widths in a workbook.
COLUMNS = {"id": 8, "question": 60, "gold": 20, "reply": 80, "label": 10}
# A cell holds 32,767 UTF-16 units, and a character can take two.
MAX_CELL_CHARS = 16_000
_VERDICTS = {"right": True, "correct": True, "wrong": False, "incorrect": False}
_CASE_ID = re.compile(ID_PREFIX + "[0-9a-f]{32}", re.IGNORECASE)
# From CSV, a spreadsheet runs a formula, and rewrites 1/2, 007 or 2.50 as a date or a number.
_FORMULA_OR_NUMBER = re.compile(r"\s*[=+@-]|[\d\s/.,:%eE+-]*\d%?\Z")
_SHOWN_AS_TYPED = re.compile(r"-?(?:0|[1-9]\d{0,6})(?:\.\d{0,3}[1-9])?")


@dataclass(frozen=True)
class Sheet:
    # By the case's id.
    labels: dict[str, bool]
    n_blank: int


def check_destination(path: Path) -> None:
    """Refuse to replace anything but a sheet with no label."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"--out: {path} should end in .xlsx or .csv.")
    if not path.exists():
        return
    try:
        is_unused = not read_sheet(path).labels
    except InputError:
        is_unused = False
    if not is_unused:
        raise InputError(
            f"{path} holds labels or other work, which would be lost. Name a new file."
        )


def write_sheet(path: Path, cases: Iterable[Case]) -> int:
    """Write a row for each case, and count them. A failure leaves any earlier file as it was."""
    rows = ([case.id, *map(_cell, (case.question, case.gold, case.reply))] for case in cases)
    write = _write_workbook if path.suffix.lower() == ".xlsx" else _write_csv
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".irwh-", dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            n_rows = write(draft, rows)
            publish(draft, path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another place.") from None
    return n_rows


def _cell(text: str) -> str:
    """The text within a cell's size, without the characters that a workbook cannot hold."""
    storable = re.sub("[\ufffe\uffff]", "\ufffd", plain(text.replace("\r\n", "\n")))
    return clipped(storable, MAX_CELL_CHARS)


def _write_csv(path: Path, rows: Iterator[list[str]]) -> int:
    def as_text(cell: str) -> str:
        is_at_risk = _FORMULA_OR_NUMBER.match(cell) and not _SHOWN_AS_TYPED.fullmatch(cell)
        return f"'{cell}" if is_at_risk else cell

    n_rows = 0
    # Excel needs the byte order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(COLUMNS)
        for row in rows:
            writer.writerow([*map(as_text, row), ""])
            n_rows += 1
    return n_rows


def _write_workbook(path: Path, rows: Iterator[list[str]]) -> int:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    sheet = book.create_sheet("review")
    sheet.freeze_panes = "A2"
    for letter, width in zip("ABCDE", COLUMNS.values(), strict=True):
        sheet.column_dimensions[letter].width = width
    sheet.append(list(COLUMNS))
    wrapped, n_rows = Alignment(wrap_text=True, vertical="top"), 0
    for row in rows:
        cells = [WriteOnlyCell(sheet, text) for text in row]
        for cell in cells:
            # Left to itself, openpyxl stores a text that starts with = as a formula.
            cell.data_type, cell.alignment = "s", wrapped
        sheet.append(cells)
        n_rows += 1
    sheet.data_validations.append(
        DataValidation(type="list", formula1='"right,wrong"', sqref=f"E2:E{n_rows + 2}")
    )
    book.save(path)
    return n_rows


def read_sheet(path: Path) -> Sheet:
    """The labels in a sheet. Only its columns `id` and `label` are read."""
    labels: dict[str, bool] = {}
    blank: set[str] = set()
    with reading(path):
        for place, record, _ in file_records([path], COLUMNS):
            cells = {
                folded(name): "" if cell is None else str(cell) for name, cell in record.items()
            }
            if missing := [name for name in ("id", "label") if name not in cells]:
                raise Unreadable(f'no column "{missing[0]}". Use a sheet that irwh review wrote.')
            case_id, word = cells["id"].strip(), cells["label"].strip()
            if not word:
                blank.update(_CASE_ID.findall(case_id.lower()))
                continue
            if not _CASE_ID.fullmatch(case_id):
                raise Unreadable(
                    f'{place} has a label, and "{one_line(case_id)[:50]}" is not the id that irwh '
                    "review wrote. Put the id back."
                )
            if (verdict := _VERDICTS.get(word.lower())) is None:
                raise Unreadable(
                    f'{place}: the label "{one_line(word)[:50]}" should be right, wrong or empty.'
                )
            if labels.setdefault(ID_PREFIX + case_hash(case_id), verdict) != verdict:
                raise Unreadable(f"{place} contradicts an earlier row with its id. Keep one.")
    return Sheet(labels, len(blank - labels.keys()))
