"""Words that stand for values: numbers, units, and answers such as "no solution"."""

import re
from functools import lru_cache


def any_of(*patterns: str) -> str:
    """One pattern of several, so that each can have a line and a comment."""
    return f"(?:{'|'.join(patterns)})"


_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_PARTS = "half third quarter fifth sixth seventh eighth ninth tenth"
COUNTS = {word: n for n, word in enumerate(_SMALL.split())}
COUNTS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
PARTS = {word: n for n, word in enumerate(_PARTS.split(), 2)} | {"fourth": 4}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_COUNT, _SCALE = "|".join(COUNTS), "|".join(SCALES)
_NUMBER = re.compile(
    rf"\b(?:{_COUNT})(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )(?:{_COUNT}|{_SCALE})\b)*"
    rf"(?:[ -]({'|'.join(PARTS)})s?)?\b",
    re.IGNORECASE,
)

# Each unit's spellings. Two answers that name different ones differ.
UNITS = {
    "meter": "m|meters?|metres?",
    "centimeter": "cm|centimet(?:er|re)s?",
    "millimeter": "mm|millimet(?:er|re)s?",
    "kilometer": "km|kilomet(?:er|re)s?",
    "inch": "in|inch|inches",
    "foot": "ft|foot|feet",
    "yard": "yd|yards?",
    "mile": "mi|mph|miles?",
    "gram": "g|grams?",
    "kilogram": "kg|kilograms?",
    "pound": "lbs?|pounds?",
    "ounce": "oz|ounces?",
    "liter": "[lL]|lit(?:er|re)s?",
    "milliliter": "m[lL]|millilit(?:er|re)s?",
    "second": "s|secs?|seconds?",
    "minute": "mins?|minutes?",
    "hour": "h|hrs?|hours?",
    "day": "days?",
    "week": "weeks?",
    "month": "months?",
    "year": "years?",
    "dollar": "USD|dollars?",
    "cent": "cents?",
    "morning": r"a\.?m\.?|A\.?M\.?",
    "evening": r"p\.?m\.?|P\.?M\.?",
    "celsius": "C|Celsius",
    "fahrenheit": "F|Fahrenheit",
    "newton": "N|[Nn]ewtons?",
    "joule": "J|[Jj]oules?",
    "volt": "V|[Vv]olts?",
    "watt": "W|[Ww]atts?",
    "ampere": "A|amps?|[Aa]mperes?",
    "kelvin": "K|[Kk]elvins?",
    "hertz": "Hz|[Hh]ertz",
    "ohm": r"\\Omega|[Oo]hms?",
}
_UNIT = "|".join(UNITS.values())
_BEFORE_UNIT = any_of(
    r"\\text\{ ?",
    r"(?<![\w^_/+*-])[\d.]*\d(?: |(?=[ck]m|kg|mm|m[lL]|ft|[ap]m))",  # 5 m, 5cm
    r"^-[\d.]+ ",
    r"(?<![\w.])10\^(?:-?\d+|\{-?\d+\}) ",  # 10^{-7} m
    r"° ?",
)
_OTHER_UNIT = r"[a-zA-Z]{1,2}(?<![ei])(?<!or)(?=\})"  # at the end of a \text
_BARE_UNIT = re.compile(rf"{_BEFORE_UNIT}({_UNIT}|{_OTHER_UNIT})(?![A-Za-z(+_=-])")

_SOLUTIONS = (
    r"(?:(?:real|such|integer|positive|possible|valid) )*"
    r"(?:solutions?|roots?|zeros|values?|limit|numbers?|integers?|functions?|pairs?)"
)
_CONCEPTS = {
    "nothing": any_of(
        r"∅|dne|none|undefined|nonexistent|(?:the )?empty(?: set)?",
        r"(?:.* )?(?:does not|doesn't|do not) exist",
        r"(?:[a-z ]+(?: is|'s) )?(?:im|not )possible",
        rf"(?:there (?:is|are|exists?) |.* has )?no (?:such [a-z]+|{_SOLUTIONS})"
        r"(?: exists?| in (?:the )?(?:positive |real )?(?:integers|numbers|reals))?",
    ),
    "infinite": any_of(
        r"\+?∞|positive ∞",
        r"(?:.* (?:is|are) )?(?:infinite(?:ly many)?(?: [a-z]+)?|unbounded)",
        r"(?:.* )?diverges to ?\+?∞",
    ),
    "divergent": r"(?:[a-z ]+ )?diverge(?:s|nt)",
    "convergent": r"(?:[a-z ]+ )?converge(?:s|nt)",
}
NEGATION = re.compile(r"\b(?:not|no|never|cannot|neither|impossible)\b|n't", re.IGNORECASE)
DOUBT = re.compile(
    r"\b(?:maybe|perhaps|possibly|might|unsure|unclear|depends|wait|actually|whether"
    r"|(?:un|in)determin\w+|be determined)\b|\((?:incorrect|wrong)\)",
    re.IGNORECASE,
)


