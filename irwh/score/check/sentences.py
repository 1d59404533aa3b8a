"""The one number that a sentence asserts: 12 in "Out of the 80 bicycles, 12 are red"."""

import re

from irwh.score.check.prose import APPLIED, ARITHMETIC, OPEN_ENDED, plain, words
from irwh.score.check.words import DOUBT, NEGATION, any_of, with_symbols

MAX_LENGTH = 500
_SYMBOL = any_of(
    r"\\[a-z]+|sqrt|[\d(){}+*/^=≈%°-]",
    r"!(?!$)",  # a factorial, unless it ends the sentence
    r"[.,:](?=\d)",
    r"(?<=[\d)}]) (?=[\d\\(])",  # the space in 1 1/2
)
_NUMBER = re.compile(rf"(?<![\w\\]){_SYMBOL}+")
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
# What stands before a number that is background.
_GIVEN = re.compile(
    any_of(
        r"\b(?:the|all|those|these|his|her|their|its|each|every|first|last|next)",  # the 80
        r"\b(?:per|among|during|for|in|from|on|into|over|within|out of|to be)|^with|s of",  # for 3
        r"\b(?:after|before|[a-z]+ing)",  # after selling 3
        r"\b(?:step|day|week|year|part|case)",  # day 3
    )
    + r"\s$",
    re.IGNORECASE,
)
# After the number: its reason, or the list of the things that it counts.
_DETAILS = re.compile(
    r"(\d.*?)(?:,? (?:including|namely|because|since|that satisfy|satisfying) .*"
    r"|: \d+, [\d, and]+)$"
)
# What makes a number less than the plain answer: a bound, a choice or more arithmetic.
_QUALIFIED = re.compile(
    any_of(
        r"\b(?:or|either|but|although|though|however|otherwise|unless|except|wrong|incorrect)\b",
        r"\b(?:guess|could|may(?! \d)|assum\w+|suppose|need to (?:find|calculate))\b",
        r"\b(?:between \d|below|above|under|at least|up to(?= \d)|too)\b|than -?\d|[<>≤≥≠±…∞]",
        rf"\b(?:{ARITHMETIC}|root|{APPLIED})\b|times \d|\d (?:thirds?|fourths?|fifths?|tenths?)",
    ),
    re.IGNORECASE,
)


_NEXT_STEP = re.compile(r"(?i)^first\b|\b(?:then|next|now|step)\b")

# "She has 9 pens - 2 pens = 7 pens": arithmetic on numbers, perhaps with words, and its result.
_WORKED = re.compile(
    r"(?P<lead>[^=]*[\d)%](?:[A-Za-z/' ]|-[a-z])*(?:[-+*/]| x |\\times|\\div) ?[(.\d][^=]*)"
    r"(?:=[^=A-Za-z]+)*=(?P<result>-?[\d.,/]*\d%?(?: [a-z]{2,}\b)?)(?P<tail>$|[ .,!/][^=]*)"
)


def worked_result(text: str) -> str | None:
    """The result of the one sum in a sentence, unless that sum is only the reason for a value."""
    text = with_symbols(plain(text))
    found = text.count("=") and len(text) < MAX_LENGTH and _WORKED.fullmatch(text)
    if not found or not words(text) or DOUBT.search(text):
        return None
    is_reason = re.search(r"\d.*(?:\b(?:because|since|where|when|or)\b|\([^)]*$)", found["lead"])
    goes_on = re.search(r"\b(?:or|but|is|pi)\b|(?:[,.]| and| so) .*\d|^ ?[\d\\]", found["tail"])
    has_variable = re.search(r"(?:\d|[-+*/^])[a-z]\b|\b[b-z][-+*/^]|\^", found["lead"])
    return None if is_reason or goes_on or has_variable else found["result"]


def sentence_with_new_number(reply: str, question: str) -> str | None:
    """A reply's opening sentence, if no later one has another number or doubts its new one."""
    first, *later = re.split(r"(?<=[^A-Z][.!])\s+|\n+", re.sub(r"\*\*|\$", "", reply).strip())
    given, rest = set(_DIGITS.findall(question)), " ".join(later)
    new = set(_DIGITS.findall(first)) - given
    if not (question and later and new) or set(_DIGITS.findall(rest)) - new:
        return None
    is_open = any(one.search(rest) for one in (DOUBT, NEGATION, _QUALIFIED, _NEXT_STEP))
    return None if is_open or _NEXT_STEP.search(first) else first.rstrip(".")


def _is_given(number: re.Match[str]) -> bool:
    before, after = number.string[: number.start()], number.string[number.end() :]
    return bool(_GIVEN.search(before) or re.match(r" has \d", after))


def asserted(text: str, question: str) -> str | None:
    """The number and the word after it, if every other is background or is in the question."""
    text = with_symbols(plain(text))
    refusals = (DOUBT, NEGATION, OPEN_ENDED, _QUALIFIED)
    if len(text) > MAX_LENGTH or len(words(text)) < 3 or any(one.search(text) for one in refusals):
        return None
    text = _DETAILS.sub(r"\1", text)
    numbers = [found for found in _NUMBER.finditer(text) if re.search(r"\d", found[0])]
    # Beside a variable, a number is part of an expression.
    if any(re.match(r"[A-Za-z_]| [b-z]\b|-", text[found.end() :]) for found in numbers):
        return None
    stated = [found for found in numbers if not _is_given(found)]
    if question and len({found[0] for found in stated}) != 1:
        given = set(_DIGITS.findall(question))
        stated = [found for found in stated or numbers if found[0] not in given]
    if len({found[0] for found in stated}) != 1 or stated[0][0][0] in "+*/^)}":
        return None
    # "is -5" has lost its space, and so the sign is outside the number.
    if text[: stated[0].start()].endswith("-"):
        return None
    unit = re.match(r" [a-z]{2,}", text[stated[0].end() :])
    return stated[0][0] + (unit[0] if unit else "")
