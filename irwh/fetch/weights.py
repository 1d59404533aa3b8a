"""Keeping responses from other weights out of a model's responses."""

import asyncio
import time
from typing import TYPE_CHECKING

from irwh.fetch.failures import Failure
from irwh.fetch.providers.base import Provider
from irwh.fetch.replies import Reply
from irwh.fetch.work import Request
from irwh.store.db import Connection

if TYPE_CHECKING:
    from irwh.fetch.http import Http

RECHECK_S = 5.0


class Weights:
    """Sends to a server of the user's own, as long as it holds the model that answered before."""

    def __init__(self, db: Connection, model_key: str, provider: Provider) -> None:
        self._provider = provider
        query = "select distinct model_digest, reported_model from responses where model_key = ?"
        stored = db.execute(query, [model_key]).fetchall()
        self._digests = {digest for digest, _ in stored if digest}
        # The names that the first reply is held against.
        self.names = {name for _, name in stored if name}
        self._digest: str | None = None
        self._due_at = 0.0
        self._asking = asyncio.Lock()

    async def send(self, http: "Http", request: Request) -> Reply:
        if time.monotonic() >= self._due_at:
            await self._check_digest(http)
        try:
            reply = await self._provider.send(http, request)
        except Failure as failure:
            if failure.status is None and self._digests:
                # The server may be restarting, with another model.
                self._due_at = 0.0
            raise
        if reply.reported_model:
            self._compare("name", self.names, reply.reported_model, reply)
        self.names = set()
        reply.model_digest = self._digest
        return reply

    async def _check_digest(self, http: "Http") -> None:
        async with self._asking:
            if time.monotonic() < self._due_at:
                return
            try:
                self._digest = await self._provider.digest(http)
            except Failure as failure:
                # A server that told its digest before must do so again.
                if self._digests or failure.kind == "connection":
                    raise
            if self._digest:
                self._compare("digest", self._digests, self._digest)
                self._digests = {self._digest}
            self._due_at = time.monotonic() + RECHECK_S if self._digests else float("inf")

    def _compare(self, what: str, known: set[str], now: str, reply: Reply | None = None) -> None:
        if known and now not in known:
            message = (
                f'the server holds other weights for "{self._provider.config.model}": the stored '
                f"responses came from the {what} {min(known)}, and it now reports {now}"
            )
            raise Failure("model_changed", message, billed=reply)
