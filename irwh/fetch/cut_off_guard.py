"""Stopping a run whose replies are mostly cut off, as more of them would give no verdict."""

from collections.abc import Callable
from math import sqrt

from irwh.fetch.sender import Send
from irwh.plan.runs import Run
from irwh.providers import CUT_OFF_REASONS
from irwh.providers.loops import REPEAT_LIMIT
from irwh.providers.replies import Reply
from irwh.providers.request import Request
from irwh.store.db import Connection

MIN_REPLIES = 20


class CutOffGuard:
    """Counts the run's stored replies too, so that running it again unchanged costs nothing."""

    def __init__(self, db: Connection, run: Run) -> None:
        self._config = run.config
        self._is_job = run.purpose is not None
        self._n_replies = self._n_cut_off = self._n_loops = 0
        self.stop_reason: str | None = None
        query = (
            "select finish_reason, completion_tokens, count(*) from stored.responses "
            "semi join (from wanted_requests where run_id = ?) "
            "using (prompt_hash, model_key, repeat_idx) group by all"
        )
        for finish_reason, n_tokens, count in db.execute(query, [run.run_id]).fetchall():
            self._count(finish_reason, n_tokens, count)
        self._check()

    def watching(self, send: Send, stop: Callable[[], None]) -> Send:
        """`send`, which calls `stop` once there is a `stop_reason`."""

        async def watched(request: Request) -> Reply:
            reply = await send(request)
            self._count(reply.finish_reason, reply.completion_tokens, 1)
            self._check()
            if self.stop_reason:
                stop()
            return reply

        return watched

    def _count(self, finish_reason: str | None, n_tokens: int | None, count: int) -> None:
        self._n_replies += count
        is_at_cap = finish_reason is None and (n_tokens or 0) >= self._config.max_tokens
        if is_at_cap or finish_reason in CUT_OFF_REASONS:
            self._n_cut_off += count
        if finish_reason == REPEAT_LIMIT:
            self._n_loops += count

    def _check(self) -> None:
        n, n_cut_off = self._n_replies, self._n_cut_off
        # Two standard deviations above a half, so that an unlucky start stops no run.
        is_most = n >= MIN_REPLIES and n_cut_off > n / 2 + sqrt(n)
        if is_most and self._config.truncated_replies == "unknown":
            if self._n_loops > n_cut_off / 2:
                why = "by the server, as the model repeated one token. Raise temperature"
                keep = "to count a loop as a wrong answer"
            else:
                why = f"at max_tokens: {self._config.max_tokens}. Raise max_tokens"
                keep = "if that budget is part of the question"
            advice = "" if self._is_job else f" or, {keep}, set truncated_replies: wrong"
            self.stop_reason = (
                f"{n_cut_off:,} of the first {n:,} replies were cut off {why}{advice}."
            )
