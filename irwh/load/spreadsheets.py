"""Records from an xlsx workbook, with numbers as their cells show them."""

import re
import zlib
from collections.abc import Collection, Iterator
from datetime import datetime, time
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from math import isclose
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from openpyxl.reader.excel import ExcelReader

from irwh.load.grids import HEAD_ROWS, GridRow, grid_records, n_known
from irwh.load.records import ConvertedCell, Records, Unreadable
from irwh.load.workbook_archive import MAX_SHEET_ROWS, WorkbookArchive, too_many_sheet_rows

_DAMAGE = (
    BadZipFile,
    KeyError,
    ParseError,
    ValueError,
    TypeError,
    IndexError,
    OSError,
    EOFError,
    zlib.error,
)
_MAX_DENOMINATOR = 9999


def sheet_records(path: Path, known: Collection[str], needs_header: bool) -> Records:
    """The rows of the one visible sheet that has the columns, or else of the first."""
    try:
        with path.open("rb") as file:
            # What `load_workbook` does, on an archive that checks the limits.
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            reader.archive = WorkbookArchive(file)
            reader.read()
            yield from grid_records(_rows(_chosen_sheet(reader.wb, known)), known, needs_header)
    except _DAMAGE as error:
        raise Unreadable(
            f"not a readable workbook ({error}). Save it as xlsx with no password, or as CSV."
        ) from None


def _chosen_sheet(book: Any, known: Collection[str]) -> Any:
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    fitting = [
        sheet
        for sheet in sheets
        if any(n_known(cells, known) for _, cells in islice(_rows(sheet), HEAD_ROWS))
    ]
    if len(fitting) > 1:
        titles = ", ".join(f'"{sheet.title}"' for sheet in fitting)
        raise Unreadable(f"the sheets {titles} each hold a table. Hide all but one.")
    return (fitting or sheets)[0]


def _rows(sheet: Any) -> Iterator[GridRow]:
    sheet.reset_dimensions()  # Some writers state too small a range, which would cut rows off.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > MAX_SHEET_ROWS:
            raise too_many_sheet_rows()
        yield f"row {number}", [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return ConvertedCell(value.date())
    if cell.is_date or cell.data_type == "e":
        return ConvertedCell(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        # xlsx escapes a carriage return as _x000D_, and openpyxl does not unescape it.
        return value.replace("_x000D_", "").replace("\r\n", "\n")
    return _number(value, cell.number_format)


def _number(value: float, number_format: str) -> str:
    """The number with its format's zeros, percent sign or fraction, but never rounded to it."""
    pattern = re.sub(r'"[^"]*"|\[[^]]*]|[\\_*].', "", number_format).split(";")[0]
    if "/" in pattern:
        fraction = Fraction(value).limit_denominator(_MAX_DENOMINATOR)
        if isclose(fraction, value, rel_tol=1e-12):
            return str(fraction)
    # A spreadsheet shows 15 digits, which hides the noise in 0.1 + 0.2.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    unit = "%" if "%" in pattern else ""
    whole, _, decimals = f"{abs(number).scaleb(2 if unit else 0):f}".partition(".")
    before, _, after = ("" if "E" in pattern else pattern).partition(".")
    decimals = decimals.ljust(after.count("0"), "0")
    digits = whole.zfill(before.count("0")) + (f".{decimals}" if decimals else "")
    return ("-" if value < 0 else "") + digits + unit
