"""Downloading the price lists that services publish."""

from typing import Any

from irwh.providers.credentials import Credentials
from irwh.providers.endpoint import Endpoint
from irwh.providers.failures import Failure, printable

TIMEOUT_S = 15


class PriceLists:
    """Asks for each list once. Make one for each command, so that a failure is not remembered."""

    def __init__(self) -> None:
        self._lists: dict[str, Any] = {}
        # Why a list could not be read, by the endpoint's host.
        self.errors: dict[str, str] = {}

    def get(self, endpoint: Endpoint, url: str) -> Any:
        """The JSON at this URL of the endpoint's, or None if it cannot be read. No key is sent."""
        if url not in self._lists:
            from irwh.providers.http import get_public

            try:
                self._lists[url] = get_public(endpoint, url, TIMEOUT_S)
            except Failure as failure:
                self._lists[url] = None
                in_url = Credentials(query_values=endpoint.query_values)
                self.errors[endpoint.host] = printable(in_url.redact_message(failure.message))
        return self._lists[url]
