"""What bears on all of a report's findings: how its runs were made, pooled and tested."""

import json
from collections.abc import Iterator, Sequence

from irwh.providers import find_provider
from irwh.report import wording
from irwh.report.choices import choice_cautions
from irwh.report.data import ReportData, RunSummary
from irwh.report.wording import short
from irwh.store.db import Row
from irwh.text import counted

NO_CONTRASTS = (
    "No contrasts: no recipe repeats another, adds the insight to {q}, or has a control. "
    'Name your own in the config, as in "contrasts": {"twice": {"2": 1, "1": -1}}.'
)
_MIXES = {
    "reported_models": "Mixed reported models",
    "upstream_providers": "Mixed upstream providers",
    "system_fingerprints": "Mixed server fingerprints",
    "model_digests": "Mixed model weights",
}
_COUNTED = {
    "n_missing": (
        "{n:,} of {whole:,} answers are missing{over}. None counts as wrong: each contrast uses "
        "the items answered under all its conditions."
    ),
    "n_unjudged": "Unjudged answers: {n:,}{over}. Their conditions have no accuracy yet.",
    "n_doubtful": (
        "Doubtful replies: {n:,} of {whole:,}{over}. They count as wrong until irwh judge or "
        "irwh review decides them."
    ),
    "n_usage_estimated": "Token counts are estimated for {n:,} of {whole:,} answers{over}.",
}
_METHODS = {
    "mcnemar": "mid-p McNemar tests with Bonett-Price intervals",
    "t": "paired t tests on item means",
    "sign": "sign tests where all items moved alike",
    "sequential": "five planned looks with Wang-Tsiatis boundaries",
}
DEFAULT_EVALUATOR = "math"
MAX_NAMED = 10
FEW_NAMED = 3


def listed(names: Sequence[str], most: int | None) -> str:
    """The first names, and a count of the rest."""
    shown = names[:most]
    more = f", and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
    return ", ".join(shown) + more


def _is_mock(name: str | None) -> bool:
    provider = find_provider(name)
    return provider is not None and provider.answers_with_gold


def mock_warning(report: ReportData) -> str:
    mocks = [run.label for run in report.runs if _is_mock(run.settings["provider"])]
    if not mocks:
        return ""
    which = "This is a mock run" if len(report.runs) == 1 else "These are mock runs"
    if len(mocks) < len(report.runs):
        which = f"Mock runs ({listed(mocks, FEW_NAMED)})"
    return f"{which}: the mock replies with the gold answer, so it says nothing about any model."


def cautions(report: ReportData, most_named: int | None = None) -> list[str]:
    """What bears on all of a run's findings. Each names at most `most_named` of its runs."""
    labels: dict[str, list[str]] = {}
    for caution, runs in _counted_cautions(report.runs):
        labels[caution] = [run.label for run in runs]
    for run in report.runs:
        for caution in _run_cautions(run):
            labels.setdefault(caution, []).append(run.label)
    found = [
        caution if len(which) == len(report.runs) else f"{listed(which, most_named)}: {caution}"
        for caution, which in labels.items()
    ]
    if len(report.runs) > 1:
        found += [*_pooling(report), *_left_out(report, most_named or MAX_NAMED)]
    return found


def evaluator_note(run: RunSummary) -> str:
    name = run.settings["evaluator_name"]
    return "" if name == DEFAULT_EVALUATOR else f"Graded by the evaluator {name}, not the default."


def repeated_rows(n_rows: int, n_questions: int) -> str:
    return (
        f"Rows that repeat a question: {n_rows:,}. Each question counts once, which leaves "
        f"{counted(n_questions, 'item')}."
    )


def leaked_items(n_items: int) -> str:
    return (
        f"Left out of the statistics, as the insight states the answer: "
        f"{counted(n_items, 'item')}. answer_leakage: keep would count them."
    )


def _distilled(settings: Row) -> str:
    wrote = f"A model ({settings['distilled_by']}) wrote the insights with the answer known"
    if settings["mode"] == "retrieved":
        return f"{wrote}, each for another question than the one that it is shown with."
    return f"{wrote}. They may give away more of it than a leak check finds."


def _total(column: str, *runs: RunSummary) -> int:
    return sum(condition[column] for run in runs for condition in run.conditions)


def _counted_cautions(runs: Sequence[RunSummary]) -> Iterator[tuple[str, list[RunSummary]]]:
    """Each kind of unsure reply, counted over the runs that have any, and those runs."""
    for column, template in _COUNTED.items():
        # A run that stops early does not want its missing answers.
        having = [
            run
            for run in runs
            if _total(column, run)
            and not (column == "n_missing" and run.settings["stop_when_decided"])
        ]
        if having:
            n = _total(column, *having)
            whole = _total("n", *having) + (n if column == "n_missing" else 0)
            over = f" in {len(having):,} runs" if len(having) > 1 else ""
            yield template.format(n=n, whole=whole, over=over), having


