"""Blind labelling: the queue of `irwh review`, and labels stored as `irwh label` stores them."""

import secrets
from dataclasses import dataclass, field
from itertools import islice

from irwh.api.warehouse import Warehouse
from irwh.errors import InputError
from irwh.score.review import DEFAULT_SAMPLE, Case
from irwh.store.exports import is_export
from irwh.view.address import Query, link
from irwh.view.markup import Typesetter
from irwh.view.overview import Overview
from irwh.view.rendering import render

# This many cases of a queue are held in memory. The rest come in further rounds.
ROUND_CASES = 500
LABELS = {"right": True, "wrong": False}


@dataclass
class Round:
    """The start of one study's queue, and the labels given to it since it was read."""

    study: str
    sample: int
    seed: int
    cases: dict[str, Case]
    has_more: bool
    labels: dict[str, str] = field(default_factory=dict)

    def after(self, case_id: str | None) -> str | None:
        """The next case with no label. After the last come those that were skipped."""
        ids = list(self.cases)
        start = ids.index(case_id) + 1 if case_id in self.cases else 0
        return next((each for each in ids[start:] + ids[:start] if each not in self.labels), None)


class Labelling:
    """For one thread. `start` and `store` take a posted form, and give the address to go on to."""

    def __init__(self, warehouse: Warehouse, overview: Overview) -> None:
        # Only a page from this process has it, so no other site can post a form.
        self.token = secrets.token_urlsafe()
        self._warehouse = warehouse
        self._overview = overview
        self._round: Round | None = None

    def page(self, query: Query) -> str:
        name = query.required("study")
        own = self._round_of(name)
        if own and (case := own.cases.get(query.text("case") or "")):
            return render(
                "case",
                name=name,
                token=self.token,
                round=own,
                case=case,
                place=list(own.cases).index(case.id),
                typeset=Typesetter(is_raw=query.text("raw") is not None),
            )
        self._overview.listing().runs_of(name)
        return render(
            "label",
            name=name,
            token=self.token,
            round=own,
            sample=own.sample if own else DEFAULT_SAMPLE,
            seed=own.seed if own else 0,
            is_export=is_export(self._warehouse.path),
        )

    def start(self, form: Query) -> str:
        name, sample, seed = form.required("study"), form.number("sample"), form.number("seed")
        if sample is None or seed is None:
            raise InputError("Give the size of the sample and its seed.")
        run_ids = [run["run_id"] for run in self._overview.listing().runs_of(name)]
        with self._warehouse.study(*run_ids) as study:
            cases = list(islice(study.review_queue(sample, seed), ROUND_CASES + 1))
        held = {case.id: case for case in cases[:ROUND_CASES]}
        self._round = Round(name, sample, seed, held, has_more=len(cases) > ROUND_CASES)
        return link("/label", study=name, case=self._round.after(None))

    def store(self, form: Query) -> str:
        name, case_id, label = form.required("study"), form.required("case"), form.required("label")
        form.choice("label", LABELS)
        self._warehouse.label({case_id: LABELS[label]})
        own = self._round_of(name)
        if own and case_id in own.cases:
            own.labels[case_id] = label
        return link("/label", study=name, case=own and own.after(case_id))

    def _round_of(self, name: str) -> Round | None:
        return self._round if self._round and self._round.study == name else None
