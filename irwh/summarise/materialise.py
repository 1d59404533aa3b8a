"""Computing once the summaries that several others read."""

from irwh.store.db import Connection

# In the order in which they build on each other.
SHARED = (
    "condition_pairs",
    "contrast_designs",
    "item_scores",
    "usable_scores",
    "item_differences",
    "condition_summary",
    "item_transitions",
)


def materialise(db: Connection, *views: str) -> None:
    """Shadow the shared views, then those named, with temp tables. A second call is free.

    The connection keeps these figures even if `scores` changes later.
    """
    done = {name for (name,) in db.execute("show tables from temp.main").fetchall()}
    for view in (*SHARED, *views):
        if view not in done:
            db.execute(f"create temp table {view} as from {view}")
