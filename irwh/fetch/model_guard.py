"""Stopping a fetch if a self-hosted server has swapped the model behind a name."""

import asyncio
import math
from collections.abc import Sequence

from irwh.providers.base import Provider
from irwh.providers.failures import Failure
from irwh.providers.replies import Reply
from irwh.providers.request import Request

RECHECK_S = 5.0


class ModelGuard:
    """Wraps a provider's `send`, and fails if the model differs from that of stored responses."""

    def __init__(self, provider: Provider, stored: Sequence[tuple[str | None, str | None]]) -> None:
        """`stored` holds the `model_digest` and `reported_model` of the model's responses."""
        self._provider = provider
        self._known_digests = {digest for digest, _ in stored if digest}
        # Only the first reply is compared with these.
        self.expected_names = {name for _, name in stored if name}
        self._digest: str | None = None
        self._recheck_at = -math.inf
        self._checking = asyncio.Lock()

    async def send(self, request: Request) -> Reply:
        if asyncio.get_running_loop().time() >= self._recheck_at:
            await self._check_digest()
        try:
            reply = await self._provider.send(request)
        except Failure as failure:
            if failure.status is None and self._known_digests:
                # No reply came, so the server may be restarting with another model.
                self._recheck_at = -math.inf
            raise
        if reply.reported_model:
            self._compare("name", self.expected_names, reply.reported_model, reply)
        self.expected_names = set()
        reply.model_digest = self._digest
        return reply

    async def _check_digest(self) -> None:
        loop = asyncio.get_running_loop()
        async with self._checking:
            if loop.time() < self._recheck_at:
                # Another request checked while this one waited for the lock.
                return
            try:
                self._digest = await self._provider.model_digest()
            except Failure as failure:
                # Many servers have no digest to give, but one that gave it before must again.
                if self._known_digests or failure.kind == "connection":
                    raise
            if self._digest:
                self._compare("digest", self._known_digests, self._digest)
                self._known_digests = {self._digest}
            self._recheck_at = loop.time() + RECHECK_S if self._known_digests else math.inf

    def _compare(self, what: str, known: set[str], found: str, reply: Reply | None = None) -> None:
        if known and found not in known:
            message = (
                f'the model "{self._provider.settings.model}" has changed on the server: the '
                f"stored responses came from the {what} {min(known)}, and it now reports {found}"
            )
            raise Failure("model_changed", message, billed=reply)
