"""The zip archive of an xlsx workbook, whose members are measured before openpyxl parses them."""

import re
from typing import IO, Any, BinaryIO
from zipfile import ZipFile, ZipInfo

from irwh.load.limits import MAX_ROW_BYTES, MAX_ROWS, row_too_large
from irwh.load.records import Unreadable

MAX_SHEET_ROWS = 1_048_576  # Excel's own limit
# For a sheet, or the table of strings that sheets share, once unpacked.
MAX_STREAMED_BYTES = 500_000_000
# For the members that openpyxl parses whole, such as the styles.
MAX_PARSED_BYTES = 30_000_000

_BLOCK_BYTES = 1 << 20
_ROW_END = re.compile(rb"</(?:\w+:)?row>|<row\b[^<>]{0,500}/>")
_STRING_END = re.compile(rb"</(?:\w+:)?si>")


class WorkbookArchive(ZipFile):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._measured: set[str] = set()

    def read(self, name: str | ZipInfo, pwd: bytes | None = None) -> bytes:
        with super().open(self._member(name, MAX_PARSED_BYTES), pwd=pwd) as file:
            return file.read(MAX_PARSED_BYTES)

    def open(self, name: str | ZipInfo, *args: Any, **options: Any) -> IO[bytes]:
        member = self._member(name, MAX_STREAMED_BYTES)
        if member.filename not in self._measured:
            with super().open(member) as file:
                _measure(file)
            self._measured.add(member.filename)
        return super().open(member, *args, **options)

    def _member(self, name: str | ZipInfo, max_bytes: int) -> ZipInfo:
        # zipfile never unpacks more than the stated size.
        member = self.getinfo(name) if isinstance(name, str) else name
        if member.file_size > max_bytes:
            raise Unreadable(
                f"its part {member.filename} unpacks to over the limit of {max_bytes:,} bytes. "
                "Save the sheet as CSV."
            )
        return member


def too_many_sheet_rows() -> Unreadable:
    return Unreadable(f"a sheet has more rows than the limit of {MAX_SHEET_ROWS:,}. Use CSV.")


def _measure(file: IO[bytes]) -> None:
    """openpyxl holds one row or string at a time, so bound the distance between their ends."""
    n_rows = n_strings = n_unended = 0
    while block := file.read(_BLOCK_BYTES):
        new_rows, new_strings = len(_ROW_END.findall(block)), len(_STRING_END.findall(block))
        n_rows += new_rows
        n_strings += new_strings
        n_unended = 0 if new_rows or new_strings else n_unended + len(block)
        if n_unended > MAX_ROW_BYTES:
            raise row_too_large("a row or cell")
        if n_rows > MAX_SHEET_ROWS:
            raise too_many_sheet_rows()
        if n_strings > MAX_ROWS:
            raise Unreadable(f"more texts than the limit of {MAX_ROWS:,}. Save the sheet as CSV.")
