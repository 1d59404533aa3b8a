"""A transaction whose connection has every table and view, with the drafts included."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import duckdb

from irwh.listener import Listener
from irwh.store.checks import require_sound
from irwh.store.connection import ConnectionPool, Files
from irwh.store.db import parquet_scan
from irwh.store.journal import JournalFile, Lines
from irwh.store.schema import tables
from irwh.store.snapshot import FORMAT, Part, Snapshot
from irwh.store.transaction import Draft, Transaction


class Session(Transaction):
    """The warehouse at one moment, or some of its runs. `Store.open` opens one."""

    def __init__(self, root: Path, listener: Listener, pool: ConnectionPool) -> None:
        self._tables = pool.take()
        super().__init__(root, [], self._tables.db)
        self.listener = listener
        self._pool: ConnectionPool | None = pool
        self._run_ids: Collection[str] | None = None
        # Rows that are read, and that someone else stores: those of journals, for example.
        self._borrowed: list[Draft] = []
        self._partitions: set[str] | None = None
        self._is_current_format = True
        self._is_defined = False

    @property
    def has_only_parts(self) -> bool:
        """Whether all that it reads is listed in the snapshot."""
        return not (self._borrowed or self.drafts)

    @property
    def is_unaltered(self) -> bool:
        """Whether its tables and views are known to be irwh's own. See `keep_connection`."""
        return self._pool is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type:
            self.keep_connection()
        self.close()

    def keep_connection(self) -> None:
        """Let no later session use this connection, since its user may have changed anything."""
        self._pool = None

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.give_back(self._tables)
        else:
            self.db.close()
        self.space.remove()

    def read_journals(self, journals: Sequence[JournalFile]) -> None:
        """Copy their rows. One that is gone was rolled, so a snapshot read after this has them."""
        for journal in journals:
            try:
                if journal.file.stat().st_size:
                    self._borrowed += self.write(journal.table, Lines(journal.table, journal.file))
            except (OSError, duckdb.IOException):
                if journal.file.exists():
                    raise

    def read_parts(self, snapshot: Snapshot, unlisted: Sequence[Part]) -> None:
        self.parts = list(snapshot.parts)
        self._is_current_format = snapshot.format == FORMAT
        for part in unlisted:
            require_sound(self.root, part)
        for name in {part.table for part in unlisted}:
            self.append_files(name, [self.file(part) for part in unlisted if part.table == name])
        journaled, self._borrowed, self.drafts = self._borrowed, self.drafts, []
        for name in {draft.table for draft in journaled}:
            own = [draft for draft in journaled if draft.table == name]
            self._borrowed += self.new_rows(name, own, [*self.parts, *self._borrowed])

    def show(self, run_ids: Collection[str] | None) -> None:
        """Make every table and view hold what belongs to these runs, or with None everything.

        A job's id may be among them. The jobs that serve these runs are shown with them.
        """
        self._run_ids = self._partitions = None
        if run_ids is not None:
            jobs = self._jobs_of(run_ids)
            self._run_ids = list(dict.fromkeys([*run_ids, *jobs]))
            self._partitions = {*self._partitions_of(run_ids), *jobs, *jobs.values()}
        self._define({})

    @contextmanager
    def reading_only(self, files: Files) -> Iterator[None]:
        """Within the block, these files stand for all those of their tables."""
        self._define(files)
        yield
        self._define({})

    def files(self) -> dict[str, list[Path]]:
        """Each table's files, without those of other runs' partitions."""
        found: dict[str, list[Path]] = {name: [] for name in tables()}
        for each in self._open_files():
            found[each.table].append(self.file(each))
        return found

    def _define(self, files: Files) -> None:
        self._tables.show(self.files() | dict(files), self._run_ids, self._is_current_format)
        self._is_defined = True

    def _open_files(self) -> list[Part | Draft]:
        wanted = self._partitions
        every: list[Part | Draft] = [*self.parts, *self._borrowed, *self.drafts]
        return [
            each
            for each in every
            if wanted is None or each.partition is None or each.partition in wanted
        ]

    def _partitions_of(self, run_ids: Collection[str]) -> set[str]:
        if not (plans := self.files()["plans"]):
            return set()
        scan = parquet_scan(plans)
        if not self._is_current_format:
            older = parquet_scan(plans, "union_by_name = true")
            scan = f"({tables()['plans'].with_all_columns(older)})"
        columns = "run_id, model_key, dataset_checksum, library_checksum"
        query = f"select distinct {columns} from {scan} where run_id in ?"
        return {name for row in self.db.execute(query, [list(run_ids)]).fetchall() for name in row}

    def _jobs_of(self, ids: Collection[str]) -> dict[str, str]:
        """The model key of each job that has one of these ids, or serves a run that does."""
        if not (plans := self.files()["job_plans"]):
            return {}
        query = (
            f"select distinct job_id, model_key from {parquet_scan(plans)} "
            "where list_has_any(list_append(run_ids, job_id), ?::varchar[]) order by job_id"
        )
        return dict(self.db.execute(query, [list(ids)]).fetchall())

    def _on_change(self, names: Collection[str]) -> None:
        if self._is_defined:
            for name in names:
                files = [self.file(each) for each in self._open_files() if each.table == name]
                self._tables.update(name, files, self._is_current_format)
