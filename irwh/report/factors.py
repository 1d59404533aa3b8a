"""A study's effects by model, cell and factor, and a run's by group of items."""

from collections.abc import Sequence
from dataclasses import replace

from irwh.report import outcomes, sections, wording
from irwh.report.data import (
    Pool,
    ReportData,
    count_values,
    grouped,
    read_effects_by,
    read_group_tests,
)
from irwh.report.findings import pools_subject, role
from irwh.report.layout import Table
from irwh.report.naming import verdict_mark
from irwh.report.wording import interval, number, p_value, points, short
from irwh.store.db import Connection, Row

MAX_LEVELS_NAMED = 4
_WINS = ["wins", "ties", "losses"]
_TIES = (
    "A win or loss is a run whose own verdict is better or worse. Any other is a tie, which does "
    "not show that there is no effect."
)
_AVERAGED = "A level's effect is averaged over the models and the other factors' levels."


def study_tables(report: ReportData) -> dict[str, Table]:
    """The tables that set several runs side by side."""
    tables = {
        "model_by_recipe": sections.model_by_recipe(report, is_narrow=False),
        "model_by_cell": model_by_cell(report),
        "wins": _wins(report),
        "factor_tests": factor_tests(report.factor_tests),
        "factor_levels": _factor_levels(report, report.factor_tests),
        "effects": sections.effects_by_model(report),
        "outcomes": outcomes.study_table(report),
    }
    return {name: table for name, table in tables.items() if table.rows}


def tables_by(db: Connection, report: ReportData, names: Sequence[str]) -> list[Table]:
    """The tables for `--by`. A field of the items outranks a factor of the same name."""
    tables = []
    for name in dict.fromkeys(names):
        if count_values(db, name):
            tables.append(_field_table(db, report, name))
        elif tests := [row for row in report.factor_tests if row["factor"] == name]:
            tables.append(_factor_levels(report, tests, with_tests=True))
        elif name == "model" or name in report.factors:
            brief = model_by_cell(report) if report.wins else None
            tables.append(replace(sections.effects_by_model(report), brief=brief))
        else:
            tables.append(_field_table(db, report, name))
    return tables


def model_by_cell(report: ReportData) -> Table:
    """Each run's effect, with a column for each model and a row for each contrast and cell."""
    models = report.models

    def cells(pool: Pool) -> list[str]:
        pooled, members = pool
        # Where a model has several runs, the one in the pool comes last and is shown.
        ordered = sorted(members, key=lambda member: not member[1]["left_out"])
        own = {run.model: row for run, row in ordered}
        return [*(_marked(own.get(model)) for model in models), *[_marked(pooled)] * has_pools]

    has_pools, body = bool(report.pooled), []
    by_signature = report.by_signature().values()
    has_cells = any(len(pools) > 1 for pools in by_signature)
    for pools in by_signature:
        if has_cells:
            body.append([pools_subject(pools)])
        for pool in pools:
            run, row = pool[1][0]
            name = run.cell or run.settings["experiment_name"] or run.label
            body.append([name if has_cells else short(row["name"]), *cells(pool)])
    return Table(
        f"Effect in points, by model{' and cell' if has_cells else ''}",
        ["cell" if has_cells else "contrast", *models, *["pooled"] * has_pools],
        body,
        "* better or worse, = equivalent, ? withheld; the others are inconclusive.",
    )


def _marked(row: Row | None) -> str:
    return "-" if row is None else verdict_mark(row) + points(row["accuracy_delta"])


def _wins(report: ReportData) -> Table:
    columns = [*_WINS, "n_equivalent", "n_withheld"]
    body = [
        [short(row["name"]), *(number(row[column]) for column in columns)]
        for row in report.wins
        if row["factor"] is None
    ]
    header = ["contrast", *_WINS, "ties: equivalent", "ties: withheld"]
    return Table("Wins, ties and losses", header, body, _TIES)


def _verdict(test: Row) -> str:
    return str(test["verdict"]) + (f" (withheld: {test['withheld']})" if test["withheld"] else "")


def _pairing(test: Row) -> str:
    return "paired" if test["is_paired"] else "independent"


def _difference_cells(test: Row) -> list[str]:
    """The factor and, if it has two levels, the difference between them."""
    if test["difference"] is None:
        return [test["factor"], "-"]
    first, second = (level["level"] for level in test["levels"])
    size = points(test["difference"]) + interval(test["ci_low"], test["ci_high"])
    return [f"{test['factor']}: {second} minus {first}", size]


