"""The URL that requests go to, and the proxy and certificates that the environment gives it."""

import ipaddress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from irwh.env import variables
from irwh.errors import InputError
from irwh.providers.urls import query_values, without_credentials

_LOCAL_SUFFIXES = (".local", ".localhost", ".internal", ".lan")


class Endpoint:
    def __init__(self, url: str) -> None:
        self._parts = urlsplit(url)
        # For sending only: its query may hold a key.
        self.url = without_credentials(url)
        self.query_values = tuple(query_values(url))
        self.host = self._parts.hostname or ""
        try:
            address = ipaddress.ip_address(self.host)
            self.is_loopback, self.is_local = address.is_loopback, not address.is_global
        except ValueError:
            self.is_loopback = self.host == "localhost"
            self.is_local = "." not in self.host or self.host.endswith(_LOCAL_SUFFIXES)

    @cached_property
    def variables(self) -> dict[str, str]:
        """The environment and `.env`, read once."""
        return variables()

    def login(self) -> tuple[str, str] | None:
        """The user and password that were written in the URL."""
        if self._parts.username is None:
            return None
        return unquote(self._parts.username), unquote(self._parts.password or "")

    def is_in_domain(self, domain: str) -> bool:
        return f".{self.host}".endswith(f".{domain}")

    def sibling(self, own_path: str, other_path: str) -> str:
        """Another URL of the same API: `own_path` at the end is replaced by `other_path`."""
        parts = urlsplit(self.url)
        return parts._replace(path=parts.path.removesuffix(own_path) + other_path).geturl()

    def proxy(self) -> str | None:
        """The URL of the proxy to use, by the usual variables. Loopback never uses one."""
        # The standard library and `requests` read only os.environ, and so would miss `.env`.
        exempt = self._proxy_variable("no").replace(" ", "").lower().split(",")
        if self.is_loopback or any(self._is_exempted_by(entry) for entry in exempt if entry):
            return None
        proxy = self._proxy_variable(self._parts.scheme) or self._proxy_variable("all")
        if not proxy:
            return None
        if proxy.startswith("socks"):
            raise InputError(
                f"The proxy for {self.host} is a SOCKS proxy, which irwh cannot use. Name an HTTP "
                "proxy in HTTPS_PROXY, or the host in NO_PROXY."
            )
        return proxy if "://" in proxy else f"http://{proxy}"

    def ca_bundle(self) -> Path | None:
        """The file or folder of certificate authorities to trust in place of the default ones."""
        for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            if self._parts.scheme == "https" and (given := self.variables.get(name)):
                path = Path(given)
                if path.is_dir() or (path.is_file() and b"-----BEGIN" in path.read_bytes()):
                    return path
                raise InputError(
                    f"{name}: {given} is not a file of PEM certificates. Fix or unset it."
                )
        return None

    def _proxy_variable(self, prefix: str) -> str:
        """The lower-case name wins, as it does in curl and `requests`."""
        name = f"{prefix}_proxy"
        return self.variables.get(name, self.variables.get(name.upper(), ""))

    def _is_exempted_by(self, entry: str) -> bool:
        """An entry of NO_PROXY is `*`, an IP address or network, or a domain and maybe a port."""
        if entry == "*":
            return True
        try:
            return ipaddress.ip_address(self.host) in ipaddress.ip_network(entry, strict=False)
        except ValueError:
            return self.is_in_domain(entry.lstrip(".").removesuffix(f":{self._parts.port}"))
