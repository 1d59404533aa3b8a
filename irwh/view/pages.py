"""What each address shows."""

import time
from collections.abc import Callable
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from irwh.load.posed import with_problems
from irwh.report import cautions
from irwh.view.address import Query
from irwh.view.changes import read_state
from irwh.view.items import FILTERS, PAGE_ITEMS, Selection, item_trials, read_sides, telling_repeat
from irwh.view.markup import Typesetter
from irwh.view.overview import NotFoundError, Overview
from irwh.view.rendering import render, with_navigation
from irwh.view.studies import MAX_OPEN_STUDIES, SEARCHED_CHARS, OpenStudies, OpenStudy

# More conditions than this are shown side by side a group at a time.
MAX_SIDES = 6


class Pages:
    """Any thread may call `home`. The other pages share open studies, and need one thread."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.overview = Overview(root)
        self.studies = OpenStudies(root)

    def home(self) -> str:
        return render("home", root=str(self.root), listing=self.overview.listing())

    def findings(self, query: Query) -> str:
        study = self._study(query)
        method = cautions.method(study.report)
        lines = [(run, cautions.run_line(run)) for run in study.report.runs]
        return self._render("findings", query, study, method=method, run_lines=lines)

    def report(self, query: Query) -> str:
        return with_navigation(self._study(query).report_page, query.required("study"))

    def items(self, query: Query) -> str:
        study = self._study(query)
        selection = Selection.of(study, query)
        counts = selection.counts()
        n_pages = max(1, ceil(counts[selection.show or "all"] / PAGE_ITEMS))
        # A list can shrink while it is read, so a page past the end is the last.
        page = min(max(query.number("page") or 1, 1), n_pages)
        return self._render(
            "items",
            query,
            study,
            selection=selection,
            filters=FILTERS,
            counts=counts,
            items=selection.page(page),
            page=page,
            n_pages=n_pages,
            searched_chars=SEARCHED_CHARS,
        )

    def item(self, query: Query) -> str:
        study = self._study(query)
        selection = Selection.of(study, query)
        trials = item_trials(study.db, selection.run.run_id, query.required("id"))
        ks = [row["k"] for row in selection.conditions]
        compared = [trial for k in ks for trial in trials if trial["k"] == k]
        if (repeat := query.number("repeat")) is None:
            repeat = telling_repeat(compared, selection.show)
        if not (sides := [trial for trial in compared if trial["repeat_idx"] == repeat]):
            raise NotFoundError(f"This item has no repeat {repeat}.")
        groups = [sides[start : start + MAX_SIDES] for start in range(0, len(sides), MAX_SIDES)]
        k = query.number("k")
        shown = next((each for each in groups if any(row["k"] == k for row in each)), groups[0])
        return self._render(
            "item",
            query,
            study,
            selection=selection,
            problem=with_problems(study.db, trials[:1])[0],
            trials=compared,
            conditions={row["k"]: row for row in selection.conditions},
            repeat=repeat,
            sides=read_sides(study.db, shown),
            around=selection.around(trials[0]["item_index"]),
        )

    def passage(self, query: Query) -> str:
        """One passage of a trial, which the item's page loads when its fold is opened."""
        study = self._study(query)
        run, k, repeat = study.run(query.text("run")), query.number("k"), query.number("repeat")
        trials = item_trials(study.db, run.run_id, query.required("id"))
        if not (own := [row for row in trials if (row["k"], row["repeat_idx"]) == (k, repeat)]):
            raise NotFoundError("This item has no such condition and repeat.")
        [side] = read_sides(study.db, own)
        passages = dict(enumerate([*side.prompt, *side.reply]))
        if (place := query.number("place")) not in passages:
            raise NotFoundError("This trial has no such passage.")
        [condition] = [row for row in run.conditions if row["k"] == k]
        return self._render(
            "passage", query, study, trial=side.trial, condition=condition, passage=passages[place]
        )

    def warm_up(self) -> list[Callable[[], str]]:
        """The visits that make later ones to the latest studies quick. None, beside a fetch."""
        if read_state(self.root).fetching:
            return []
        # One place stays free, for a study that is visited meanwhile.
        latest = list(self.overview.listing().studies)[: MAX_OPEN_STUDIES - 1]
        return [
            partial(page, Query(urlencode({"study": name})))
            for page in (self.items, self.report)
            for name in latest
        ]

    def _study(self, query: Query) -> OpenStudy:
        return self.studies.get(self.overview.listing().runs_of(query.required("study")))

    def _render(self, template: str, query: Query, study: OpenStudy, **shown: Any) -> str:
        reading = study.reading
        read_at = time.strftime("%H:%M:%S", time.localtime(reading.started_at))
        return render(
            template,
            name=query.required("study"),
            study=study,
            fetch_seen_at=read_at if reading.state.fetching else None,
            typeset=Typesetter(is_raw=query.text("raw") is not None),
            **shown,
        )
