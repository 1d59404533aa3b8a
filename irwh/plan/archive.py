"""Hiding runs from reports and pools. Their responses stay, and are still reused."""

from collections.abc import Sequence

from irwh.store.db import now
from irwh.store.session import Session


def set_archived(tx: Session, run_ids: Sequence[str], is_archived: bool) -> list[str]:
    """Draft the change, and give the runs that were not in that state already."""
    query = "select run_id from runs where run_id in ? and is_archived != ? order by all"
    changed = [run_id for (run_id,) in tx.db.execute(query, [run_ids, is_archived]).fetchall()]
    change = {"is_archived": is_archived, "changed_at": now()}
    tx.append_rows("archivals", [{"run_id": run_id} | change for run_id in changed])
    return changed


def archived_runs(tx: Session) -> set[str]:
    found = tx.db.execute("select run_id from runs where is_archived").fetchall()
    return {run_id for (run_id,) in found}
