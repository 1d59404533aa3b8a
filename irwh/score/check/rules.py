"""The checker's rules. The first that applies decides, and is named in the verdict."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from irwh.score.check import choices as choice
from irwh.score.check.dates import date_of, states_date
from irwh.score.check.languages import in_english, with_plain_characters
from irwh.score.check.lists import joined_bounds, same_list
from irwh.score.check.phrases import (
    is_phrase,
    is_sequence,
    mentions,
    same_phrase,
    same_sequence,
)
from irwh.score.check.prose import Item, forms, has_value, items, plain, words
from irwh.score.check.sentences import asserted, sentence_with_new_number, worked_result
from irwh.score.check.syntax import UnreadableError, respell
from irwh.score.check.words import (
    DOUBT,
    NEGATION,
    concept,
    contradicts,
    with_symbols,
    with_units_as_words,
)

_GROUPED = re.compile(r"(?<![\d.,(\[])[1-9]\d{0,2}(?:\d*(?=,0))?(?:,\d{3})+(?!,?\d)")
BOUND = re.compile("at least|at most|up to", re.IGNORECASE)
_FILLER = {"the", "a", "an", "it", "is", "are", "there", "such", "does", "do", "indeed", "and"}
_VERB = re.compile(r" (?:will|can|should|had|won|[a-z]+s|[a-z]+ed)\b")
ANY_POLARITY = re.compile(r"\b(?:yes|true|false)\b|\bno(?=$|[,.;)]| or\b)", re.IGNORECASE)
_BRACKETS = re.compile(r"[][(){}<> ]+")
_NUMBERED_NAME = re.compile(r"(?:[A-Z][a-z]+ )*([A-Z][a-z]+) (\d+)")  # Apollo 11
_CONCLUSION = re.compile(r"(?i)\b(?:so|thus|therefore|hence|answer)\b")


class Reply(NamedTuple):
    """What is known of a reply and its problem, whichever gold it is compared with."""

    answer: str  # the stated answer, or else the closing sentence
    text: str  # all of a short reply that states no answer
    question: str
    context: str
    offered: dict[str, str]
    is_stated: bool


@lru_cache(maxsize=256)
def spelled(text: str) -> str:
    return respell(with_plain_characters(text))


def by_kind(gold: str, reply: Reply) -> tuple[bool, str]:
    """The gold's kind decides how the reply is read."""
    ours, theirs = plain(gold), plain(reply.answer)
    if (verdict := _choice(gold, reply)) is not None:
        return verdict, "choice"
    if _BRACKETS.fullmatch(gold):
        closing = re.split(r"\bis\b|:", reply.answer)[-1]
        return re.sub("[ \"'\\\\]", "", closing) == gold.replace(" ", ""), "sequence"
    if date := date_of(ours):
        return any(states_date(date, text, reply.question) for text in _passages(reply)), "date"
    if is_sequence(ours):
        return same_sequence(ours, theirs), "sequence"
    if (verdict := _yes_no(ours, theirs, reply.context)) is not None:
        return verdict, "yes_no"
    if is_phrase(ours) and not concept(ours):
        return _phrase(gold, reply), "text"
    if named := _NUMBERED_NAME.fullmatch(ours):
        if _is_mentioned(ours, reply):
            return True, "text"
        if re.search(rf"\b(?!{named[1]}\b)[A-Z][a-z]+ {named[2]}\b", theirs):
            return False, "text"
    return _number_or_expression(gold, reply)


