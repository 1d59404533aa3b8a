"""The files that a path, a folder or a glob stands for."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from pathlib import Path

from irwh.load.files import FORMATS, bare_name, check_readable, format_of
from irwh.load.limits import MAX_FILES
from irwh.load.records import Unreadable

_SPLIT = re.compile(r"(?<![a-z])(train|test|dev|val|valid|validation)(?![a-z])")
# What tools leave beside the data.
_NOT_DATA = re.compile(r"(?i)[._].*|~\$.*|(dataset_infos?|dataset_dict|state|readme|license)\..*")


def data_files(paths: Sequence[Path]) -> list[Path]:
    """In the order of their names, with 2 before 10."""
    files = list(dict.fromkeys(file for path in paths for file in _files_at(path)))
    if len(files) > MAX_FILES:
        raise Unreadable(f"more files than the limit of {MAX_FILES:,}. Load a part of them.")
    if len(formats := {format_of(file): file for file in files}) > 1:
        listed = " and ".join(map(str, formats.values()))
        raise Unreadable(f"{listed} differ in format. Choose with a glob, such as '*.parquet'.")
    return sorted(files, key=_natural_order)


def default_name(paths: Sequence[Path]) -> str:
    """That of the file, or of the folder that holds them all."""
    if len(paths) == 1 and paths[0].is_file():
        return bare_name(paths[0]).stem
    common = Path(os.path.commonpath([os.path.abspath(path) for path in paths]))  # noqa: PTH100
    if not common.exists():
        common = Path(*takewhile(lambda part: not _is_glob(part), common.parts))
    return common.name or "dataset"


def _is_glob(text: str) -> bool:
    return glob.escape(text) != text


def _files_at(path: Path) -> list[Path]:
    if path.is_dir():
        return _folder_files(path)
    if path.exists() or not _is_glob(str(path)):
        check_readable(path)
        return [path]
    found = _listed(map(Path, glob.iglob(str(path), recursive=True)))  # noqa: PTH207
    if not found:
        raise Unreadable(f"no file matches. Check the pattern, from {Path.cwd()}.")
    return _data_among(found) or found


def _folder_files(folder: Path) -> list[Path]:
    found = _listed(
        file
        for file in folder.rglob("*")
        if not any(part.startswith((".", "__")) for part in file.relative_to(folder).parts)
    )
    files = _data_among(found) or [file for file in found if file.suffix.lower() == ".txt"]
    if not files:
        raise Unreadable("the folder has no JSONL, JSON, CSV, TSV, Parquet or xlsx file.")
    splits = {}
    for file in files:
        if split := _SPLIT.search(file.relative_to(folder).as_posix().lower()):
            splits[split[1]] = file
    if len(splits) > 1:
        raise Unreadable(
            f"the folder holds several splits, as in {' and '.join(map(str, splits.values()))}. "
            f"Name the folder of one, or give a glob, such as '{folder}/**/*test*'."
        )
    return files


def _listed(paths: Iterable[Path]) -> list[Path]:
    files = (path for path in paths if path.is_file() and not _NOT_DATA.fullmatch(path.name))
    return list(islice(files, MAX_FILES + 1))


def _data_among(files: list[Path]) -> list[Path]:
    if len(files) > MAX_FILES:
        return files
    return [file for file in files if bare_name(file).suffix.lower() in FORMATS]


def _natural_order(file: Path) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", file.as_posix())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]
