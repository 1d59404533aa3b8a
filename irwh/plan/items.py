"""Choosing a run's items by the original tool's steps, so that a seed draws the same ones."""

import json
import random
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache, partial

from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.load.dataset import Dataset
from irwh.load.posed import POSED
from irwh.plan.item import Item
from irwh.plan.item_sets import ItemSet
from irwh.plan.library import KEYED_PROBLEMS, library_keys, retrieved_items, with_other_insights
from irwh.plan.other_cards import with_other_cards
from irwh.resources import sql_file
from irwh.store.db import Connection
from irwh.store.session import Session


@dataclass(frozen=True)
class Selection:
    items: list[Item]
    left_out: Counter[str]


class ItemChooser:
    def __init__(self, tx: Session) -> None:
        self._tx = tx
        # The runs of a config mostly share this, and it reads the whole dataset.
        self._usable_rows = lru_cache(maxsize=1)(partial(_usable_rows, tx.db))

    def choose(
        self,
        config: RunConfig,
        dataset: Dataset,
        fixed: ItemSet | None,
        excluded: ItemSet | None,
        library: Dataset | None = None,
        has_other: bool = False,
    ) -> Selection:
        """`library` is what the key of that name means. `has_other` draws the part `other` too."""
        tx, db = self._tx, self._tx.db
        is_retrieved = config.mode == "retrieved"
        # In retrieved mode an item never sees its own insight, so that cannot give its answer away.
        is_unseen = library is not None or (is_retrieved and config.answer_leakage == "drop")
        leakage = "keep" if is_unseen else config.answer_leakage
        # If every row has an insight, checking for one would read them all for nothing.
        needs_insight = 0 < dataset.n_with_insight < dataset.n_rows and not library
        usable, causes = self._usable_rows(dataset.checksum, needs_insight, leakage)
        rows, left_out = usable.copy(), causes.copy()
        if config.shuffle_records:
            random.Random(config.seed).shuffle(rows)
        n_held_out = config.library_size if is_retrieved and not library else 0
        held_out, rows, offset = rows[:n_held_out], rows[n_held_out:], config.eval_offset
        if fixed is not None:
            rows, left_out, offset = _rows_of(db, config, dataset, fixed), Counter(), 0
        if excluded is not None:
            taken = _rows_like(db, dataset, excluded)
            if not taken and not any(excluded.values()):
                raise InputError(
                    f'exclude_items_from: no id in "{config.exclude_items_from}", such as '
                    f'"{next(iter(excluded))}", is in "{dataset.name}". Check field_question_id.'
                )
            left_out["exclude_items_from"] = len(taken.intersection(rows))
            rows = [row for row in rows if row not in taken]
        n_usable = len(rows)
        rows = rows[offset:][: config.sample_size]
        items: list[Item]
        if is_retrieved and library_keys(config):
            source, searched = (library, None) if library else (dataset, held_out)
            if fixed is not None:
                # `items_from` gives exactly its items. Those that leak still leave the statistics.
                config = config.model_copy(update={"answer_leakage": "keep"})
            found, lost = retrieved_items(tx, config, dataset, rows, source, searched)
            if has_other:
                found = with_other_insights(tx, config, dataset, source, found)
            items, left_out = list(found), left_out + lost
        else:
            if is_retrieved:
                items = _retrieved(db, dataset, held_out, rows)
                left_out["no retrieval hit"] = len(rows) - len(items)
            else:
                items = [Item(row, row if dataset.n_with_insight else None) for row in rows]
            if has_other:
                items = with_other_cards(db, config.seed, dataset, items)
        if not items:
            raise InputError(_why_empty(config, dataset, +left_out, n_usable))
        if config.stop_when_decided and (fixed is not None or not config.shuffle_records):
            # The planned looks are valid only over a random order.
            random.Random(config.seed).shuffle(items)
        return Selection(items, +left_out)


def _usable_rows(
    db: Connection, checksum: str, has_insights: bool, leakage: str
) -> tuple[list[int], Counter[str]]:
    parameters = {"checksum": checksum, "has_insights": has_insights, "leakage": leakage}
    found = db.execute(sql_file("plan/candidates"), parameters).fetchall()
    return [row for row, cause in found if not cause], Counter(cause for _, cause in found if cause)


def _rows_of(db: Connection, config: RunConfig, dataset: Dataset, wanted: ItemSet) -> list[int]:
    query = sql_file("plan/problems_by_id")
    found = db.execute(query, [dataset.checksum, json.dumps(list(wanted))]).fetchall()
    where = f'items_from: "{config.items_from}"'
    rows = {question_id: row for question_id, row, _, _ in found}
    if absent := [question_id for question_id in wanted if question_id not in rows]:
        raise InputError(
            f'{where} has {len(absent):,} ids that "{dataset.name}" lacks, such as "{absent[0]}". '
            "Check the dataset and field_question_id."
        )
    for question_id, _, key, has_insight in found:
        if wanted[question_id] not in (None, key):
            raise InputError(
                f'{where}: "{question_id}" is another question in "{dataset.name}". If that is '
                "meant, give the ids in a file."
            )
        if dataset.n_with_insight and config.mode == "oracle" and not has_insight:
            raise InputError(f'{where}: "{question_id}" has no insight in "{dataset.name}".')
    return [rows[question_id] for question_id in wanted]


def _rows_like(db: Connection, dataset: Dataset, items: ItemSet) -> set[int]:
    """Rows with one of these ids, or one of these questions under any id."""
    keys = set(items.values())
    query = f"select row_index, question_id, question_key from {KEYED_PROBLEMS}"
    return {
        row
        for row, question_id, key in db.execute(query, [dataset.checksum]).fetchall()
        if question_id in items or key in keys
    }


def _retrieved(db: Connection, dataset: Dataset, library: list[int], rows: list[int]) -> list[Item]:
    if not rows:
        return []
    from irwh.plan.retrieval import Card, retrieve

    query = f"select row_index, question_id, {POSED}, topic, question_key from {KEYED_PROBLEMS}"
    cards = {row[0]: Card(*row) for row in db.execute(query, [dataset.checksum]).fetchall()}
    hits = retrieve([cards[row] for row in library], [cards[row] for row in rows])
    return [Item(row, hit.row_index, hit.score) for row, hit in zip(rows, hits, strict=True) if hit]


def _why_empty(config: RunConfig, dataset: Dataset, left_out: Counter[str], n_usable: int) -> str:
    steps = [f"{count:,} left out ({cause})" for cause, count in left_out.items()]
    if config.mode == "retrieved" and not config.library:
        steps.append(f"library_size: {config.library_size} takes the first ones")
    if config.eval_offset >= n_usable > 0:
        steps.append(f"eval_offset: {config.eval_offset} skips all {n_usable:,} that remain")
    if config.items_from:
        steps.append(f'items_from: "{config.items_from}" picks among them')
    return (
        f'No item is selected. "{dataset.name}" has {dataset.n_rows:,} problems; '
        f"{'; '.join(steps)}. Change one of these settings."
    )
