"""Whether a part still holds the bytes that it was written with."""

from pathlib import Path

from irwh.errors import IrwhError
from irwh.store.files import file_sha256
from irwh.store.snapshot import Part


def fault_of(root: Path, part: Part, sha256: str | None = None) -> str | None:
    """A sentence on what is wrong, if anything. By default the file's name is its hash."""
    file = root / part.path
    count = f"{part.rows:,} rows" if part.rows else "rows"
    held = ", ".join(filter(None, [f"{count} of {part.table}", part.partition]))
    if not file.is_file():
        return f"{part.path} is missing ({held})."
    if not file_sha256(file).startswith(sha256 or file.stem):
        return f"{part.path} no longer matches its SHA-256 ({held})."
    return None


def require_sound(root: Path, part: Part) -> None:
    if fault := fault_of(root, part):
        raise IrwhError(
            f"{root} is damaged: {fault} Copy it back from a backup, or go on without it: "
            "irwh verify --drop-damaged."
        )
