"""What a default contrast asks, in plain words, from its kind and its two recipes."""

import re
from collections import Counter
from collections.abc import Collection

_WORDS = {
    "instruction": "the instruction",
    "i": "the insight",
    "q": "the question",
    "passage": "the passage",
    "stem": "the stem",
    "options": "the options",
}
_PIECES = {"passage", "stem", "options"}
_FILLERS = {"pad": "padding", "other": "another item's insight"}


def pair_title(kind: str, recipe: str, baseline: str, counts_copies: bool) -> str:
    """`counts_copies` is for conditions whose names hide their recipes."""
    parts, before = _parts(recipe), _parts(baseline)
    if kind in ("insight", "addition"):
        added = ["i"] if kind == "insight" else _new_parts(parts, before)
        return f"Adding {_listed(added)}{_turn_of(added, recipe, 'in')}"
    if kind == "filler":
        return f"Adding {_fillers(parts)}"
    if kind == "arrangement":
        return _arrangement(recipe, baseline)
    if kind == "control":
        padded = [part.removeprefix("pad:") for part in before if part.startswith("pad:")]
        if padded and _repeated(parts):
            return f"Repeating {_repeated(parts)} in place of {_fillers(before)}"
        return _capitalised(f"{_listed(padded or ['i'])} in place of {_fillers(before)}")
    title = "Changing the order and repeating" if kind == "reordering" else "Repeating"
    title += f" {_repeated(parts) or 'part of the prompt'}"
    if recipe.count("{") > 1:
        title += " across turns"
    if own := [part for part in _new_parts(parts, before) if part not in _WORDS]:
        title += f" with {_listed(own)}"
    if counts_copies and (copies := max(Counter(parts).values())) > 2:
        title += f", {copies} copies"
    return title + (", options first" if _has_options_first(parts) else "")


def secondary_title(name: str) -> str:
    """The name of a trend, main effect or interaction, with its parts in words."""
    return _capitalised(
        re.sub(
            r"(copies of|repeating|adding) \{(.*?)\}",
            lambda found: f"{found[1]} {_listed(found[2].split(','))}",
            name,
        )
    )


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _parts(recipe: str) -> list[str]:
    found = [part for turn in re.findall(r"\{(.*?)\}", recipe) for part in turn.split(",")]
    return [part for part in found if part != "sep"]


def _new_parts(parts: list[str], before: list[str]) -> list[str]:
    new = [part for part in dict.fromkeys(parts) if part not in (*before, "instruction")]
    # The whole question adds to its stem and options only the passage.
    return ["passage" if part == "q" else part for part in new]


def _listed(parts: Collection[str]) -> str:
    names = dict.fromkeys(parts)
    if {"stem", "options"} <= names.keys():
        names = dict.fromkeys("q" if name in _PIECES else name for name in names)
    words = [words for name, words in _WORDS.items() if name in names]
    words += [f'"{name}"' for name in names if name not in _WORDS]
    return " and ".join(words) or "a part"


def _repeated(parts: list[str]) -> str:
    copies = Counter(parts)
    copies.update(piece for piece in _PIECES & copies.keys() for _ in range(copies["q"]))
    shown = [part for part in copies if part in _WORDS]
    repeated = [part for part in shown if copies[part] > 1]
    if "instruction" in repeated and repeated == shown and len(shown) > 1:
        return "the whole prompt"
    repeated = repeated or [part for part in copies if copies[part] > 1]
    return _listed(repeated) if repeated else ""


def _fillers(parts: list[str]) -> str:
    kinds = {part.partition(":")[0] for part in parts}
    return " and ".join(filler for part, filler in _FILLERS.items() if part in kinds)


def _has_options_first(parts: list[str]) -> bool:
    asked = [part for part in parts if part in ("q", "stem", "options")]
    return asked[:1] == ["options"]


def _turn_of(parts: Collection[str], recipe: str, preposition: str) -> str:
    """Such as " in the system prompt". Empty if none of the parts comes before the last turn."""
    for role, turn in re.findall(r"(\w+):(\{.*?\})", recipe)[:-1]:
        if set(parts) & set(_parts(turn)):
            place = {"system": "the system prompt", "assistant": "the assistant's turn"}
            return f" {preposition} {place.get(role, 'an earlier turn')}"
    return ""


def _arrangement(recipe: str, baseline: str) -> str:
    parts, before = _parts(recipe), _parts(baseline)
    for part in dict.fromkeys(parts):
        place = _turn_of([part], recipe, "to")
        if (
            place
            and (part in before or part in _WORDS)
            and place != _turn_of([part], baseline, "to")
        ):
            return f"Moving {_listed([part])}{place}"
    if _has_options_first(parts) and not _has_options_first(before):
        return "Putting the options first"
    if own := [part for part in _new_parts(parts, before) if part not in _WORDS]:
        return f"Wording it with {_listed(own)}"
    return "Changing the order"
