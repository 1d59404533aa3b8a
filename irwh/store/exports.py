"""An export's index, by which it can be checked, and opened like a warehouse."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from irwh.errors import InputError
from irwh.store.schema import fact_tables
from irwh.store.snapshot import FORMAT, Part, Snapshot, check_format

INDEX = "export.json"
README = "README.md"


@dataclass(frozen=True)
class BundleIndex:
    """What a reviewer's bundle records, so that its findings can be recomputed."""

    run_ids: list[str]
    irwh_version: str
    rules_version: str
    # The SHA-256 of each file that is not Parquet, by name.
    documents: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ExportIndex:
    # By file name, for the tables and the views.
    sha256: dict[str, str]
    format: int = FORMAT
    bundle: BundleIndex | None = None

    @property
    def documents(self) -> dict[str, str]:
        return self.bundle.documents if self.bundle else {}

    @property
    def snapshot(self) -> Snapshot:
        parts = [Part(name, None, f"{name}.parquet") for name in fact_tables()]
        return Snapshot(self.format, [part for part in parts if part.path in self.sha256])

    def write(self, folder: Path) -> None:
        bundle = {"bundle": asdict(self.bundle)} if self.bundle else {}
        text = json.dumps({"format": self.format, "sha256": self.sha256, **bundle}, indent=2)
        (folder / INDEX).write_text(text + "\n", encoding="utf-8")


def is_export(folder: Path) -> bool:
    """A folder with parts of its own is a warehouse, whatever else is in it."""
    return (folder / INDEX).is_file() and not (folder / "tables" / "responses").is_dir()


def read_index(folder: Path) -> ExportIndex:
    try:
        stored = json.loads((folder / INDEX).read_bytes())
        check_format(int(stored["format"]), folder)
        bundle = BundleIndex(**stored["bundle"]) if "bundle" in stored else None
        index = ExportIndex(dict(stored["sha256"]), int(stored["format"]), bundle)
        # A later export deletes the files that are listed, so none may lie outside the folder.
        if any(Path(name).name != name for name in [*index.sha256, *index.documents]):
            raise ValueError
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / INDEX} is damaged. Copy the export again.") from None
    return index
