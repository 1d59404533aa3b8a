"""Which folder is the warehouse."""

import os
from pathlib import Path

from irwh.env import variables
from irwh.store.exports import is_export
from irwh.store.schema import tables
from irwh.store.snapshot import NAME

Location = str | os.PathLike[str] | None
DEFAULT = "warehouse"


def is_warehouse(folder: Path) -> bool:
    """Whether anything was ever stored or exported there."""
    return holds_parts(folder) or is_export(folder)


def holds_parts(folder: Path) -> bool:
    """Whether it is a warehouse that can be written, and not an export or some other folder."""
    marks = [folder / NAME, folder / "journal", *(folder / "tables" / name for name in tables())]
    return any(map(os.path.lexists, marks)) and not is_export(folder)


def named_location(location: Location) -> Path | None:
    """The folder that the user gave, or else put in `$IRWH_WAREHOUSE`."""
    named = location or variables().get("IRWH_WAREHOUSE")
    return Path(named).expanduser().resolve() if named else None


def default_location() -> Path:
    """`./warehouse` or, if that is not there, the nearest one in a folder above.

    Otherwise a command in a project's subfolder would start afresh, and buy everything again.
    """
    here = Path(DEFAULT).resolve()
    if not here.exists():
        for folder in Path.cwd().parents:
            if is_warehouse(folder / DEFAULT) and _is_own(folder / DEFAULT):
                return (folder / DEFAULT).resolve()
    return here


def _is_own(folder: Path) -> bool:
    return not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid()
