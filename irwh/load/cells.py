"""A record's values as the texts that `problems` holds."""

from typing import Any

import orjson

from irwh.config.backslashes import lost_command, restored_answer
from irwh.load.fields import LABELS, how_to_name
from irwh.load.records import ConvertedCell, Record, Unreadable, unstorable

# The fields that go into prompts.
PROMPT_FIELDS = ("question", "skill_text")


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
        joint = "\n" if name in PROMPT_FIELDS else ", "
        return joint.join(filter(None, (field_text(each, name, place) for each in value))) or None
    if isinstance(value, dict):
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
    if isinstance(value, list):
        return next(filter(None, map(lost_command_in, value)), None)
    return None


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
