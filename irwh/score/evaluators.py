"""Naming the evaluator of a run, and storing a user's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from irwh.errors import InputError, suggest
from irwh.hashing import text_sha256
from irwh.resources import sql_file
from irwh.store.evaluator_sql import evaluator_query
from irwh.store.session import Session

BUILT_IN = ("math", "exact", "boxed", "text-solution")
MAX_FILE_BYTES = 100_000


def register_evaluator(tx: Session, evaluator: str) -> str:
    """The name for `plans.evaluator`. A user's file is checked, then stored under its hash."""
    if evaluator in BUILT_IN:
        return evaluator
    path = Path(evaluator).expanduser()
    if path.suffix.lower() != ".sql":
        raise InputError(
            f'Unknown evaluator "{evaluator}". {suggest(evaluator, BUILT_IN)} '
            "Your own evaluator is the path of a .sql file."
        )
    example = "select contains(response, gold) as is_correct from cases"
    with refusing(path, "evaluator", example):
        text = read_query(path)
        tx.db.execute(
            evaluator_query(tx.db, text, f"({sql_file('score/sample_cases')})")
        ).fetchall()
    name = version_name(path.stem, text)
    tx.append_rows("evaluators", [{"evaluator": name, "query": text}])
    return name


def read_query(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_FILE_BYTES:,} bytes")
    return path.read_text("utf-8-sig")


def version_name(stem: str, text: str) -> str:
    return f"{stem}@{text_sha256(text)[:12]}"


def stem_of(name: str) -> str:
    """The file's stem in a `version_name`."""
    return name.rpartition("@")[0]


@contextmanager
def refusing(path: Path, kind: str, example: str) -> Iterator[None]:
    """Within the block, a fault in reading or trying a user's SQL file is an `InputError`."""
    try:
        yield
    except (OSError, ValueError, duckdb.Error) as error:
        cause = str(error).partition("\n\nLINE")[0].rstrip(".")
        raise InputError(
            f"{path}: cannot use this {kind}: {cause}. It should read like: {example}"
        ) from None
