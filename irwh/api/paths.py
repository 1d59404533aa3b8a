"""Checking where files will go, before any work is done."""

import os
from pathlib import Path

from irwh.errors import InputError

PathLike = str | os.PathLike[str]


def writable_folder(folder: PathLike, setting: str) -> Path:
    """The folder, unless it could not be made or written."""
    given = Path(folder).expanduser()
    path = given.absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(
            f'{setting}: "{folder}" cannot be written, as {nearest} is not a writable folder. '
            "Name another."
        )
    return given
