"""What every command begins and ends with."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from irwh.errors import InputError
from irwh.resources import BUNDLED
from irwh.store.warehouse import Location, Warehouse


def load_env() -> None:
    """Read `.env` in the working folder and in a checkout of irwh. The environment wins."""
    for file in filter(Path.is_file, (Path(".env"), BUNDLED / ".env")):
        from dotenv import load_dotenv

        try:
            load_dotenv(file, encoding="utf-8-sig", interpolate=False)
        except ValueError:
            raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


@contextmanager
def opened(location: Location, tidy: bool = True) -> Iterator[Warehouse]:
    """The warehouse, tidied afterwards. A command that fails leaves it as it was."""
    load_env()
    warehouse = Warehouse(location)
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