def _number_or_expression(gold: str, reply: Reply) -> tuple[bool, str]:
    answer = in_english(reply.answer, gold)
    if re.search(r"\blist\b", reply.question):  # and so [1, 2] is no interval
        gold, answer = (re.sub(r"^\[([^][]*)\]$", r"(\1)", text) for text in (gold, answer))
    verdict = same_value(gold, answer, reply.question)
    if verdict[0] or concept(plain(gold)) or concept(plain(answer)):
        return verdict
    # A title such as "Psalm 23:4" is found as words are.
    if re.match(r"[A-Z][a-z]{2,} ", plain(gold)) and _is_mentioned(plain(gold), reply):
        return True, "text"
    if sentence := sentence_with_new_number(reply.text, reply.question):
        if _CONCLUSION.search(answer) and has_value(with_symbols(answer)):
            return verdict
        return same_value(gold, in_english(spelled(sentence), gold), reply.question)[0], "sentence"
    gives_no_value = reply.text and len(words(answer)) > 2 and not has_value(with_symbols(answer))
    return (False, "no_answer") if gives_no_value and " no " not in answer else verdict


def _passages(reply: Reply) -> list[str]:
    """Where to look for a date or a phrase. A reply that draws a conclusion is held to it."""
    answer = plain(reply.answer)
    return [reply.text] if reply.text and not _CONCLUSION.search(answer) else [answer]


def _is_mentioned(phrase: str, reply: Reply) -> bool:
    return any(mentions(text, phrase, reply.question) for text in _passages(reply))


def _phrase(gold: str, reply: Reply) -> bool:
    ours, theirs = plain(gold), plain(reply.answer)
    if same_phrase(ours, theirs, reply.question) or _same_text(ours, theirs):
        return True
    if _is_mentioned(ours, reply):
        return True
    # "Two thirds" and "n is even" are maths. Other words, read so, would be equal in any order.
    is_maths = re.match(r"[a-z] is ", ours) or (with_symbols(ours) != ours and ours[1:].islower())
    return bool(is_maths) and same_value(gold, reply.answer)[0]


def same_value(gold: str, predicted: str, question: str = "") -> tuple[bool, str]:
    if "mod" not in gold:
        predicted = re.sub(r"^(\d+) ?\\pmod\{\d+\}$", r"\1", predicted)
    if _same_text(plain(gold), plain(predicted)):
        return True, "text"
    ours, theirs = concept(plain(gold)), concept(plain(predicted))
    if ours and theirs:
        return ours == theirs, "concept"
    # "No" denies that a thing exists, and "0 roots" counts none, where a bare 0 may be a root.
    if (ours == "nothing" and predicted.lower() == "no") or (
        theirs == "nothing" and re.match(r"0 (?:[a-z-]+ )?[a-z]{3,}s\b", gold)
    ):
        return True, "concept"
    if contradicts(plain(gold), plain(predicted)):
        return False, "text"
    # ABC and BCA are labels, not products.
    if all(re.fullmatch("[A-Z]+|[A-Za-z]{3,}", plain(text)) for text in (gold, predicted)):
        return False, "text"
    if BOUND.match(plain(predicted)) and not BOUND.match(plain(gold)):
        return False, "text"
    golds = [reading for form in forms(gold) for reading in _readings(form)]
    if len(golds[0] if golds else ()) == 1 and (number := worked_result(predicted)):
        return _matches(golds, _readings(number)), "sentence"
    answers = _readings(", ".join(forms(predicted)))
    # At the end of a sentence, "!" may be no factorial.
    if predicted.endswith("!") and words(plain(predicted)):
        answers += _readings(predicted.rstrip("!"))
    if _matches(golds, answers):
        return True, "equivalence"
    if golds and (number := asserted(predicted, question)):
        return _matches(golds, _readings(number)), "sentence"
    return False, "equivalence" if golds and answers else "text"


def _matches(golds: list[list[Item]], answers: list[list[Item]]) -> bool:
    return any(same_list(*pair) for pair in product(golds, answers))


def _readings(text: str) -> list[list[Item]]:
    """The values in a text, read each way: 1,000 may be a list, and the m of 5 m a variable."""
    joined = _GROUPED.sub(lambda found: found[0].replace(",", ""), text)
    spellings = [joined] if re.search(r",0\d\d", text) else [joined, text]
    readings = []
    for spelling in dict.fromkeys([*spellings, with_units_as_words(joined)]):
        with suppress(UnreadableError):
            found = items(spelling)
            readings.append(found if re.search(r"\bor\b", text) else joined_bounds(found))
    return list(filter(None, readings))


