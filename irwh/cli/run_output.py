"""What `irwh run` and `irwh fetch` print."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from irwh.api.outcome import Outcome
from irwh.api.study import Study
from irwh.cli.output import open_warehouse, say, width
from irwh.report.layout import n_lines
from irwh.report.status import tally_text
from irwh.report.study_tally import study_tally_text
from irwh.store.location import Location

if TYPE_CHECKING:
    from irwh.config.resolve import ConfigSource


def run(
    config: ConfigSource = None,
    *,
    warehouse: Location = None,
    dry_run: bool = False,
    **settings: Any,
) -> Outcome:
    """Do what `irwh run` does, printing included. `Warehouse.run` does it without printing.

    `config` is a name, a path or a dict, and `settings` override it. Bad input raises
    `InputError` with nothing sent. An incomplete run returns, with `exit_code` 3.
    """
    if dry_run:
        preview = open_warehouse(warehouse).preview(config, **settings)
        say(preview)
        return Outcome(tuple(each.run_id for each in preview.estimates))
    with open_warehouse(warehouse).run(config, **settings) as study:
        return print_outcome(study)


def print_outcome(study: Study) -> Outcome:
    """The counts and the report of a study that was just fetched. Several runs end on findings."""
    outcome = study.outcome
    assert outcome
    is_interrupted = outcome.exit_code == 130
    runs = [each for each in outcome.tallies if not each.is_job]
    has_report = not is_interrupted and any(each.n_fresh or each.n_reused for each in runs)
    jobs = [tally_text(each) for each in outcome.tallies if each.is_job]
    jobs += map(str, outcome.judged)
    above = [study_tally_text(runs, outcome.folders.values()), *jobs] if len(runs) > 1 else []
    # Each block is followed by an empty line.
    lines_above = n_lines(*above) + len(above)
    report = study.dashboard(width=width(), lines_above=lines_above) if has_report else ""
    if above:
        blocks = [*above, report]
    else:
        folders = [f"  Results: {folder}" for folder in outcome.folders.values()]
        blocks = [report, "\n".join([*map(tally_text, runs), *folders]), *jobs]
    say("\n\n".join(filter(None, blocks)))
    return outcome
