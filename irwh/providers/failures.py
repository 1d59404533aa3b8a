"""A failed request, and the kinds of failure that every provider's errors are sorted into."""

from irwh.providers.replies import Reply
from irwh.text import one_line

# A kind that is in neither GIVE_UP nor STOP is retried.
# These would recur for the same prompt, so the prompt is given up.
GIVE_UP = ("too_long", "filtered", "rejected", "too_large")
# These would recur for every prompt, so the fetch stops, with this advice.
STOP = {
    "bad_key": "Check the key, and that api_key_env names its variable",
    "no_credit": "Add credit or wait for the quota",
    "not_found": "Check model and the endpoint's URL",
    "refused_parameter": "Change that setting (null leaves it out of the request)",
    "forbidden": "Check the key's permissions",
    "certificate": "Set REQUESTS_CA_BUNDLE to the file of the server's certificate authority",
    "model_changed": "Restore the model, or set a new fetch_tag to fetch every response again",
}
# After these the model may have run and been billed, though no cost was reported.
UNKNOWN_BILL = ("timeout", "cut_off", "too_large")
# So may an error that takes this long.
SLOW_FAILURE_S = 30.0

MESSAGE_CHARS = 1000
# How much of a filtered reply its message quotes.
QUOTED_CHARS = 200


class Failure(Exception):
    def __init__(
        self,
        kind: str,
        message: str,
        status: int | None = None,
        wait_s: float | None = None,
        billed: Reply | None = None,
    ) -> None:
        self.kind = kind
        self.message = message
        # The HTTP status, if a reply came at all.
        self.status = status
        # How long the service asked us to wait.
        self.wait_s = wait_s
        # An unusable reply that reported usage, and so has a cost.
        self.billed = billed
        # The error came inside a stream, after the model may have begun, and with no usage.
        self.may_be_billed = False
        # The start of an error reply as it came. It is searched, and never stored or shown.
        self.error_text = ""


def printable(message: str) -> str:
    """A service's message as one short line that is safe to store and to show in a terminal."""
    # An error page may be megabytes, mostly white space, with CRLF line ends.
    start = message[: 4 * MESSAGE_CHARS].replace("\r", " ")
    # Undecodable bytes in a header or a file name arrive as lone surrogates.
    return one_line(start.encode(errors="replace").decode())[:MESSAGE_CHARS]
