"""Saving a report's files."""

from pathlib import Path

from irwh.errors import InputError


def save(path: Path, content: bytes) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another place.") from None
    return path
