"""How a fetch ended."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FetchOutcome:
    # None if there was nothing to send.
    fetch_id: str | None = None
    n_fresh: int = 0
    spent: float | None = None
    # Why the fetch ended early, with the next step.
    stop_reason: str | None = None
    is_interrupted: bool = False
    is_decided: bool = False
