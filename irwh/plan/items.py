"""Choosing a run's items by the original tool's steps, so that a seed draws the same ones."""

import json
import random
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.load.dataset import Dataset
from irwh.load.posed import POSED
from irwh.plan.item_sets import ItemSet
from irwh.resources import sql_file
from irwh.store.db import Connection

_KEYED_PROBLEMS = "with_question_keys('problems') where dataset_checksum = ?"


@dataclass(frozen=True)
class Item:
    """Rows of `problems`: the item's own, and those whose insights it is shown."""

    row_index: int
    skill_row_index: int | None
    retrieval_score: float | None = None
    other_row_index: int | None = None

    @property
    def rows(self) -> list[int]:
        rows = (self.row_index, self.skill_row_index, self.other_row_index)
        return [row for row in rows if row is not None]


@dataclass(frozen=True)
class Selection:
    items: list[Item]
    left_out: Counter[str]


def as_json(items: list[Item]) -> str:
    return json.dumps([{"item_index": index, **vars(item)} for index, item in enumerate(items)])


class ItemChooser:
    def __init__(self, db: Connection) -> None:
        self._db = db
        # The runs of a config mostly share this, and it reads the whole dataset.
        self._usable_rows = lru_cache(maxsize=1)(partial(_usable_rows, db))

    def choose(
        self,
        config: RunConfig,
        dataset: Dataset,
        fixed: ItemSet | None,
        excluded: ItemSet | None,
    ) -> Selection:
        db = self._db
        is_retrieved = config.mode == "retrieved"
        # In retrieved mode an item never sees its own insight, so that cannot give its answer away.
        leakage = (
            "keep" if is_retrieved and config.answer_leakage == "drop" else config.answer_leakage
        )
        usable, causes = self._usable_rows(dataset.checksum, dataset.n_with_insight > 0, leakage)
        rows, left_out = usable.copy(), causes.copy()
        if config.shuffle_records:
            random.Random(config.seed).shuffle(rows)
        n_library = config.library_size if is_retrieved else 0
        library, rows, offset = rows[:n_library], rows[n_library:], config.eval_offset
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
        if is_retrieved:
            items = _retrieved(db, dataset, library, rows)
            left_out["no retrieval hit"] = len(rows) - len(items)
        else:
            items = [Item(row, row if dataset.n_with_insight else None) for row in rows]
        if not items:
            raise InputError(_why_empty(config, dataset, +left_out, n_usable))
        if config.stop_when_decided and (fixed is not None or not config.shuffle_records):
            # The planned looks are valid only over a random order.
            random.Random(config.seed).shuffle(items)
        return Selection(items, +left_out)


def with_other_cards(
    db: Connection, config: RunConfig, dataset: Dataset, items: list[Item]
) -> list[Item]:
    parameters = {"checksum": dataset.checksum, "items": as_json(items), "seed": config.seed}
    drawn = dict(db.execute(sql_file("plan/other_cards"), parameters).fetchall())
    if len(drawn) < len(items):
        raise InputError(
            f'The part "other" needs another item\'s insight, and "{dataset.name}" has too few '
            "different ones."
        )
    return [replace(item, other_row_index=drawn[item.row_index]) for item in items]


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
    query = f"select row_index, question_id, question_key from {_KEYED_PROBLEMS}"
    return {
        row
        for row, question_id, key in db.execute(query, [dataset.checksum]).fetchall()
        if question_id in items or key in keys
    }


def _retrieved(db: Connection, dataset: Dataset, library: list[int], rows: list[int]) -> list[Item]:
    if not rows:
        return []
    from irwh.plan.retrieval import Card, retrieve

    query = f"select row_index, question_id, {POSED}, topic, question_key from {_KEYED_PROBLEMS}"
    cards = {row[0]: Card(*row) for row in db.execute(query, [dataset.checksum]).fetchall()}
    hits = retrieve([cards[row] for row in library], [cards[row] for row in rows])
    return [Item(row, hit.row_index, hit.score) for row, hit in zip(rows, hits, strict=True) if hit]


def _why_empty(config: RunConfig, dataset: Dataset, left_out: Counter[str], n_usable: int) -> str:
    steps = [f"{count:,} left out ({cause})" for cause, count in left_out.items()]
    if config.mode == "retrieved":
        steps.append(f"library_size: {config.library_size} takes the first ones")
    if config.eval_offset >= n_usable > 0:
        steps.append(f"eval_offset: {config.eval_offset} skips all {n_usable:,} that remain")
    if config.items_from:
        steps.append(f'items_from: "{config.items_from}" picks among them')
    return (
        f'No item is selected. "{dataset.name}" has {dataset.n_rows:,} problems; '
        f"{'; '.join(steps)}. Change one of these settings."
    )
