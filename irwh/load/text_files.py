"""Reading a UTF-8 file, gzipped or not, in blocks of bounded size."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import TextIO

from irwh.load.limits import MAX_ROW_BYTES, check_unpacked_size, row_too_large
from irwh.load.records import Unreadable

# Less than `MAX_ROW_BYTES`, so only a line that spans blocks can be too long.
_BLOCK_CHARS = 4_000_000
_GZIP_SIGNATURE = b"\x1f\x8b"


def text_blocks(path: Path) -> Iterator[str]:
    """The file's text. A second thread reads and unpacks each block while the last is in use."""
    n_chars = 0
    with _open_text(path) as file, ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(_read_block, file)
        while block := ahead.result():
            ahead = reader.submit(_read_block, file)
            n_chars += len(block)
            check_unpacked_size(n_chars, path.stat().st_size)
            yield block


def text_lines(path: Path) -> Iterator[str]:
    """The file's lines, without their line ends."""
    return chain.from_iterable(_lines_by_block(path))


def first_text(path: Path) -> str:
    """About a block from the start of the file, less leading white space."""
    with _open_text(path) as file:
        return _read_block(file).lstrip()


def _lines_by_block(path: Path) -> Iterator[list[str]]:
    n_lines, unfinished = 0, ""
    for block in text_blocks(path):
        lines = block.split("\n")
        lines[0] = unfinished + lines[0]
        if len(lines[0]) > MAX_ROW_BYTES:
            raise row_too_large(f"line {n_lines + 1}")
        unfinished = lines.pop()
        n_lines += len(lines)
        yield lines
    if unfinished:
        yield [unfinished]


def _open_text(path: Path) -> TextIO:
    with path.open("rb") as file:
        is_gzipped = file.read(2) == _GZIP_SIGNATURE
    if not is_gzipped:
        return path.open(encoding="utf-8-sig")
    import pyarrow as pa

    # Unlike the gzip module, Arrow unpacks a whole block without holding the interpreter's lock.
    return io.TextIOWrapper(pa.CompressedInputStream(pa.OSFile(bytes(path)), "gzip"), "utf-8-sig")


def _read_block(file: TextIO) -> str:
    try:
        return file.read(_BLOCK_CHARS)
    except UnicodeDecodeError:
        raise Unreadable('not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8").') from None
    except OSError as error:
        raise Unreadable(f"the file is damaged or cut short ({error}). Copy it again.") from None
