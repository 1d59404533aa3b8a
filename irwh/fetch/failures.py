"""Why a request failed, and whether to retry it, give its prompt up, or stop the run."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from irwh.fetch.replies import Reply

# Kinds of failure. One that is in neither of the next two is retried.
GIVE_UP = ("too_long", "filtered", "rejected", "too_large")
STOP = {
    "bad_key": "Check the key, and that api_key_env names its variable",
    "no_credit": "Add credit or wait for the quota",
    "not_found": "Check model and the endpoint's URL",
    "refused_parameter": "Change that setting (null sends none)",
    "forbidden": "Check what the key may use",
    "certificate": "Name the authority's certificate in REQUESTS_CA_BUNDLE",
    "model_changed": "Restore the model, or set a new fetch_tag to draw every response afresh",
}
# The model may have run, and no bill came back.
UNKNOWN_BILL = ("timeout", "cut_off", "too_large")
MESSAGE_CHARS = 1000

# Searched in the whole error object, in this order, for these statuses.
_BAD_REQUEST = (400, 413, 422)
_RULES: list[tuple[tuple[int, ...], str, str]] = [
    # First, since these quote the prompt.
    ((400, 403), "filtered", r"flagged|'patterns'|'reasons'|moderation|content[_ ](policy|filter)"),
    ((402,), "rate_limit", r"openrouter_in_flight_budget"),
    ((402,), "rejected", r"weight_exceeds_budget"),
    (
        (400, 403, 429),
        "no_credit",
        r"insufficient_quota|credit_balance_exhausted|(spend|usage)[_ ]limit|credits are depleted"
        r"|credit balance is too low|billing_hard_limit",
    ),
    ((429,), "no_credit", r"per[-_ ]?day|daily"),
    ((403,), "no_credit", r"'limit_source'"),
    ((404,), "server_error", r"'retryable': True"),
    (
        (*_BAD_REQUEST, 500),
        "too_long",
        r"context[_ ](length|size|window)|(prompt|input) is too long|maximum model length",
    ),
    ((400,), "bad_key", r"api_key_invalid|(invalid|incorrect) api key|api key not valid"),
    ((400,), "server_error", r"\bis cold\b|warming|not ready for inference"),
    (
        _BAD_REQUEST,
        "not_found",
        r"model_not_found|not a valid model|(unknown|invalid) model|model.{0,80}not (found|exist)",
    ),
    (
        _BAD_REQUEST,
        "refused_parameter",
        r"(unsupported|unknown|unrecognized)[_ ](parameter|value|name|field|request argument)"
        r"|does not support|extra_forbidden|'param': '(?!messages|prompt|input)\w",
    ),
    ((500,), "refused_parameter", r"option .{1,60} must be of type"),
]
_BY_STATUS = {
    401: "bad_key",
    402: "no_credit",
    403: "forbidden",
    404: "not_found",
    405: "not_found",
    407: "forbidden",
    408: "server_error",
    409: "server_error",
    425: "server_error",
    429: "rate_limit",
}


class Failure(Exception):
    def __init__(
        self,
        kind: str,
        message: str,
        status: int | None = None,
        wait_s: float | None = None,
        billed: "Reply | None" = None,
    ) -> None:
        self.kind = kind
        self.message = message
        self.status = status
        # How long the provider asked us to wait.
        self.wait_s = wait_s
        # The usage that came with it.
        self.billed = billed


def printable(message: str) -> str:
    """A provider's words as one line that cannot steer a terminal."""
    words = "".join(c if c.isprintable() else " " for c in message[: 4 * MESSAGE_CHARS]).split()
    return " ".join(words)[:MESSAGE_CHARS]


def from_error(status: int, error: Any) -> Failure:
    """The failure that an error body means, in any provider's shape."""
    if isinstance(error, list) and error:
        error = error[0]
    while isinstance(error, dict) and isinstance(error.get("error"), dict | str):
        error = error["error"]
    fields = error if isinstance(error, dict) else {"message": error}
    code = str(fields.get("code") or fields.get("http_status"))
    if status == 200 and re.fullmatch(r"[45]\d\d", code):
        status = int(code)
    message = str(fields.get("message") or fields.get("detail") or error or f"HTTP {status}")
    # OpenRouter's own message is just "Provider returned error".
    if isinstance(metadata := fields.get("metadata"), dict) and metadata.get("raw"):
        message += f": {metadata['raw']}"
    text = str(error)[:20_000]
    hint = re.search(r"'(?:retry_after|retryDelay)': '?(\d{1,9}(\.\d+)?)", text)
    return Failure(_kind(status, text), message, status, float(hint[1]) if hint else None)


def _kind(status: int, text: str) -> str:
    # An error under a 200 that gives no status of its own can still say what was wrong.
    meant = 400 if status == 200 else status
    for statuses, kind, pattern in _RULES:
        if meant in statuses and re.search(pattern, text, re.IGNORECASE):
            return kind
    if status < 300 or status >= 500:
        return "server_error"
    return _BY_STATUS.get(status, "not_found" if status < 400 else "rejected")


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that a reply's headers ask for."""
    given = headers.get("Retry-After", "")
    readings: list[Callable[[], float]] = [
        lambda: float(headers.get("retry-after-ms", "")) / 1000,
        lambda: float(given),
        lambda: parsedate_to_datetime(given).timestamp() - time.time(),
    ]
    for read in readings:
        with suppress(ValueError, OverflowError):
            if 0 <= (seconds := read()) < float("inf"):
                return seconds
    return None
