"""The checker's verdict on a pair: what the rules say, and whether they could settle it."""

import re
from string import ascii_uppercase
from typing import NamedTuple

from irwh.score.check import choices as choice
from irwh.score.check.asked_forms import is_reordered, lacks_asked_form
from irwh.score.check.dates import date_of, is_unclear_date
from irwh.score.check.languages import in_english, with_plain_characters
from irwh.score.check.phrases import is_ordered, is_phrase, may_paraphrase
from irwh.score.check.prose import has_value, plain, words
from irwh.score.check.rules import (
    ANY_POLARITY,
    BOUND,
    Reply,
    by_kind,
    options_meant,
    picked_words,
    polarity,
    same_value,
    spelled,
)
from irwh.score.check.words import DOUBT, concept, contradicts

_CANDIDATE = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:/\d+)?")
# From this many words on, an answer is a sentence and no value with its unit.
_SENTENCE_WORDS = 3


class Verdict(NamedTuple):
    is_correct: bool
    rule: str
    # The rules cannot settle it. It is then never correct.
    is_doubtful: bool = False


def check(
    gold: str,
    predicted: str,
    context: str,
    choices: list[str] | None = None,
    accepted: list[str] | None = None,
    question: str | None = None,
    short_reply: str | None = None,
    is_stated: bool = True,
) -> Verdict:
    """The verdict and its rule. `context` is a normalised question with options or a yes or no.

    `choices` are the options where the dataset lists them. Any one of `accepted` is right.
    `question` comes with answers in words and where it asks for a form, and `short_reply` where no
    answer is stated.
    """
    context = spelled(context)
    offered = dict(zip(ascii_uppercase, map(spelled, choices or ()), strict=False))
    reply = Reply(
        spelled(predicted),
        with_plain_characters(short_reply or ""),
        with_plain_characters(question or ""),
        context,
        offered or choice.options(context),
        is_stated,
    )
    verdicts = []
    for each in dict.fromkeys([gold, *(accepted or ())]):
        try:
            verdicts.append(_with_doubt(spelled(each), reply))
        except RecursionError:  # Hundreds of terms or brackets are not readable as maths.
            verdicts.append(Verdict(False, "text", is_doubtful=True))
        if verdicts[-1].is_correct:
            return verdicts[-1]
    return verdicts[-1]._replace(is_doubtful=any(each.is_doubtful for each in verdicts))


def _with_doubt(gold: str, reply: Reply) -> Verdict:
    is_correct, rule = by_kind(gold, reply)
    if rule == "choice" and _is_among_rivals(gold, reply):
        return Verdict(False, rule, is_doubtful=True)
    if not is_correct:
        return Verdict(False, rule, _is_unsettled(gold, reply, rule))
    if rule == "equivalence" and lacks_asked_form(gold, reply.answer, reply.question):
        return Verdict(False, "form", is_doubtful=True)
    return Verdict(True, rule)


def _is_among_rivals(gold: str, reply: Reply) -> bool:
    """Whether a sentence with no answer marker names several options, and the gold among them."""
    n_options = len(reply.offered)
    ours = choice.letter_of(plain(gold), n_options)
    theirs = choice.letter_of(plain(picked_words(reply)), n_options)
    if reply.is_stated or not (ours and theirs):
        return False
    rivals = choice.rivals(*theirs, reply.offered)
    return bool(rivals) and ours[0] in {theirs[0], *rivals}


def _is_unsettled(gold: str, reply: Reply, rule: str) -> bool:
    """Whether a reply that this rule did not accept could be right all the same."""
    ours, theirs = plain(gold), plain(reply.answer)
    if reply.is_stated and _is_hedged(theirs):
        return False
    if rule == "choice":
        picked = choice.letter_of(plain(picked_words(reply)), len(reply.offered))
        if picked or options_meant(reply.answer, reply.offered):
            return False
        return not reply.is_stated or len(words(theirs)) >= _SENTENCE_WORDS
    if rule == "yes_no":
        is_read = polarity(in_english(theirs, ours)) is not None
        return not is_read and bool(words(theirs)) and len(ANY_POLARITY.findall(theirs)) < 2
    if rule == "date" and (date := date_of(ours)):
        return is_unclear_date(date, reply.text or theirs, reply.is_stated)
    if rule == "sequence":
        listed = re.split(r":|\b(?:is|are)\b", theirs)[-1]
        is_shuffled = is_reordered(ours, theirs) or is_reordered(ours, listed)
        if is_shuffled and not is_ordered(reply.question):
            return True
        return not reply.is_stated and _unspaced(gold) in _unspaced(reply.text or reply.answer)
    if is_phrase(ours) or len(words(ours)) >= _SENTENCE_WORDS:
        is_other_concept = rule == "concept" or (concept(ours) and not words(theirs))
        return not is_other_concept and (
            not reply.is_stated or may_paraphrase(ours, theirs, reply.question)
        )
    return _is_unsettled_value(gold, reply, rule)


def _is_unsettled_value(gold: str, reply: Reply, rule: str) -> bool:
    """The gold is one candidate among several, or a side could not be read as maths."""
    theirs = plain(reply.answer)
    is_prose = len(words(theirs)) >= _SENTENCE_WORDS
    if is_prose or not reply.is_stated:
        candidates = set(_CANDIDATE.findall(reply.text or reply.answer))
        if any(same_value(gold, candidate)[0] for candidate in candidates):
            return True
    if rule != "text" or concept(theirs):
        return False
    # Of a long reply only the closing sentence is read, and the answer may stand before it.
    if not has_value(theirs):
        return not reply.is_stated and not reply.text
    is_number = bool(_CANDIDATE.fullmatch(gold))
    return not contradicts(plain(gold), theirs) and not (is_number and is_prose)


def _is_hedged(answer: str) -> bool:
    """Whether a stated answer is denied, doubted, a bound or one of two, and so plainly wrong."""
    return bool(
        DOUBT.search(answer)
        or BOUND.match(answer)
        or re.search(r"(?i)^\W*(?:not|none of) | or ", answer)
    )


def _unspaced(text: str) -> str:
    return re.sub(r"[\s,'\"]", "", text).lower()
