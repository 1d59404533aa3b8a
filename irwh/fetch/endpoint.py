"""Where a run's requests go, and the credentials that may go with them."""

import ipaddress
from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote, urlsplit

from irwh.config.identity import endpoint_url
from irwh.config.schema import RunConfig
from irwh.config.urls import without_credentials
from irwh.env import variables
from irwh.errors import InputError

_ANY_HOST = "INSIGHTS_API_KEY"
# Unless api_key_env names it, a provider's own variable goes to no other host.
_OWN_VARIABLES = {"openrouter.ai": "OPENROUTER_API_KEY", "api.openai.com": "OPENAI_API_KEY"}


class Endpoint:
    def __init__(self, config: RunConfig) -> None:
        given = endpoint_url(config) or ""
        self._config = config
        self._parts = urlsplit(given)
        self.url = without_credentials(given)
        self.host = self._parts.hostname or ""
        try:
            address = ipaddress.ip_address(self.host)
            self.is_loopback, self.is_local = address.is_loopback, not address.is_global
        except ValueError:
            self.is_loopback = self.host == "localhost"
            self.is_local = "." not in self.host or self.host.endswith(
                (".local", ".localhost", ".internal", ".lan")
            )

    def sibling(self, own_path: str, other_path: str) -> str:
        """Another URL of the same API."""
        parts = urlsplit(self.url)
        return parts._replace(path=parts.path.removesuffix(own_path) + other_path).geturl()

    def authorization(self) -> str | None:
        """The header's value. Raises if the endpoint needs a key and there is none."""
        if self._parts.username is not None:
            login = f"{unquote(self._parts.username)}:{unquote(self._parts.password or '')}"
            return f"Basic {b64encode(login.encode()).decode()}"
        names = self._variables()
        for name in names:
            if key := variables().get(name, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise InputError(f"{name} holds a character that no API key has. Set it again.")
                return f"Bearer {key}"
        is_optional = self.is_local or self._config.provider == "ollama"
        if not names or (is_optional and names == [_ANY_HOST]):
            return None
        raise InputError(
            f"No API key for {self.host}: {names[0]} is not set. Export it or put it in .env, or "
            "name another variable in api_key_env. If the server needs none, any value will do."
        )

    def secrets(self) -> list[str]:
        """What must not be stored or shown if the server echoes it."""
        found = [variables().get(name, "").strip() for name in self._variables()]
        if self._parts.username is not None:
            found += [unquote(self._parts.password or ""), str(self.authorization()).split()[1]]
        return [secret for secret in found if secret]

    def proxy(self) -> str | None:
        """The proxy that the environment names, as `requests` reads it. Loopback takes none."""
        if self.is_loopback or not any(name.lower().endswith("_proxy") for name in variables()):
            return None
        from requests.utils import get_environ_proxies, select_proxy

        proxy = select_proxy(self.url, get_environ_proxies(self.url))
        if proxy and proxy.startswith("socks"):
            raise InputError(
                f"The proxy for {self.host} is a SOCKS proxy, which irwh cannot use. Name an HTTP "
                "proxy in HTTPS_PROXY, or the host in NO_PROXY."
            )
        return proxy and (proxy if "://" in proxy else f"http://{proxy}")

    def ca_bundle(self) -> Path | None:
        for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            if self.url.startswith("https:") and (given := variables().get(name)):
                path = Path(given)
                if path.is_dir() or (path.is_file() and b"-----BEGIN" in path.read_bytes()):
                    return path
                raise InputError(
                    f"{name}: {given} is no file of PEM certificates. Fix or unset it."
                )
        return None

    def _variables(self) -> list[str]:
        named, provider = self._config.api_key_env, self._config.provider
        if provider == "mock":
            return []
        if named and named != _ANY_HOST:
            return [named]
        if provider == "ollama":
            return []
        if provider == "openai-compatible":
            return [_ANY_HOST, *filter(None, [_OWN_VARIABLES.get(self.host)])]
        if self.is_loopback or f".{self.host}".endswith(".openrouter.ai"):
            return [_OWN_VARIABLES["openrouter.ai"], *filter(None, [named])]
        if named:
            return [named]
        raise InputError(
            f"api_base_url: OPENROUTER_API_KEY is not sent to {self.host} unasked. Remove "
            "api_base_url, or name the variable with that host's key in api_key_env."
        )
