"""A record's values as the texts that `problems` holds."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import orjson

from irwh.config.backslashes import lost_command, restored_answer
from irwh.load import shapes
from irwh.load.fields import LABELS, how_to_name
from irwh.load.records import ConvertedCell, Record, Unreadable, unstorable

# The fields that go into prompts.
PROMPT_FIELDS = ("question", "skill_text", "passage")


def field_texts(values: list[Any], name: str, places: Sequence[str]) -> list[str | None]:
    """`field_text` for a column. Most hold plain text alone, which needs no look at each value."""
    if name != "answer" and set(map(type, values)) == {str}:
        return [text or None for text in map(str.strip, values)]
    return list(map(field_text, values, repeat(name), places))


def field_text(value: Any, name: str, place: str) -> str | None:
    """A field's value as one text, or None if it is blank."""
    if isinstance(value, str):
        if type(value) is ConvertedCell and name not in LABELS:
            raise Unreadable(
                f"{place}: the {name} is a spreadsheet date, time or error ({value}), so what was "
                "typed is lost. Format the column as Text and type the value again."
            )
        return (restored_answer(value) if name == "answer" else value).strip() or None
    if isinstance(value, list):
        if name == "question" and value and all(map(_is_message, value)):
            return _chat_text(value, place)
        joint = "\n" if name in PROMPT_FIELDS else ", "
        return joint.join(filter(None, (field_text(each, name, place) for each in value))) or None
    if isinstance(value, dict):
        if name == "answer" and value.keys() >= set(shapes.ANSWER_KINDS):
            return next(
                filter(None, (_kind_text(value[k], place) for k in shapes.ANSWER_KINDS)), None
            )
        if value and name not in LABELS:
            raise Unreadable(
                f"{place}: the {name} is an object with the keys {', '.join(value)}. "
                f"A path such as COLUMN.{next(iter(value))} reaches inside. {how_to_name(name)}"
            )
        return _sorted_json(_with_text_scalars(value), place)
    return _with_text_scalars(value) or None


def metadata_text(record: Record, taken: set[str], place: str) -> str | None:
    """The columns that no field took, as JSON without the blank ones."""
    others = {
        key: text
        for key, value in record.items()
        if key not in taken and (text := _with_text_scalars(value)) not in (None, "")
    }
    return _sorted_json(others, place)


def lost_command_in(value: Any) -> str | None:
    """Takes the value as it was read, because stripping would remove a leading form feed."""
    if isinstance(value, str):
        return lost_command(value)
    if isinstance(value, list | dict):
        members = value.values() if isinstance(value, dict) else value
        return next(filter(None, map(lost_command_in, members)), None)
    return None


def _kind_text(value: Any, place: str) -> str | None:
    """A number, a list of spans, or a date as its day, month and year."""
    if isinstance(value, dict):
        return " ".join(str(part) for part in value.values() if part) or None
    return field_text(value, "answer", place)


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value and "content" in value


def _chat_text(messages: list[Record], place: str) -> str | None:
    """A chat as one text. A closing turn of the assistant is the answer, and is left out."""
    turns = [(each["role"], field_text(each["content"], "question", place)) for each in messages]
    while turns and turns[-1][0] == "assistant":
        turns.pop()
    is_dialogue = any(role == "assistant" for role, _ in turns)
    texts = (f"{role}: {text}" if is_dialogue else text for role, text in turns if text)
    return "\n\n".join(texts) or None


def _with_text_scalars(value: Any) -> Any:
    """The value with every scalar in it as text, so that all formats agree."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return [_with_text_scalars(each) for each in value]
    if isinstance(value, dict):
        return {key: _with_text_scalars(each) for key, each in value.items() if each is not None}
    if isinstance(value, bool):
        return "true" if value else "false"
    return None if value is None else str(value)


def _sorted_json(values: Record, place: str) -> str | None:
    try:
        return orjson.dumps(values, option=orjson.OPT_SORT_KEYS).decode() if values else None
    except orjson.JSONEncodeError as error:
        raise unstorable(place, error) from None
