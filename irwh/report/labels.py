"""What labels changed, whether a finding depends on them, and how often the rules err."""

from collections.abc import Iterator
from dataclasses import dataclass

from irwh.report import wording
from irwh.report.data import ReportData
from irwh.report.layout import Table, fitting, paragraph, table_text
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, literals, rows, value
from irwh.store.views import compute_once
from irwh.summarise.by_rules import by_rules_alone
from irwh.text import counted

# Each labeller's name in the columns of `label_changes`, and in a sentence.
_LABELLERS = {"judge": "the judge", "people": "people"}
# For the paragraphs of a brief text, without the empty lines between them.
MAX_BRIEF_LINES = 40


@dataclass(frozen=True)
class LabelReport:
    # All that a short report needs to say.
    line: str
    paragraphs: list[str]
    tables: list[Table]

    def text(self, width: int) -> str:
        blocks = [paragraph(text, width) for text in self.paragraphs]
        return "\n\n".join([*blocks, *(table_text(table, width) for table in self.tables)])

    def brief_text(self, width: int) -> str:
        """For several runs, whose tables would fill many screens."""
        texts = [paragraph(text, width) for text in self.paragraphs]
        shown, _ = fitting(texts, MAX_BRIEF_LINES)
        hidden = [counted(len(texts) - len(shown), "more paragraph")] * (len(shown) < len(texts))
        hidden += [table.title.lower() for table in self.tables]
        more = f"Not shown: {'; '.join(hidden)}. irwh report --all has them, run by run."
        return "\n\n".join([*shown, paragraph(more, width)])


def label_report(db: Connection, data: ReportData) -> LabelReport | None:
    """None if no label decides a reply of these runs."""
    # The first count binds no view, so a warehouse without labels pays next to nothing.
    if not value(db, "select count(*) from stored.labels"):
        return None
    changes = rows(db, "from label_changes order by k")
    labellers = [name for name in _LABELLERS if any(row[f"n_by_{name}"] for row in changes)]
    if not labellers:
        return None
    compute_once(db, "corrected_effects")
    changed = " ".join(_changed(name, changes) for name in labellers)
    dependent = list(_dependent_findings(db, data))
    n_dependent = f"{counted(len(dependent), 'verdict')} would differ by the rules alone."
    independent = "No finding depends on the labels: the rules alone give the same verdicts."
    n_doubtful = sum(row["n_doubtful"] for row in changes)
    still_doubtful = f" Still doubtful: {n_doubtful:,}." if n_doubtful else ""
    tables = [_changes_table(data, changes, labellers), _corrected_table(db, data)]
    return LabelReport(
        f"{changed} {n_dependent if dependent else independent}",
        [
            changed + still_doubtful + (_judges(db) if "judge" in labellers else ""),
            *(dependent or [independent]),
            *_error_rates(db, data),
        ],
        [table for table in tables if table.rows],
    )


def _changed(labeller: str, changes: list[Row]) -> str:
    n_decided = sum(row[f"n_by_{labeller}"] for row in changes)
    n_changed = sum(row[f"n_{labeller}_to_{end}"] for row in changes for end in ("right", "wrong"))
    return (
        f"{_LABELLERS[labeller].capitalize()} decided {counted(n_decided, 'trial')}, and changed "
        f"the rules' grade of {n_changed:,}."
    )


def _judges(db: Connection) -> str:
    judges = db.execute(sql_file("review/holding_judges")).fetchall()
    if len(judges) == 1:
        return f" The judge is {judges[0][0]}."
    return f" The judges are {', '.join(f'{name} ({n:,})' for name, n in judges)}."


def _dependent_findings(db: Connection, data: ReportData) -> Iterator[str]:
    """A sentence for each contrast, of a run or pooled, whose verdict the labels change."""
    run_ids = [run.run_id for run in data.runs]
    source = f"joint_contrasts({literals(run_ids)})" if len(run_ids) > 1 else "contrasts"
    with by_rules_alone(db) as unlabelled:
        by_rules = {_contrast_key(row): row for row in rows(unlabelled, f"from {source}")}
    for pooled, members in data.by_contrast():
        places = [(run.label, contrast) for run, contrast in members]
        for place, contrast in [*([("the pooled runs", pooled)] if pooled else []), *places]:
            other = by_rules.get(_contrast_key(contrast))
            if other and other["verdict"] != contrast["verdict"]:
                yield (
                    f"{wording.subject(members[0][1])}, in {place}, depends on the labels. With "
                    f"them: {wording.outcome(contrast)}. By the rules alone: "
                    f"{wording.outcome(other)}."
                )


def _contrast_key(contrast: Row) -> tuple[str | None, int]:
    return contrast["run_id"], contrast["contrast_id" if contrast["run_id"] else "pool_id"]


def _error_rates(db: Connection, data: ReportData) -> Iterator[str]:
    errors = {row["run_id"]: row for row in rows(db, "from grader_errors")}
    n_left = dict(db.execute(sql_file("review/unlabelled_samples")).fetchall())
    for run in data.runs:
        if row := errors.get(run.run_id):
            bounds = wording.interval(row["ci_low"], row["ci_high"], wording.percent)
            yield (
                f"On {counted(row['n_items'], 'random item')} of {run.label}, the rules' error "
                f"rate is {wording.percent(row['error_rate'])}{bounds}: they accept "
                f"{row['n_false_accepts']:,} of {row['n_replies'] - row['n_right']:,} wrong "
                f"replies, and reject {row['n_false_rejects']:,} of {row['n_right']:,} right ones."
            )
        elif run.run_id in n_left:
            yield (
                f"The random sample of {run.label} lacks {counted(n_left[run.run_id], 'label')}. "
                "The rules' error rate and the corrected effects wait for those, since a part of "
                "a sample could bias them."
            )


def _changes_table(data: ReportData, changes: list[Row], labellers: list[str]) -> Table:
    columns = {
        column: title
        for name in labellers
        for column, title in (
            (f"n_by_{name}", f"by {name}"),
            (f"n_{name}_to_right", "to right"),
            (f"n_{name}_to_wrong", "to wrong"),
        )
    } | {"n_doubtful": "doubtful"}
    bodies = {
        run.label: [
            [wording.condition_name(row), *(wording.number(row[column]) for column in columns)]
            for row in changes
            if row["run_id"] == run.run_id
        ]
        for run in data.runs
    }
    return Table("Grades that labels changed", ["k recipe", *columns.values()], _under_runs(bodies))


def _corrected_table(db: Connection, data: ReportData) -> Table:
    corrected = {_contrast_key(row): row for row in rows(db, "from corrected_effects")}
    bodies = {
        run.label: [
            [
                wording.short(contrast["name"]),
                wording.points(row["rule_delta"]),
                wording.effect(row),
                wording.number(row["n"]),
                wording.number(row["n_audited"]),
            ]
            for contrast in run.contrasts
            if (row := corrected.get(_contrast_key(contrast)))
        ]
        for run in data.runs
    }
    return Table(
        "Effects corrected for the rules' errors",
        ["contrast", "by rules", "corrected [95% CI]", "n", "audited"],
        _under_runs(bodies),
        "In points. A small audit can expose a gross bias, and cannot confirm a small effect.",
    )


def _under_runs(bodies: dict[str, list[list[str]]]) -> list[list[str]]:
    """The rows of each run, under its label if there are several runs."""
    return [
        row
        for label, body in bodies.items()
        for row in ([[label], *body] if body and len(bodies) > 1 else body)
    ]
