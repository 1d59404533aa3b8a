"""A run's pending requests, item by item, read in pages so that memory stays flat."""

from collections.abc import Iterator
from pathlib import Path

from irwh.plan.runs import Run
from irwh.providers import named_provider
from irwh.providers.request import Message, Request
from irwh.resources import sql_file
from irwh.store.db import Connection, file_literal, value
from irwh.store.snapshot import read_snapshot

PAGE_CHARS = 32_000_000
PAGE_ROWS = 20_000


def count_pending(db: Connection, run: Run) -> int:
    """The run's trials that have no response and are in no batch file."""
    query = """
        select count(*) from pending_trials
        anti join batched using (prompt_hash, model_key, repeat_idx)
        where run_id = ?
    """
    return int(value(db, query, [run.run_id]))


class Pending:
    """The run's missing responses as they are now. `db` must stay open while this is iterated."""

    def __init__(self, root: Path, db: Connection, run: Run) -> None:
        self._root, self._db, self._run = root, db, run
        self._parts: list[str] = []
        self._golds: dict[tuple[str, int], str] = {}
        self.size: int = value(
            db,
            f"create or replace temp table work as {sql_file('fetch/work')}",
            {"run_id": run.run_id, "keeps_order": run.config.stop_when_decided},
        )

    def __iter__(self) -> Iterator[Request]:
        model_key = self._run.model_key
        needs_golds = named_provider(self._run.config).answers_with_gold
        pages = f"""
            select min(position), max(position)
            from (select position, sum(prompt_chars) over (order by position) as chars from work)
            group by chars // {PAGE_CHARS} + position // {PAGE_ROWS}
            order by all
        """
        for first, last in self._db.execute(pages).fetchall():
            page = f"(from work where position between {first} and {last})"
            texts = self._answers(page) if needs_golds else self._prompts(page)
            columns = "position, prompt_hash, repeat_idx, sampling_seed, text, prompt_chars"
            # Sorted in Python, which moves pointers where DuckDB would copy the long texts.
            for row in sorted(self._db.execute(f"select {columns} from {texts}").fetchall()):
                _, prompt_hash, repeat_idx, seed, text, prompt_chars = row
                messages: tuple[Message, ...] = ()
                if needs_golds:
                    # Such a provider reads no prompt, and loading them would only slow it down.
                    self._golds[prompt_hash, repeat_idx] = text
                else:
                    messages = (Message("user", text),)
                yield Request(prompt_hash, model_key, repeat_idx, messages, prompt_chars, seed)

    def take_gold(self, request: Request) -> str:
        """The gold answer to a request that was yielded. It is then dropped, to save memory."""
        return self._golds.pop((request.prompt_hash, request.repeat_idx))

    def prompt_sizes(self) -> list[int]:
        return list(value(self._db, "select list(prompt_chars order by position) from work"))

    def _answers(self, page: str) -> str:
        return f"""{page} inner join (
            select row_index, answer as text from problems
            where dataset_checksum in (select dataset_checksum from runs)
        ) using (row_index)"""

    def _prompts(self, page: str) -> str:
        """Joining `prompts` would read every prompt for each page; this reads the rows near it."""
        parts = [part.path for part in read_snapshot(self._root).parts if part.table == "prompts"]
        # Compaction may replace a part during a long fetch.
        if not self._parts or not set(self._parts) <= set(parts):
            self._parts = parts
            self._db.execute(
                f"""create or replace temp table places as
                select position, file_index, file_row_number
                from {self._scan(parts)} inner join work using (prompt_hash)"""
            )
        spans = self._db.execute(
            f"""select file_index, min(file_row_number), max(file_row_number)
            from places semi join {page} using (position) group by file_index"""
        ).fetchall()
        near = " union all ".join(
            f"select prompt_hash, prompt as text from {self._scan([self._parts[index]])} "
            f"where file_row_number between {low} and {high}"
            for index, low, high in spans
        )
        return f"({near}) inner join {page} using (prompt_hash)"

    def _scan(self, paths: list[str]) -> str:
        files = ", ".join(file_literal(self._root / path) for path in paths)
        return f"read_parquet([{files}], hive_partitioning = false)"
