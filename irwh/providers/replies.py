"""What a model answered, in the same fields for every provider."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Reply:
    """Whatever the service did not report is None."""

    response_text: str
    reasoning_text: str | None = None
    # In the service's own spelling.
    finish_reason: str | None = None
    reported_model: str | None = None
    upstream_provider: str | None = None
    system_fingerprint: str | None = None
    model_digest: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None
    # The parts of `prompt_tokens` that were read from the service's cache, and written to it.
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None
    cost_details: Any = None
    raw_usage: Any = None
