"""The query of a page's URL. Names go there, since a path cannot hold every one of them."""

import re
from collections.abc import Collection
from urllib.parse import parse_qsl, urlencode

from irwh.errors import InputError


def link(path: str, **fields: object) -> str:
    query = urlencode({name: given for name, given in fields.items() if given not in (None, "")})
    return f"{path}?{query}" if query else path


class Query:
    """A field that is empty counts as absent."""

    def __init__(self, encoded: str) -> None:
        self.fields = dict(parse_qsl(encoded))

    def text(self, name: str) -> str | None:
        return self.fields.get(name)

    def required(self, name: str) -> str:
        if name not in self.fields:
            raise InputError(f'The address lacks "{name}".')
        return self.fields[name]

    def number(self, name: str) -> int | None:
        if (text := self.text(name)) is None:
            return None
        if not re.fullmatch("-?[0-9]{1,9}", text):
            raise InputError(f'"{name}" should be a whole number, not "{text}".')
        return int(text)

    def choice(self, name: str, choices: Collection[str]) -> str | None:
        if (text := self.text(name)) is not None and text not in choices:
            raise InputError(f'"{name}" should be one of {", ".join(choices)}, not "{text}".')
        return text