# Words that exclude one another, however well the numbers beside them agree.
_CONTRASTS = [
    [re.compile(rf"\b(?:{word})\b", re.IGNORECASE) for word in group]
    for group in (
        (r"max(?:im\w+)?|greatest|largest", r"minim\w+|smallest"),
        (r"increas\w+|rises?|gains?|profit", r"decreas\w+|falls?|loss|loses"),
        ("north", "south", "east", "west"),
        ("left", "right"),
        ("up(?:wards?)?", "down(?:wards?)?"),
        ("clockwise", "(?:counter|anti)clockwise"),
        ("odd", "even"),
        ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
        (r"converge\w+", r"diverge\w+"),
        (r"[cmk]?m\^2|square \w+s", r"[cmk]?m\^3|cubic \w+s"),
    )
]


def contradicts(one: str, other: str) -> bool:
    """Whether the texts take different sides of a contrast, such as north and south."""
    for group in _CONTRASTS:
        ours = {word for word in group if word.search(one)}
        theirs = ours and {word for word in group if word.search(other)}
        if theirs and not ours & theirs:
            return True
    return False


def names_rival(gold: str, text: str) -> bool:
    """Whether the text takes a side of the gold's contrast that the gold does not."""
    return any(
        word.search(text) and not word.search(gold)
        for group in _CONTRASTS
        if any(word.search(gold) for word in group)
        for word in group
    )


@lru_cache(maxsize=256)
def concept(text: str) -> str | None:
    """The name of an answer that has many wordings and no number."""
    text = re.sub(r"^no, | \(.*\)$|,? (?:because|since|as) .*", "", text.lower())
    for name, pattern in _CONCEPTS.items():
        if re.fullmatch(pattern, text) and (name == "nothing" or not NEGATION.search(text)):
            return None if " or " in text else name
    return None


def _digits(found: re.Match[str]) -> str:
    total = group = 0
    for word in re.findall("[a-z]+", found[0].lower()):
        if word in COUNTS:
            if group % 10 or (group % 100 and COUNTS[word] >= 10):
                return found[0]
            group += COUNTS[word]
        elif word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0
    return f"{total + group}" + (f"/{PARTS[found[1].lower()]}" if found[1] else "")


@lru_cache(maxsize=256)
def with_symbols(text: str) -> str:
    """The text with number words and spoken operators as symbols."""
    # "Two linked rings" describes a thing, while "two rings" counts.
    if not re.search(rf"(?i)\d|^(?:{_COUNT}) (?!{_COUNT}|{_SCALE})[a-z-]+ [a-z]+", text):
        text = _NUMBER.sub(_digits, re.sub(r"(?i)^(?:a )?half$", "1/2", text))
    text = re.sub(rf"(?<=\d) ({_SCALE})\b", lambda found: f"*{SCALES[found[1]]}", text)
    for pattern, symbol in {
        r"(?<=\d) ?(?:\^\{? ?)?(?:st|nd|rd|th)\b(?: ?\})?": "",
        r" ?\bper ?cent\b": "%",
        r" ?\bdeg(?:rees?)?\b": "°",
        r"\b(?:negative|minus) (?=[\d∞])": "-",
        r"\bplus or minus ": "±",
        r"(?<=^[a-z]) (?:is|must be) (?:at least|greater than or equal to) ?": "≥",
        r"(?<=^[a-z]) (?:is|must be) (?:at most|less than or equal to) ?": "≤",
        r"(?<=^[a-z]) (?:is|must be) greater than ?": ">",
        r"(?<=^[a-z]) (?:is|must be) less than ?": "<",
        r"(?<=\S) ([a-z]+(?:\^\d)?) ?≈ ?[\d.]+ \1$": r" \1",
        r"(?<=\d) (?:out of|over) (?=\d)|(?<=\d) in (?=\d+(?: chance)?$)": "/",
        r"(?<=\d) and (?:a|one)[ -]half\b": " 1/2",
        r"(?<=\d) (?:in base|\((?:in )?base|base)[ -](\d+)\)?$": r"_{\1}",
        r"\b(?:the )?square root of ": r"\\sqrt ",
        r"\b(?:all|any|every) real(?: numbers?|s)(?: [a-z]$)?": "ℝ",
        r"ℝ except (?:[a-z]=)?(-?\d+)$": r"ℝ∖\\{\1\\}",
    }.items():
        text = re.sub(pattern, symbol, text, flags=re.IGNORECASE)
    return text


def unit_of(words: str) -> str | None:
    first = re.match(r"(?:(?:square|sq|cubic) )?([A-Za-z]+(?:\.[mM])?)", words)
    spelled = first[1] if first and first[1] != "in" else ""
    return next((unit for unit in UNITS if re.fullmatch(f"{unit}|{UNITS[unit]}", spelled)), None)


def with_units_as_words(text: str) -> str:
    """The text with the m of "5 m" as a word. It could also be a variable, so both are tried."""

    def spelled(found: re.Match[str]) -> str:
        unit = {"in": "inch", "\\Omega": "ohm"}.get(found[1]) or unit_of(found[1]) or "units"
        return f"{found[0].removesuffix(found[1])} {unit} "

    return _BARE_UNIT.sub(spelled, text)
