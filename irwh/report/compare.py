"""One run against another: did an effect replicate, or did a setting change it?"""

import json

from irwh.report import findings, wording
from irwh.report.layout import Table, heading, paragraph, table_text
from irwh.report.study import RunFigures, Study, read_study
from irwh.report.wording import counted, effect, number, percent
from irwh.store.db import Connection, Row, literal, rows, value

_SHARED_RESPONSES = """
    select count(*) from (
        select 1 from scores
        where outcome not in ('failed', 'pending') and run_id in ?
        group by prompt_hash, model_key, repeat_idx
        having min(run_id) != max(run_id)
    )
"""
_READINGS = {
    "better": "higher in B",
    "worse": "lower in B",
    "equivalent": "equivalent",
    "inconclusive": "inconclusive",
}
_NOTE = (
    "A and B show each run's own verdict. B - A is paired over the questions that both completed, "
    "with Holm's adjustment over its {}. Intervals are 95% and unadjusted. Two different verdicts "
    "alone do not show that the effects differ."
)


def comparison(db: Connection, run_a: str, run_b: str, width: int) -> str:
    # Read apart, each run keeps the verdicts of its own report.
    a, b = (read_study(db, [run_id]).runs[0] for run_id in (run_a, run_b))
    names = f"{literal(run_a)}, {literal(run_b)}"
    paired = rows(db, f"from run_differences({names})")
    # With any question in common the two samples are not independent.
    unpaired = [] if paired else rows(db, f"from unpaired_differences({names})")
    sides = {"A": a, "B": b}
    intro = [paragraph(f"{side}: {run.run_id}", width, rest="   ") for side, run in sides.items()]
    if changed := _changed_settings(db, run_a, run_b):
        intro.append(paragraph(f"Settings that differ: {', '.join(changed)}.", width))
    cautions = [
        f"{side}: {caution}"
        for side, run in sides.items()
        for study in [Study([run], [])]
        for caution in filter(None, [findings.mock_warning(study), *findings.cautions(study)])
    ]
    if n_shared := value(db, _SHARED_RESPONSES, [[run_a, run_b]]):
        cautions.append(
            f"The runs share {counted(n_shared, 'stored response')}, which agree by construction. "
            "For a replication, draw fresh ones with a new fetch_tag."
        )
    if paired:
        note = _NOTE.format(counted(len(paired), "row"))
    else:
        note = (
            "The runs have no completed question in common under a shared recipe, so B - A treats "
            "them as independent samples, with an unadjusted 95% interval, and no item can agree."
        )
    blocks = [
        "\n".join(intro),
        _effects(a, b, {row["signature"]: row for row in [*paired, *unpaired]}, width),
        "\n".join(paragraph(caution, width, "! ") for caution in cautions),
        _accuracy([row for row in paired if row["kind"] == "accuracy"], width),
        paragraph(note, width),
    ]
    return "\n\n".join(filter(None, blocks))


def _changed_settings(db: Connection, run_a: str, run_b: str) -> list[str]:
    def flat(run_id: str) -> Row:
        config = json.loads(value(db, "select config from runs where run_id = ?", [run_id]) or "{}")
        return dict(config.pop("prompt_config", None) or {}) | dict(config)

    a, b = flat(run_a), flat(run_b)
    return [key for key in a if key in b and a[key] != b[key] and key != "experiment_name"]


def _effects(a: RunFigures, b: RunFigures, differences: dict[str, Row], width: int) -> str:
    in_b = {row["signature"]: row for row in b.contrasts}
    lines = []
    for row in a.contrasts:
        if (other := in_b.get(row["signature"])) is None:
            continue
        lines.append(paragraph(wording.subject(row), width))
        for side, run, own in (("A", a, row), ("B", b, other)):
            lines.append(paragraph(wording.outcome(own), width, f"  {side}      "))
            lines += [
                paragraph(each, width, " " * 11 + "- ") for each in findings.remarks(run, own)
            ]
        if gap := differences.get(row["signature"]):
            text = effect(gap, " points")
            if "verdict" in gap:
                text += f", n = {gap['n']:,}: {_READINGS[gap['verdict']]}"
            lines.append(paragraph(text, width, "  B - A  "))
            if "agreement" in gap:
                agree = f"{percent(gap['agreement'])} of items agree: they changed alike in both."
                lines.append(paragraph(agree, width, " " * 9))
    return "\n".join([heading("Effects", width), *(lines or ["The runs share no contrast."])])


def _accuracy(recipes: list[Row], width: int) -> str:
    body = [
        [
            wording.short(row["name"]),
            percent(row["mean_a"]),
            percent(row["mean_b"]),
            effect(row),
            number(row["n"]),
            percent(row["agreement"]),
        ]
        for row in recipes
    ]
    clear = [
        f"{wording.short(row['name'])} is {_READINGS[row['verdict']]}"
        for row in recipes
        if row["verdict"] != "inconclusive"
    ]
    note = "Accuracy: " + "; ".join([*clear, "any other is inconclusive."]) if clear else ""
    header = ["recipe", "A", "B", "B - A, points", "n", "agree"]
    title = "Accuracy on shared questions, and how often items agree"
    return table_text(Table(title, header, body, note), width) if body else ""
