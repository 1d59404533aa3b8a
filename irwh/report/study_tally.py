"""What a fetch of several runs did, in a few lines."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from irwh.report.status import Tally, cost_line, tally_text
from irwh.text import counted, one_line

MAX_LINES = 11


def study_tally_text(tallies: Sequence[Tally], folders: Collection[Path]) -> str:
    """The runs' totals, and the first incomplete run's own tally, which says what went wrong."""
    spent = [each.fetch.spent for each in tallies if each.fetch.fetch_ids]
    reused = [each.reused_cost for each in tallies if each.n_reused]
    lines = [
        f"{len(tallies):,} runs",
        f"  Responses: {sum(each.n_fresh for each in tallies):,} fresh, "
        f"{sum(each.n_reused for each in tallies):,} reused, "
        f"{sum(each.n_missing for each in tallies):,} missing.",
        f"  {cost_line(_total(spent), _total(reused))}.",
    ]
    n_unpriced = sum(each.n_unpriced for each in tallies)
    if n_unpriced and any([*spent, *reused]):
        lines[-1] += f" {counted(n_unpriced, 'response')} had no known cost."
    if roots := Counter(folder.parent for folder in folders):
        places = (f"{counted(n, 'folder')} in {root}" for root, n in roots.items())
        lines.append(f"  Results: {one_line(', '.join(places))}")
    if n_decided := sum(each.fetch.is_decided for each in tallies):
        lines.append(f"  Stopped early, with no need of the rest: {counted(n_decided, 'run')}.")
    if incomplete := [each for each in tallies if not each.is_complete]:
        lines.append(f"  Incomplete: {counted(len(incomplete), 'run')}; irwh status says why.")
        first = max(incomplete, key=lambda each: (bool(each.fetch.stop_reason), bool(each.causes)))
        name, _, _, *reasons = tally_text(first).split("\n")
        # The last line says why the fetch ended.
        lines += [name, *reasons[:-1][: MAX_LINES - len(lines) - 2], reasons[-1]]
    return "\n".join(lines)


def _total(costs: list[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return sum(known) if known or not costs else None
