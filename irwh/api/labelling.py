"""Storing people's labels, whether from a sheet or one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass

from irwh.errors import InputError
from irwh.resources import sql_file
from irwh.score.grading import open_graded, refresh_catalog
from irwh.score.labels import draft_labels
from irwh.score.review import case_hash
from irwh.store.db import value
from irwh.store.store import Store
from irwh.text import counted, one_line


@dataclass(frozen=True)
class Labelled:
    n_labels: int
    # Those that were not stored already.
    n_new: int
    # By study, the runs that have a labelled case and are not archived.
    run_ids: dict[str, list[str]]
    # The rows of the sheet that have no label yet.
    n_blank: int = 0

    def __str__(self) -> str:
        blank = f" {counted(self.n_blank, 'row')} left blank." if self.n_blank else ""
        return f"Read {counted(self.n_labels, 'label')}: {self.n_new:,} new or changed.{blank}"


def store_labels(store: Store, labels: Mapping[str, bool]) -> Labelled:
    """Store them all or, if one is for no case of this warehouse, none."""
    store.require_writable()
    if unclear := [each for each in labels.values() if not isinstance(each, bool)]:
        raise InputError(f"A label should be True or False, not {unclear[0]!r}.")
    by_hash = {case_hash(case_id): is_correct for case_id, is_correct in labels.items()}
    with open_graded(store, with_cases=True) as tx:
        given = [{"case_hash": key, "is_correct": verdict} for key, verdict in by_hash.items()]
        n_new = draft_labels(tx, "person", given)
        absent = "from computed.given_labels anti join trial_cases using (case_hash)"
        if unknown := value(tx.db, f"select list(case_hash order by case_hash) {absent}"):
            raise InputError(
                f"{store.root} has no reply for {counted(len(unknown), 'label')}, such as the id "
                f"that ends in {one_line(unknown[0])}. Nothing was stored. Check --warehouse."
            )
        run_ids = dict(tx.db.execute(sql_file("review/labelled_runs")).fetchall())
        tx.commit()
    refresh_catalog(store)
    return Labelled(len(by_hash), n_new, run_ids)
