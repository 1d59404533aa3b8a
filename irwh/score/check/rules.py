"""The checker's rules. The first that applies decides, and is named in the verdict."""

import re
from contextlib import suppress
from itertools import product
from string import ascii_uppercase

from irwh.score.check.choices import letter_of, letters_in, names_another, options
from irwh.score.check.lists import joined_bounds, same_list
from irwh.score.check.prose import Item, forms, has_value, items, plain, words
from irwh.score.check.sentences import asserted, worked_result
from irwh.score.check.syntax import UnreadableError, respell
from irwh.score.check.words import DOUBT, NEGATION, concept, contradicts, with_units_as_words

_GROUPED = re.compile(r"(?<![\d.,(\[])[1-9]\d{0,2}(?:\d*(?=,0))?(?:,\d{3})+(?!,?\d)")
_BOUND = re.compile("at least|at most|up to", re.IGNORECASE)
_FILLER = {"the", "a", "an", "it", "is", "are", "there", "such", "does", "do", "indeed", "and"}
# Words that the question implies: "isosceles" says as much as "isosceles triangle".
_IMPLIED = {"triangle", "player", "wins", "quadrant"}
_VERB = re.compile(r" (?:will|can|should|had|won|[a-z]+s|[a-z]+ed)\b")
_ANY_POLARITY = re.compile(r"\b(?:yes|true|false)\b|\bno(?=$|[,.;)]| or\b)", re.IGNORECASE)


def check(
    gold: str,
    predicted: str,
    question: str,
    choices: list[str] | None = None,
    accepted: list[str] | None = None,
) -> tuple[bool, str]:
    """The verdict and its rule. `question` is the part that holds options or asks yes or no.

    `choices` are the options where the dataset lists them. Any one of `accepted` is right.
    """
    predicted, question = respell(predicted), respell(question)
    offered = dict(zip(ascii_uppercase, map(respell, choices or ()), strict=False))
    offered = offered or options(question)
    for each in dict.fromkeys([gold, *(accepted or ())]):
        verdict = _check_one(respell(each), predicted, question, offered)
        if verdict[0]:
            break
    return verdict


def _check_one(
    gold: str, predicted: str, question: str, offered: dict[str, str]
) -> tuple[bool, str]:
    try:
        if (verdict := _choice(gold, predicted, offered)) is not None:
            return verdict, "choice"
        if (verdict := _yes_no(plain(gold), plain(predicted), question)) is not None:
            return verdict, "yes_no"
        return _value(gold, predicted)
    except RecursionError:  # Hundreds of terms or brackets are not readable as maths.
        return False, "text"


def _value(gold: str, predicted: str) -> tuple[bool, str]:
    if "mod" not in gold:
        predicted = re.sub(r"^(\d+) ?\\pmod\{\d+\}$", r"\1", predicted)
    if _same_text(plain(gold), plain(predicted)):
        return True, "text"
    ours, theirs = concept(plain(gold)), concept(plain(predicted))
    if ours and theirs:
        return ours == theirs, "concept"
    # "No" denies that a thing exists, and "0 roots" counts none, where a bare 0 may be a root.
    if (ours == "nothing" and predicted.lower() == "no") or (
        theirs == "nothing"
        and re.match(r"(?:At most )?0 (?:[a-z-]+ )?[a-z]{3,}s\b|0 \(.*\bno", gold)
    ):
        return True, "concept"
    if contradicts(plain(gold), plain(predicted)):
        return False, "text"
    # ABC and BCA are labels, not products.
    if all(re.fullmatch("[A-Z]+|[A-Za-z]{3,}", plain(text)) for text in (gold, predicted)):
        return False, "text"
    if _BOUND.match(plain(predicted)) and not _BOUND.match(plain(gold)):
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
    if golds and (number := asserted(predicted)):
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
    said = [word for word in re.findall(r"\w+|[^\w\s,.;!]", text.lower()) if word not in _FILLER]
    return [word for word in said if word not in _IMPLIED] or said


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
    if re.fullmatch(r"(?:Player )?[A-Z][a-z]*", short) and sentence.startswith(f"{short} "):
        rest = sentence.removeprefix(short)
        if _VERB.match(rest):
            return not re.search(r"\b(?:[A-Z][a-z]|los[et]|wrong|incorrect|and\b)", rest)
    verbs = re.finditer(r"\b(?:is|are|was|be|(?:be|falls?) on|faces|facing) ", sentence)
    return any(_content(short) == _content(sentence[verb.end() :]) for verb in verbs)


def _choice(gold: str, predicted: str, offered: dict[str, str]) -> bool | None:
    ours = letter_of(plain(gold), len(offered))
    theirs = letter_of(plain(predicted), len(offered))
    if (several := letters_in(plain(gold))) and (offered or not gold.isalpha()):
        return several == letters_in(plain(predicted))
    if theirs and (ours or theirs[0] in offered):
        letter, said = theirs
        meant = _options_meant(said, offered) if said else []
        if re.match(r"is (?:not|wrong|incorrect|false)", said):
            return False
        if letter not in meant and (meant or names_another(letter, said)):
            return False
        if ours:
            return letter == ours[0] and not names_another(letter, ours[1])
        return _options_meant(gold, offered) == [letter] or None
    if ours and ours[1] and _value(ours[1], predicted)[0]:
        return not names_another(*ours)
    if ours and ours[0] in offered:
        return _options_meant(predicted, offered) == [ours[0]]
    return (
        theirs and theirs[1] and not names_another(*theirs) and _value(gold, theirs[1])[0]
    ) or None


def _options_meant(text: str, offered: dict[str, str]) -> list[str]:
    """The options that a value is. One written the same way beats those merely equal to it."""
    verdicts = {letter: _value(option, text) for letter, option in offered.items()}
    written = [letter for letter, verdict in verdicts.items() if verdict == (True, "text")]
    return written or [letter for letter, verdict in verdicts.items() if verdict[0]]


def _polarity(text: str) -> bool | None:
    said = {word.lower() in ("yes", "true") for word in _ANY_POLARITY.findall(text)}
    if DOUBT.search(text):
        return None
    if judged := re.fullmatch(r"(?i)(?:(?:the \w+|it|this) is )?(in|not )?correct", text):
        return not judged[1]
    if opening := re.match(r"(?i)(yes|true|false)\b|no(?:$|[-,.;:!]| \(| such| it| there)", text):
        rest = text[opening.end() :]
        if re.search(r"(?i)(?:^|\bor|\band|[,;/]) ?(?:yes|no|true|false)(?:$|[,.;)]| if)", rest):
            return None
        return opening[0].lower() in ("yes", "true")
    closing = re.search(r"(?i)(?:\bis|:|,) (not )?(?:yes|no|true|false)(?:$|[,.;])", text)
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
    if (ours := _polarity(gold)) is None or (concept(gold) and concept(predicted)):
        return None
    theirs = _polarity(predicted)
    if has_value(gold) and has_value(predicted) and theirs in (ours, None):
        return _value(*(re.sub(r"(?i)^(?:yes|no)\W+", "", text) for text in (gold, predicted)))[0]
    return ours == (_echoed_polarity(predicted, question) if theirs is None else theirs)
