"""The prompt that asks a model for a problem's insight: ours, or the user's file."""

import re
from collections.abc import Mapping
from pathlib import Path

from irwh.config.parts import SHOWN_CHARS, slots_in, split_layout
from irwh.errors import InputError

MAX_BYTES = 1_000_000
BRACE_ADVICE = "Write {{ and }} for a plain brace."

# A change to these words makes users pay for their cards again.
_ASK = (
    "Write a hint of two or three sentences that would help to solve other problems of this kind. "
    "{focus} Keep it general: use no numbers, names or options from this problem, and do not "
    "state the answer. Reply with the hint alone."
)
FROM_SOLUTION = "\n\n".join(
    [
        "Problem:\n{question}",
        "Worked solution:\n{solution}",
        "Correct answer: {answer}",
        _ASK.format(focus="Give the key idea, and the mistake to avoid."),
    ]
)
FROM_ATTEMPT = "\n\n".join(
    [
        "Problem:\n{question}",
        "An attempt:\n{attempt}",
        "The attempt was {verdict}.",
        "Correct answer: {answer}",
        _ASK.format(
            focus="If the attempt was right, give the idea that made it work, without its detours. "
            "If not, give the mistake and how to avoid it."
        ),
    ]
)


class CardPrompt:
    """A text with fields in braces. A paragraph is left out if the problem lacks one of its fields.

    The paragraph with the question always stays.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.fields = list(dict.fromkeys(slot[1:-1] for slot in slots_in(text)))
        self._paragraphs = list(map(split_layout, re.split(r"\n[ \t]*\n", text)))

    def filled(self, texts: Mapping[str, str | None]) -> str:
        fills = {f"{{{name}}}": text or "" for name, text in texts.items()}
        kept = []
        for pieces in self._paragraphs:
            slots = [slot for _, slot in pieces if slot]
            if "{question}" in slots or all(fills[slot] for slot in slots):
                kept.append(
                    "".join(words + (fills[slot] if slot else "") for words, slot in pieces)
                )
        return "\n\n".join(kept)


def card_prompt(file: Path | None, has_attempts: bool) -> CardPrompt:
    if file is None:
        return CardPrompt(FROM_ATTEMPT if has_attempts else FROM_SOLUTION)
    where = f"--prompt: {file}"
    if not file.is_file():
        raise InputError(f"{where} is not a file.")
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{where} is over 1 MB. Is this the right file?")
    try:
        prompt = CardPrompt(file.read_text(encoding="utf-8-sig").strip())
    except UnicodeDecodeError:
        raise InputError(f"{where} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"{where}: {str(error)[:SHOWN_CHARS]}. {BRACE_ADVICE}") from None
    if "" in prompt.fields:
        raise InputError(f"{where}: {{}} names no field. {BRACE_ADVICE}")
    if "question" not in prompt.fields:
        raise InputError(f"{where} never shows the problem. Put {{question}} where it belongs.")
    if has_attempts and "attempt" not in prompt.fields:
        raise InputError(f"{where} has no {{attempt}}, so --from-run would not show the run's.")
    if not has_attempts and {"attempt", "verdict"}.intersection(prompt.fields):
        raise InputError(f"{where} needs a run's attempt. Name the run with --from-run.")
    return prompt
