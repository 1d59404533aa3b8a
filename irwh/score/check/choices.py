"""Multiple choice: the options in a question, and the letter in an answer."""

import re
from string import ascii_uppercase

from irwh.score.check.words import DOUBT, NEGATION, any_of

# Letters after J are taken for options only where there are that many.
_USUAL_LETTERS = 10
_LABEL = re.compile(
    r"(?:\\text\{ ?)?"
    + any_of(
        r"\(([A-Za-z])\)",  # (B)
        r"(?<![\w(\\])([A-Z])[).:]",  # B.
        r"(?<=\{)([A-Z])(?=\})",  # \text{B}
    )
)
# Layout, and an instruction after the last option.
_NOT_OPTION = (
    r"\\end\{(?!.?matrix).*|\\item|\\hspace\{.*?\}"
    r"|(?<=\w) (?:Enter|Choose|Select|Answer|Give|Please|Pick|Respond)\b.*"
)
_LEAD = (
    r"(?i:(?:.*\b(?:is|be|choose|pick|select):? |(?:so|thus|hence|therefore),? )?"
    r"(?:the )?(?:correct )?(?:(?:option|choice|answer|letter):? )?)"
)
_REJECTED = re.compile(
    r"(?i)\b(?:wrong|incorrect|false|fails?|eliminat\w+|rule[sd]? out|exclud\w+)\b"
)


def options(question: str) -> dict[str, str]:
    """Each option's text by its capital letter, from the last run of labels A, B, C ..."""
    best: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for label in _LABEL.finditer(question):
        letter = label[label.lastindex or 0].upper()
        if letter == "A":
            run = [label]
        elif run and letter == chr(ord("A") + len(run)):
            run.append(label)
            best = run if len(run) >= len(best) else best
    found = {}
    for letter, label, following in zip(ascii_uppercase, best, [*best[1:], None], strict=False):
        text = question[label.end() : following.start() if following else None]
        text = re.sub(_NOT_OPTION, "", text)
        if label[0].startswith("\\text") and not text.lstrip(" .:").startswith("}"):
            text = "\\text{" + text
        found[letter] = re.sub(r"^[ }&.:]+|[ &\\.,;]+$", "", text)
    return found


def letter_of(text: str, n_options: int) -> tuple[str, str] | None:
    """The letter that a text picks and the value given with it, as in "(B) 12" or "12 (B)"."""
    capitals = f"A-{ascii_uppercase[max(n_options, _USUAL_LETTERS) - 1]}"
    either = capitals + capitals.lower()
    if re.match(r"I, (?!because|since)[a-z]", text):  # the pronoun
        return None
    bare = either if n_options else capitals
    found = re.fullmatch(
        rf"{_LEAD}(?:[(\[]([{either}])[)\]][.:]?"
        rf"|([{bare}])(?:[).:,]|$|(?= \(| is correct))|([B-H])(?= |-))(.*)",
        text,
    )
    if found:
        return (found[1] or found[2] or found[3]).upper(), found[4].strip(" -")
    found = re.fullmatch(
        rf"(.*?),? (?:\((?i:option |choice )?([{capitals}])\)"
        rf"|(?i:option|choice) \(?([{capitals}])\)?)",
        text,
    )
    if not found or re.search(r"\b(?:not|rule[sd]? out|exclud\w+|eliminat\w+)$", found[1]):
        return None
    return (found[2] or found[3]), found[1]


def numbered_options(question: str) -> dict[str, str]:
    """Each option's text by its number, where a question's lines are numbered from 1."""
    found = dict(re.findall(r"(?m)^\(?(\d+)[.)] +(.*\S)", question))
    return found if len(found) > 1 and "1" in found else {}


def labels_in(text: str) -> set[str]:
    """The letters that a text uses as labels: "(B)", "B." or "option B"."""
    labels = {label[label.lastindex or 0] for label in _LABEL.finditer(text)}
    return set(filter(str.isupper, labels)) | set(re.findall(r"(?i:option|choice) ([A-Z])\b", text))


def sole_label(sentence: str) -> str | None:
    """The one label in a sentence that neither denies nor doubts it."""
    labels = labels_in(sentence)
    if len(labels) != 1 or NEGATION.search(sentence) or DOUBT.search(sentence):
        return None
    letter = labels.pop()
    return None if _REJECTED.search(sentence) or names_another(letter, sentence) else letter


def opening_option(reply: str) -> str | None:
    """A first line such as "B. Neon", unless the reply goes on through the other options."""
    lines = [line.strip("*# ") for line in reply.strip().splitlines()]
    labelled = [line for line in lines if re.match(r"\(?[A-Z](?:[).:]|$)", line)]
    return lines[0].replace("*", "") if lines[1:] and labelled == lines[:1] else None


def letters_in(text: str) -> set[str]:
    """The letters of an answer that is only letters, such as "A, C" or "(A) and (C)"."""
    rest = re.sub(r"\band\b|[][(), \"'&]|\\?[{}]", "", text)
    return set(rest) if re.fullmatch("[A-J]{2,}", rest) else set()


def names_another(letter: str, text: str) -> bool:
    """Whether the words beside a letter offer a second one."""
    others = re.findall(
        r"(?:^|\b(?:or|and|maybe) (?:\w+ )?|/)\(?([A-J])(?:\)|$|[,.]| or | and )|\(([A-J])\)",
        _without_reasons(text),
    )
    return any("".join(other) != letter for other in others)


def rivals(letter: str, text: str, offered: dict[str, str]) -> set[str]:
    """The other options whose letters stand in the words beside a letter, and not in its option."""
    named, own = (
        set(re.findall(r"(?<![\w'-])[A-HJ-Z](?![\w'-])", each))
        for each in (_without_reasons(text), offered.get(letter, ""))
    )
    return named.intersection(offered) - own - {letter}


def _without_reasons(text: str) -> str:
    """A reason for a pick, or a rejection, may name other options."""
    text = re.split(r"\b(?:because|since|while|whereas|not)\b", text)[0]
    return re.sub(r"\(?\b[A-Z]\)? (?:would|is (?:wrong|incorrect))\b.*", "", text)
