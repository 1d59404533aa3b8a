"""Opening a data file, and choosing its reader."""

import gzip
import io
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import orjson

from irwh.errors import InputError
from irwh.load.grids import delimited_records
from irwh.load.json_files import document_records, line_records
from irwh.load.records import Records, Unreadable
from irwh.load.relations import relation_records

PARQUET, XLSX, _GZIP, _XLS = b"PAR1", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Report whatever is wrong with the data under its source's name."""
    try:
        yield
    except Unreadable as error:
        raise InputError(f"{source}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(
            f'{source}: not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(
            f"{source}: the gzip file is damaged or cut short. Copy it again."
        ) from None
    except RecursionError:
        raise InputError(f"{source}: values are nested too deeply. Flatten them.") from None
    except orjson.JSONEncodeError as error:
        raise InputError(f"{source}: a value cannot be stored: {error}.") from None


def signature(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise Unreadable("not a file. Name one file, or read several with a select.")
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise Unreadable(f"{error.strerror}. Check the path, from {Path.cwd()}.") from None


def open_text(path: Path) -> TextIO:
    if signature(path).startswith(_GZIP):
        return io.TextIOWrapper(gzip.GzipFile(path), encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def bare_name(path: Path) -> Path:
    """The file's name without `.gz`."""
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name)


def file_records(path: Path, known: Collection[str], unwrap: bool = True) -> Records:
    """`known` holds the folded names of the columns sought, by which a header is recognised."""
    start = signature(path)
    if start == PARQUET:
        yield from relation_records(path)
    elif start == XLSX:
        from irwh.load.spreadsheets import sheet_records

        with path.open("rb") as workbook:
            yield from sheet_records(workbook, known)
    elif start == _XLS:
        raise Unreadable("an xls or password-protected workbook. Save it as plain xlsx or CSV.")
    else:
        with open_text(path) as file:
            yield from _text_records(file, bare_name(path).suffix.lower(), known, unwrap)


def _text_records(file: TextIO, suffix: str, known: Collection[str], unwrap: bool) -> Records:
    lines = filter(None, map(str.strip, file))
    first, second = next(lines, ""), next(lines, "")
    file.seek(0)
    if "\0" in first:
        raise Unreadable("not UTF-8 text, Parquet or xlsx. Save it as one of those.")
    named_lines = suffix in (".jsonl", ".ndjson")
    is_json = named_lines or suffix == ".json" or first.startswith(("{", "[{")) or first == "["
    if not is_json:
        return delimited_records(file, known)
    if first.startswith("{") and first.endswith("}") and second:
        return line_records(file)
    if named_lines and second.startswith("{") and not first.startswith("["):
        return line_records(file)
    return document_records(file.read(), known, unwrap)
