"""What a paper's figures and tables call conditions, contrasts, runs and verdicts."""

import re
from collections import Counter

from irwh.report.data import Pool, ReportData
from irwh.report.wording import short
from irwh.store.db import Row

MARKS_KEY = "* better or worse, = equivalent, ? withheld; the others are inconclusive."
_BARE_VALUE = re.compile(r"[\W\d]*|.|true|false|null|none|on|off|yes|no|low|medium|high", re.I)


def condition_title(condition: Row) -> str:
    return str(condition["name"] or short(condition["recipe"]))


def contrast_title(contrast: Row) -> str:
    unit = ", per doubling" if contrast["kind"] == "trend" else ""
    return short(contrast["name"]) + unit + (" (primary)" if contrast["is_primary"] else "")


def verdict_text(verdict: str, withheld: str | None) -> str:
    return f"withheld: {withheld}" if withheld else verdict


def withheld_reason(contrast: Row) -> str | None:
    """The findings give no mean that hides the models' differences, whatever its verdict."""
    return contrast["withheld"] or ("models differ" if contrast.get("is_mean_misleading") else None)


def contrast_verdict(contrast: Row) -> str:
    return verdict_text(contrast["verdict"], withheld_reason(contrast))


def verdict_mark(contrast: Row) -> str:
    marks = {"better": "*", "worse": "*", "equivalent": "="}
    return "?" if withheld_reason(contrast) else marks.get(contrast["verdict"], "")


def names_in_cell(report: ReportData) -> dict[str, str]:
    """By run id: its model, or its whole label if the model has several runs in one cell."""
    uses = Counter((run.cell, run.model) for run in report.runs)
    return {
        run.run_id: run.model if uses[run.cell, run.model] == 1 else run.label
        for run in report.runs
    }


def cell_title(report: ReportData, cell: str) -> str:
    """A cell's levels, without the names of the factors whose levels speak for themselves."""
    uses = Counter(level for levels in report.factors.values() for level in levels)
    for factor, levels in report.factors.items():
        if all(uses[level] == 1 and not _BARE_VALUE.fullmatch(level) for level in levels):
            cell = re.sub(f"(^|, ){re.escape(factor)}=", r"\1", cell, count=1)
    return cell


def pool_name(pool: Pool, pools: list[Pool]) -> str:
    """`pools` are those of the same contrast. Where a cell has several, each names its runs."""
    cell = pool[1][0][0].cell
    alike = [each for each in pools if each[0] and each[1][0][0].cell == cell]
    if len(alike) == 1:
        return "pooled"
    return f"pooled over {', '.join(run.label for run, row in pool[1] if not row['left_out'])}"


def pool_title(pool: Pool, pools: list[Pool]) -> str:
    """For a list of nothing but pools, in which a cell's name is enough."""
    name = pool_name(pool, pools)
    return (pool[1][0][0].cell or name) if name == "pooled" else name
