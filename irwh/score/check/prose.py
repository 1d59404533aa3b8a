"""Finding the values in a phrase: "The roots are x = 2 and x = 3 (both real)" has two."""

import re
from functools import lru_cache
from itertools import permutations, product
from typing import NamedTuple

from irwh.score.check.syntax import FUNCTIONS, GREEK, Node, UnreadableError, parse
from irwh.score.check.words import DOUBT, NEGATION, any_of, unit_of, with_symbols

_SHORT = "an|as|at|be|by|he|if|in|is|it|no|of|on|or|so|to|we|cm|km|kg|ft|sq|mph|lbs|hrs"
_NOT_WORD = re.compile(rf"[a-z]?(?:{FUNCTIONS})[xyz]?|(?i:{GREEK})|a?b?c?d?e?|[a-z]pi|pi[a-z]")
_LETTERS = re.compile(r"(?<![\\A-Za-z_^])(?<![_^]\{)(?<!begin\{)(?<!end\{)[A-Za-z]+(?:'s|'t)?")
_ABOUT = r"(?:(?:approximately|about|exactly|roughly|only|equal to|given by|at most|at least) ?)*"
_COPULA = re.compile(
    any_of(
        r"\b(?:is|are|was|were|equals?|gives?|get|converges to)\b(?: ?:)?",
        r"\b(?:(?<!\bto )be|(?:out|found) to be)\b(?: ?:)?",
        r"(?<=[a-z]{2}):",  # the colon after a word
    )
    + f" ?{_ABOUT}"
)
_REASON = (
    r"\b(?:where|because|since|which|i\.e\.|e\.g\.|so that|such that|achieved|attained|giving)"
)
_CONDITION = (
    r"\b(?:(?<=[a-z] )to(?= [a-z])|for|when|if|at|with|on|in|after|over|of|per|from|as)\b"
    r"|\\forall|∀"
)
# Before a number, these make another number of it.
APPLIED = (
    r"double|triple|(?i:any|every)thing but"
    r"|(?:(?:a|any) (?:divisor|factor)|square|cube|reciprocal|inverse|opposite|log\w*) of"
)
ARITHMETIC = (
    "plus|minus|twice|half|dozen|squared|cubed|factorial|power|multiples?|divided|mod(?:ulo)?"
)
# These change the value that they stand beside.
_OPERATORS = re.compile(
    any_of(
        rf"\b(?:{ARITHMETIC}|times|root of|halves|thirds?|fourths?|fifths?|tenths?)\b",
        r"\b(?:than|except|between|above|below|under|wrong)\b",
        r"\bor (?:more|less|fewer|greater|higher|lower)",
        r"\btoo [a-z]+",
        rf"\b(?:over|{APPLIED}) $",
    )
)
# A list that goes on past the values that it names.
OPEN_ENDED = re.compile(
    r"(?:,|\band|\bor) (?:(?:among|many|some|possibly) )?(?:others?$|more$|so on|etc\b"
    r"|(?:all|any|every|its|their) (?!of\b|are\b|[\d\\(-]|[a-z]\b))"
)
_SECOND_VALUE = re.compile(r", or -?\d|\b(?:otherwise|alternatively|also possible)")
# JSON keys, and titles such as "Case 1:".
_LABELS = re.compile(r'"[A-Za-z_ ]+" ?: ?|\b[A-Z][a-z]+ \d ?\}?:(?!\d) ?')
# All that leads up to the last step of an argument.
_PREMISES = re.compile(
    "^.*"
    + any_of(
        r"(?:\\(?:Rightarrow|implies|therefore)|[⇒→∴]) ?(?=[A-Za-z]=)",  # ⇒ x = 3
        r", so (?!that)(?=.*\d)",
        r", which (?:equals|simplifies to|totals|makes) (?=[-\d\\(]|\w=)",
    )
)
_NAME = r"[A-Za-z](?:_\w|_\{\w+\})?"
_PERMUTED = re.compile(
    r"(?i)^(?:(?:all |any )?(?:the )?permutations? of ?)(.*)"
    r"|(.*?),? \(?(?:and|up to|with) (?:(?:all|its|their|of|the) )*permutations?(?: thereof)?\)?$"
)
_RESTATED = re.compile(
    r",? (?:or,? (?:equivalently|approximately|about|an equivalent form such as)|i\.e\.),? ?"
)


class Item(NamedTuple):
    tree: Node
    unit: str | None = None
    condition: str = ""  # the "n is odd" of a piecewise answer
    sort: str = ""  # the "odd" of "all odd n > 2"
    label: frozenset[str] = frozenset()  # the words around it, as in "3 boys"


