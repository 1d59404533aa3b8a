r"""LaTeX that was typed with one backslash between double quotes.

JSON and YAML read `\frac` as a form feed and "rac". Text that goes to a model (a config, a
question, an insight) is refused, because a guess there would change what is paid for. A gold
answer is never sent, and gets its backslash back.
"""

import re

_ESCAPES = str.maketrans({"\a": r"\a", "\b": r"\b", "\f": r"\f", "\t": r"\t", "\v": r"\v"})
# Tabs and page breaks occur in real text, so they count only before the rest of a known command.
_LOST_COMMAND = re.compile(
    r"""(?: [\a\x08] [a-z]{2,}
          | \f (?: rac | orall | box )
          | \v (?: ec | dots | ert | ar(?:phi|epsilon|theta|nothing) )
          | \t (?: imes | heta | frac | riangle | ext[a-z]{0,2}(?=\{) | an(?=[({^]|[ ]x(?![\w-])) )
        ) (?![a-z])""",
    re.VERBOSE,
)
# Answers enter dataset checksums, so this pattern cannot change.
_LOST_IN_ANSWER = re.compile(r"[\a\b\f\v](?=[a-z]{2})|\t(?=imes|ext|heta|frac|an\b)")


def lost_command(text: str) -> str | None:
    """The first LaTeX command in the text that lost its backslash, as it was typed."""
    # These five scans together are some twenty times faster than the pattern.
    if "\t" in text or "\f" in text or "\b" in text or "\a" in text or "\v" in text:
        found = _LOST_COMMAND.search(text)
        return found[0][:20].translate(_ESCAPES) if found else None
    return None


def backslash_advice(command: str) -> str:
    return (
        f'{command} has become a control character and "{command[2:]}". '
        f"Between double quotes, write each backslash twice: \\{command}."
    )


def restored_answer(answer: str) -> str:
    return _LOST_IN_ANSWER.sub(_escaped, answer)


def _escaped(found: re.Match[str]) -> str:
    return found[0].translate(_ESCAPES)
