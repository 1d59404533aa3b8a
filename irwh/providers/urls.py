"""Endpoint URLs in the form in which they are stored and hashed."""

from urllib.parse import urlsplit, urlunsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))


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
