"""Keeping a study's finished texts, so that a rerun with nothing new computes no statistic."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import duckdb

from irwh.hashing import digest
from irwh.resources import PACKAGE, SQL
from irwh.store.files import temporary_path
from irwh.store.session import Session


class ReportCache:
    """An entry holds for one set of parts and one installation. `sweep` deletes it after a day."""

    def __init__(self, session: Session, is_writable: bool) -> None:
        self._session, self._is_writable = session, is_writable

    def text(self, key: object, make: Callable[[], str]) -> str:
        """What `make` gives. `key` is all that it depends on beside the study's rows, as JSON."""
        session = self._session
        if not (self._is_writable and session.has_only_parts and session.is_unaltered):
            return make()
        files = sorted(str(file) for own in session.files().values() for file in own)
        file = session.root / "cache/reports/texts" / digest([_installation(), files, key])
        # A file that a crash cut short is not valid JSON.
        with suppress(OSError, ValueError):
            return str(json.loads(file.read_bytes()))
        text = make()
        with suppress(OSError):
            draft = temporary_path(session.root, ".json")
            draft.write_text(json.dumps(text))
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(file)
        return text


@cache
def _installation() -> str:
    """A hash that changes with DuckDB's version and with any edit to irwh's code."""
    files = [*PACKAGE.rglob("*.py"), *SQL.rglob("*.sql")]
    return digest([duckdb.__version__, {file: file.stat().st_mtime_ns for file in files}])