def _run_cautions(run: RunSummary) -> list[str]:
    settings = run.settings
    found = [note] if (note := evaluator_note(run)) else []
    if settings["distilled_by"]:
        found.append(_distilled(settings))
    found += choice_cautions(run.choices, settings["n_items"])
    if n_repeated := settings["n_items"] - (settings["n_questions"] or settings["n_items"]):
        found.append(repeated_rows(n_repeated, settings["n_questions"]))
    if settings["n_leaked"]:
        found.append(leaked_items(settings["n_leaked"]))
    if settings["truncated_replies"] == "wrong" and _total("n_truncated", run):
        found.append(
            f"Verdicts are about accuracy within max_tokens: {settings['max_tokens']}, since "
            "truncated_replies is wrong."
        )
    for column, words in _MIXES.items():
        if len(counts := run.settings[column] or {}) > 1:
            common = sorted(counts.items(), key=lambda each: -each[1])
            named = ", ".join(f"{name} ({n:,})" for name, n in common[:6])
            found.append(f"{words}: {named}{', ...' if len(common) > 6 else '.'}")
    if run.settings["stop_when_decided"]:
        found.append(
            "Each contrast is read at the first of five looks that decides it, and its intervals "
            "allow for that. An estimate from an early look tends to overstate the effect."
        )
    if left_out := json.loads(run.settings["selection"] or "{}"):
        causes = ", ".join(f"{n:,} ({cause})" for cause, n in left_out.items())
        found.append(f"Items left out: {causes}.")
    first: dict[str, int] = {}
    for condition in run.conditions:
        k, recipe = condition["k"], condition["recipe"]
        if first.setdefault(recipe, k) != k:
            found.append(
                f"k={k} is {short(recipe)} again, and is tested once, as k={first[recipe]}."
            )
    return found


def _pooling(report: ReportData) -> list[str]:
    usable = [row for row in report.pooled if row["n"]]
    found = []
    if not report.pooled and (len(report.models) > 1 or not report.factors):
        found.append(
            "Nothing is pooled: no two models share a contrast in one cell and on one dataset, "
            "with the same instruction and evaluator."
        )
    elif report.pooled and not usable:
        found.append("Nothing is pooled: there is no question that every model completed.")
    elif usable:
        n_pooled = wording.span([row["n"] for row in usable], ",")
        n_models = wording.span([row["n_models"] for row in usable], ",")
        n_items = wording.span([run.settings["n_items"] for run in report.runs], ",")
        found.append(
            f"Pooled within {'cell and ' if report.factors else ''}item, over the {n_pooled} items "
            f"that each of {n_models} models completed, of {n_items} in a run. The claim covers "
            "these models only."
        )
    tested = {row["factor"] for row in report.factor_tests}
    if untested := [factor for factor in report.factors if factor not in tested]:
        found.append(
            f"No test of {', '.join(untested)}: no model has a contrast at every level with the "
            "other factors the same."
        )
    return found


def _left_out(report: ReportData, most_named: int) -> list[str]:
    """The runs that stay out of a pool, or out of the report altogether."""
    sizes: dict[str, list[int]] = {}
    for _, members in report.by_contrast():
        for run, row in members:
            if row["left_out"] and len(members) > 1:
                sizes.setdefault(f"{run.label} ({row['left_out']}", []).append(row["n"])
    named = [f"{start}, n = {wording.span(own, ',')})" for start, own in sizes.items()]
    found = [f"Left out of the pool: {listed(named, most_named)}."] if named else []
    if report.unopened:
        named = [f"{row['run_id']} ({row['reason']})" for row in report.unopened]
        found.append(f"Left out of the study: {listed(named, most_named)}.")
    return found


def method(report: ReportData) -> str:
    """What the verdicts allow for, and the tests."""
    own = [row for run in report.runs for row in run.contrasts]
    if not own:
        return NO_CONTRASTS
    families, n_unseen = [], 0
    for source, tests in (("", own), ("pooled ", report.pooled)):
        for role, is_primary in (("primary ", True), ("", False), ("secondary ", None)):
            if sizes := [row["family_size"] for row in tests if row["is_primary"] == is_primary]:
                families.append(counted(max(sizes), f"{source}{role}contrast"))
                n_unseen += 0 if source else max(sizes) - len(sizes)
    *others, last_family = families
    scope = f"families of {', '.join(others)} and" if others else "a family of"
    sentences = [f"Verdicts use Holm's adjustment over {scope} {last_family}, at 5%."]
    if n_tests := len(report.factor_tests):
        sentences.append(f"The factors' tests ({n_tests:,}) are adjusted among themselves.")
    if n_unseen:
        sentences.append(f"That counts {n_unseen:,} compared before on the same responses.")
    if (last := max(own, key=lambda row: row["n_samples"]))["n_samples"] > 1:
        sentences.append(
            f"This is look {last['n_samples']} at a growing sample, so the level is lowered to "
            f"{last['alpha']:.2%}."
        )
    methods = {row["method"] for row in [*own, *report.pooled]}
    if methods != {"sequential"}:
        sentences.append("Intervals are 95% and unadjusted.")
    if used := [words for name, words in _METHODS.items() if name in methods]:
        sentences.append(f"Method: {'; '.join(used)}.")
    return " ".join(sentences)


def run_line(run: RunSummary) -> str:
    given = run.settings
    library = f" from {given['library']}" if given["library"] else ""
    return (
        f"{run.label} ({given['provider']}) on {given['dataset']}, {given['mode']} mode{library}: "
        f"{counted(given['n_items'], 'item')}, {counted(len(run.conditions), 'condition')}, "
        f"{counted(given['repeats'], 'repeat')}."
    )
