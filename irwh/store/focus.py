"""Narrowing a connection from whole parts to the rows that some trials use."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from irwh.store.db import Connection, Row, literal, parquet_scan, value
from irwh.store.schema import Table, tables
from irwh.store.views import view_statement

# Fewer stored rows than this are quicker to read than to narrow.
FEW_ROWS = 20_000
_OF_TRIALS = "semi join trials using (prompt_hash, model_key, repeat_idx)"
_OF_RUNS = {
    "plans": "semi join temp.main.runs using (run_id)",
    "loads": "semi join runs using (dataset_checksum)",
    "prompts": "semi join trials using (prompt_hash)",
    "responses": _OF_TRIALS,
    "alternate_responses": _OF_TRIALS,
    "failures": _OF_TRIALS,
    "reservations": _OF_TRIALS,
    "fetches": "semi join runs using (model_key)",
}


def focus_statement(table: Table, files: Sequence[Path], has_journal: bool) -> str:
    """What `focus` chooses from: the rows in a table's parts, with their file, and the rest."""
    parts = f"select *, filename from {parquet_scan(files)}"
    parts = parts if files else f"select *, '' as filename from ({table.no_rows})"
    rest = f"from journal.{table.name}" if has_journal else table.no_rows
    return (
        f"create view {table.name}_in_parts with (defer_binding) as {parts};"
        f"create view {table.name}_in_journals with (defer_binding) as {rest};"
    )


def focus(db: Connection, trials: str = "true") -> None:
    """Spare the views the long texts that the trials meeting this condition do not need.

    A join would not: it still decompresses every response, and hashes every problem's text.
    """
    unfocus(db)
    wanted = f"(from trials where {trials})"
    [(n_trials, n_responses, n_problems)] = db.execute(
        f"""select (select count(*) from {wanted}), (select count(*) from responses_in_parts),
        (select count(*) from problems_in_parts)"""
    ).fetchall()
    if n_responses > n_trials + FEW_ROWS:
        query = "select list(distinct filename order by filename) from responses_in_parts"
        files = value(db, f"{query} semi join {wanted} using (prompt_hash)")
        parts = f"from {parquet_scan(map(Path, files))} union all " if files else ""
        db.execute(f"create temp view responses as {parts}from responses_in_journals")
    if n_problems > n_trials // 2 + FEW_ROWS // 4:
        db.execute(f"""
            create or replace temp table used_problems as
            from problems
            semi join (
                select distinct dataset_checksum, unnest([row_index, skill_row_index]) as row_index
                from {wanted}
            ) using (dataset_checksum, row_index);
            create temp view problems as from used_problems
        """)


def unfocus(db: Connection) -> None:
    db.execute("drop view if exists temp.main.problems; drop view if exists temp.main.responses")


def pieces(db: Connection, run_id: str, most_trials: int) -> Iterator[Row]:
    """A run as ranges of items, `first` to `last`, with the connection focused on each in turn."""
    query = "select max(item_index) + 1, count(*) from trials where run_id = ?"
    [(n_items, n_trials)] = db.execute(query, [run_id]).fetchall()
    step = max(1, most_trials * n_items // n_trials)
    for first in range(0, n_items, step):
        last = first + step - 1
        focus(db, f"run_id = {literal(run_id)} and item_index between {first} and {last}")
        yield {"run_id": run_id, "first": first, "last": last}
    unfocus(db)


def hide_other_runs(db: Connection) -> None:
    """Leave in each table just the rows of the connection's runs, with their datasets whole."""
    unfocus(db)
    for name, own in _OF_RUNS.items():
        db.execute(f"alter view {name} rename to stored_{name}")
        db.execute(f"comment on view stored_{name} is null")
        db.execute(view_statement(name, tables()[name].description, f"from stored_{name} {own}"))
