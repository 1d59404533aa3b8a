"""Keeping API keys out of configs, which are stored and published."""

import re
from collections.abc import Iterator
from typing import Any

from irwh.env import variables

_SECRET_NAME = re.compile(
    r"(?i)(^|[-_])(api[-_]?key|secret|password|authorization)$|^(key|(hf_|api_|auth_|access_)?token)$"
)
_SECRET_TEXT = re.compile(
    r"(?<![A-Za-z0-9])(sk-[\w-]{12,}|(hf|gsk)_[A-Za-z0-9]{20,}|AIza[\w-]{30,}|Bearer [\w.-]{12,})"
    r"|(?i:[?&](api[-_]?key|key|token|access_token)=)"
)
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]{1,30}")


def _walk(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(item, (*path, str(key)))


def refuse_keys(config: dict[str, Any]) -> None:
    """Raise if a config holds a key. The message says where, and never what."""
    environment = variables()
    in_use = [
        key for name, key in environment.items() if name.endswith("_API_KEY") and len(key) >= 16
    ]
    for path, value in _walk(config, ()):
        name = path[-1] if path else ""
        text = value if isinstance(value, str) else ""
        is_misplaced = (
            name == "api_key_env" and text not in environment and not _VARIABLE.fullmatch(text)
        )
        if _SECRET_TEXT.search(name):
            where = "a key's name"
        elif (
            (text and (_SECRET_NAME.search(name) or is_misplaced))
            or _SECRET_TEXT.search(text)
            or any(key in text for key in in_use)
        ):
            where = f'"{".".join(path)}"'
        else:
            continue
        raise ValueError(
            f"{where} looks like an API key, and configs are stored and shared. Put the key in "
            'the environment or in .env, and give its variable\'s name in "api_key_env".'
        )
