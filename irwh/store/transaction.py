"""Adding rows to several tables at once, or not at all."""

import json
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irwh.resources import sql_file
from irwh.store.db import Connection, Parameters, parquet_scan
from irwh.store.files import Scratch, file_sha256, publish, temporary_path
from irwh.store.schema import tables
from irwh.store.snapshot import HASH_DIGITS, Part, Snapshot, editing, table_folder

if TYPE_CHECKING:
    from irwh.store.parquet import Batches

# Compressing one file takes one core.
PIECES_AT_ONCE = 2
# A kill can leave some of a commit's parts on disk, where the next command finds them. The rows of
# these tables say that other rows are complete, so they are put in place last.
_PLACED_LAST = ("fetches", "loads", "plans", "job_plans")


@dataclass(frozen=True)
class Draft:
    """A file that will be a part once it is committed."""

    table: str
    partition: str | None
    file: Path
    rows: int


class Transaction:
    """Drafts parts, each with only the rows whose keys are new, and commits them together.

    Until `commit` the warehouse is untouched, which is all that a dry run needs. Keys are checked
    against parts and not against journals: to add responses, hold their `model_lock`.
    """

    def __init__(self, root: Path, parts: Sequence[Part], db: Connection) -> None:
        """Of the snapshot's parts, `parts` are those that keys are checked against."""
        self.root = root
        self.db = db
        self.parts = list(parts)
        self.drafts: list[Draft] = []
        self.space = Scratch(root)

    @property
    def scratch(self) -> Path:
        """A folder for the caller's own files, which goes when the transaction ends."""
        return self.space.folder

    def close(self) -> None:
        self.db.close()
        self.space.remove()

    def append(self, name: str, query: str, parameters: Parameters = None) -> int:
        """`append_batches` for the rows of a query on `db`."""
        from irwh.store.parquet import BATCH_ROWS, SHORT_BATCH_ROWS, query_batches

        n_rows = BATCH_ROWS if tables()[name].long_text else SHORT_BATCH_ROWS
        batches = query_batches(self.db.sql(query, params=parameters), n_rows)
        return self.append_batches(name, batches)

    def append_rows(self, name: str, rows: Sequence[Mapping[str, Any]]) -> int:
        """`append_batches` for rows made in Python. A json column takes a dict or a list."""
        columns = tables()[name].columns
        if unknown := {key for row in rows for key in row} - columns.keys():
            raise ValueError(f"no such column: {', '.join(sorted(unknown))}")
        return self.append(
            name,
            "select row.* from (select unnest(from_json($rows, $shape)) as row)",
            {"rows": json.dumps(rows, default=str), "shape": json.dumps([columns])},
        )

    def append_batches(self, name: str, *pieces: "Batches") -> int:
        """Add the rows whose keys are new, and count them. Of rows with one key the first counts.

        Columns match by name, and those left out are null. A json column takes its text.
        Several `pieces` are written side by side, to parts of their own.
        """
        if len(pieces) == 1:
            drafts = self.write(name, pieces[0])
        else:
            with ThreadPoolExecutor(PIECES_AT_ONCE) as pool:
                drafts = [*chain.from_iterable(pool.map(partial(self.write, name), pieces))]
        return self._add(name, self.new_rows(name, drafts, [*self.parts, *self.drafts]))

    def append_files(self, name: str, files: Sequence[Path]) -> int:
        """`append_batches` for Parquet files of any format of ours. They are left as they are."""
        from irwh.store.parquet import file_batches, is_well_formed

        def as_draft(file: Path) -> Draft:
            column = tables()[name].partition or "null"
            query = f"select if(min({column}) = max({column}), min({column}), null), count(*)"
            [(partition, n_rows)] = self.db.execute(
                f"{query} from {parquet_scan([file])}"
            ).fetchall()
            return Draft(name, partition, file, n_rows)

        drafts = [draft for draft in map(as_draft, files) if draft.rows]
        new = []
        for draft in self.new_rows(name, drafts, [*self.parts, *self.drafts]):
            is_mixed = tables()[name].partition and draft.partition is None
            if is_mixed or not is_well_formed(draft.file, name):
                new += self.write(draft.table, file_batches(draft.file))
            else:
                new.append(draft)
        return self._add(name, new)

    def write(self, name: str, batches: "Batches") -> list[Draft]:
        """The rows as files in the scratch folder, with no key checked and nothing added."""
        from irwh.store.parquet import write_parts

        written = write_parts(name, batches, lambda: self.space.new_file(".parquet"))
        return [Draft(name, partition, each.file, each.n_rows) for partition, each in written]

    def new_rows(
        self, name: str, drafts: list[Draft], known: Sequence[Part | Draft]
    ) -> list[Draft]:
        """The drafts without the rows whose keys are known, or came earlier among them.

        A response that loses to one from another fetch was paid for too, so it is returned as a
        draft of `alternate_responses`.
        """
        partitions = {draft.partition for draft in drafts}
        files = [
            self.file(each)
            for each in known
            if each.table == name
            and (each.partition in partitions or None in partitions or each.partition is None)
        ]
        if not files and sum(draft.rows for draft in drafts) <= 1:
            return drafts
        dropped = _repeated_rows(self.db, name, [draft.file for draft in drafts], files)
        kept, alternates = [], []
        for index, draft in enumerate(drafts):
            if index not in dropped:
                kept.append(draft)
                continue
            repeated, paid_twice = dropped[index]
            if len(repeated) < draft.rows:
                kept += self.write(name, _rows_of(draft.file, set(range(draft.rows)) - repeated))
            if paid_twice:
                alternates += self.write("alternate_responses", _rows_of(draft.file, paid_twice))
            if self.space.holds(draft.file):
                draft.file.unlink()
        if alternates:
            kept += self.new_rows("alternate_responses", alternates, known)
        return kept

    def n_drafted(self) -> Counter[str]:
        """The rows that a commit would add, by table."""
        counts: Counter[str] = Counter()
        for draft in self.drafts:
            counts[draft.table] += draft.rows
        return counts

    def file(self, part: Part | Draft) -> Path:
        return self.root / part.path if isinstance(part, Part) else part.file

    def commit(self) -> Counter[str]:
        """Put the drafts in the warehouse, and count the rows that each table gained."""
        if not self.drafts:
            return Counter()
        with editing(self.root) as snapshot:
            return self.commit_to(snapshot)

    def commit_to(self, snapshot: Snapshot) -> Counter[str]:
        """`commit`, for a caller that is editing the snapshot."""
        changed = {draft.table for draft in self.drafts}
        try:
            self._drop_rows_added_meanwhile(snapshot)
            self.drafts.sort(key=lambda draft: _place_in_commit(draft.table))
            n_added = self.n_drafted()
            with ThreadPoolExecutor(1) as pool:
                # Each file is hashed while the one before it is flushed to disk.
                for file_hash in pool.map(file_sha256, [draft.file for draft in self.drafts]):
                    part = self._place(self.drafts[0], file_hash)
                    self.parts.append(part)
                    snapshot.add([part])
                    del self.drafts[0]
        finally:
            self._on_change(changed)
        return n_added

    def _drop_rows_added_meanwhile(self, snapshot: Snapshot) -> None:
        """Another process may have committed some of the drafts' keys since they were checked."""
        groups = {(draft.table, draft.partition) for draft in self.drafts}
        current = [part for part in snapshot.parts if (part.table, part.partition) in groups]
        arrived = list(set(current) - set(self.parts))
        for name in {part.table for part in arrived}:
            own = [draft for draft in self.drafts if draft.table == name]
            others = [draft for draft in self.drafts if draft.table != name]
            alternates = [part for part in snapshot.parts if part.table == "alternate_responses"]
            known: list[Part | Draft] = [*dict.fromkeys([*arrived, *alternates]), *others]
            self.drafts = others + self.new_rows(name, own, known)
        unaffected = [part for part in self.parts if (part.table, part.partition) not in groups]
        self.parts = unaffected + current

    def _add(self, name: str, new: list[Draft]) -> int:
        self.drafts += new
        self._on_change({draft.table for draft in new})
        return sum(draft.rows for draft in new if draft.table == name)

    def _on_change(self, names: Collection[str]) -> None:
        """Called when these tables have other files."""

    def _place(self, draft: Draft, file_hash: str) -> Part:
        """Put a draft among the warehouse's tables. It counts once the snapshot lists it."""
        path = f"{table_folder(draft.table)}/{file_hash[:HASH_DIGITS]}.parquet"
        size = draft.file.stat().st_size
        if draft.file != self.root / path:
            nearby = temporary_path(self.root, ".parquet")
            bring = shutil.move if self.space.holds(draft.file) else shutil.copyfile
            bring(draft.file, nearby)
            self.drafts[0] = replace(draft, file=nearby)
            publish(nearby, self.root / path)
        return Part(draft.table, draft.partition, path, draft.rows, size)


