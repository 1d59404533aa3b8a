"""What a design can show: its contrasts, the smallest effect it detects, and the items needed."""

from irwh.report import wording
from irwh.report.findings import NO_CONTRASTS
from irwh.report.layout import heading, paragraph
from irwh.report.wording import span
from irwh.store.db import Connection, rows
from irwh.text import counted

WIDTH = 79
_POWER = """
    select
        run_id,
        is_assumed,
        is_binary or is_assumed as is_flips,
        stop_when_decided,
        if($is_planned, n_items, n) as size,
        coalesce($effect::double, equivalence_margin) as wanted,
        100 * detectable_effect(size, variance, z95(), is_flips) as detects,
        100 * detectable_effect(size, variance, z_family, is_flips) as detects_in_family,
        items_needed(wanted, variance, z95(), is_binary) as needs,
        items_needed(wanted, variance, z_family, is_binary) as needs_in_family
    from contrast_power
    inner join runs using (run_id)
    where run_id = $run_id
"""


def power_text(db: Connection, run_id: str, effect: float | None, is_planned: bool = False) -> str:
    """The sensitivity of the items that are planned, or else of those that are scored."""
    found = rows(db, _POWER, {"run_id": run_id, "effect": effect, "is_planned": is_planned})
    if not found:
        return ""

    def figure(column: str, spec: str, unit: str) -> str:
        alone, adjusted = (
            span([row[name] for row in found if row[name] is not None], spec)
            for name in (column, f"{column}_in_family")
        )
        family = f" ({adjusted} allowing for {len(found)} contrasts)" if len(found) > 1 else ""
        return f"{alone} {unit}{family}"

    sentences = []
    if sized := [row["detects"] for row in found if row["detects"] is not None]:
        size = figure("detects", ".1f", "points") if max(sized) < 100 else "none, with so few items"
        sentences.append(f"Smallest detectable effect, at 80% power: {size}.")
    sentences.append(
        f"Items needed to detect {found[0]['wanted'] * 100:g} points: "
        f"{figure('needs', ',.0f', 'items')}."
    )
    if n_assumed := sum(row["is_assumed"] for row in found):
        which = "" if n_assumed == len(found) else f" for {counted(n_assumed, 'contrast')}"
        sentences.append(
            f"With too few flips seen{which}, this assumes that 15% of items flip, "
            "or as many as the effect takes."
        )
    if found[0]["stop_when_decided"]:
        sentences.append(
            "The stopping rule can need 1.7 times as many, and fewer for a large effect."
        )
    return " ".join(sentences)


def design_text(db: Connection, run_id: str, effect: float | None = None) -> str:
    contrasts = rows(db, "from contrast_designs where run_id = ? order by contrast_id", [run_id])
    if not contrasts:
        return paragraph(NO_CONTRASTS, WIDTH)
    # Stored responses serve as a pilot. This way they are scored once, and for this run alone.
    db.execute("create temp table item_scores as from item_scores where run_id = ?", [run_id])
    try:
        power = power_text(db, run_id, effect, is_planned=True)
    finally:
        db.execute("drop table temp.item_scores")
    listed = [paragraph(wording.subject(row), WIDTH, "  ", "    ") for row in contrasts]
    return "\n".join([heading("Contrasts", WIDTH), *listed, paragraph(power, WIDTH)])
