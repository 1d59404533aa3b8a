"""A run's items: a filtered list, and one item with its prompts and replies."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from irwh.plan.messages import messages_in_order
from irwh.report.data import RunSummary
from irwh.report.item import with_replies
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, literal, rows
from irwh.view.address import Query
from irwh.view.overview import NotFoundError
from irwh.view.passages import Passage, prompt_passages, reply_passages
from irwh.view.studies import OpenStudy

PAGE_ITEMS = 50
FILTERS = ("fixed", "broken", "truncated", "doubtful")


@dataclass(frozen=True)
class Selection:
    """The items of one run that pass the filters. With no `contrast`, any of the run's counts."""

    db: Connection
    run: RunSummary
    contrast: Row | None
    show: str | None
    text: str | None

    @classmethod
    def of(cls, study: OpenStudy, query: Query) -> Self:
        run = study.run(query.text("run"))
        contrasts = {row["contrast_id"]: row for row in run.contrasts}
        chosen = query.number("contrast")
        if chosen is not None and chosen not in contrasts:
            raise NotFoundError(f"The run {run.label} has no contrast {chosen}.")
        text = (query.text("text") or "").strip() or None
        return cls(
            study.indexed_db, run, contrasts.get(chosen), query.choice("show", FILTERS), text
        )

    @property
    def fields(self) -> Row:
        """The query that gives this selection."""
        return {
            "run": self.run.run_id,
            "contrast": self.contrast and self.contrast["contrast_id"],
            "show": self.show,
            "text": self.text,
        }

    @property
    def conditions(self) -> list[Row]:
        """The contrast's, with its baseline first, or else all of the run's."""
        if self.contrast is None:
            return self.run.conditions
        weights = {term["k"]: term["weight"] for term in self.contrast["weights"]}
        own = [row for row in self.run.conditions if row["k"] in weights]
        return sorted(own, key=lambda row: weights[row["k"]] > 0)

    def counts(self) -> Row:
        """How many items with the text pass each filter, and under "all" how many there are."""
        counted = ", ".join(f"count(*) filter (where is_{name}) as {name}" for name in FILTERS)
        return self._rows(f'select count(*) as "all", {counted} from items')[0]

    def page(self, number: int) -> list[Row]:
        """The items of a page, counted from 1, each with its trials' outcomes by condition."""
        items = self._rows(
            f"from shown order by item_index limit {PAGE_ITEMS} offset {(number - 1) * PAGE_ITEMS}"
        )
        trials = rows(
            self.db,
            "select item_index, k, list({outcome: outcome, is_doubtful: is_doubtful}) as trials "
            "from scores where run_id = ? and item_index in ?::bigint[] group by all",
            [self.run.run_id, [item["item_index"] for item in items]],
        )
        by_item: dict[int, dict[int, list[Row]]] = {}
        for row in trials:
            by_item.setdefault(row["item_index"], {})[row["k"]] = row["trials"]
        return [item | {"trials": by_item[item["item_index"]]} for item in items]

    def around(self, item_index: int) -> Row:
        """The ids of the `previous` and `next` items in the list, and the `page` of this one."""
        [found] = self._rows(sql_file("view/neighbours"), item_index=item_index)
        return found | {"page": found["n_before"] // PAGE_ITEMS + 1}

    def _rows(self, query: str, **more: object) -> list[Row]:
        passes = f"is_{self.show}" if self.show else "true"
        return rows(
            self.db,
            f"with items as ({sql_file('view/items')}), shown as (from items where {passes}) "
            + query,
            {
                "run_id": self.run.run_id,
                "contrast_id": self.fields["contrast"],
                "ks": [row["k"] for row in self.conditions],
                "text": self.text,
                **more,
            },
        )


@dataclass(frozen=True)
class Side:
    """A row of `scores`, with the passages of its prompt and of its reply."""

    trial: Row
    prompt: list[Passage]
    reply: list[Passage]


def item_trials(db: Connection, run_id: str, question_id: str) -> list[Row]:
    query = "from scores where run_id = ? and question_id = ? order by k, repeat_idx"
    if not (trials := rows(db, query, [run_id, question_id])):
        raise NotFoundError(f'Run {run_id} has no item "{question_id}".')
    return trials


def telling_repeat(trials: Sequence[Row], show: str | None) -> int:
    """Of one item's repeats, the first that shows why it passed the filter."""
    by_repeat: dict[int, list[Row]] = {}
    for trial in trials:
        by_repeat.setdefault(trial["repeat_idx"], []).append(trial)

    def tells(own: list[Row]) -> bool:
        if show == "truncated":
            return any(trial["outcome"] == "truncated" for trial in own)
        if show == "doubtful":
            return any(trial["is_doubtful"] for trial in own)
        first, last = own[0]["is_correct"], own[-1]["is_correct"]
        return show is None or (first, last) == (show == "broken", show == "fixed")

    return min((repeat for repeat, own in by_repeat.items() if tells(own)), default=0)


def read_sides(db: Connection, trials: list[Row]) -> list[Side]:
    hashes = literal(json.dumps([trial["prompt_hash"] for trial in trials]))
    keys = f"select key::bigint as position, value ->> '$' as prompt_hash from json_each({hashes})"
    prompts = list(messages_in_order(db, keys))
    replies = reply_passages(db, with_replies(db, trials))
    return [
        Side(trial, prompt_passages(prompt or ()), reply)
        for trial, prompt, reply in zip(trials, prompts, replies, strict=True)
    ]
