"""What a reader must know about a run on multiple choice."""

from irwh.report.wording import percent
from irwh.store.db import Row

# A letter is favoured if its share of the picks exceeds its share of the golds by this much, and
# by this many standard errors, which allows for its being the most extreme of the letters.
FAVOURED_GAP = 0.1
FAVOURED_Z = 2.6


def choice_cautions(found: Row | None, n_items: int) -> list[str]:
    """`found` is the run's row of `choice_summary`, if it has one."""
    if not found:
        return []
    which = "" if found["n_items"] == n_items else f" ({found['n_items']:,} of {n_items:,} items)"
    cautions = [f"Multiple choice{which}: the level of chance is {percent(found['chance'])}."]
    if (found["z"] or 0) >= FAVOURED_Z and (
        found["picked_share"] - found["gold_share"] >= FAVOURED_GAP
    ):
        cautions.append(
            f"The model favours the letter {found['letter']}: {percent(found['picked_share'])} of "
            f"the letters that it picked, against {percent(found['gold_share'])} of the right ones."
        )
    return cautions
