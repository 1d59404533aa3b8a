"""What running or resuming a study did."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from irwh.report.status import Tally

if TYPE_CHECKING:
    from irwh.api.judged import Judged


@dataclass(frozen=True)
class Outcome:
    """`exit_code` is 0 if the runs and their judge are complete, 3 if not, 130 if interrupted."""

    run_ids: tuple[str, ...]
    exit_code: int = 0
    tallies: tuple[Tally, ...] = ()
    # The result folders that were written, by run.
    folders: Mapping[str, Path] = field(default_factory=dict)
    # What the judge did, for each study that has one.
    judged: tuple[Judged, ...] = ()

    def with_judges(self, judged: tuple[Judged, ...]) -> Outcome:
        exit_code = max([self.exit_code, *(each.exit_code for each in judged)])
        return replace(self, exit_code=exit_code, judged=judged)
