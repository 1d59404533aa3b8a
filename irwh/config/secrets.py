"""Keeping API keys out of configs, which are stored and published."""

import os
import re
from collections.abc import Iterator
from typing import Any

from irwh.env import variables

_SECRET_NAME = re.compile(
    r"(?i)(^|[-_])(api[-_]?key|secret|password|authorization)$|^(key|(hf_|api_|auth_|access_)?token)$"
)
# What tells a key from words such as sk-learn-questions: a long unbroken run of characters.
_RANDOM_RUN = r"(?:[A-Za-z0-9]{30}|(?=[A-Za-z]{0,15}\d)[A-Za-z0-9]{16})"
_KEY_SHAPES = (
    rf"(?:sk-|Bearer )[\w.-]{{0,200}}?{_RANDOM_RUN}",
    # Base64 breaks its runs with - and _, but mixes the cases as words do not.
    r"(?:sk-|Bearer )(?=[\w-]{20})(?:[\w-]{0,20}?[a-z0-9][A-Z]){3}",
    r"(?:hf|gsk)_[A-Za-z0-9]{30}",
    r"AIza[\w-]{30}",
)
_KEY_SHAPE = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_KEY_SHAPES)})")
_KEY_IN_URL = re.compile(r"(?i)[?&](api[-_]?key|key|token|access_token)=")
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]{1,30}")
# A shorter value in the environment is a placeholder, which could occur in any text.
_MIN_KEY_CHARS = 16


def _walk(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(item, (*path, str(key)))


def _looks_like_a_key(text: str) -> bool:
    if _KEY_IN_URL.search(text):
        return True
    # A file's name may hold a hash. `os.path.isfile` is False for a text that cannot be a path.
    return bool(_KEY_SHAPE.search(text)) and not os.path.isfile(text)  # noqa: PTH113


def refuse_keys(config: dict[str, Any]) -> None:
    """Raise if a config holds an API key. The message says where it is, and does not show it."""
    environment = variables()
    in_use = [
        key
        for name, key in environment.items()
        if name.endswith("_API_KEY") and len(key) >= _MIN_KEY_CHARS
    ]

    def holds_a_key(text: str) -> bool:
        return _looks_like_a_key(text) or any(key in text for key in in_use)

    for path, value in _walk(config, ()):
        name = path[-1] if path else ""
        if holds_a_key(name):
            raise _refusal("a key's name")
        if not (isinstance(value, str) and value):
            continue
        is_variable = value in environment or _VARIABLE_NAME.fullmatch(value)
        is_misplaced = name == "api_key_env" and not is_variable
        if is_misplaced or _SECRET_NAME.search(name) or holds_a_key(value):
            raise _refusal(f'"{".".join(path)}"')


def _refusal(where: str) -> ValueError:
    return ValueError(
        f"{where} looks like an API key, and configs are stored and shared. Put the key in "
        'the environment or in .env, and give its variable\'s name in "api_key_env".'
    )
