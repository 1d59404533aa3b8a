"""Whether a run with `stop_when_decided` has its answer."""

from irwh.store.db import Connection, value


def is_decided(db: Connection, run_id: str) -> bool:
    """True once some fully scored prefix has decided each contrast. With none to decide, false."""
    query = """
        select bool_and(decided_at_item is not null)
        from contrast_designs
        left join decisions using (run_id, contrast_id)
        where run_id = ?
    """
    return bool(value(db, query, [run_id]))
