"""Files that appear whole or not at all, and scratch space for making them."""

import hashlib
import os
import shutil
import tempfile
import uuid
from pathlib import Path


class Scratch:
    """A folder that is made on first use.

    It is inside the warehouse if possible, so that a rename can publish a file from it.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder: Path | None = None

    @property
    def folder(self) -> Path:
        if self._folder is None:
            inside = self._root / "tmp"
            where = inside if os.access(inside, os.W_OK) else None
            self._folder = Path(tempfile.mkdtemp(prefix="irwh-", dir=where))
        return self._folder

    def new_file(self, suffix: str) -> Path:
        return self.folder / f"{uuid.uuid4().hex}{suffix}"

    def holds(self, file: Path) -> bool:
        return file.parent == self._folder

    def remove(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = None


def temporary_path(root: Path, suffix: str) -> Path:
    """A new name on the warehouse's own file system."""
    (root / "tmp").mkdir(parents=True, exist_ok=True)
    return root / "tmp" / f"{uuid.uuid4().hex}{suffix}"


def publish(draft: Path, path: Path) -> None:
    """Put a finished file in place, so that not even a power cut leaves half of it there."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(path)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
