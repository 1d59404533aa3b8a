"""JSON bodies. A server may send any shape, so each `as_` function accepts any value."""

import json
import re
from typing import Any

import orjson

Body = dict[str, Any]

# No real token count or cost is this large, and a sum of smaller ones fits in 64 bits.
MAX_AMOUNT = 2**40
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_json(data: bytes) -> Any:
    """JSON that can be stored: broken UTF-8 and lone surrogates become U+FFFD, and NaN null."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # The reply is paid for, so it is repaired where the strict parser refuses it.
        try:
            text = data.decode("utf-8-sig", "replace")
            loose = json.loads(text, strict=False, parse_constant=lambda _: None)
            return orjson.loads(_SURROGATE.sub("\ufffd", json.dumps(loose, ensure_ascii=False)))
        except RecursionError:
            raise ValueError("nested too deeply") from None


def merged(body: Body, extra: Body) -> Body:
    """A deep merge in which `extra` wins. Keys whose value is None are left out."""
    both = dict(body)
    for key, given in extra.items():
        if isinstance(given, dict) and isinstance(body.get(key), dict):
            both[key] = merged(body[key], given)
        else:
            both[key] = given
    return {key: given for key, given in both.items() if given is not None}


def as_object(given: Any) -> Body:
    return given if isinstance(given, dict) else {}


def as_objects(given: Any) -> list[Body]:
    return [as_object(each) for each in given] if isinstance(given, list) else []


def as_text(given: Any) -> str | None:
    return given if isinstance(given, str) and given else None


def as_amount(given: Any) -> float | None:
    return given if type(given) in (int, float) and 0 <= given < MAX_AMOUNT else None


def as_count(given: Any) -> int | None:
    return None if as_amount(given) is None else int(given)
