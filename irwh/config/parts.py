"""The parts that a recipe can name, and the layout of each.

A layout is text with slots in braces, which an item's texts fill.
"""

import re
from string import Formatter

from irwh.config.prompt_config import PromptConfig
from irwh.errors import suggest

INSTRUCTION = (
    "Solve the problem below. If hints are given, use them where they help.\n"
    'End your reply with a line that starts with "Final answer:" and then states the answer.'
)
# These numbers are in run ids. Other slots have names: {stem}, {column:topic}, {pad:q}.
SLOTS = {"q": "{0}", "i": "{1}", "pad": "{2}", "other": "{3}"}
# What `q` is made of, in its order.
PIECES = ("passage", "stem", "options")
PAD, COLUMN = "pad:", "column:"
HINTS = "[Solving Hints]\n{}\n[/Solving Hints]"
PROBLEM = "Problem:\n{}"
# How much of a wrong value a message quotes.
SHOWN_CHARS = 80
_BUILT_IN = (*SLOTS, "sep", "instruction", *PIECES)
_ALIASES = {"question": "q", "problem": "q", "insight": "i", "hint": "i", "separator": "sep"}
# The slot for each field of a part's text. Any other name is a column.
FIELD_SLOTS = {
    "q": SLOTS["q"],
    **dict.fromkeys(("i", "insight", "skill_text"), SLOTS["i"]),
    **{piece: f"{{{piece}}}" for piece in PIECES},
    "question": "{stem}",
    "choices": "{options}",
}
FIELD_NAMES = tuple(FIELD_SLOTS)
_BRACE_ADVICE = "A field is a column's name in braces; write {{ and }} for a plain brace."


def escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def split_layout(layout: str) -> list[tuple[str, str | None]]:
    """Pairs of plain text and the slot, with its braces, that follows it."""
    return [
        (text, None if field is None else _braced(field, spec, conversion))
        for text, field, spec, conversion in Formatter().parse(layout)
    ]


def _braced(field: str, spec: str | None, conversion: str | None) -> str:
    return f"{{{field}{'!' + conversion if conversion else ''}{':' + spec if spec else ''}}}"


def slots_in(layout: str) -> list[str]:
    return [slot for _, slot in split_layout(layout) if slot]


def with_slots(layout: str, fills: dict[str, str]) -> str:
    """The layout with other layouts in place of some slots."""
    return "".join(
        escaped(text) + (fills.get(slot, slot) if slot else "")
        for text, slot in split_layout(layout)
    )


class Parts:
    """The built-in parts, and the config's own."""

    def __init__(self, prompt: PromptConfig) -> None:
        # The layout of each part that the config words.
        self.own: dict[str, str] = {}
        for given, text in (prompt.parts or {}).items():
            name = _ALIASES.get(given.lower(), given.lower())
            try:
                self._check_name(name, prompt)
                self.own[name] = _own_layout(text.strip())
            except ValueError as error:
                raise ValueError(f"parts.{given[:SHOWN_CHARS]}: {error}") from None
        preamble = INSTRUCTION if prompt.preamble is None else prompt.preamble
        self._layouts = {
            **{part: HINTS.format(slot) for part, slot in SLOTS.items()},
            **{piece: FIELD_SLOTS[piece] for piece in PIECES},
            "q": PROBLEM.format(SLOTS["q"]),
            "sep": escaped(prompt.separator.strip()),
            "instruction": escaped(preamble.strip()),
        } | self.own

    def _check_name(self, name: str, prompt: PromptConfig) -> None:
        if not re.fullmatch(r"[^\W\d][\w-]{0,39}", name):
            raise ValueError("a part's name is one word of up to 40 letters, digits, _ and -.")
        if name in self.own:
            raise ValueError(f'the part "{name}" is there twice. Keep one.')
        if name in ("pad", "other"):
            raise ValueError("it takes the wording of i, which it stands in for. Reword i.")
        if name == "instruction" and prompt.preamble is not None:
            raise ValueError("preamble sets the same. Keep one.")

    def name(self, word: str) -> str:
        """The part that a word of a recipe means."""
        word = word.strip().lower()
        name = word.removeprefix(PAD)
        name = _ALIASES.get(name, name)
        if name not in self._layouts:
            known = ", ".join(dict.fromkeys([*_BUILT_IN, *self.own]))
            nearest = suggest(name, self._layouts)
            advice = f"{nearest} " if nearest.endswith("?") else ""
            raise ValueError(
                f'has the unknown part "{word[:SHOWN_CHARS]}". {advice}The parts are {known} and '
                "pad:PART; define others under parts."
            )
        if name == "other" and not self._shows_insight:
            raise ValueError("has other, which needs {insight} in the text of the part i.")
        if not word.startswith(PAD) and name != "pad":
            return name
        if name in ("i", "pad"):
            return "pad" if self._shows_insight else f"{PAD}i"
        return PAD + name

    @property
    def _shows_insight(self) -> bool:
        return SLOTS["i"] in slots_in(self._layouts["i"])

    def layout(self, part: str) -> str:
        if part.startswith(PAD):
            return f"{{{part}}}" if self._layouts[part.removeprefix(PAD)] else ""
        if part in ("pad", "other"):
            return with_slots(self._layouts["i"], {SLOTS["i"]: SLOTS[part]})
        return self._layouts[part]

    def contents(self, part: str) -> list[str]:
        """What a part shows or stands in for, in the words of `conditions.contents`."""
        part = imitated(part)
        if part in ("i", "sep", "instruction"):
            return [part]
        slots = slots_in(self._layouts[part])
        shown = {FIELD_SLOTS[name]: name for name in ("q", "i", *PIECES)}
        found = [shown[slot] for slot in slots if slot in shown]
        if len(found) < len(slots):
            return [f"part:{part}", *found]
        return found or [f"text:{part}"]


def imitated(part: str) -> str:
    """The part that a control stands in for. Any other part is itself."""
    part = part.removeprefix(PAD)
    return "i" if part in ("pad", "other") else part


def _own_layout(text: str) -> str:
    if not text:
        raise ValueError("the text is empty.")
    try:
        slots = slots_in(text)
    except ValueError as error:
        raise ValueError(f"{error}. {_BRACE_ADVICE}") from None
    fills = {}
    for slot in slots:
        name = slot[1:-1].strip()
        if not name or "{" in name:
            raise ValueError(f"{slot[:SHOWN_CHARS]} names no column. {_BRACE_ADVICE}")
        fills[slot] = FIELD_SLOTS.get(name, f"{{{COLUMN}{name}}}")
    return with_slots(text, fills)
