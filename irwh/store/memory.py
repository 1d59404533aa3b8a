"""How much memory and how many threads DuckDB gets."""

import duckdb

from irwh.env import variables
from irwh.errors import InputError

VARIABLE = "IRWH_MEMORY_LIMIT"
# Work is sized by bytes, so more memory helps only the joins over millions of trials.
MACHINE_SHARE = 1 / 16
COMFORTABLE_BYTES = 2**30
LEAST_BYTES = 200 * 10**6
# A thread holds a few row groups of text at a time.
BYTES_PER_THREAD = 128 * 2**20
_DUCKDB_DEFAULT_SHARE = 0.8


def limit_memory(db: duckdb.DuckDBPyConnection) -> None:
    """Set the limit past which a new connection spills to disk, and the threads that fit in it."""
    # DuckDB's defaults already allow for a container's or a Slurm job's share of the machine.
    [(default_limit, n_threads)] = db.execute(
        "select parse_formatted_bytes(current_setting('memory_limit')), current_setting('threads')"
    ).fetchall()
    machine = default_limit / _DUCKDB_DEFAULT_SHARE
    limit = chosen_limit(db) or int(
        min(machine / 2, max(COMFORTABLE_BYTES, machine * MACHINE_SHARE))
    )
    n_threads = max(1, min(n_threads, limit // BYTES_PER_THREAD))
    db.execute(f"set memory_limit = '{limit}B'; set threads = {n_threads}")


def lift_limit(db: duckdb.DuckDBPyConnection) -> None:
    """Give a connection for the user's own queries DuckDB's defaults, unless a limit was chosen."""
    if chosen_limit(db) is None:
        db.execute("reset memory_limit; reset threads")


def chosen_limit(db: duckdb.DuckDBPyConnection) -> int | None:
    if not (text := variables().get(VARIABLE)):
        return None
    [(limit,)] = db.execute("select try(parse_formatted_bytes(?))", [text]).fetchall()
    if limit is None or limit < LEAST_BYTES:
        raise InputError(f'{VARIABLE}: "{text}" should be a size of 200MB or more, such as 4GB.')
    return int(limit)
