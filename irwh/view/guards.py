"""Who may ask, and what a page may do in the browser."""

import re
from email.message import Message

# Any port, since the near end of an SSH tunnel has its own. Another name could be an attacker's,
# made to resolve to this machine.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)

_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"
POLICY = (
    f"{_NOTHING_ELSE}; script-src 'self'; style-src 'self'; connect-src 'self'; form-action 'self'"
)
# The report's figures carry their styles inline. It runs no script.
REPORT_POLICY = f"{_NOTHING_ELSE}; style-src 'unsafe-inline'; form-action 'none'"
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, a browser would send our own forms with the origin "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(method: str, headers: Message) -> str | None:
    """Why the request is refused, if it is."""
    hosts = headers.get_all("Host", [])
    if len(hosts) != 1 or not _LOOPBACK.fullmatch(hosts[0]):
        return "irwh view answers only at localhost or 127.0.0.1. From afar, use an SSH tunnel."
    own, is_reading = f"http://{hosts[0]}", method in ("GET", "HEAD")
    # A link elsewhere, as in a notebook, may lead here: its page cannot read the answer.
    is_followed_link = is_reading and headers.get("Sec-Fetch-Dest") == "document"
    is_same_site = headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    origin = headers.get("Origin", own if is_reading else None)
    if origin != own or not (is_same_site or is_followed_link):
        return "irwh view answers only its own pages."
    return None