def _content(text: str) -> list[str]:
    said = re.findall(r"\w+|[^\w\s,.;!]", text.lower())
    # A closing "A" is a name, as in "vitamin A".
    return [word for word in said if word not in _FILLER] + re.findall(r"(?<= )A$", text)


def _same_text(gold: str, predicted: str) -> bool:
    """The same symbols or, for an answer in words, the same words or a sentence ending in them."""
    ours, theirs = (re.sub(r"(?<!\d) | (?!\d)|_|\{(\w)\}", r"\1", t) for t in (gold, predicted))
    is_same = ours == theirs or theirs == re.sub(r"^\\?[A-Za-z]+(?:\([a-z]\))?=", "", ours)
    if is_same and not re.search(r"\d_", gold + " " + predicted):
        return True
    if not words(gold) or DOUBT.search(predicted) or " or " in predicted:
        return False
    if has_value(gold):
        return predicted.isalpha() and gold.count(" is ") == 1 and _says(gold, predicted)
    predicted = re.sub(r" \(.*\)$|,? (?:because|since) .*", "", predicted)
    predicted = re.sub(r"^(?:Yes|No|So|Thus|Therefore|Hence), ", "", predicted)
    if _content(gold) == _content(predicted):
        return bool(_content(gold))
    if predicted.lower().startswith("it "):
        gold = re.sub(r"^The \w+ ", "It ", gold)
        if _content(gold) == _content(predicted):
            return True
    return _says(gold, predicted) or _says(predicted, gold)


def _says(sentence: str, short: str) -> bool:
    """Whether a sentence ends in the short answer, or is about that one name."""
    if NEGATION.search(sentence) or not _content(short):
        return False
    if re.fullmatch(r"[A-Z][a-z]*(?: [A-Z][a-z]*)*", short) and sentence.startswith(f"{short} "):
        rest = sentence.removeprefix(short)
        if _VERB.match(rest):
            return not re.search(r"\b(?:[A-Z][a-z]|los[et]|wrong|incorrect|and\b)", rest)
    verbs = re.finditer(r"\b(?:is|are|was|be) ", sentence)
    return any(_content(short) == _content(sentence[verb.end() :]) for verb in verbs)


def _choice(gold: str, reply: Reply) -> bool | None:
    offered = reply.offered
    if (several := choice.letters_in(plain(gold))) and (offered or not gold.isalpha()):
        return several == (choice.letters_in(plain(reply.answer)) or _options_listed(reply))
    numbered = choice.numbered_options(reply.question)
    if gold in numbered and not has_value(reply.answer) and _phrase(numbered[gold], reply):
        return True
    ours = choice.letter_of(plain(gold), len(offered))
    predicted = picked_words(reply) if ours else reply.answer
    theirs = choice.letter_of(plain(predicted), len(offered))
    if theirs and (ours or theirs[0] in offered):
        letter, said = theirs
        said = re.sub(r"\b(?:because|since)\b.*", "", said).strip(", ")
        meant = options_meant(said, offered) if said else []
        if re.match(r"is (?:not|wrong|incorrect|false)", said):
            return False
        if letter not in meant and (meant or choice.names_another(letter, said)):
            return False
        if ours:
            return letter == ours[0] and not choice.names_another(letter, ours[1])
        return options_meant(gold, offered) == [letter] or None
    if ours and ours[1] and same_value(ours[1], predicted)[0]:
        return not choice.names_another(*ours)
    if ours and ours[0] in offered:
        return (options_meant(predicted, offered) or _options_named(reply)) == [ours[0]]
    if theirs and theirs[1] and not choice.names_another(*theirs):
        return same_value(gold, theirs[1])[0] or None
    return None


