"""Choosing the reader for a data file."""

import csv
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Literal

from irwh.errors import InputError
from irwh.load.delimited import delimited_records, delimiter_of
from irwh.load.json_files import json_records
from irwh.load.limits import MAX_ROW_BYTES, MAX_ROWS, check_unpacked_size, too_many_rows
from irwh.load.records import Records, Unreadable
from irwh.load.relations import relation_records, reshaped_records
from irwh.load.text_files import first_text

Format = Literal["json", "delimited", "parquet", "workbook"]

FORMATS: dict[str, Format] = {
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".parquet": "parquet",
    ".xlsx": "workbook",
    ".xls": "workbook",
}
_SIGNATURES: dict[bytes, Format] = {b"PAR1": "parquet", b"PK\x03\x04": "workbook"}


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Surrounds all reading, and reports whatever is wrong with the data under its source's name.

    The csv module's limit and the warning filters belong to the process, so they are put back.
    """
    earlier_limit = csv.field_size_limit(MAX_ROW_BYTES)
    try:
        with warnings.catch_warnings():
            # openpyxl warns of styles and extensions that would be lost on saving.
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except Unreadable as error:
        raise InputError(f"{source}: {error}") from None
    except RecursionError:
        raise InputError(f"{source}: values are nested too deeply. Flatten them.") from None
    finally:
        csv.field_size_limit(earlier_limit)


def check_readable(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise Unreadable("not a file.")
        path.open("rb").close()
    except OSError as error:
        raise Unreadable(f"{error.strerror}. Check the path, from {Path.cwd()}.") from None


def bare_name(path: Path) -> Path:
    """The file's name without `.gz`."""
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name)


def format_of(path: Path) -> Format:
    """The suffix decides. Only where it names no format, as `.txt`, do the first bytes."""
    check_readable(path)
    if named := FORMATS.get(bare_name(path).suffix.lower()):
        return named
    with path.open("rb") as file:
        if signed := _SIGNATURES.get(file.read(4)):
            return signed
    return "json" if first_text(path).startswith(("{", "[")) else "delimited"


def table_delimiter(path: Path, known: Collection[str]) -> str | None:
    """None unless the file is CSV or the like."""
    return delimiter_of(path, known, needs_header=False) if format_of(path) == "delimited" else None


def file_records(files: Sequence[Path], known: Collection[str]) -> Records:
    """`known` holds the folded names of the columns sought, by which a header is recognised."""
    return _within_limits(_joined(files, known, unwrap=True), files)


def selected_records(
    files: Sequence[Path], known: Collection[str], sql: str, scratch: Path
) -> Records:
    """The rows of `sql`, with the files as its `source`."""
    if format_of(files[0]) == "parquet":
        return relation_records(list(files), sql)
    records = _within_limits(_joined(files, known, unwrap=False), files)
    return reshaped_records(records, sql, scratch)


def _joined(files: Sequence[Path], known: Collection[str], unwrap: bool) -> Records:
    if len(files) == 1:
        return _read(files[0], known, unwrap)
    return chain.from_iterable(_with_file_name(file, known, unwrap) for file in files)


def _with_file_name(file: Path, known: Collection[str], unwrap: bool) -> Records:
    try:
        for place, record, size in _read(file, known, unwrap):
            yield f"{place} of {file}", record, size
    except Unreadable as error:
        raise Unreadable(f"in {file}, {error}") from None


def _read(path: Path, known: Collection[str], unwrap: bool) -> Records:
    """Without `unwrap`, the file is taken as it stands, for a select to make sense of."""
    match format_of(path):
        case "json":
            return json_records(path, known, unwrap)
        case "delimited":
            return delimited_records(path, known, needs_header=not unwrap)
        case "parquet":
            return relation_records([path])
        case "workbook":
            from irwh.load.spreadsheets import sheet_records

            return sheet_records(path, known, needs_header=not unwrap)


def _within_limits(records: Records, files: Sequence[Path]) -> Records:
    """For the files together. Parquet and xlsx store a repeated value once, so can hold much."""
    n_chars, packed_bytes = 0, sum(file.stat().st_size for file in files)
    for n_rows, record in enumerate(records, 1):
        n_chars += record[2]
        check_unpacked_size(n_chars, packed_bytes)
        if n_rows > MAX_ROWS:
            raise too_many_rows()
        yield record
