"""One row's options, from whatever form its file gives them in."""

import re
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import Any, NamedTuple

from irwh.load import shapes
from irwh.load.cells import field_text
from irwh.load.choice_columns import HOW_TO_NAME, ChoiceColumns
from irwh.load.paths import is_blank, matches
from irwh.load.records import Record, Unreadable
from irwh.load.written_lists import unpacked

LETTERS = ascii_uppercase
# "(A)", "A)", "a )", "A." or "A:", with the letter to be filled in.
_LABEL = r"(?:[(\[（]\s*{0}\s*[)\]）]|{0}\s?[).:．、：])"
_OWN_LABELS = [re.compile(_LABEL.format(letter) + r"\s*", re.IGNORECASE) for letter in LETTERS]
_SEPARATORS = ("\n", "|", ";")
_SHOWN_CHARS = 60


class UnclearOptions(Unreadable):
    """A value that cannot be split into options. A few such rows are left out."""


class Options(NamedTuple):
    # A blank option is an empty text.
    texts: list[str]
    # What the file calls each option, if it says.
    labels: Sequence[str] = ()
    # The places of the right options, if the options themselves say.
    right: list[int] | None = None


def options_of(record: Record, columns: ChoiceColumns, place: str) -> Options | None:
    """None for a row that has no options."""
    if columns.classes:
        return Options([text for _, text in columns.classes], [key for key, _ in columns.classes])
    values = [path.value_in(record) for path in columns.paths]
    if all(map(is_blank, values)):
        return None
    if columns.are_wrong:
        wrong = values if len(values) > 1 else _wrong_answers(values[0], columns.paths[0].name)
        return Options(list(filter(None, _texts(wrong, place))))
    if len(values) > 1:
        found = Options(_texts(values, place), [path.name for path in columns.paths])
    elif columns.scores:
        scores = unpacked(columns.scores.value_in(record))
        found = Options(_texts(unpacked(values[0]), place), right=_best(scores))
    else:
        found = _parsed(unpacked(values[0]), columns.are_scored, place)
    while found.texts and not found.texts[-1]:
        found.texts.pop()
    return Options(_without_own_letters(found.texts), *found[1:]) if found.texts else None


def are_shown_in(question: str, texts: Sequence[str]) -> bool:
    """Whether the question itself lists these options under their letters."""
    return all(text in question for text in texts) and all(
        any(question.startswith(text, found.end()) for found in label.finditer(question))
        for label, text in zip(_OWN_LABELS, texts, strict=False)
    )


def _texts(values: Sequence[Any], place: str) -> list[str]:
    return [
        value.strip() if type(value) is str else field_text(value, "choices", place) or ""
        for value in values
    ]


def _wrong_answers(value: Any, column: str) -> list[Any]:
    value = unpacked(value)
    if isinstance(value, str) and column.strip().lower().endswith("s"):
        return value.split(";")
    return value if isinstance(value, list) else [value]


def _parsed(value: Any, are_scored: bool, place: str) -> Options:
    found = None
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        keys = dict.fromkeys(key for each in value for key in each)
        found = _from_lists({key: [each.get(key) for each in value] for key in keys}, place)
    elif isinstance(value, list):
        found = Options(_texts(value, place))
    elif isinstance(value, dict):
        found = _from_lists(value, place) or _from_mapping(value, are_scored, place)
    elif isinstance(value, str):
        found = _from_text(value.strip())
    if found is None:
        shown = str(value)[:_SHOWN_CHARS]
        raise UnclearOptions(f'{place}: cannot tell the options apart in "{shown}". {HOW_TO_NAME}')
    return found


@lru_cache(maxsize=64)
def _key_among(names: str, keys: tuple[str, ...]) -> str:
    return next((key for name in names.split() for key in matches([name], keys)), "")


def _from_lists(lists: Record, place: str) -> Options | None:
    """The texts in one list, beside a list of their labels or scores."""
    texts, labels, scores = (
        lists.get(_key_among(names, tuple(lists)))
        for names in (shapes.OPTION_TEXT, shapes.OPTION_LABEL, shapes.OPTION_SCORE)
    )
    if not isinstance(texts, list):
        return None
    labels = labels or scores
    right = _best(scores or labels) if _are_flags(scores or labels) else None
    if right is None and isinstance(labels, list) and len(labels) == len(texts):
        return _by_label(_texts(labels, place), _texts(texts, place))
    return Options(_texts(texts, place), right=right)


def _from_mapping(mapping: Record, are_scored: bool, place: str) -> Options | None:
    given = {str(key).strip(): value for key, value in mapping.items() if value is not None}
    if not are_scored and all(re.fullmatch(r"\(?([A-Za-z]|\d\d?)[).]?", key) for key in given):
        return _by_label([key.strip("().") for key in given], _texts(list(given.values()), place))
    right = _best(list(given.values()))
    return None if right is None else Options(list(given), right=right)


def _by_label(labels: list[str], texts: list[str]) -> Options:
    pairs = sorted(zip(labels, texts, strict=True), key=lambda pair: (len(pair[0]), pair[0]))
    return Options([text for _, text in pairs], [label for label, _ in pairs])


def _are_flags(values: Any) -> bool:
    """Whether these mark options as right or wrong. The labels 0 and 1 of two options do too."""
    flags = {"0", "1", "0.0", "1.0", "true", "false"}
    return isinstance(values, list) and all(str(each).lower() in flags for each in values)


def _best(scores: Any) -> list[int] | None:
    """The places of the highest score. None if these are not scores."""
    try:
        numbers = [float({"true": 1, "false": 0}.get(str(each).lower(), each)) for each in scores]
    except (TypeError, ValueError):
        return None
    highest = max(numbers, default=0)
    return [place for place, number in enumerate(numbers) if number == highest > 0]


def _from_text(text: str) -> Options | None:
    """Options under their letters, or else between separators."""
    if first := _OWN_LABELS[0].match(text):
        # Later labels are spelled as the first is, so that "f(b)" in an option is not one.
        spelling, texts, start = first[0].strip(), [], first.end()
        for letter in LETTERS[1:]:
            label = spelling.replace("A", letter).replace("a", letter.lower())
            found = re.compile(rf"(?<=[\s,;|]){re.escape(label)}").search(text, start)
            if not found:
                break
            texts.append(text[start : found.start()].strip().rstrip(",;|").strip())
            start = found.end()
        if texts:
            return Options([*texts, text[start:].strip()])
    separator = next((each for each in _SEPARATORS if each in text), None)
    return Options([part.strip() for part in text.split(separator)]) if separator else None


def _without_own_letters(texts: list[str]) -> list[str]:
    bare = []
    for label, text in zip(_OWN_LABELS, texts, strict=False):
        if not (found := label.match(text)) or found.end() == len(text):
            return texts
        bare.append(text[found.end() :])
    return bare + texts[len(bare) :]
