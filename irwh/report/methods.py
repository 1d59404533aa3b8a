"""A paragraph for a paper: a study's design, sample, grading, exclusions and tests.

Each sentence comes from the runs' manifests and counts. What they do not record is not said.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from irwh.report import cautions, naming, wording
from irwh.report.cautions import listed
from irwh.report.data import ReportData, RunSummary
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows
from irwh.text import counted, one_line

MAX_NAMED = 12
_PARTS = {
    "q": "the question",
    "i": "the insight",
    "stem": "the question without its passage and options",
    "sep": "a separator",
    "pad": "filler text",
    "other": "another item's insight",
}


@dataclass(frozen=True)
class _Run:
    summary: RunSummary
    manifest: dict[str, Any]
    counts: Row

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest["config"] or {}

    @property
    def settings(self) -> Row:
        return self.summary.settings


def methods_text(db: Connection, report: ReportData) -> str:
    found = {row["run_id"]: row for row in rows(db, sql_file("report/methods"))}
    runs = [
        _Run(run, json.loads(found[run.run_id]["manifest"]), found[run.run_id])
        for run in report.runs
    ]
    sentences = [
        cautions.mock_warning(report),
        *_design(report, runs),
        *_sample(runs),
        *_fetching(runs),
        *_grading(runs),
        *_exclusions(report, runs),
        *_tests(report, runs),
    ]
    return one_line(" ".join(sentences))


def _named(names: Iterable[object]) -> str:
    return listed(list(dict.fromkeys(map(str, names))), MAX_NAMED)


def _joined(phrases: Sequence[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def _for_runs(runs: Sequence[_Run], sentence: Callable[[_Run], str]) -> Iterator[str]:
    """Each sentence once. One that holds for only some of the runs says for which."""
    holders: dict[str, list[str]] = {}
    for run in runs:
        holders.setdefault(sentence(run), []).append(run.summary.label)
    for text, labels in holders.items():
        if text and len(labels) == len(runs):
            yield f"{text[0].upper()}{text[1:]}."
        elif text:
            yield f"In {_which_runs(runs, labels)}, {text}."


def _which_runs(runs: Sequence[_Run], labels: list[str]) -> str:
    """Some of the runs, by their model or cell if that names just them."""
    for names in ([run.summary.model for run in runs], [run.summary.cell for run in runs]):
        own = {name for name, run in zip(names, runs, strict=True) if run.summary.label in labels}
        if len(own) == 1 and (name := own.pop()) and names.count(name) == len(labels):
            return f"the run{'s' * (len(labels) > 1)} with {name}"
    return f"{counted(len(labels), 'run')} ({listed(labels, cautions.FEW_NAMED)})"


def _spread(counts: Sequence[int], noun: str) -> str:
    return f"{wording.span(counts, ',')} {noun}{'' if max(counts) == 1 else 's'}"


def _design(report: ReportData, runs: Sequence[_Run]) -> Iterator[str]:
    by_provider: dict[str | None, dict[str, list[_Run]]] = {}
    for run in runs:
        own_models = by_provider.setdefault(run.settings["provider"], {})
        own_models.setdefault(run.summary.model, []).append(run)
    models = "; ".join(
        _named(map(_model, own.values())) + (f", through the provider {name}" if name else "")
        for name, own in by_provider.items()
    )
    yield f"We tested {counted(len(report.models), 'model')}: {models}."
    if report.factors:
        factors = "; ".join(f"{name}: {_named(own)}" for name, own in report.factors.items())
        # A run with no contrast is in no cell.
        cells = f" in {counted(len(report.cells), 'cell')}" if all(report.cells) else ""
        yield (
            f"The study has {counted(len(runs), 'run')}{cells}, "
            f"which differ in {counted(len(report.factors), 'factor')} ({factors})."
        )
    elif len(runs) > len(report.models):
        yield f"The study has {counted(len(runs), 'run')}."
    yield from _for_runs(runs, _conditions)
    used = {
        part.partition(":")[0]
        for run in report.runs
        for row in run.conditions
        for part in _parts(row["recipe"])
    }
    meanings = ", ".join(f"{part} is {words}" for part, words in _PARTS.items() if part in used)
    yield f"A recipe lists a prompt's parts in order{meanings and ': '}{meanings}."
    yield from _for_runs(runs, _insights)


def _model(runs: Sequence[_Run]) -> str:
    """Their label, with the names by which it was asked for and answered, where they differ."""
    label = runs[0].summary.model
    requested = [run.settings["model"] for run in runs]
    reported = [name for run in runs for name in run.settings["reported_models"] or ()]
    names = [_named(name for name in requested if name and name != label)]
    if others := _named(name for name in reported if name not in requested):
        names.append(f"reported as {others}")
    known = ", ".join(filter(None, names))
    return f"{label} ({known})" if known else label


def _parts(recipe: str) -> list[str]:
    return [part for turn in re.findall(r"\{(.*?)\}", recipe) for part in turn.split(",")]


def _conditions(run: _Run) -> str:
    named = [
        " ".join(filter(None, [row["name"], wording.short(row["recipe"])]))
        for row in run.summary.conditions
    ]
    return f"the design has {counted(len(named), 'condition')} on the same items: {_named(named)}"


def _insights(run: _Run) -> str:
    recipes = [row["recipe"] for row in run.summary.conditions]
    if not any("i" in _parts(recipe) for recipe in recipes):
        return ""
    writer = run.settings["distilled_by"]
    written = f"; {writer} wrote the insights with their problems' answers known" if writer else ""
    if run.settings["mode"] != "retrieved":
        return f"each item's insight is its own, from the dataset{written}"
    config = run.config
    n_cards = config.get("cards_per_item") or 1
    best = "the best match" if n_cards == 1 else f"the {n_cards:,} best matches"
    if name := run.settings["library"]:
        library = f"the library {name} (version {run.settings['library_checksum'][:12]})"
    elif config.get("library_size"):
        library = f"a library of up to {config['library_size']:,} rows of the dataset"
    else:
        library = "a library"
    # The original tool's result folders do not say how it searched.
    search = " by BM25" if run.settings["origin"] == "planned" else ""
    return f"each item's insight was retrieved{search}, as {best} in {library}{written}"


def _sample(runs: Sequence[_Run]) -> Iterator[str]:
    sizes: dict[str, list[int]] = {}
    for run in runs:
        dataset = run.manifest["dataset"]
        version = f" (version {dataset['version']})" if dataset["version"] else ""
        sizes.setdefault(f"{dataset['name']}{version}", []).append(dataset["n_items"])
    samples = _named(f"{_spread(own, 'item')} of {name}" for name, own in sizes.items())
    each = "The" if len(runs) == 1 else "A run's" if len(sizes) == 1 else "By dataset, a run's"
    yield f"{each} planned sample was {samples}."
    yield from _for_runs(runs, _draw)


def _draw(run: _Run) -> str:
    config = run.config
    if run.settings["origin"] != "planned":
        return "the responses were imported from result folders"
    if "shuffle_records" not in config and not config.get("items_from"):
        return ""
    if config.get("items_from"):
        how = f"were those of {config['items_from']}"
    elif config["shuffle_records"]:
        how = f"were taken in an order shuffled with seed {run.settings['seed']}"
    else:
        how = "were taken in the dataset's order"
    if config.get("eval_offset") and not config.get("items_from"):
        how += f", after skipping {config['eval_offset']:,}"
    options = ", and their options were shuffled" if config.get("shuffle_choices") else ""
    return f"the items {how}{options}"


def _fetching(runs: Sequence[_Run]) -> Iterator[str]:
    yield from _for_runs(runs, _request)
    days = [
        model[column][:10]
        for run in runs
        for model in run.manifest["models"]
        for column in ("first_fetched_at", "last_fetched_at")
        if model[column]
    ]
    if days and all(run.settings["origin"] == "planned" for run in runs):
        first, last = min(days), max(days)
        when = f"on {last}" if first == last else f"from {first} to {last}"
        yield f"Responses were fetched {when}."


def _request(run: _Run) -> str:
    config, given = run.config, []
    if "temperature" in config:
        temperature = config["temperature"]
        given.append("no temperature" if temperature is None else f"temperature {temperature}")
    if run.settings["max_tokens"]:
        given.append(f"at most {run.settings['max_tokens']:,} output tokens")
    for key in ("top_k", "reasoning", "extra_body"):
        if config.get(key):
            given.append(f"{key} {json.dumps(config[key], ensure_ascii=False)}")
    settings = f", with {_joined(given)}" if given else ""
    return f"we asked for {counted(run.settings['repeats'], 'response')} to each prompt{settings}"


def _total(runs: Sequence[_Run], column: str) -> int:
    if column in runs[0].counts:
        return sum(run.counts[column] for run in runs)
    return sum(row[column] for run in runs for row in run.summary.conditions)


def _grading(runs: Sequence[_Run]) -> Iterator[str]:
    def evaluator(run: _Run) -> str:
        version = run.manifest["scoring"]["rules_version"][:12]
        name = run.settings["evaluator_name"]
        return f"replies were graded in irwh by the evaluator {name} (rules version {version})"

    yield from _for_runs(runs, evaluator)
    if n_judged := _total(runs, "n_by_judge"):
        judges = _named(judge for run in runs for judge in run.counts["judges"])
        which = f" ({judges})" if judges else ""
        yield f"A model as judge{which} decided {counted(n_judged, 'trial')} instead."
    if n_labelled := _total(runs, "n_by_people"):
        yield f"People's labels decided {counted(n_labelled, 'trial')}."
    kinds = {
        "n_truncated": "had a reply that was cut off",
        "n_no_answer": "had no final answer",
        "n_doubtful": "remained doubtful",
    }
    counts = [f"{n:,} {words}" for column, words in kinds.items() if (n := _total(runs, column))]
    answered = f"Of {counted(_total(runs, 'n'), 'answered trial')}"
    if counts:
        yield f"{answered}, {_joined(counts)}; these count as wrong."
    elif _total(runs, "n"):
        yield f"{answered}, none was cut off or lacked a final answer."
    if n_unjudged := _total(runs, "n_unjudged"):
        yield f"Not yet graded: {counted(n_unjudged, 'trial')}."
    if n_retried := _total(runs, "n_retried"):
        yield f"In {counted(n_retried, 'trial')}, the reply followed a blank or filtered one."
    if n_estimated := _total(runs, "n_usage_estimated"):
        yield f"Token counts are estimated for {counted(n_estimated, 'trial')}."


def _exclusions(report: ReportData, runs: Sequence[_Run]) -> Iterator[str]:
    def per_run(counts: list[int], noun: str) -> str:
        return _spread(counts, noun) + (" per run" if len(runs) > 1 else "")

    left_out = [run.manifest["dataset"]["left_out"] or {} for run in runs]
    if causes := dict.fromkeys(cause for own in left_out for cause in own):
        counts = [
            f"{per_run([own.get(cause, 0) for own in left_out], 'row')} ({cause})"
            for cause in causes
        ]
        yield f"In choosing the items we left out {_joined(counts)}."
    if any(leaked := [run.settings["n_leaked"] for run in runs]):
        yield f"The statistics leave out {per_run(leaked, 'item')} whose insight states the answer."
    yield from _for_runs(runs, _kept_leaks)
    sizes = [(run.settings["n_items"], run.settings["n_questions"]) for run in runs]
    if any(repeated := [n_items - (n_questions or n_items) for n_items, n_questions in sizes]):
        yield f"A question counts once, and {per_run(repeated, 'row')} repeated one."
    missing = {"n_failed": "failed", "n_pending": "had not been fetched"}
    counts = [
        f"{counted(n, 'trial')} {words}"
        for column, words in missing.items()
        if (n := _total(runs, column))
    ]
    if counts:
        yield (
            f"{_joined(counts)}; these count as missing, not as wrong, and a contrast uses "
            "the items that were answered under all its conditions."
        )
    else:
        yield "No reply is missing."
    if report.unopened:
        reasons = Counter(row["reason"] for row in report.unopened)
        others = ", ".join(f"{n:,} {reason}" for reason, n in reasons.items())
        yield f"Other runs of the study are not reported: {others}."


def _kept_leaks(run: _Run) -> str:
    is_kept = run.config.get("answer_leakage") == "keep" and _insights(run)
    return "items were not screened for insights that state the answer" if is_kept else ""


def _tests(report: ReportData, runs: Sequence[_Run]) -> Iterator[str]:
    own = [row for run in report.runs for row in run.contrasts]
    if not own:
        yield "No contrast was tested."
        return
    repeats = any(run.settings["repeats"] > 1 for run in runs)
    yield f"Contrasts are paired by question{', after averaging its repeats' if repeats else ''}."
    if primary := [wording.short(row["name"]) for row in own if row["is_primary"]]:
        yield f"Named as primary in advance: {_named(primary)}."
    if late := [wording.short(row["name"]) for row in own if row["is_exploratory"]]:
        yield f"Named after responses existed, and so exploratory: {_named(late)}."
    yield from _for_runs(runs, _stopping)
    yield from _pooling(report)
    yield cautions.method(report)
    margins = wording.span([100 * run.settings["equivalence_margin"] for run in runs], ".3g")
    if any(row["token_ratio"] is not None for row in own):
        yield "Output tokens are compared as a ratio of means, with a t interval on the log scale."
    yield f"The margin for equivalence in accuracy is {margins} points."
    yield from _for_runs(runs, _budget)
    yield from _for_runs(runs, _other_outcomes)
    reasons = Counter(filter(None, map(naming.withheld_reason, [*own, *report.pooled])))
    if reasons:
        causes = _joined([f"{n:,} ({reason})" for reason, n in reasons.items()])
        n_verdicts = counted(len(own) + len(report.pooled), "verdict")
        yield f"Of {n_verdicts} on accuracy, we withheld {causes}."


def _stopping(run: _Run) -> str:
    if not run.settings["stop_when_decided"]:
        return ""
    return (
        "fetching could stop early: each contrast is read at the first of five looks that decides "
        "it, its interval allows for that, and an early estimate tends to overstate the effect"
    )


def _budget(run: _Run) -> str:
    is_budgeted = run.settings["truncated_replies"] == "wrong"
    return "the verdicts are about accuracy within the cap on output tokens" if is_budgeted else ""


def _other_outcomes(run: _Run) -> str:
    names = run.config.get("outcomes")
    if not names:
        return ""
    late = [row["outcome"] for row in run.summary.outcome_contrasts if row["is_exploratory"]]
    exploratory = f", with exploratory tests of {_named(late)}" if late else ""
    return f"the other outcomes are {_named(names)}{exploratory}"


def _pooling(report: ReportData) -> Iterator[str]:
    if usable := [row for row in report.pooled if row["n"]]:
        within = "Within each cell, effects" if report.factors else "Effects"
        yield (
            f"{within} were pooled by averaging over the models on the "
            f"{_spread([row['n'] for row in usable], 'item')} that all of them completed."
        )
        left_out = {
            f"{run.label}: {row['left_out']}": None
            for pooled, members in report.by_contrast()
            for run, row in members
            if row["left_out"] and len(members) > 1
        }
        if left_out:
            yield f"Left out of a pool: {_named(left_out)}."
    if tested := [row for row in report.factor_tests if row["p_holm"] is not None]:
        names = {True: "paired F tests", False: "Cochran's Q"}
        tests = " or ".join(dict.fromkeys(names[bool(row["is_paired"])] for row in tested))
        factors = " or ".join(dict.fromkeys(row["factor"] for row in tested))
        yield f"Whether an effect differs by {factors} was tested with {tests}."
