"""Environment variables, with those of `.env` files. The process's own are never changed."""

import os
from pathlib import Path

from irwh.errors import InputError
from irwh.resources import BUNDLED


def variables() -> dict[str, str]:
    """The environment, then `.env` in the working folder, then `.env` in a checkout of irwh."""
    found: dict[str, str] = {}
    for file in filter(Path.is_file, (BUNDLED / ".env", Path(".env"))):
        from dotenv import dotenv_values

        try:
            values = dotenv_values(file, encoding="utf-8-sig", interpolate=False)
        except ValueError:
            raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
        found |= {name: text for name, text in values.items() if text is not None}
    return found | dict(os.environ)