@lru_cache(maxsize=256)  # Each rule asks for it.
def plain(text: str) -> str:
    """The text without its text wrappers and alignment."""
    if re.search(r"\\begin\{(?:align|gather|cases|array\}\{l\})", text) and "matrix" not in text:
        text = re.sub(r"\\(?:begin|end)\{\w+\*?\}(?:\{l\})?|&", "", text)
        text = re.sub(r"\\\\ *=", "=", text).replace("\\\\", ",")
    text = _LABELS.sub("", text)
    text = re.sub(r"^\| ([^|]+) \| ([^|]+) \|$", r"\1: \2", text)
    text = re.sub(r"\\text\{([^{}]*)\}", r" \1 ", text)
    text = re.sub(r"\\text(?=\{)", "", text if "\\begin" in text else text.replace("\\\\ ", " "))
    return re.sub(r"(?<=[_^{(]) | (?=[_^}),])", "", " ".join(text.split())).rstrip(" .").lstrip()


def _is_word(found: re.Match[str]) -> bool:
    word, after = found[0], found.string[found.end() :]
    if word in ("a", "A", "I"):
        return bool(re.match(r" (?!or\b|and\b|is\b|if\b|for\b)[a-z]{3}", after))
    if len(word) <= 3 and re.match(r"[\d+*/={}]", found.string[: found.start()][-1:]):
        return False
    if re.fullmatch(_SHORT, word.lower()):
        return not re.match(r"[+*=^]", after) or word in ("cm", "km", "ft", "in")
    is_sayable = len(word) > 2 and re.search("[aeiouAEIOU]", word) and not word.isupper()
    return bool(is_sayable) and not _NOT_WORD.fullmatch(word)


def words(text: str) -> list[re.Match[str]]:
    """The runs of letters that are English and not products of variables."""
    return list(filter(_is_word, _LETTERS.finditer(text)))


def has_value(text: str) -> bool:
    return bool(re.search(r"[\d\\∞ℝ=<>≤≥]", text))


def _opening_word(text: str) -> str:
    """The word at the very start of the text, if there is one."""
    found = _LETTERS.match(text)
    return found[0] if found and _is_word(found) else ""


def _split(text: str) -> list[str]:
    """The parts between commas, semicolons, "and" and "or" that are outside all brackets."""
    parts, depth, start = [], 0, 0
    for found in re.finditer(r"[(\[{]|[)\]}]|[,;]|\b(?:and|or)\b|\\l(?:or|and)\b", text):
        if found[0] in "([{)]}":
            depth += 1 if found[0] in "([{" else -1
        elif depth == 0:
            parts.append(text[start : found.start()])
            start = found.end()
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def _main_clause(text: str) -> str:
    """The part of a sentence that states the result."""
    sentences = re.split(r"(?<=[^A-Z .][.!]) (?=[A-Z][a-z]* )", text)
    if any(re.match(r"(?:Or|No|But|However|Alternatively)\b", later) for later in sentences[1:]):
        raise UnreadableError
    text = next(filter(has_value, sentences), sentences[0]).rstrip(".")
    if _opening_word(text):
        text = re.sub(r"(?i)^.*\b(?:therefore|thus|hence|so(?! that))\b,? (?=.*[\d\\])", "", text)
        text = re.sub(
            r"^(?i:after|if|since|in|for|when|with|at|by|as|given)\b.*?, (?=[a-z]{2})", "", text
        )
    text = _PREMISES.sub("", text)
    for copula in _COPULA.finditer(text):
        lead, rest = text[: copula.start()], text[copula.end() :]
        if rest and not _opening_word(rest) and _opening_word(text):
            if NEGATION.search(lead) or re.search(r"\d.*, which $", lead):
                break
            return rest
    return text


def _without_glosses(text: str) -> str:
    """Drop remarks in brackets, but keep an "(or 6)" as one more value."""

    def replaced(found: re.Match[str]) -> str:
        inner = found[1]
        if other := re.match(rf"or (?:equivalently,? )?{_ABOUT}(.*)", inner):
            return f", {other[1]}"
        if re.match(r"(?:but|though|although|also|alternatively)\b(?!.*\bnot\b).*\d", inner):
            raise UnreadableError
        is_remark = words(inner) or re.match(r"i\.e|e\.g|≈|[a-z] ?[∈≥>≠]", inner)
        return "" if is_remark and not re.match(r"\\?p?mod", inner) else found[0]

    return re.sub(r"(?<=\S)(?<!,)(?<!\bor)(?<!\band) \(((?:[^()]|\([^()]*\))*)\)", replaced, text)


