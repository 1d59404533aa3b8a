"""Adding rows to several tables at once, or not at all."""

import json
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irwh.listener import Listener
from irwh.store.db import Connection, Parameters, file_literal, parquet_scan
from irwh.store.parts import Draft, place, write_parquet
from irwh.store.schema import Table, tables
from irwh.store.snapshot import Part, Snapshot, editing
from irwh.store.views import table_statement

if TYPE_CHECKING:
    import pyarrow as pa


class Transaction:
    """Drafts parts in a scratch folder. `db` shows the warehouse with the drafts added.

    Until `commit` the warehouse is untouched, which is all that a dry run needs. Keys are checked
    against parts and not against journals: to add responses, hold their `model_lock`.
    """

    def __init__(
        self, root: Path, base: Snapshot, db: Connection, scratch: Path, listener: Listener
    ) -> None:
        self.listener = listener
        self.db = db
        self.scratch = scratch
        self._root = root
        self._base = base
        self._drafts: list[Draft] = []

    def append(self, name: str, query: str, parameters: Parameters = None) -> int:
        """Add the query's rows whose keys are new, and count them.

        Columns match by name, and those left out are null. Of rows with one key, the first counts.
        """
        table = tables()[name]
        columns = ", ".join(
            f'"{column}"::{kind} as "{column}"' for column, kind in table.columns.items()
        )
        typed = f"select {columns} from (({query}\n) union all by name ({table.no_rows}))"
        file = self._new_file()
        n_rows = write_parquet(self.db, typed, file, parameters)
        added = 0
        for draft in self._split(table, file, n_rows):
            stored = self._files(self._base.parts, draft)
            drafted = [other.file for other in self._drafts if _together(other, draft)]
            if new := self._without_known_keys(draft, stored + drafted):
                self._drafts.append(new)
                added += new.rows
        files = [self._root / part.path for part in self._base.parts if part.table == name]
        files += [draft.file for draft in self._drafts if draft.table == name]
        has_journal = any(journal.table == name for journal in self._base.journals)
        self.db.execute(table_statement(table, files, has_journal))
        return added

    def append_rows(self, name: str, rows: Sequence[Mapping[str, Any]]) -> int:
        """`append` for rows made in Python. A json column takes a dict or a list."""
        shape = json.dumps([dict(tables()[name].columns)])
        return self.append(
            name,
            "select row.* from (select unnest(from_json($rows, $shape)) as row)",
            {"rows": json.dumps(rows, default=str), "shape": shape},
        )

    def append_batches(self, name: str, batches: "pa.RecordBatchReader") -> int:
        """`append` for Arrow batches of a few megabytes each. A json column takes its text."""
        self.db.register("appended_batches", batches)
        try:
            return self.append(name, "from appended_batches")
        finally:
            self.db.unregister("appended_batches")

    def commit(self) -> None:
        """Put the drafts in the warehouse. `db` is of no use afterwards."""
        if not self._drafts:
            return
        with editing(self._root) as snapshot:
            arrived = list(set(snapshot.parts) - set(self._base.parts))
            for draft in self._drafts:
                # Another process may have added the same keys since this one began.
                rivals = self._files(arrived, draft)
                if new := (self._without_known_keys(draft, rivals) if rivals else draft):
                    snapshot.add([place(self._root, new)])
        self._drafts = []

    def _new_file(self) -> Path:
        return self.scratch / f"{uuid.uuid4().hex}.parquet"

    def _files(self, parts: Sequence[Part], draft: Draft) -> list[Path]:
        return [self._root / part.path for part in parts if _together(part, draft)]

    def _split(self, table: Table, file: Path, n_rows: int) -> list[Draft]:
        """The file as a draft for each partition in it."""
        if table.partition is None:
            return [Draft(table.name, None, file, n_rows)]
        scan = parquet_scan([file])
        found = self.db.execute(f"select distinct {table.partition} from {scan}").fetchall()
        if len(found) == 1:
            return [Draft(table.name, found[0][0], file, n_rows)]
        drafts = []
        for (partition,) in sorted(found):
            piece = self._new_file()
            query = f"select * from {scan} where {table.partition} = ?"
            drafts.append(
                Draft(
                    table.name, partition, piece, write_parquet(self.db, query, piece, [partition])
                )
            )
        file.unlink()
        return drafts

    def _without_known_keys(self, draft: Draft, known: Sequence[Path]) -> Draft | None:
        if not draft.rows:
            return None
        key = ", ".join(tables()[draft.table].key)
        numbered = (
            f"read_parquet({file_literal(draft.file)}, file_row_number = true, "
            "hive_partitioning = false)"
        )
        unknown = f"anti join {parquet_scan(known)} as known using ({key})" if known else ""
        kept = (
            f"select min(draft.file_row_number) from {numbered} as draft {unknown} group by {key}"
        )
        [(n_kept,)] = self.db.execute(f"select count(*) from ({kept})").fetchall()
        if n_kept == draft.rows:
            return draft
        file = self._new_file()
        if n_kept:
            query = f"select * exclude (file_row_number) from {numbered}"
            query += f" where file_row_number in ({kept})"
            write_parquet(self.db, query, file)
        draft.file.unlink()
        return Draft(draft.table, draft.partition, file, n_kept) if n_kept else None


def _together(one: Part | Draft, other: Draft) -> bool:
    return (one.table, one.partition) == (other.table, other.partition)
