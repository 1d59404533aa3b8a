"""Quoting a wrong value in a message."""

import json
from typing import Any

from irwh.providers.urls import hide_queries

_SHOWN_CHARS = 80


def shown(value: Any) -> str:
    text = hide_queries(json.dumps(value, ensure_ascii=False, default=str))
    return text if len(text) <= _SHOWN_CHARS else f"{text[: _SHOWN_CHARS - 3]}..."
