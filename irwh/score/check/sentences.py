"""The one number that a sentence asserts: 12 in "Out of the 80 bicycles, 12 are red"."""

import re

from irwh.score.check.prose import APPLIED, OPEN_ENDED, plain, words
from irwh.score.check.words import DOUBT, NEGATION, with_symbols

MAX_LENGTH = 500
_SYMBOL = r"(?:\\[a-z]+|sqrt|[\d(){}+*/^=≈%°-]|!(?!$)|[.,:](?=\d)|(?<=[\d)}]) (?=[\d\\(]))"
_NUMBER = re.compile(rf"(?<![\w\\]){_SYMBOL}+")
# What stands before a number that the question gave: "the 80", "for 3", "after selling 3".
_GIVEN = re.compile(
    r"(?i)(?:\b|(?=s of))(?:the|all|those|these|his|her|their|its|each|every|first|last|next"
    r"|per|among|during|for|in|from|on|into|over|within|^with|out of|s of|to be"
    r"|(?:after|before)(?: \w+ing)?|(?:[a-z]+ing|step|day|week|year|part|case))\s$"
)
# After the number: its reason, or the list of the things that it counts.
_DETAILS = re.compile(
    r"(\d.*?)(?:,? (?:including|namely|because|since|that satisfy|satisfying) .*"
    r"|: \d+, [\d, and]+)$"
)
# What makes a number less than the plain answer: a bound, a choice or more arithmetic.
_QUALIFIED = re.compile(
    r"(?i)\b(?:or|either|but|although|though|however|otherwise|unless|except|between \d|wrong"
    r"|incorrect|guess|could|may|assum\w+|suppose|need to (?:find|calculate)|plus|minus|twice|half"
    r"|dozen|squared|cubed|factorial|root|power|multiples?|divided|mod|modulo|below|above|under"
    rf"|at least|up to(?= \d)|too|{APPLIED})\b|than -?\d|times \d|[<>≤≥≠±…∞]"
    r"|\d (?:thirds?|fourths?|fifths?|tenths?)"
)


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


def _is_given(number: re.Match[str]) -> bool:
    before, after = number.string[: number.start()], number.string[number.end() :]
    return bool(_GIVEN.search(before) or re.match(r" has \d", after))


def asserted(text: str) -> str | None:
    """The number and the word after it, if every other number is only background."""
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
    if len({found[0] for found in stated}) != 1 or stated[0][0][0] in "+*/^)}":
        return None
    unit = re.match(r" [a-z]{2,}", text[stated[0].end() :])
    return stated[0][0] + (unit[0] if unit else "")
