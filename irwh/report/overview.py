"""The terminal's report on several runs. It is short, and ends with the findings."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from irwh.report import cautions, factors, outcomes, sections
from irwh.report.brief_findings import brief_findings, kinds_in_turn
from irwh.report.cautions import FEW_NAMED, listed
from irwh.report.data import ReportData, RunSummary
from irwh.report.design import power_text
from irwh.report.findings import NEXT_STEPS
from irwh.report.labels import label_report
from irwh.report.layout import Table, first_lines, fitting, heading, n_lines, paragraph, table_text
from irwh.report.wording import span
from irwh.store.db import Connection
from irwh.text import counted, one_line

MAX_PRINTED_LINES = 100
# That leaves 12 for the tally of `irwh run`, or for the files that `irwh report` saves.
MAX_LINES = 88
# What the tables of `--by` leave for the findings and cautions.
MIN_FREE_LINES = 12
MAX_HEADER_LINES = 8
MAX_LISTED = 8
MAX_OUTCOME_LINES = 12
# The share of the free lines that the cautions have before the findings take theirs.
CAUTIONS_SHARE = 0.3


def overview(
    db: Connection,
    report: ReportData,
    by: list[Table],
    effect: float | None,
    width: int,
    lines_above: int = 0,
) -> str:
    """The findings have the first claim to the lines, then the cautions, and then the tables.

    `by` has the tables that `--by` asked for, which come before all of those. `lines_above` is
    how many lines the command prints first.
    """
    across = {"accuracy": sections.model_by_recipe(report, is_narrow=True)}
    if report.wins and not any(table.brief for table in by):
        across = {"effects": factors.model_by_cell(report), **across}
    tables = {name: table_text(_by_model(each, width), width) for name, each in across.items()}
    mock = first_lines(paragraph(cautions.mock_warning(report), width), MAX_HEADER_LINES)
    top = [_header(report, width), mock]
    method = [paragraph(cautions.method(report), width)]
    if labels := label_report(db, report):
        method.append(paragraph(labels.line, width))
    if effect is not None:
        method.append(_power(db, report, effect, width))
    title = heading("Findings", width)
    other_outcomes = outcomes.brief_text(report, 0 if by else MAX_OUTCOME_LINES, width)
    # Each block is followed by an empty line.
    next_steps = _next_steps(report, list(tables), width)
    fixed = [*filter(None, [*top, *method, other_outcomes]), title, next_steps]
    free = min(MAX_LINES, MAX_PRINTED_LINES - lines_above) - n_lines(*fixed) - len(fixed)
    split = _sharing(by, free - MIN_FREE_LINES, width)
    free -= n_lines(*split) + len(split)
    warnings = cautions.cautions(report, FEW_NAMED)
    reserved = n_lines(_brief_cautions(warnings, round(free * CAUTIONS_SHARE), width))
    found = brief_findings(report, free - reserved, width)
    free -= n_lines(found)
    cautions_text = _brief_cautions(warnings, max(free, reserved), width)
    free -= n_lines(cautions_text)
    shown, left_out = [], []
    for name, text in tables.items():
        if n_lines(text) < free:
            shown.append(text)
            free -= n_lines(text) + 1
        else:
            left_out.append(name)
    blocks = [
        *top,
        *reversed(shown),
        *split,
        other_outcomes,
        *method,
        cautions_text,
        found and f"{title}\n{found}",
        _next_steps(report, left_out, width),
    ]
    return "\n\n".join(filter(None, blocks))


def _sharing(tables: list[Table], most_lines: int, width: int) -> list[str]:
    """The tables in so many lines, gaps included. What a short one leaves goes to the longer."""
    texts = [table_text(table, width) for table in tables]
    by_length = sorted(range(len(tables)), key=lambda place: n_lines(texts[place]))
    for n_done, place in enumerate(by_length):
        share = most_lines // (len(tables) - n_done) - 1
        table = tables[place]
        if n_lines(texts[place]) > share and table.brief:
            note = f"{table.brief.note} Add --all for the intervals and tokens."
            table = _by_model(replace(table.brief, note=note), width)
            texts[place] = table_text(table, width)
        if n_lines(texts[place]) > share:
            texts[place] = _first_rows(table, share, width)
        most_lines -= n_lines(texts[place]) + 1
    return texts


def _first_rows(table: Table, most_lines: int, width: int) -> str:
    for n_rows in range(min(len(table.rows) - 1, most_lines), 0, -1):
        if len(table.rows[n_rows - 1]) == 1 < len(table.rows[n_rows]):
            # The last row would be a heading.
            continue
        more = f"Not shown: {counted(len(table.rows) - n_rows, 'row')}; add --all."
        text = table_text(replace(table, rows=[*table.rows[:n_rows], [more]]), width)
        if n_lines(text) <= most_lines:
            return text
    return paragraph(f"Not shown: {table.title}; add --all.", width)


def _by_model(table: Table, width: int) -> Table:
    """A table with a column for each model, under numbers if that takes fewer lines."""
    first, *names = table.header
    numbers = [name if name == "pooled" else f"({n})" for n, name in enumerate(names, 1)]
    key = ", ".join(f"{n} {name}" for n, name in zip(numbers, names, strict=True) if n != name)
    numbered = replace(table, header=[first, *numbers], note=f"{key}. {table.note}")
    return min(table, numbered, key=lambda each: n_lines(table_text(each, width)))


def _header(report: ReportData, width: int) -> str:
    def values(column: str) -> list[str]:
        return list(dict.fromkeys(str(run.settings[column]) for run in report.runs))

    def spread(counts: list[int], noun: str) -> str:
        return f"{span(counts, ',')} {noun}{'' if max(counts) == 1 else 's'}"

    runs = report.runs
    cells = f" in {len(report.cells):,} cells" if report.factors else ""
    size = (
        f"{len(runs):,} runs of {counted(len(report.models), 'model')}{cells}, with "
        f"{spread([run.settings['n_items'] for run in runs], 'item')}, "
        f"{spread([len(run.conditions) for run in runs], 'condition')} and "
        f"{spread([run.settings['repeats'] for run in runs], 'repeat')}."
    )
    named = {"model": report.models, "dataset": values("dataset")} | report.factors
    lines = [
        first_lines(paragraph(f"Study {', '.join(values('study'))}", width, rest="  "), 1),
        paragraph(size, width, "  "),
        *(_levels(name, each, width) for name, each in named.items()),
    ]
    return first_lines("\n".join(lines), MAX_HEADER_LINES)


def _levels(factor: str, levels: Sequence[str], width: int) -> str:
    """As many whole names as fit in two lines."""
    for most in range(MAX_LISTED, 0, -1):
        text = paragraph(f"{factor}: {listed(levels, most)}", width, "  ", "    ")
        if n_lines(text) <= 2:
            break
    return first_lines(text, 2)


def _brief_cautions(warnings: list[str], most_lines: int, width: int) -> str:
    def kind(caution: str) -> str:
        """Its last words, since its first may name runs."""
        return " ".join(re.findall(r"[a-z]+", caution)[-3:])

    def more(n_hidden: int) -> str:
        return f"! Not shown: {counted(n_hidden, 'caution')}."

    texts = [paragraph(caution, width, "! ") for caution in kinds_in_turn(warnings, kind)]
    if not texts or n_lines(*texts) <= most_lines:
        return "\n".join(texts)
    shown, _ = fitting(texts, most_lines - 1)
    return "\n".join([*shown, more(len(texts) - len(shown))])


def _power(db: Connection, report: ReportData, effect: float, width: int) -> str:
    run = max(report.runs, key=lambda run: max([0, *(row["sd"] or 0 for row in run.contrasts)]))
    which = first_lines(paragraph(f"In the noisiest run, {run.label}:", width), 2)
    return f"{which}\n{paragraph(power_text(db, run.run_id, effect), width)}"


def _next_steps(report: ReportData, tables_left_out: list[str], width: int) -> str:
    # Commands are not wrapped, so that they can be copied.
    command = f"irwh report {_arguments(report)}"
    tables = f" (not shown here: {', '.join(tables_left_out)})" if tables_left_out else ""
    split = next(iter(report.factors), "model")
    run_id = _word(_example(report).run_id)
    commands = {
        "every finding, remark and caution": f"{command} --all",
        "effects by a factor, or by model": f"{command} --by {_word(split)}",
        f"all tables{tables}": f"{command} --html report.html",
        "one run's dashboard (irwh status lists them)": f"irwh report {run_id}",
    }
    lines = [heading("Next", width), paragraph(_advice(report), width)]
    for purpose, words in commands.items():
        line = f"  {words}  # {purpose}"
        lines += [line] if len(line) <= width else [paragraph(purpose, width, "  # "), f"  {words}"]
    return "\n".join(filter(None, lines))


def _advice(report: ReportData) -> str:
    """The step that would settle the most verdicts."""
    rows = [*(row for run in report.runs for row in run.contrasts), *report.pooled]
    reasons = Counter(
        reason
        for row in [*rows, *report.factor_tests]
        for reason in (row["withheld"], row.get("token_withheld"))
        if reason
    )
    if reasons:
        [(reason, n_withheld)] = reasons.most_common(1)
        return f"Withheld for {reason}: {counted(n_withheld, 'verdict')}. {NEXT_STEPS[reason]}"
    fixed_samples = [run for run in report.runs if not run.settings["stop_when_decided"]]
    for column, reason in (("n_missing", "missing replies"), ("n_doubtful", "doubtful replies")):
        if any(row[column] for run in fixed_samples for row in run.conditions):
            return NEXT_STEPS[reason]
    return ""


def _example(report: ReportData) -> RunSummary:
    """The first run with a difference, or else the first."""
    return max(
        report.runs,
        key=lambda run: any(row["verdict"] in ("better", "worse") for row in run.contrasts),
    )


def _arguments(report: ReportData) -> str:
    """What names just these runs on the command line."""
    if report.study:
        return _word(report.study)
    if len(report.runs) <= FEW_NAMED:
        return " ".join(_word(run.run_id) for run in report.runs)
    return "RUN..."


def _word(text: str) -> str:
    return shlex.quote(one_line(text))
