"""What every command begins and ends with."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from irwh.errors import InputError
from irwh.store.store import Location, Store


@contextmanager
def opened(location: Location, tidy: bool = True) -> Iterator[Store]:
    """The warehouse, tidied afterwards. A command that fails leaves it as it was."""
    from irwh.cli.progress import StderrListener

    warehouse = Store(location, StderrListener())
    yield warehouse
    if tidy:
        warehouse.tidy()


def check_folder(folder: Path, setting: str) -> None:
    """Refuse, before any work, a folder that could not be made or written."""
    path = folder.absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(
            f'{setting}: "{folder}" cannot be written, as {nearest} is not a writable folder. '
            "Name another."
        )
