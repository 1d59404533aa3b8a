"""Keeping a study's finished texts, so that a rerun with nothing new computes no statistic."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

import duckdb

from irwh.hashing import digest
from irwh.resources import IMPORTED_AT_NS, PACKAGE, SQL
from irwh.store.files import temporary_path
from irwh.store.session import Session


class ReportCache:
    """An entry holds for one set of parts and one installation. `sweep` deletes it after a day."""

    def __init__(self, session: Session, is_writable: bool) -> None:
        self._session, self._is_writable = session, is_writable

    def text(self, key: object, make: Callable[[], str]) -> str:
        """The cached result of `make`. The `repr` of `key` must cover all of its options."""
        if not (file := self._entry(key)):
            return make()
        # A file that a crash cut short is not valid JSON.
        with suppress(OSError, ValueError):
            return str(json.loads(file.read_bytes()))
        text = make()
        with suppress(OSError):
            draft = temporary_path(self._session.root, ".json")
            draft.write_text(json.dumps(text))
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(file)
        return text

    def _entry(self, key: object) -> Path | None:
        session = self._session
        if self._is_writable and session.has_only_parts and session.is_unaltered:
            # If a part is missing, the query that reads it says so.
            with suppress(OSError):
                parts = _change_times(chain.from_iterable(session.files().values()))
                if installation := _installation():
                    name = digest([installation, parts, repr(key)])
                    return session.root / "cache/reports/texts" / name
        return None


@cache
def _installation() -> str | None:
    """A hash that changes with DuckDB and irwh. None if irwh was edited after it was imported."""
    times = _change_times([*PACKAGE.rglob("*.py"), *SQL.rglob("*.sql")])
    return digest([duckdb.__version__, times]) if max(times.values()) < IMPORTED_AT_NS else None


def _change_times(files: Iterable[Path]) -> dict[Path, int]:
    """When each file last changed."""
    # A restored backup may keep its old `st_mtime`, and on Windows `st_ctime` is the creation time.
    stats = {file: file.stat() for file in files}
    return {file: max(stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats.items()}
