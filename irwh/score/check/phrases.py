"""Answers in words: a short text found in a reply, or a sequence of words."""

import re
import unicodedata

from irwh.score.check.prose import has_value, words
from irwh.score.check.words import DOUBT, NEGATION, any_of, contradicts, names_rival

_ARTICLES = {"the", "a", "an"}
_PREPOSITIONS = {"in", "on", "at", "by", "to", "of", "for", "from", "with", "as"}
_VERBS = {"is", "are", "was", "were", "has", "have", "be", "does", "do", "can", "will"}
_VERBS |= {"ist", "est", "es", "это", "是", "は", "す"}
_PRONOUNS = {"he", "she", "it", "they", "we"}
_GRAMMAR = _ARTICLES | _PREPOSITIONS | _VERBS | {"and", "or", "not", "no", "it", "if", "all"}
# Words that start with the same four letters may be forms of one word.
_STEM_LETTERS = 4
_MAX_INITIALS = 5
# Scripts written without spaces are matched by the character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|\d+(?:\.\d+)?|[^\W\d_{_UNSPACED}]+(?:\+\+|#)?")
# An initial's or a title's full stop ends no sentence.
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])[.!;](?:\s|$)|\n")
_DENIED_BEFORE = re.compile(
    any_of(
        r"\b(?:or|nor|either|than|instead of|unlike|except|versus|vs)\W+(?:(?:the|an?|in) )?$",
        r"\b(?:if|unless|mistak\w+|misconception)\b",
        r"\b(?:often|some|many|people) (?:say|think|believe|assume)",
        r"\w[-/]$",  # north-east
        r"\b(?:north|south|east|west|new|great|grand|step|half|non|anti|semi) $",  # West Virginia
        r"[不没非][是在]?$",
    ),
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    any_of(
        r"\W*(?:\w+,? ){0,3}?\(?n?or\b",  # Paris, Lyon or Nice
        r"\W*(?:is|was|are|were|does|did|would be)(?: not|n't| never| wrong| incorrect)\b",
        r"[-/]\w|\?|或",  # mother-in-law
        r".*\bbut (?:it|the (?:\w+ ){1,2}?) ?(?:is|was)\b",
    )
)
_TAKEN_BACK = re.compile(
    r"\W*(?:(?:No|Wait|Actually|Or)\b[, ]"
    r"|(?:But|However),? (?:it|the (?:\w+ ){1,2}?) ?(?:is|was) [A-Z])"
)
# Beside one name, a second makes a list.
_NAME_BEFORE = re.compile(r"\b[A-Z]\w+,? (?:and|&) $|\b(?:are|were) (?:[A-Z]\w+, )+$")
_BULLET = re.compile(r"(?m)^ *(?:[-•]|\d+\.) ")
_NAME_AFTER = re.compile(r"(?:, [A-Z]\w+)*,? (?:and|&) [A-Z]")


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.replace("’", "'")))


def _tokens(text: str) -> list[str]:
    return [word.lower() for word in _TOKEN.findall(_without_accents(text))]


def _key_words(text: str) -> list[str]:
    """The words without articles, or an opening preposition. A closing "A" is a name."""
    said = _tokens(text)
    said = [word for word in said[:-1] if word not in _ARTICLES] + said[-1:]
    return said[1:] if said[1:] and said[0] in ("in", "at", "on", "by", "to") else said


def is_phrase(gold: str) -> bool:
    """Whether a gold is words, with no number or formula."""
    if has_value(gold) or re.search(r"[+*^_|]", gold):
        return False
    if re.fullmatch(r"[A-Z]{3,}(?: [A-Z]+)*", gold):
        return True
    return bool(words(gold) or (not gold.isascii() and re.search(r"[^\W\d]{2}", gold)))


def is_sequence(gold: str) -> bool:
    """Whether a gold is single words between commas, or a sorted run of lower-case words."""
    if re.fullmatch(r"[\w'-]+(?: ?, ?[\w'-]+)+", gold) and not has_value(gold):
        said = gold.split(",")
        # Two words may be "Austin, Texas" or "No, never".
        is_pair = len(said) == 2 and (gold.istitle() or re.match("(?i)(?:yes|no),", gold))
        return bool(words(gold)) and not is_pair
    said = gold.split()
    is_bare = gold.islower() and all(word.replace("'", "").isalpha() for word in said)
    return is_bare and len(said) > 3 and len(words(gold)) > 2 and said == sorted(said)


def is_ordered(question: str) -> bool:
    """Whether the order of the answer's parts may be what the question is about."""
    return bool(re.search(r"(?i)order|sort|respectively", question))


def same_sequence(gold: str, answer: str) -> bool:
    """The same words in the same order, after any words that lead up to them."""
    ours = _tokens(gold)
    tails = [answer[lead.end() :] for lead in re.finditer(r"^|:|\b(?:is|are)\b", answer)]
    if NEGATION.search(answer) and not NEGATION.search(gold):
        return False
    return any(ours in (_tokens(tail), _tokens(tail.replace(" and ", " "))) for tail in tails)


def same_phrase(gold: str, answer: str, question: str) -> bool:
    """The same words, though "X and Y" may be in any order and the question's noun left out."""
    if has_value(answer) or "?" in answer:
        return False
    ours, theirs = _key_words(gold), _key_words(answer)
    if "and" in ours:
        parts = [sorted(map(_key_words, re.split(r",? and |, ", text))) for text in (gold, answer)]
        return ours == theirs or (parts[0] == parts[1] and not is_ordered(question))
    # Asked "Which triangle?", "isosceles" says as much as "isosceles triangle".
    left_out = ours[len(theirs) :]
    is_implied = len(left_out) < 3 and set(left_out) <= set(_tokens(question)) - _GRAMMAR
    is_said = not left_out or (set(theirs) - _GRAMMAR and "," not in gold)
    return bool(theirs and ours[: len(theirs)] == theirs and is_implied and is_said)


