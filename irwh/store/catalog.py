"""`irwh.duckdb`: the tables and views for any DuckDB client."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from irwh.store.connection import definitions
from irwh.store.db import literal
from irwh.store.files import publish, temporary_path
from irwh.store.locks import Lock
from irwh.store.schema import tables
from irwh.store.session import Session
from irwh.store.snapshot import Part

CATALOG = "irwh.duckdb"
_STAMP = f"{CATALOG}.stamp"


def shows(root: Path, parts: Sequence[Part]) -> bool:
    """Whether the catalog was written from just these parts, here, with today's SQL."""
    try:
        return (root / CATALOG).exists() and (root / _STAMP).read_text() == _stamp(root, parts)
    except FileNotFoundError:
        return False


def write_catalog(session: Session) -> None:
    """Save the views and macros of a session on the whole warehouse, over its listed parts."""
    root, parts = session.root, session.parts
    files = {name: [root / part.path for part in parts if part.table == name] for name in tables()}
    # Built elsewhere, since DuckDB cannot write a database whose path holds a question mark.
    with tempfile.TemporaryDirectory(prefix="irwh-") as scratch, Lock(root, "catalog"):
        with session.reading_only(files):
            # The file holds no rows, so the smallest blocks make it quicker to write.
            session.db.execute(
                f"attach {literal(Path(scratch, CATALOG))} as saved (block_size 16384);"
                "copy from database memory to saved (schema); detach saved"
            )
        nearby = shutil.move(Path(scratch, CATALOG), temporary_path(root, ".duckdb"))
        (root / _STAMP).unlink(missing_ok=True)
        # The log of someone's changes to the old file must not be replayed on the new one.
        (root / f"{CATALOG}.wal").unlink(missing_ok=True)
        publish(Path(nearby), root / CATALOG)
        (root / _STAMP).write_text(_stamp(root, parts))


def _stamp(root: Path, parts: Sequence[Part]) -> str:
    facts = [str(root), definitions(), *sorted(part.path for part in parts)]
    return hashlib.sha256("\n".join(facts).encode(errors="surrogateescape")).hexdigest()
