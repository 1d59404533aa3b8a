"""Multiple choice: the options in a question, and the letter in an answer."""

import re
from string import ascii_uppercase

# Letters after J are taken for options only where there are that many.
_USUAL_LETTERS = 10
_LABEL = re.compile(
    r"(?:\\text\{ ?)?(?:\(([A-Ja-j])\)|(?<![\w(\\])([A-J])[).:]|(?<=\{)([A-J])(?=\}))"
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


def options(question: str) -> dict[str, str]:
    """Each option's text by its capital letter, from the last run of labels A, B, C ..."""
    best: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for label in _LABEL.finditer(question):
        letter = label[label.lastindex or 0].upper()
        if letter == "A":
            run = [label]
        elif run and letter == ascii_uppercase[len(run)]:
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
    return ((found[2] or found[3]), found[1]) if found else None


def letters_in(text: str) -> set[str]:
    """The letters of an answer that is only letters, such as "A, C" or "(A) and (C)"."""
    rest = re.sub(r"\band\b|[][(), \"'&]|\\?[{}]", "", text)
    return set(rest) if re.fullmatch("[A-J]{2,}", rest) else set()


def names_another(letter: str, text: str) -> bool:
    """Whether the words beside a letter offer a second one."""
    text = re.split(r"\b(?:because|since|while|whereas|not)\b", text)[0]
    others = re.findall(
        r"(?:^|\b(?:or|and|maybe) (?:\w+ )?|/)\(?([A-J])(?:\)|$|[,.]| or | and )|\(([A-J])\)", text
    )
    return any("".join(other) != letter for other in others)
