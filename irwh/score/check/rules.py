"""The checker's rules. The first that applies decides, and is named in the verdict."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from irwh.score.check.choices import letter_of, letters_in, names_another, options
from irwh.score.check.prose import Item, forms, has_value, items, plain, words
from irwh.score.check.structure import in_order, name_of, pair_off, same, same_region
from irwh.score.check.syntax import Node, UnreadableError, respell
from irwh.score.check.values import evaluate, is_less, variables
from irwh.score.check.words import DOUBT, NEGATION, concept, with_units_as_words

_GROUPED = re.compile(r"(?<![\d.,(\[])[1-9]\d{0,2}(?:\d*(?=,0))?(?:,\d{3})+(?!,?\d)")
_BOUND = re.compile("at least|at most|up to", re.IGNORECASE)
_FILLER = {"the", "a", "an", "it", "is", "are", "there", "such", "does", "do", "indeed", "and"}
_ANY_POLARITY = re.compile(r"\b(?:yes|true|false)\b|\bno(?=$|[,.;)]| or\b)", re.IGNORECASE)


def check(gold: str, predicted: str, question: str) -> tuple[bool, str]:
    """The verdict and its rule. `question` is the part that holds options or asks yes or no."""
    gold, predicted, question = map(respell, (gold, predicted, question))
    if (verdict := _choice(gold, predicted, options(question))) is not None:
        return verdict, "choice"
    if (verdict := _yes_no(plain(gold), plain(predicted), question)) is not None:
        return verdict, "yes_no"
    return _value(gold, predicted)


def _value(gold: str, predicted: str) -> tuple[bool, str]:
    if _same_text(plain(gold), plain(predicted)):
        return True, "text"
    ours, theirs = concept(plain(gold)), concept(plain(predicted))
    if ours and theirs:
        return ours == theirs, "concept"
    # ABC and BCA are labels, not products.
    if all(re.fullmatch("[A-Z]+|[A-Za-z]{3,}", plain(text)) for text in (gold, predicted)):
        return False, "text"
    if _BOUND.match(plain(predicted)) and not _BOUND.match(plain(gold)):
        return False, "text"
    golds = [reading for form in forms(gold) for reading in _readings(form)]
    answers = _readings(", ".join(forms(predicted)))
    if not golds or not answers:
        return False, "text"
    return any(_same_list(*pair) for pair in product(golds, answers)), "equivalence"


def _readings(text: str) -> list[list[Item]]:
    """The values in a text, read each way: 1,000 may be a list, and the m of 5 m a variable."""
    joined = _GROUPED.sub(lambda found: found[0].replace(",", ""), text)
    spellings = [joined] if re.search(r",0\d\d", text) else [joined, text]
    readings = []
    for spelling in dict.fromkeys([*spellings, with_units_as_words(joined)]):
        with suppress(UnreadableError):
            found = items(spelling)
            readings.append(found if re.search(r"\bor\b", text) else _joined_bounds(found))
    return list(filter(None, readings))


def _content(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+|[^\w\s,.;!]", text.lower()) if word not in _FILLER]


def _same_text(gold: str, predicted: str) -> bool:
    """The same symbols or, for an answer in words, the same words or a sentence ending in them."""
    ours, theirs = (re.sub(r"(?<!\d) | (?!\d)|_|\{(\w)\}", r"\1", t) for t in (gold, predicted))
    if ours == theirs and not re.search(r"\d_", gold + " " + predicted):
        return True
    if not words(gold) or has_value(gold) or DOUBT.search(predicted) or " or " in predicted:
        return False
    predicted = re.sub(r" \(.*\)$|,? (?:because|since) .*", "", predicted)
    if _content(gold) == _content(predicted):
        return bool(_content(gold))
    for short, long in ((gold, predicted), (predicted, gold)):
        subject, *rest = re.split(r" (?:is|are|was|be) ", long, maxsplit=1)
        if rest and not NEGATION.search(long) and _content(short):
            is_named = short[0].isupper() and _content(short) == _content(subject)
            if is_named or _content(short) == _content(rest[0]):
                return True
    return False


def _choice(gold: str, predicted: str, offered: dict[str, str]) -> bool | None:
    ours = letter_of(plain(gold), bool(offered))
    theirs = letter_of(plain(predicted), bool(offered))
    if (several := letters_in(plain(gold))) and (offered or not gold.isalpha()):
        return several == letters_in(plain(predicted))
    if theirs and (ours or theirs[0] in offered):
        letter, said = theirs
        meant = _options_meant(said, offered) if said else []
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
    if (ours := _polarity(gold)) is None:
        return None
    theirs = _polarity(predicted)
    if has_value(gold) and has_value(predicted) and theirs in (ours, None):
        return _value(*(re.sub(r"(?i)^(?:yes|no)\W+", "", text) for text in (gold, predicted)))[0]
    return ours == (_echoed_polarity(predicted, question) if theirs is None else theirs)


def _same_item(gold: Item, answer: Item) -> bool:
    return len({gold.unit, answer.unit} - {None}) < 2 and same(gold.tree, answer.tree)


def _case(item: Item) -> set[str]:
    return set(re.findall(r"odd|even|\d+|[<>≤≥]", item.condition))


def _same_list(golds: Sequence[Item], answers: Sequence[Item]) -> bool:
    ours, theirs = [item.tree for item in golds], [item.tree for item in answers]
    if len(golds) == 1 and all(_same_item(golds[0], answer) for answer in answers):
        return len({name_of(tree) for tree in theirs} - {None}) < 2
    names = [{name_of(tree) for tree in trees} for trees in (ours, theirs)]

    def is_match(gold: Item, answer: Item) -> bool:
        is_swapped = names[0] == names[1] and name_of(gold.tree) != name_of(answer.tree)
        is_other_case = _case(gold) and _case(answer) and _case(gold) != _case(answer)
        return not is_swapped and not is_other_case and _same_item(gold, answer)

    if len(golds) > 1 and pair_off(golds, answers, is_match):
        return True
    if any(
        tree.kind == "∪" or (tree.kind == "relation" and not name_of(tree))
        for tree in ours + theirs
    ):
        return same_region(ours, theirs)
    if len(ours) == 1 < len(theirs):
        return in_order(_members(ours[0]), _by_name(theirs))
    return len(theirs) == 1 < len(ours) and in_order(_by_name(ours), _members(theirs[0]))


def _members(tree: Node) -> Sequence[Node]:
    """The entries of a tuple, named or not. "1, 2" is never the interval [1, 2)."""
    tree = tree.args[-1] if name_of(tree) else tree
    return tree.args if tree.kind == "tuple" and (tree.text == "()" or tree.args[2:]) else ()


def _by_name(trees: list[Node]) -> list[Node]:
    """ "y = 2, x = 1" is the pair (1, 2), and "x = 1, x = 2" is no pair."""
    names = [name.text for tree in trees if (name := name_of(tree))]
    if len(set(names)) < len(names):
        return trees[:1]
    if len(names) == len(trees) and (set(names) <= set("xyz") or set(names) <= set("abcd")):
        return sorted(trees, key=lambda tree: tree.args[0].text)
    return trees


def _joined_bounds(found: list[Item]) -> list[Item]:
    """ "x > 1 and x < 3" as one chain."""
    trees = [item.tree for item in found]
    if len(trees) == 2 and all(tree.kind == "relation" for tree in trees):
        high, low = sorted(trees, key=lambda tree: tree.text in ">≥")
        if low.text in (">", "≥") and high.text in ("<", "≤") and low.args[0] == high.args[0]:
            bounds = [evaluate(tree.args[1]) for tree in (low, high) if not variables(tree.args[1])]
            if len(bounds) == 2 and None not in bounds and is_less(*bounds):
                operators = ("<" if low.text == ">" else "≤") + high.text
                return [Item(Node("relation", (low.args[1], *high.args), operators))]
    return found
