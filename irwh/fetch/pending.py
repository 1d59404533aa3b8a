"""The requests that a run has yet to send, in their order of sending."""

from collections.abc import Iterator, Sequence
from typing import Any

from irwh.errors import IrwhError
from irwh.fetch.stage import Stage
from irwh.plan.messages import messages_in_order
from irwh.plan.runs import Run
from irwh.providers import named_provider
from irwh.providers.request import Request
from irwh.resources import sql_file
from irwh.store.db import Connection, streamed, value
from irwh.store.texts import texts_in_order

_FETCH_ROWS = 2048


def runs_with_unsent(db: Connection, runs: Sequence[Run]) -> list[Run]:
    """Those that have a request with no response, which is in no batch file either."""
    unsent = set(value(db, "select list(distinct run_id) from unsent_requests") or ())
    return [run for run in runs if run.run_id in unsent]


class Pending:
    """The unsent requests as they are now. `db` must stay open while this is iterated."""

    def __init__(
        self, db: Connection, run: Run, stage: Stage | None = None, left_out: str | None = None
    ) -> None:
        """`left_out` names a table of requests that are not to be sent."""
        self._db, self._run = db, run
        self._golds: dict[tuple[str, int], str] = {}
        unsent = "unsent_requests"
        if left_out:
            unsent += f" anti join {left_out} using (prompt_hash, repeat_idx)"
        query = sql_file("fetch/queue").replace("{unsent}", unsent)
        self.size: int = value(
            db,
            f"create or replace table computed.queue as {query}",
            {
                "run_id": run.run_id,
                "model_key": run.model_key,
                "first_item": stage and stage.items.start,
                "end_item": stage and stage.items.stop,
                "ks": stage and stage.ks,
            },
        )

    def __iter__(self) -> Iterator[Request]:
        needs_golds = named_provider(self._run.config).answers_with_gold
        found: Iterator[Sequence[Any] | None]
        if needs_golds:
            # Such a provider reads no prompt, and loading them would only slow it down.
            problems = sql_file("fetch/queued_problems")
            found = texts_in_order(self._db, "problems", "answer", problems)
        else:
            found = messages_in_order(self._db, "from computed.queue")
        for (prompt_hash, repeat_idx, seed, n_chars), texts in zip(
            self._rows(), found, strict=True
        ):
            if texts is None:
                raise IrwhError(
                    f"Some prompts or problems of {self._run.run_id} were lost. Run its config "
                    "again, which makes them anew."
                )
            if needs_golds:
                self._golds[prompt_hash, repeat_idx] = str(texts[0])
            messages = () if needs_golds else tuple(texts)
            yield Request(prompt_hash, self._run.model_key, repeat_idx, messages, n_chars, seed)

    def take_gold(self, request: Request) -> str:
        """The gold answer to a request that was yielded. It is then dropped, to save memory."""
        return self._golds.pop((request.prompt_hash, request.repeat_idx))

    def prompt_sizes(self) -> list[int]:
        query = "select list(prompt_chars order by position) from computed.queue"
        return list(value(self._db, query) or ())

    def _rows(self) -> Iterator[tuple[str, int, int | None, int]]:
        query = "select prompt_hash, repeat_idx, sampling_seed, prompt_chars from computed.queue"
        with self._db.cursor() as cursor:
            yield from streamed(cursor.execute(query), _FETCH_ROWS)
