"""What each address shows."""

import time
from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import Any

from irwh.load.posed import with_problems
from irwh.report import cautions
from irwh.view.address import Query, link
from irwh.view.items import FILTERS, PAGE_ITEMS, Selection, item_trials, read_sides, telling_repeat
from irwh.view.markup import Typesetter
from irwh.view.overview import NotFoundError, Overview
from irwh.view.rendering import render, with_navigation
from irwh.view.studies import SEARCHED_CHARS, OpenStudies, OpenStudy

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
        trials = item_trials(study.db, query.required("run"), query.required("id"))
        wanted = query.number("k"), query.number("repeat")
        own = [trial for trial in trials if (trial["k"], trial["repeat_idx"]) == wanted]
        for side in read_sides(study.db, own) if own else ():
            for place, passage in enumerate([*side.prompt, *side.reply]):
                if place == query.number("place"):
                    return self._render("passage", query, study, trial=side.trial, passage=passage)
        raise NotFoundError("This item has no such passage.")

    def warm_up_steps(self) -> list[Callable[[], object]]:
        """What makes the first visit to the latest study quick. Nothing, beside a fetch."""
        studies = self.overview.listing().studies
        if not studies or any(
            run["state"] == "fetching" for each in studies.values() for run in each
        ):
            return []
        query = Query(link("", study=next(iter(studies))).removeprefix("?"))
        return [lambda: self.findings(query), lambda: self.items(query), lambda: self.report(query)]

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