def _test_text(test: Row) -> str:
    """Such as: differs (paired, n = 400, Holm p <0.001)."""
    if test["p_holm"] is None:
        return "too few items or levels to test"
    details = f"{_pairing(test)}, n = {test['n']:,}, Holm p {p_value(test['p_holm'])}"
    return f"{_verdict(test)} ({details})"


def factor_text(test: Row) -> str:
    """A row of `factor_tests` in words."""
    levels = test["levels"]
    if len(levels) > MAX_LEVELS_NAMED:
        low, *_, high = sorted(levels, key=lambda level: level["accuracy_delta"])
        sizes = f"{len(levels):,} levels, from {_level_text(low)} to {_level_text(high)}"
    else:
        sizes = ", ".join(map(_level_text, levels))
    subject = ", ".join(filter(None, [f"By {test['factor']}", role(test)]))
    return f"{subject}: {_test_text(test)}." + (f" Mean effects: {sizes}." if sizes else "")


def _level_text(level: Row) -> str:
    return f"{level['level']} {points(level['accuracy_delta'])}"


def factor_tests(tests: Sequence[Row]) -> Table:
    body = []
    for own in grouped(tests, "signature").values():
        body.append([wording.subject(own[0])])
        body += [
            [
                *_difference_cells(test),
                _pairing(test) if test["n"] else "-",
                number(test["n"]),
                p_value(test["p_holm"]),
                _verdict(test),
            ]
            for test in own
        ]
    header = ["factor", "points [95% CI]", "test", "n", "Holm p", "verdict"]
    return Table("Does the effect differ between a factor's levels?", header, body, _AVERAGED)


def _between_levels(test: Row) -> str:
    """Such as: Difference: -38.5 [-52.7, -24.4], differs (paired, n = 48, Holm p <0.001)."""
    if test["difference"] is None:
        return f"Between the levels: {_test_text(test)}."
    return f"Difference: {_difference_cells(test)[1]}, {_test_text(test)}."


def _factor_levels(report: ReportData, tests: Sequence[Row], with_tests: bool = False) -> Table:
    wins = {(row["signature"], row["factor"], row["level"]): row for row in report.wins}
    body = []
    for signature, own in grouped(tests, "signature").items():
        body.append([wording.subject(own[0])])
        body += [
            [
                f"{test['factor']}={level['level']}",
                wording.effect(level),
                number(level["n"]),
                *(number(wins[signature, test["factor"], level["level"]][each]) for each in _WINS),
            ]
            for test in own
            for level in test["levels"]
        ]
        body += [[_between_levels(test)] for test in own if with_tests]
    header = ["level", "points [95% CI]", "n", *_WINS]
    notes = [_AVERAGED, _TIES]
    if with_tests and any(test["difference"] is not None for test in tests):
        notes.insert(0, "A difference is the second level's effect minus the first's.")
    return Table("Effects by level", header, body, " ".join(notes))


def _field_table(db: Connection, report: ReportData, name: str) -> Table:
    groups: dict[tuple[str, int], list[list[str]]] = {}
    for row in read_effects_by(db, name):
        cells = ["(none)" if row["value"] is None else row["value"], *sections.brief_cells(row)]
        groups.setdefault((row["run_id"], row["contrast_id"]), []).append(cells)
    for test in read_group_tests(db, report, name):
        if (key := (test["run_id"], test["contrast_id"])) in groups and test["p_holm"] is not None:
            groups[key].append([f"Between the groups: {_test_text(test)}."])
    body = []
    # By contrast first, so that a table that is cut has the first contrast in every run.
    for _, members in (pool for pools in report.by_signature().values() for pool in pools):
        for run, contrast in members:
            source = f", {run.label}" if len(report.runs) > 1 else ""
            if own := groups.get((run.run_id, contrast["contrast_id"])):
                body += [[wording.subject(contrast) + source], *own]
    note = (
        "Exploratory. Holm's adjustment is over each run's rows in this table, and over all the "
        "tests between groups. Only those tests show that groups differ; their own verdicts do not."
    )
    return Table(f"Effects by {name}", [name, *sections.BRIEF_HEADER], body, note)
