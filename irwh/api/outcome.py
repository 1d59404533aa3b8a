"""What running or resuming a study did."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from irwh.report.status import Tally


@dataclass(frozen=True)
class Outcome:
    """`exit_code` is 0 if every run is complete, 3 if not, and 130 after an interruption."""

    run_ids: tuple[str, ...]
    exit_code: int = 0
    tallies: tuple[Tally, ...] = ()
    # The result folders that were written, by run.
    folders: Mapping[str, Path] = field(default_factory=dict)