def _place_in_commit(table: str) -> int:
    return _PLACED_LAST.index(table) if table in _PLACED_LAST else -1


def _repeated_rows(
    db: Connection, name: str, files: Sequence[Path], known: Sequence[Path]
) -> dict[int, tuple[set[int], set[int]]]:
    """By file: the rows whose keys came before, and those of them that are from another fetch."""
    if not files:
        return {}
    key = ", ".join(tables()[name].key)
    source = "fetch_id" if name == "responses" else "null"
    earlier = f"from {parquet_scan(known)}" if known else f"from ({tables()[name].no_rows})"
    fills = {"key": key, "source": source, "new": parquet_scan(files), "earlier": earlier}
    suspects = sql_file("store/repeated_hashes").format(**fills)
    if not db.execute(f"{suspects} limit 1").fetchall():
        return {}
    query = sql_file("store/repeated_rows").format(**fills, suspects=suspects)
    found = db.execute(query).fetchall()
    return {index: (set(repeated), set(paid_twice or ())) for index, repeated, paid_twice in found}


def _rows_of(file: Path, row_numbers: set[int]) -> Iterator[Any]:
    from irwh.store.parquet import file_batches

    first = 0
    for batch in file_batches(file):
        yield batch.filter([number in row_numbers for number in range(first, first + len(batch))])
        first += len(batch)
