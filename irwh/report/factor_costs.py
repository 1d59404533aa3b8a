"""A dry run's calls and cost, summed for each level of each factor."""

from collections import defaultdict
from collections.abc import Sequence

from irwh.fetch.estimate import Estimate
from irwh.plan.runs import Run
from irwh.report.layout import Table
from irwh.report.wording import money, number


def factor_costs(runs: Sequence[Run], estimates: Sequence[Estimate]) -> Table:
    """The model counts as a factor. Each factor's levels add up to the whole study."""
    by_factor: dict[str, dict[str, list[Estimate]]] = defaultdict(lambda: defaultdict(list))
    for run, estimate in zip(runs, estimates, strict=True):
        config = run.config
        for factor, level in {
            "model": config.display_name,
            **(config.factors or {}),
        }.items():
            by_factor[factor][level].append(estimate)
    groups = [
        (factor, level, members)
        for factor, levels in by_factor.items()
        for level, members in levels.items()
    ]
    totals = [known_totals(members) for *_, members in groups]
    style = money([amount for pair in totals for amount in pair])
    body = [
        [
            factor,
            level,
            number(len(members)),
            number(sum(each.n_needed for each in members)),
            number(sum(each.n_stored for each in members)),
            *map(style, amounts),
        ]
        for (factor, level, members), amounts in zip(groups, totals, strict=True)
    ]
    is_shared = any(each.n_shared for each in estimates)
    note = "A call that several runs share is counted under the first." if is_shared else ""
    header = ["factor", "level", "runs", "calls", "stored", "cost", "at most"]
    if all(amount is None for pair in totals for amount in pair):
        header, body = header[:-2], [row[:-2] for row in body]
    return Table("Calls and cost by factor", header, body, note, n_labels=2)


def known_totals(estimates: Sequence[Estimate]) -> tuple[float | None, float | None]:
    """The likely cost and the ceiling of the needed calls. None if any of them has no price."""

    def total(amounts: list[float | None]) -> float | None:
        return None if None in amounts else sum(filter(None, amounts))

    wanted = [each for each in estimates if each.n_needed]
    return total([each.cost for each in wanted]), total([each.ceiling for each in wanted])