def _item(text: str) -> tuple[str, str]:
    """The maths in a part, and the words after it."""
    for copula in _COPULA.finditer(text):
        lead, rest = text[: copula.start()], text[copula.end() :]
        is_name = _opening_word(lead) or not words(lead)
        if is_name and rest and not _opening_word(rest) and not NEGATION.search(lead):
            text = rest
            break
    lead = ""
    while word := _opening_word(text):
        lead, text = f"{lead} {word}", text[len(word) :].lstrip(" :=")
    text = re.sub(r"^\\(?:lim|int|sum|prod|det|deg|dim)(?![a-z]).*=(?![^{]*\})", "", text)
    text = re.sub(r"(?<=\d)-(?=the |a )", " ", text)
    text = re.sub(r"^[≈~] ?|^\\?(?:min|max) ?[=:]", "", text)
    text = re.sub(r"(?<=_\{)\\triangle ?", "", text)
    # The name of an angle is one symbol.
    text = re.sub(
        r"(?:m? ?\\angle|∠|\\triangle) ?((?:[A-Z](?:_\d|_\{\d\})? ?)+)(?==)",
        lambda found: "A_{" + re.sub(r"[\W_]", "", found[1]) + "}",
        text,
    )
    ends = [found.start() for found in [*words(text), *re.finditer(r"\\forall|∀", text)]]
    end = min(ends, default=len(text))
    maths, tail = text[:end].strip(), text[end:]
    unit = re.split(_CONDITION, tail)[0]
    if (
        NEGATION.search(lead + " " + unit)
        or _OPERATORS.search(lead + " " + re.sub(r"^times$|(?<=[a-z] )(?:squar|cub)ed", "", unit))
        or re.search(r"(?<![\^{-])\d|[+=]", unit)
        or re.search(r"^at (?:least|most)$|\bplus \d", tail)
    ):
        raise UnreadableError
    return maths, tail


def _signs(text: str) -> list[str]:
    """Each value that a text with plus-or-minus signs stands for."""
    n_signs = text.count("±")
    if "∓" in text or n_signs > 4:
        return [text.translate(str.maketrans("±∓", signs)) for signs in ("+-", "-+")]
    pieces = text.split("±")
    return [
        "".join(piece + sign for piece, sign in zip(pieces, (*signs, ""), strict=True))
        for signs in product("+-", repeat=n_signs)
    ]


def _set_builder(text: str) -> str:
    """The condition of {x | condition}, and the members of a set that stands alone."""
    text = re.sub(r"(?:(?<=\\\{)|(?<=^\{)|(?<==\{)) ?[a-z] ?(?:∈ ?ℝ ?)?[|:]", "", text)
    members = re.fullmatch(
        r"(?:[A-Za-z] ?[=∈] ?)?\\\{((?:(?!\\[{}]).)*)\\\}|\{((?:[^{}]|\{[^{}]*\})*)\}", text
    )
    return members[1] or members[2] or "" if members else text


def forms(text: str) -> list[str]:
    """The ways in which "C(10, 5), or equivalently 252" gives one answer."""
    return _RESTATED.split(text)


def _permutations(found: list[Item]) -> list[Item]:
    trees = [item.tree.args[-1] if item.tree.text == "=" else item.tree for item in found]
    if any(tree.kind != "tuple" or len(tree.args) > 5 for tree in trees):
        raise UnreadableError
    orders = (tree._replace(args=order) for tree in trees for order in permutations(tree.args))
    return [Item(tree) for tree in dict.fromkeys(orders)]


def items(text: str) -> list[Item]:
    """The values that a phrase gives. Raises UnreadableError if it doubts or hides one."""
    text = re.sub(
        r"^[^,]*, but (?:it is|it's|it should be) (?:actually |really )?(?=-?\d)", "", text
    )
    if DOUBT.search(text):
        raise UnreadableError
    text = with_symbols(plain(text))
    if permuted := _PERMUTED.match(text):
        return _permutations(items(permuted[1] or permuted[2]))
    text = _main_clause(_without_glosses(text))
    text, *reason = re.split(rf",? {_REASON}", text, maxsplit=1)
    if OPEN_ENDED.search(text) or (reason and _SECOND_VALUE.search(reason[0])):
        raise UnreadableError
    parts = _split(_set_builder(text))
    found: list[Item] = []
    for part in parts:
        is_aside = not has_value(part) and _opening_word(part)
        if is_aside and has_value(text) and not re.search(rf"\bor {re.escape(part)}", text):
            if (NEGATION.search(part) and not found) or "otherwise" in part:
                raise UnreadableError
            continue
        if found and re.match(rf"(?:{_CONDITION}|not\b)", part) and not _COPULA.search(part):
            found[-1] = found[-1]._replace(condition=part)
            continue
        # The "y in R" of "x + y for all x, y in R" and the "k in Z" of "k pi, k in Z".
        if found and re.search(r"∈ ?(?:ℝ|\\mathbb|[ZNRℤℕ])", _item(part)[0]):
            continue
        # The "b" of "for all a, b".
        if found and re.search(rf" {_NAME}$", found[-1].condition) and re.fullmatch(_NAME, part):
            continue
        maths, tail = _item(part)
        # The "y = 3" of "5 when x = 2, y = 3".
        is_setting = found and "=" in found[-1].condition and re.match("[a-z]=", part) and not tail
        if is_setting and not parts[0].startswith(part[:2]):
            continue
        condition = "".join(re.split(f"({_CONDITION})", tail, maxsplit=1)[1:])
        sort = "".join(re.findall(r"\b(?:odd|even|prime|composite)", part)[:1])
        label = frozenset(word[0].lower() for word in words(part) if len(word[0]) > 3)
        found += [Item(parse(one), unit_of(tail), condition, sort, label) for one in _signs(maths)]
    return found
