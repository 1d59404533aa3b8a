"""A study's findings in a given number of lines. Whatever does not fit is counted."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from irwh.report import wording
from irwh.report.data import Pool, ReportData, grouped
from irwh.report.factors import factor_text
from irwh.report.findings import Finding, findings_of, pools_subject, unpooled_remark
from irwh.report.layout import first_lines, fitting, n_lines, paragraph, statement
from irwh.store.db import Row
from irwh.text import counted

T = TypeVar("T")
# A label or a remark can be of any length.
MAX_PARAGRAPH_LINES = 4
MAX_FACTOR_CHARS = 40


@dataclass(frozen=True)
class _Contrast:
    subject: str
    wins: Row | None
    findings: list[Finding]
    factor_tests: list[Row]
    # Why models are given one by one. It is shown at every level of detail, so that one model's
    # effect is not taken for the study's.
    unpooled: str


@dataclass(frozen=True)
class _Detail:
    """How much is shown of each contrast. None is no limit."""

    most_remarks: int | None
    # Whether findings that are not notable get lines of their own.
    shows_all: bool = False
    most_notable: int | None = None


_IN_FULL = _Detail(None, shows_all=True)
_BRIEFER = [
    _Detail(2, shows_all=True),
    _Detail(2),
    _Detail(1),
    _Detail(0),
    *(_Detail(0, most_notable=most) for most in (24, 16, 12, 8, 6, 4, 3, 2, 1)),
]
_COUNTS_ONLY = _Detail(0, most_notable=0)


def brief_findings(report: ReportData, most_lines: int, width: int) -> str:
    wins = {row["signature"]: row for row in report.wins if row["factor"] is None}
    tests = grouped(report.factor_tests, "signature")
    contrasts = [
        _contrast(report, pools, wins.get(key), tests.get(key, []))
        for key, pools in report.by_signature().items()
    ]
    shown, is_whole = fitting(_all_paragraphs(contrasts, _IN_FULL, width), most_lines)
    if is_whole:
        return "\n".join(shown)
    found = [finding for each in contrasts for finding in each.findings]
    notes = []
    if n_quiet := sum(bool(each.tokens) and not _has_token_news(each) for each in found):
        note = f"Not shown: {counted(n_quiet, 'result')} on tokens, equivalent or inconclusive."
        notes = [paragraph(note, width)]
    most_lines -= n_lines(*notes)
    for detail in _BRIEFER:
        shown, is_whole = fitting(_all_paragraphs(contrasts, detail, width), most_lines)
        if is_whole:
            return "\n".join([*shown, *notes])
    briefest = _some_in_figures(contrasts, most_lines, width)
    return "\n".join([briefest or _first_contrasts(contrasts, most_lines, width), *notes])


def _contrast(
    report: ReportData, pools: list[Pool], wins: Row | None, tests: list[Row]
) -> _Contrast:
    found = findings_of(report, pools)
    mixed = [pooled for pooled, _ in pools if pooled and pooled["is_mean_misleading"]]
    unpooled = ""
    if mixed and len(pools) == 1:
        unpooled = unpooled_remark(mixed[0])
        found = [
            replace(each, remarks=[remark for remark in each.remarks if remark != unpooled])
            for each in found
        ]
    elif mixed:
        unpooled = f"The models differ in {counted(len(mixed), 'cell')}, where no mean is given."
    return _Contrast(pools_subject(pools), wins, found, tests, unpooled)


def _some_in_figures(contrasts: list[_Contrast], most_lines: int, width: int) -> str:
    """Counts for each contrast, and with the spare lines figures for those that found the most.

    Empty if the counts do not fit.
    """
    texts = ["\n".join(_paragraphs(each, _COUNTS_ONLY, width)) for each in contrasts]
    if (spare := most_lines - n_lines(*texts)) < 0:
        return ""
    for place in sorted(range(len(texts)), key=lambda at: _weight(contrasts[at]), reverse=True):
        fuller = "\n".join(_paragraphs(contrasts[place], _BRIEFER[-1], width))
        if (n_more := n_lines(fuller) - n_lines(texts[place])) <= spare:
            texts[place], spare = fuller, spare - n_more
    return "\n".join(texts)


def _all_paragraphs(contrasts: list[_Contrast], detail: _Detail, width: int) -> Iterator[str]:
    return (text for each in contrasts for text in _paragraphs(each, detail, width))


def kinds_in_turn(things: Sequence[T], kind: Callable[[T], Hashable]) -> list[T]:
    """The first of each kind, then the second, and so on: no kind is lost when the list is cut."""
    seen: Counter[Hashable] = Counter()
    turns = []
    for thing in things:
        turns.append(seen[kind(thing)])
        seen[kind(thing)] += 1
    return [things[place] for place in sorted(range(len(things)), key=turns.__getitem__)]


def _first_contrasts(contrasts: list[_Contrast], most_lines: int, width: int) -> str:
    """Not even a count for each contrast fits, so those that found the most come first."""
    ordered = sorted(contrasts, key=_weight, reverse=True)
    texts = ["\n".join(_paragraphs(each, _BRIEFER[-1], width)) for each in ordered]

    def rest(hidden: list[_Contrast]) -> str:
        found = [finding for each in hidden for finding in each.findings]
        tests = [test for each in hidden for test in each.factor_tests]
        counts = [_counted_findings(found), *([_counted_tests(tests)] if tests else [])]
        return paragraph(f"{counted(len(hidden), 'more contrast')}. {' '.join(counts)}", width)

    shown, _ = fitting(texts, most_lines - n_lines(rest(ordered)) - 1)
    return "\n".join([*shown, rest(ordered[len(shown) :])])


def _weight(contrast: _Contrast) -> tuple[bool, bool, bool]:
    return (
        any(each.contrast["is_primary"] for each in contrast.findings),
        any(each.verdict in ("better", "worse") for each in contrast.findings),
        any(map(_is_notable, contrast.findings)),
    )


def _is_notable(found: Finding) -> bool:
    row = found.contrast
    return bool(
        found.verdict in ("better", "worse")
        or found.has_model_finding
        or row["is_primary"]
        or row["withheld"]
        or _has_token_news(found)
    )


def _has_token_news(found: Finding) -> bool:
    row = found.contrast
    is_news = row["token_verdict"] in ("fewer", "more") or row["token_withheld"] is not None
    return is_news and bool(found.tokens)


def _is_notable_test(test: Row) -> bool:
    return test["verdict"] == "differs" or test["withheld"] is not None


def _chosen(
    things: list[T], detail: _Detail, is_notable: Callable[[T], bool], kind: Callable[[T], Hashable]
) -> tuple[list[T], list[T]]:
    """Those to show, in their own order, and those to count."""
    if detail.shows_all or (len(things) == 1 and detail.most_notable != 0):
        return things, []
    notable = kinds_in_turn(list(filter(is_notable, things)), kind)
    kept = set(map(id, notable[: detail.most_notable]))
    return (
        [each for each in things if id(each) in kept],
        [each for each in things if id(each) not in kept],
    )


def _paragraphs(contrast: _Contrast, detail: _Detail, width: int) -> Iterator[str]:
    def indented(text: str, first: str = "  ", rest: str = "    ") -> str:
        return first_lines(paragraph(text, width, first, rest), MAX_PARAGRAPH_LINES)

    def finding_lines(each: Finding) -> Iterator[str]:
        remarks = each.remarks[: detail.most_remarks]
        outcome = each.outcome
        if n_hidden := len(each.remarks) - len(remarks):
            outcome += f" (+{counted(n_hidden, 'remark')})"
        yield statement(each.source, outcome, width, "  ")
        if each.tokens and (detail == _IN_FULL or _has_token_news(each)):
            yield indented(each.tokens, "    ")
        yield from (indented(remark, "    - ", "      ") for remark in remarks)

    yield indented(f"{contrast.subject}: {_wins_text(contrast.wins)}", "", "  ")
    if contrast.unpooled:
        yield indented(contrast.unpooled)
    found, hidden = _chosen(contrast.findings, detail, _is_notable, _verdict)
    if len(hidden) == 1 and n_lines(*finding_lines(hidden[0])) == 1:
        # It is as short as its count would be.
        found, hidden = contrast.findings, []
    for each in found:
        yield from finding_lines(each)
    if hidden:
        yield paragraph(_counted_findings(hidden), width, "  ", "    ")
    tests, hidden_tests = _chosen(
        contrast.factor_tests, detail, _is_notable_test, lambda test: test["verdict"]
    )
    yield from (indented(factor_text(test)) for test in tests)
    if hidden_tests:
        yield indented(_counted_tests(hidden_tests))


def _wins_text(wins: Row | None) -> str:
    if wins is None:
        return "no run to count"
    losses = f"{wins['losses']:,} {'loss' if wins['losses'] == 1 else 'losses'}"
    return f"{counted(wins['wins'], 'win')}, {counted(wins['ties'], 'tie')}, {losses}"


def _verdict(found: Finding) -> str:
    return "withheld" if found.contrast["withheld"] else found.verdict


def _counts(words: Iterable[str]) -> str:
    return ", ".join(f"{n:,} {word}" for word, n in sorted(Counter(words).items()))


def _counted_findings(hidden: list[Finding]) -> str:
    """Such as: Not shown: 2 better, 9 inconclusive (-1.0 to +8.5 points); tokens: 3 fewer."""
    text = f"Not shown: {_counts(map(_verdict, hidden))}"
    if sizes := [100 * each.contrast["accuracy_delta"] for each in hidden if each.contrast["n"]]:
        text += f" ({wording.span(sizes, '+z.1f')} points)"
    if tokens := [
        "withheld" if each.contrast["token_withheld"] else each.contrast["token_verdict"]
        for each in filter(_has_token_news, hidden)
    ]:
        text += f"; tokens: {_counts(tokens)}"
    if n_remarks := sum(len(each.remarks) for each in hidden):
        text += f"; {counted(n_remarks, 'remark')}"
    return f"{text}."


def _counted_tests(hidden: list[Row]) -> str:
    """Such as: Tests by dataset, preamble: 1 differs, 1 inconclusive."""
    factors = ", ".join(dict.fromkeys(test["factor"] for test in hidden))
    verdicts = _counts("withheld" if test["withheld"] else test["verdict"] for test in hidden)
    return f"Tests by {factors if len(factors) <= MAX_FACTOR_CHARS else 'factor'}: {verdicts}."
