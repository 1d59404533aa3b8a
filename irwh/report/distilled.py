"""What came of having a model write insights."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irwh.fetch.estimate import Estimate
from irwh.load.dataset import Dataset
from irwh.report.datasets import SAMPLE_CHARS, loaded_text
from irwh.report.layout import WIDTH, paragraph
from irwh.report.preview import cap_text, cost_text
from irwh.report.status import Tally, tally_text
from irwh.report.wording import clipped
from irwh.store.db import Row
from irwh.text import counted, plain

_STATES = {
    "kept": "kept",
    "states the answer": "left out, as the card states the answer",
    "cut off": "left out, as the card was cut off at max_tokens",
    "empty": "left out, as the reply has no visible text",
    "failed": "missing, as the request failed",
    "pending": "not fetched yet",
    "no attempt": "not asked for, as the run has no attempt yet",
}


@dataclass(frozen=True)
class Distilled:
    """The cards that `label` wrote for the problems of `source`. It prints as the command does."""

    name: str
    source: Dataset
    label: str
    # Problems by the state of their card, such as "kept", "cut off" and "pending".
    counts: Mapping[str, int]
    # A few cards, each with its `question_id`, `state` and `skill_text`.
    examples: Sequence[Row]
    # None after a dry run or an interruption, and if no card is kept.
    dataset: Dataset | None = None
    is_new: bool = False
    # What was fetched. A dry run has the cost and the first prompt instead.
    tally: Tally | None = None
    estimate: Estimate | None = None
    prompt: str | None = None

    @property
    def exit_code(self) -> int:
        """0 if every reply is there and they make a dataset, 130 if interrupted, and else 3."""
        if self.tally is None:
            return 0
        if self.tally.fetch.is_interrupted:
            return 130
        is_whole = self.tally.is_complete and not self.counts.get("no attempt")
        return 0 if is_whole and self.dataset else 3

    def __str__(self) -> str:
        cards = [*map(_example, self.examples), self._counts()]
        if self.estimate:
            blocks = [
                loaded_text(self.source),
                self.prompt and f"--- The first prompt ---\n{self.prompt}",
                *cards,
                _calls(self.estimate),
                cap_text([self.estimate]),
                "Dry run: nothing was sent or stored.",
            ]
        else:
            assert self.tally
            blocks = [*cards, tally_text(self.tally), self._version()]
        return plain("\n\n".join(filter(None, blocks)))

    def _counts(self) -> str:
        n_problems = counted(sum(self.counts.values()), "problem")
        lines = [
            f"  {self.counts[state]:,} {words}"
            for state, words in _STATES.items()
            if state in self.counts
        ]
        return "\n".join([f"Cards by {self.label} for {n_problems} of {self.source.name}", *lines])

    def _version(self) -> str:
        if not self.dataset:
            why = "" if self.counts.get("kept") else ", as no card is kept"
            return f'No version of "{self.name}" was made{why}.'
        dataset, name = self.dataset, shlex.quote(self.name)
        lines = [
            f'Dataset "{self.name}", {"new" if self.is_new else "unchanged at"} version '
            f"{dataset.checksum[:12]}: {counted(dataset.n_rows, 'problem')}, "
            f"{dataset.n_with_insight:,} with an insight.",
            f"  Give each problem its own card: irwh run --dataset {name} ...",
            f"  Or serve another dataset: irwh run --library {name} ...",
        ]
        if self.exit_code:
            lines.append(
                paragraph(
                    "Run this command again for the rest. More cards make a new version, on which "
                    "a run is a new run, and pays for each prompt that changed.",
                    WIDTH,
                    "! ",
                )
            )
        return "\n".join(lines)


def _example(card: Row) -> str:
    fate = "" if card["state"] == "kept" else f" (left out: {card['state']})"
    text = clipped(card["skill_text"], SAMPLE_CHARS)
    return f"--- Card for {card['question_id']}{fate} ---\n{text}"


def _calls(costs: Estimate) -> str:
    batched = f", {costs.n_batched:,} out in batches" if costs.n_batched else ""
    calls = f"Calls: {costs.n_needed:,} needed, {costs.n_stored:,} stored{batched}."
    return f"{calls}\n{paragraph(f'Cost: {cost_text(costs)}.', WIDTH)}"
