"""One run against another: did an effect replicate, or did a setting change it?"""

import json
from dataclasses import dataclass

from irwh.report import cautions, findings, wording
from irwh.report.data import ReportData, RunSummary, read_report
from irwh.report.layout import WIDTH, Table, heading, paragraph, table_text
from irwh.report.wording import effect, number, percent
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, literal, rows, value
from irwh.text import counted

_READINGS = {
    "better": "higher in B",
    "worse": "lower in B",
    "equivalent": "equivalent",
    "inconclusive": "inconclusive",
}
_NOTE = (
    "A and B show each run's own verdict. Two different verdicts alone do not show that the "
    "effects differ: B - A does, with Holm's adjustment over the paired differences. Intervals "
    "are 95% and unadjusted."
)


@dataclass(frozen=True)
class Comparison:
    """Run B against run A. Its text is what `irwh compare` prints."""

    a: RunSummary
    b: RunSummary
    # From `run_differences` and `unpaired_differences`.
    paired: list[Row]
    unpaired: list[Row]
    changed_settings: list[str]
    n_shared_responses: int

    def __str__(self) -> str:
        return self.text(WIDTH)

    def text(self, width: int) -> str:
        sides = {"A": self.a, "B": self.b}
        intro = [
            paragraph(f"{side}: {run.run_id}", width, rest="   ") for side, run in sides.items()
        ]
        if changed := self.changed_settings:
            intro.append(paragraph(f"Settings that differ: {', '.join(changed)}.", width))
        warnings = [
            f"{side}: {caution}"
            for side, run in sides.items()
            for report in [ReportData([run], [])]
            for caution in filter(None, [cautions.mock_warning(report), *cautions.cautions(report)])
        ]
        if n_shared := self.n_shared_responses:
            warnings.append(
                f"The runs share {counted(n_shared, 'stored response')}, which agree by "
                "construction and are left out of B - A. For a replication, draw fresh ones "
                "with a new fetch_tag."
            )
        blocks = [
            "\n".join(intro),
            _effects(self.a, self.b, self.paired, self.unpaired, width),
            "\n".join(paragraph(caution, width, "! ") for caution in warnings),
            _accuracy([row for row in self.paired if row["kind"] == "accuracy"], width),
            paragraph(_NOTE, width),
        ]
        return "\n\n".join(filter(None, blocks))


def compare_runs(db: Connection, run_a: str, run_b: str) -> Comparison:
    # Read apart, each run keeps the verdicts of its own report.
    a, b = (read_report(db, [run_id]).runs[0] for run_id in (run_a, run_b))
    names = f"{literal(run_a)}, {literal(run_b)}"
    return Comparison(
        a,
        b,
        rows(db, f"from run_differences({names})"),
        rows(db, f"from unpaired_differences({names})"),
        _changed_settings(db, run_a, run_b),
        value(db, sql_file("report/shared_responses"), [[run_a, run_b]]),
    )


def _changed_settings(db: Connection, run_a: str, run_b: str) -> list[str]:
    def flat(run_id: str) -> Row:
        config = json.loads(value(db, "select config from runs where run_id = ?", [run_id]) or "{}")
        return dict(config.pop("prompt_config", None) or {}) | dict(config)

    a, b = flat(run_a), flat(run_b)
    return [key for key in a if key in b and a[key] != b[key] and key != "experiment_name"]


def _effects(
    a: RunSummary, b: RunSummary, paired: list[Row], unpaired: list[Row], width: int
) -> str:
    in_b = {row["signature"]: row for row in b.contrasts}
    lines = []
    for row in a.contrasts:
        if row["is_primary"] is None or (other := in_b.get(row["signature"])) is None:
            continue
        lines.append(paragraph(wording.subject(row), width))
        for side, run, own in (("A", a, row), ("B", b, other)):
            lines.append(paragraph(wording.outcome(own), width, f"  {side}      "))
            if tokens := wording.token_outcome(own):
                lines.append(paragraph(tokens, width, " " * 9))
            lines += [
                paragraph(each, width, " " * 11 + "- ") for each in findings.remarks(run, own)
            ]
        by_item, apart = (
            next((gap for gap in found if gap["signature"] == row["signature"]), {})
            for found in (paired, unpaired)
        )
        first, *rest = _difference(by_item, apart, sizes=(row["n"], other["n"]))
        lines.append(paragraph(first, width, "  B - A  "))
        lines += [paragraph(line, width, " " * 9) for line in rest]
    return "\n".join([heading("Effects", width), *(lines or ["The runs share no contrast."])])


def _difference(paired: Row, unpaired: Row, sizes: tuple[int, int]) -> list[str]:
    n_shared = paired.get("n", 0)
    if n_shared and (2 * n_shared >= min(sizes) or not unpaired):
        reading = _READINGS[paired["verdict"]]
        if paired["withheld"]:
            reading += f" (withheld: {paired['withheld']})"
        lines = [f"{effect(paired, ' points')}, n = {n_shared:,}: {reading}"]
        if n_shared < max(sizes):
            a, b = (wording.points(paired[mean]) for mean in ("mean_a", "mean_b"))
            lines.append(f"That is on the shared items, where A has {a} and B {b}.")
    elif unpaired:
        shared = counted(n_shared, "item") if n_shared else "no items"
        lines = [effect(unpaired, " points"), f"As independent samples: the runs share {shared}."]
    else:
        return ["nothing to compare, as a run has no responses of its own"]
    # The share of items that agree would mislead, as most change in neither run.
    if paired.get("correlation") is not None:
        lines.append(
            f"The items' changes in A and B have a correlation of {paired['correlation']:z.2f}, "
            "where chance gives 0."
        )
    return lines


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
