"""The hashes behind prompts, model keys and run ids. A change here makes users pay twice."""

import hashlib
import json
from typing import Any


def _normalised(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _normalised(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_normalised(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def digest(value: Any) -> str:
    """SHA-256 of a value as compact JSON with sorted keys, in which 1.0 is 1."""
    text = json.dumps(_normalised(value), sort_keys=True, separators=(",", ":"))
    return text_sha256(text)


def text_sha256(text: str) -> str:
    """In hex, as SQL's `sha256` gives it."""
    return hashlib.sha256(text.encode()).hexdigest()