def may_paraphrase(gold: str, answer: str, question: str) -> bool:
    """Whether an answer in other words could still mean the gold.

    It cannot if it is the gold's opposite, another of the question's own words, or a single word
    or name that has nothing in common with the gold.
    """
    ours, theirs = set(_key_words(gold)) - _GRAMMAR, set(_key_words(answer)) - _GRAMMAR
    if not theirs or ours | theirs <= set(_tokens(question)) or contradicts(gold, answer):
        return False
    if {word[:_STEM_LETTERS] for word in ours} & {word[:_STEM_LETTERS] for word in theirs}:
        return True
    if _is_abbreviation(gold, answer) or _is_abbreviation(answer, gold):
        return True
    return not (_is_term(gold) and _is_term(answer))


def _is_term(text: str) -> bool:
    """Whether a text is one word or a name, and so no description."""
    said = [word for word in text.split() if word.lower() not in _GRAMMAR]
    return len(said) == 1 or all(word[0].isupper() for word in said)


def _is_abbreviation(short: str, text: str) -> bool:
    """Whether a text of capitals, or a symbol such as Na, could stand for the other."""
    letters = short.replace(".", "").removeprefix("the ")
    is_short = letters.isupper() or len(letters) == 2
    return is_short and letters.isalpha() and len(letters) <= _MAX_INITIALS < len(text)


def is_asserted(before: str, after: str, question: str) -> bool:
    """Whether what stands between two texts is neither denied, doubted nor one of several."""
    if _TAKEN_BACK.match(_SENTENCE_END.split(after + "\n", maxsplit=1)[1]):
        return False
    before, after = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
    clause = re.split(r"\bbut\b", before)[-1]
    # The "never" of a title that the question quotes denies nothing.
    said = [*NEGATION.findall(clause), *DOUBT.findall(before + after)]
    if any(not re.search(rf"(?i){re.escape(word)}\b", question) for word in said):
        return False
    if re.search(r"(?:\bnot|n't) (?:\w+ )?$", before):
        return False
    return not (_DENIED_BEFORE.search(before) or _DENIED_AFTER.match(after))


def _is_part_of_term(found: re.Match[str], question: str) -> bool:
    """Whether the word beside a match makes another thing of it: "amino acid", "Elizabeth II"."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    if re.match(r" (?:[IVX]{2,}|[VX]|Jr)\b", after):
        return True
    if " " in found[0] or (before and not found[0].islower()):
        return False
    modifier = re.search(r"(?:^|\b(?:an?|the|is|are) )([A-Za-z]+)(?<!ing) $", before)
    noun = re.match(r" ([a-z]+)(?:[.,;]|$)", after)
    beside = {word[1].lower() for word in (modifier, noun) if word}
    return bool(beside - _GRAMMAR - set(_tokens(question)))


def _pattern(phrase: str) -> str:
    """A phrase with any punctuation, articles and plurals. Given names may be initials."""
    said = _key_words(phrase)
    is_name = phrase.istitle() and len(said) > 2
    pieces = [
        f"(?:{re.escape(word)}|{re.escape(word[0])}(?=\\.))" if is_name else re.escape(word)
        for word in said[:-1]
    ]
    last = said[-1]
    is_noun = len(last) > 3 and phrase[-len(last) :].islower()
    pieces.append(re.escape(last.removesuffix("s")) + "s?" if is_noun else re.escape(last))
    letter = rf"[^\W\d_{_UNSPACED}]"
    edge = rf"(?!{letter}|\+\+|#)" + (r"(?![.,:]?\d)" if last[-1].isdigit() else "")
    start = r"(?<![\d.,-])" if said[0][0].isdigit() else ""
    between = r"[^\w\n]*(?:(?:the|an?) )?"
    return rf"(?i){start}(?<!{letter}){between.join(pieces)}{edge}"


def mentions(text: str, phrase: str, question: str) -> bool:
    """Whether a text gives the phrase as its answer."""
    phrase = re.sub(r"\([^()]*\) | \([^()]*\)", "", phrase)
    said = _key_words(phrase)
    if not set(said) - _GRAMMAR or re.search(r"[\\=<>≤≥+*/^%]|(?<!\w)-", phrase):
        return False
    if said[-1].removesuffix("s") not in _without_accents(text).lower():
        return False
    text, pattern = _without_accents(text.replace("*", "")), _pattern(phrase)
    # A reply repeats the question's words, whichever of them it picks.
    if set(said) - _GRAMMAR <= set(_tokens(question)) or names_rival(phrase, text):
        return False
    matches = [one for one in re.finditer(pattern, text) if not _is_part_of_term(one, question)]
    places = [(text[: one.start()], text[one.end() :]) for one in matches]
    if not places or not all(is_asserted(*place, question) for place in places):
        return False
    before, after = places[0]
    if _NAME_BEFORE.search(before) or _NAME_AFTER.match(after):
        return False
    if _BULLET.match(before.rpartition("\n")[2]) and len(_BULLET.findall(text)) > 1:
        return False
    # With no question, only the end of a sentence is known to be its answer.
    if not question and _TOKEN.search(after):
        return False
    others = set(_tokens(before + after))
    is_list = re.search(r"[,;&\n]|\band\b", (before + after).strip()) or len(others) > 2
    is_sentence = others & (_ARTICLES | _PREPOSITIONS | _VERBS | _PRONOUNS)
    return bool(is_sentence) or ":" in before or not is_list
