"""Whether a run with `stop_when_decided` has its answer."""

from irwh.resources import sql_file
from irwh.store.db import Connection, value


def is_decided(db: Connection, run_id: str) -> bool:
    """True once some fully scored prefix has decided each contrast. With none to decide, false."""
    query = sql_file("summarise/is_decided")
    return bool(value(db, query, [run_id]))
