"""An export's index, by which it can be checked, and opened like a warehouse."""

import json
from dataclasses import dataclass
from pathlib import Path

from irwh.errors import InputError
from irwh.store.schema import fact_tables
from irwh.store.snapshot import FORMAT, Part, Snapshot, check_format

INDEX = "export.json"


@dataclass(frozen=True)
class ExportIndex:
    # By file name, for the tables and the views.
    sha256: dict[str, str]
    format: int = FORMAT

    @property
    def snapshot(self) -> Snapshot:
        parts = [Part(name, None, f"{name}.parquet") for name in fact_tables()]
        return Snapshot(self.format, [part for part in parts if part.path in self.sha256])

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": self.format, "sha256": self.sha256}, indent=2)
        (folder / INDEX).write_text(text + "\n", encoding="utf-8")


def is_export(folder: Path) -> bool:
    """A folder with parts of its own is a warehouse, whatever else is in it."""
    return (folder / INDEX).is_file() and not (folder / "tables" / "responses").is_dir()


def read_index(folder: Path) -> ExportIndex:
    try:
        stored = json.loads((folder / INDEX).read_bytes())
        index = ExportIndex(dict(stored["sha256"]), int(stored["format"]))
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / INDEX} is damaged. Copy the export again.") from None
    check_format(index.format, folder)
    return index
