"""A warehouse folder: connections that read it, and the ways to add to it."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from irwh.env import variables
from irwh.errors import IrwhError
from irwh.listener import Listener
from irwh.store import upkeep
from irwh.store.db import MANY_TRIALS, WIDE_MEMORY_LIMIT, Connection, open_database
from irwh.store.focus import focus_statement
from irwh.store.journal import Journal, adopt_dead_journals, journal_query
from irwh.store.schema import tables
from irwh.store.snapshot import Part, Snapshot, lock, read_snapshot
from irwh.store.transaction import Transaction
from irwh.store.views import Stage, define_views, table_statement

if TYPE_CHECKING:
    from filelock import BaseFileLock

Location = str | os.PathLike[str] | None


class Store:
    """The folder given, else `$IRWH_WAREHOUSE`, else `./warehouse`. The first write makes it."""

    def __init__(self, root: Location = None, listener: Listener | None = None) -> None:
        self.listener = listener or Listener()
        chosen = root or variables().get("IRWH_WAREHOUSE") or "warehouse"
        self.root = Path(chosen).expanduser().resolve()

    def connect(
        self, run_ids: Collection[str] | None = None, through: Stage = "report"
    ) -> Connection:
        """An in-memory connection with every table and view, as they stand now.

        Rows still in a journal are included. With `run_ids` the views hold just those runs, and
        read only the parts of their models and datasets. Leaving out the stages after `through`
        makes it quicker to open.
        """
        return self._open(run_ids, through)[1]

    @contextmanager
    def transaction(self, through: Stage = "score") -> Iterator[Transaction]:
        """Draft new rows. They are dropped unless `commit` is called."""
        inside = self.root / "tmp"
        where = inside if os.access(inside, os.W_OK) else None
        snapshot, db = self._open(None, through)
        with db, tempfile.TemporaryDirectory(prefix="irwh-", dir=where) as scratch:
            yield Transaction(self.root, snapshot, db, Path(scratch), self.listener)

    def journal(self, table: str, partition: str | None) -> Journal:
        return Journal(self.root, table, partition)

    def lock(self, name: str) -> "BaseFileLock":
        return lock(self.root, name)

    def model_lock(self, model_key: str) -> "BaseFileLock":
        """Held by whoever adds this model's responses, from before it looks at what is missing."""
        return self.lock(f"model-{model_key}")

    def adopt_dead_journals(self) -> None:
        adopt_dead_journals(self.root)

    def tidy(self) -> None:
        """Take up dead journals, compact, and bring `irwh.duckdb` up to date.

        Reading needs none of this, so on a full or read-only disk it is left for a later command.
        """
        for chore in (adopt_dead_journals, upkeep.compact, upkeep.sweep, upkeep.rebuild_catalog):
            with suppress(OSError, duckdb.OperationalError, duckdb.InvalidInputException):
                chore(self.root)

    def _open(self, run_ids: Collection[str] | None, through: Stage) -> tuple[Snapshot, Connection]:
        snapshot = read_snapshot(self.root)
        while True:
            db = open_database()
            try:
                self._define(db, snapshot, run_ids, through)
            except (FileNotFoundError, duckdb.IOException) as error:
                db.close()
                # A journal is deleted once it has rolled, and then a newer snapshot has its rows.
                stale, snapshot = snapshot, read_snapshot(self.root)
                if snapshot.journals == stale.journals:
                    raise IrwhError(f"Cannot read {self.root}: {error}. Run irwh verify.") from None
            else:
                return snapshot, db

    def _define(
        self, db: Connection, snapshot: Snapshot, run_ids: Collection[str] | None, through: Stage
    ) -> None:
        scope = None if run_ids is None else self._scope(db, snapshot, run_ids)

        def wanted(parts: list[Part], name: str) -> list[Part]:
            return [
                part
                for part in parts
                if part.table == name
                and (scope is None or part.partition is None or part.partition in scope)
            ]

        n_trials = sum(part.rows for part in wanted(snapshot.parts, "trials"))
        statements = [f"set memory_limit = '{WIDE_MEMORY_LIMIT}';"] * (n_trials > MANY_TRIALS)
        for table in tables().values():
            journals = wanted(snapshot.journals, table.name)
            if journals:
                rows = " union all ".join(journal_query(self.root, part) for part in journals)
                db.execute("create schema if not exists journal")
                db.execute(f"create table journal.{table.name} as {rows}")
            files = [self.root / part.path for part in wanted(snapshot.parts, table.name)]
            statements.append(table_statement(table, files, bool(journals)))
            if table.name in ("responses", "problems"):
                statements.append(focus_statement(table, files, bool(journals)))
        db.execute("".join(statements))
        define_views(db, run_ids, through)
        if run_ids is not None:
            # A table, so that the many views that join it do not each read and rank `plans`.
            db.execute("create temp table runs as from runs where run_id in ?", [list(run_ids)])

    def _scope(self, db: Connection, snapshot: Snapshot, run_ids: Collection[str]) -> set[str]:
        """The partitions that these runs read."""
        files = [self.root / part.path for part in snapshot.parts if part.table == "plans"]
        db.execute(table_statement(tables()["plans"], files))
        query = "select run_id, model_key, dataset_checksum from plans where run_id in ?"
        return {name for row in db.execute(query, [list(run_ids)]).fetchall() for name in row}
