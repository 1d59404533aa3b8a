"""Endpoint URLs in the form in which they are stored and hashed."""

import re
from typing import Any
from urllib.parse import unquote_plus, urlsplit, urlunsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Gateways take keys in the query under any name, so only the values of these names are kept.
_HARMLESS = re.compile(r"(?i)api[-_]version=[\w.-]*")
HIDDEN = "REDACTED"
_QUERY_IN_TEXT = re.compile(r"""(?<=[\w/]\?)[\w.%-]{1,100}=[^\s"'<>\\]*""")


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))


def without_secrets(url: str) -> str:
    """The URL as it may be stored or shown: with no login, and with its query's values hidden."""
    start, mark, query = url.partition("?")
    return re.sub(r"(?<=://)[^/#]*@", "", start, count=1) + mark + _hidden(query)


def without_url_secrets(settings: dict[str, Any]) -> dict[str, Any]:
    """A config's settings with `without_secrets` applied to its URLs, and to its judge's."""

    def cleaned(key: str, given: Any) -> Any:
        if key == "judge" and isinstance(given, dict):
            return without_url_secrets(given)
        return without_secrets(given) if key.endswith("_url") and isinstance(given, str) else given

    return {key: cleaned(key, given) for key, given in settings.items()}


def hide_queries(text: str) -> str:
    """A message with the values hidden in the query of each URL or path that it quotes."""
    return _QUERY_IN_TEXT.sub(lambda query: _hidden(query[0]), text)


def query_values(url: str) -> list[str]:
    """The values that `without_secrets` hides, as they are written and as a server reads them."""
    pairs = [pair for pair in urlsplit(url).query.split("&") if not _is_harmless(pair)]
    values = [_name_and_value(pair)[1] for pair in pairs]
    return list(dict.fromkeys([*values, *map(unquote_plus, values)]))


def _is_harmless(pair: str) -> bool:
    return not pair or _HARMLESS.fullmatch(pair) is not None


def _name_and_value(pair: str) -> tuple[str, str]:
    """The name has its "=". A key may stand without a name, and one in Base64 may end in "="."""
    name, mark, given = pair.partition("=")
    return (name + mark, given) if given.strip("=") else ("", pair)


def _hidden(query: str) -> str:
    return "&".join(
        pair if _is_harmless(pair) else _name_and_value(pair)[0] + HIDDEN
        for pair in query.split("&")
    )


def with_path(url: str, path: str) -> str:
    """The URL ending in `path`, whether it was given as the base or whole."""
    parts = urlsplit(url)
    return urlunsplit(parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path))


def canonical(url: str) -> str:
    """One spelling for each endpoint."""
    parts = urlsplit(url)
    host = "localhost" if parts.hostname in _LOOPBACK else str(parts.hostname)
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return urlunsplit((parts.scheme, host + port, parts.path, parts.query, ""))
