"""What a design can show: its contrasts, the smallest effect it detects, and the items needed."""

from irwh.report import wording
from irwh.report.cautions import NO_CONTRASTS
from irwh.report.layout import WIDTH, heading, paragraph
from irwh.report.wording import span
from irwh.resources import sql_file
from irwh.store.db import Connection, rows
from irwh.store.views import compute_once
from irwh.text import counted


def power_text(db: Connection, run_id: str, effect: float | None, is_planned: bool = False) -> str:
    """The sensitivity of the items that are planned, or else of those that are scored."""
    compute_once(db, "contrast_power")
    found = rows(
        db, sql_file("report/power"), {"run_id": run_id, "effect": effect, "is_planned": is_planned}
    )
    if not found:
        return ""

    counts = {
        "contrasts": max(row["family_size"] for row in found),
        "looks": found[0]["n_samples"],
    }
    allowed = " and ".join(f"{n} {what}" for what, n in counts.items() if n > 1)

    def figure(column: str, spec: str, unit: str) -> str:
        alone, adjusted = (
            span([row[name] for row in found if row[name] is not None], spec)
            for name in (column, f"{column}_in_family")
        )
        return f"{alone} {unit}" + (f" ({adjusted} allowing for {allowed})" if allowed else "")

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
            f"With too few flips seen{which}, this assumes that "
            f"{found[0]['assumed_flips']:.0%} of items flip, or as many as the effect takes."
        )
    if found[0]["stop_when_decided"]:
        sentences.append(
            "Five looks need a sample_size 1.08 times as large, and stop early on a larger effect."
        )
    return " ".join(sentences)


def design_text(db: Connection, run_id: str) -> str:
    compute_once(db, "contrast_designs")
    contrasts = rows(db, "from contrast_designs where run_id = ? order by contrast_id", [run_id])
    if not contrasts:
        return paragraph(NO_CONTRASTS, WIDTH)
    # Stored responses serve as a pilot.
    power = power_text(db, run_id, None, is_planned=True)
    listed = [paragraph(wording.subject(row), WIDTH, "  ", "    ") for row in contrasts]
    return "\n".join([heading("Contrasts", WIDTH), *listed, paragraph(power, WIDTH)])
