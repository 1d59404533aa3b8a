"""Sorting an error reply into a kind of failure, by its status and the fields of its body."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from irwh.providers.bodies import as_object
from irwh.providers.failures import Failure

# An error may quote a whole prompt. Only this much of its text is searched.
SEARCHED_CHARS = 20_000
BAD_REQUEST = (400, 413, 422)


class ErrorBody:
    """An error's fields at any depth, since services nest them in different ways."""

    def __init__(self, error: Any) -> None:
        self._fields: list[tuple[str, Any]] = [("", error)]
        # A breadth-first walk: the list grows while it is read.
        for name, given in self._fields:
            if isinstance(given, dict):
                self._fields.extend(given.items())
            elif isinstance(given, list):
                self._fields.extend((name, each) for each in given)
        strings = [given for _, given in self._fields if isinstance(given, str)]
        names = dict.fromkeys(name for name, _ in self._fields)
        # Each field's name and each string value, one to a line.
        self.text = "\n".join([*names, *strings])[:SEARCHED_CHARS]

    def values(self, *names: str) -> list[Any]:
        """The values of the fields that have one of these names."""
        return [given for name, given in self._fields if name in names]


Condition = Callable[[ErrorBody], bool]


@dataclass(frozen=True)
class Rule:
    """An error with one of these statuses whose body meets the condition is of this kind."""

    statuses: tuple[int, ...]
    kind: str
    condition: Condition


def mentions(pattern: str) -> Condition:
    """A field's name or string value matches this regular expression, in any case."""
    return lambda body: re.search(pattern, body.text, re.IGNORECASE) is not None


def has_field(*names: str) -> Condition:
    return lambda body: bool(body.values(*names))


def _blames_a_setting(body: ErrorBody) -> bool:
    """`param` names the request's faulty field, and it is not the prompt."""
    return any(
        isinstance(name, str) and name and not name.startswith(("messages", "prompt", "input"))
        for name in body.values("param")
    )


# Tried before all others: a moderation error quotes the prompt, which could match any rule.
_MODERATION = Rule(
    (400, 403), "filtered", mentions("flagged|moderation|content[_ ](policy|filter)")
)
# Wording that many services share, and that gateways pass on from the service behind them.
_COMMON_RULES = (
    Rule(
        (400, 403, 429),
        "no_credit",
        mentions(
            "insufficient_quota|credit_balance_exhausted|(spend|usage)[_ ]limit"
            "|credits are depleted|credit balance is too low|billing_hard_limit"
            "|used all available credits"
        ),
    ),
    # The request alone is above the limit for a minute, so no wait would help.
    Rule((429,), "rejected", mentions("request too large")),
    Rule((429,), "no_credit", mentions("per[-_ ]?day|daily")),
    Rule(
        (*BAD_REQUEST, 403, 500),
        "too_long",
        mentions(
            "context[_ ](length|size|window)|(prompt|input) is too long"
            r"|maximum (model|prompt) length|input token count|tokens \+ .?max_(new_)?tokens"
        ),
    ),
    Rule(
        (400,), "bad_key", mentions("api_key_invalid|(invalid|incorrect) api key|api key not valid")
    ),
    Rule((400,), "server_error", mentions(r"\bis cold\b|warming|not ready for inference")),
    Rule(
        BAD_REQUEST,
        "not_found",
        mentions(
            "model_not_found|not a valid model|(unknown|invalid) model"
            "|model.{0,80}not (found|exist)|unexpected endpoint"
        ),
    ),
    Rule(
        BAD_REQUEST,
        "refused_parameter",
        mentions(
            "(unsupported|unknown|unrecognized)[_ ](parameter|value|name|field|request argument)"
            "|does not support|extra_forbidden|is deprecated for this model"
        ),
    ),
    Rule(BAD_REQUEST, "refused_parameter", _blames_a_setting),
)
_KIND_BY_STATUS = {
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
    # Groq's status for a tier that has no capacity just now.
    498: "rate_limit",
}


def classify(status: int, error: Any, own_rules: Sequence[Rule] = ()) -> Failure:
    """The failure that an error body means. A provider's own rules go before the common ones."""
    if isinstance(error, list) and error:
        error = error[0]
    while isinstance(error, dict) and isinstance(error.get("error"), dict | str):
        error = error["error"]
    fields = as_object(error)
    code = str(fields.get("code") or fields.get("http_status"))
    if status == 200 and re.fullmatch(r"[45]\d\d", code):
        status = int(code)
    message = _as_words(fields.get("message") or fields.get("detail") or error or f"HTTP {status}")
    # A router's own message may be just "Provider returned error", with the cause in `raw`.
    if cause := as_object(fields.get("metadata")).get("raw"):
        message += f": {_as_words(cause)}"
    body = ErrorBody(error)
    kind = _kind(status, body, (_MODERATION, *own_rules, *_COMMON_RULES))
    return Failure(kind, message, status, _asked_wait(body))


def _as_words(given: Any) -> str:
    if isinstance(given, str):
        return given
    try:
        return orjson.dumps(given).decode()
    except orjson.JSONEncodeError:
        return "an error that is nested too deeply to show"


def _kind(status: int, body: ErrorBody, rules: Sequence[Rule]) -> str:
    # An error inside a 200 that gives no status of its own is matched as a bad request.
    matched_status = 400 if status == 200 else status
    for rule in rules:
        if matched_status in rule.statuses and rule.condition(body):
            return rule.kind
    if status < 300 or status >= 500:
        return "server_error"
    if status < 400:
        # Redirects are not followed, so the URL is wrong.
        return "not_found"
    return _KIND_BY_STATUS.get(status, "rejected")


def _asked_wait(body: ErrorBody) -> float | None:
    """The seconds that the body asks for, as a number or as a string such as "7s"."""
    for given in body.values("retry_after", "retryDelay"):
        is_scalar = isinstance(given, str | int | float)
        if is_scalar and (seconds := re.match(r"\d{1,9}(\.\d+)?", str(given))):
            return float(seconds[0])
    return None