def picked_words(reply: Reply) -> str:
    """The words that pick an option: the answer, the one label in it, or the opening line."""
    answer = in_english(reply.answer, "")
    if choice.letter_of(plain(reply.answer), len(reply.offered)):
        return reply.answer
    if choice.letter_of(plain(answer), len(reply.offered)):
        return answer
    if not reply.offered:
        return reply.answer
    opening = None if _CONCLUSION.match(answer) else choice.opening_option(reply.text)
    return opening or choice.sole_label(plain(answer)) or reply.answer


def _options_listed(reply: Reply) -> set[str]:
    """The letters of "A. 2, C. 8", if each has its own value."""
    parts = re.split(r"(?:[,;]|,? and) (?=\(?[A-Z][).:])", plain(reply.answer))
    picks = [choice.letter_of(part, len(reply.offered)) for part in parts]
    letters = [
        pick[0] for pick in picks if pick and pick[0] in options_meant(pick[1], reply.offered)
    ]
    return set(letters) if len(letters) == len(parts) else set()


def _options_named(reply: Reply) -> list[str]:
    """The options in words that the answer's sentence names."""
    stem = re.split(r"\(?\bA[).:]", reply.question)[0]
    return [
        letter
        for letter, option in reply.offered.items()
        if is_phrase(plain(option)) and mentions(plain(reply.answer), plain(option), stem)
    ]


def options_meant(text: str, offered: dict[str, str]) -> list[str]:
    """The options that a value is. One written the same way beats those merely equal to it."""
    verdicts = {letter: same_value(option, text) for letter, option in offered.items()}
    written = [letter for letter, verdict in verdicts.items() if verdict == (True, "text")]
    return written or [letter for letter, verdict in verdicts.items() if verdict[0]]


def polarity(text: str) -> bool | None:
    said = {word.lower() in ("yes", "true") for word in ANY_POLARITY.findall(text)}
    if DOUBT.search(text):
        return None
    if judged := re.fullmatch(r"(?i)(?:(?:the \w+|it|this) is )?(in|not )?correct", text):
        return not judged[1]
    if opening := re.match(r"(?i)(yes|true|false)\b|no(?:$|[-,.;:!]| \(| such| it| there)", text):
        rest = text[opening.end() :]
        if re.search(r"(?i)(?:^|\bor|\band|[,;/]) ?(?:yes|no|true|false)(?:$|[,.;)]| if)", rest):
            return None
        return opening[0].lower() in ("yes", "true")
    closing = re.search(r"(?i)(?:\bis|\bso|:|,) (not )?(?:yes|no|true|false)(?:$|[,.;])", text)
    return said.pop() != bool(closing[1]) if closing and len(said) == 1 else None


def _echoed_polarity(text: str, question: str) -> bool | None:
    """ "It is not stable" says no to "Is it stable?": it repeats the question's words."""

    def stems(phrase: str) -> set[str]:
        return {
            word.rstrip("s")[:6] for word in _content(phrase) if len(word) > 2 and word.isalpha()
        }

    if re.fullmatch(r"(?i)(?:it is )?(?:impossible|not possible)", text):
        return False
    said = stems(NEGATION.sub("", text))
    asked = re.split(r"[.?] ", question.strip())[-1]
    n_new_allowed = 1 if stems(asked.rpartition(" ")[2]) & said else 0
    is_echo = said & stems(asked) and len(said - stems(question)) <= n_new_allowed
    if not is_echo or NEGATION.search(asked):
        return None
    return None if DOUBT.search(text) or " or " in text else not NEGATION.search(text)


def _yes_no(gold: str, predicted: str, question: str) -> bool | None:
    if (ours := polarity(gold)) is None or (concept(gold) and concept(predicted)):
        return None
    theirs = polarity(in_english(predicted, gold))
    if has_value(gold) and has_value(predicted) and theirs in (ours, None):
        return same_value(*(re.sub(r"(?i)^(?:yes|no)\W+", "", text) for text in (gold, predicted)))[
            0
        ]
    return ours == (_echoed_polarity(predicted, question) if theirs is None else theirs)
