"""Finding a batch whose id was never stored, or learning that it was never created."""

import time

import orjson

from irwh.lines import numbered_lines
from irwh.providers.batch_api import BatchApi, BatchState, required_text
from irwh.providers.bodies import parse_json
from irwh.providers.failures import Failure
from irwh.store.db import Row, value
from irwh.store.store import Store

# A service may still be creating a batch after the request for it broke off. One that its list
# does not show after this long was not created.
SETTLE_S = 120.0


class BatchSearch:
    """A batch is taken for ours only on proof: its input file, or our id in its results."""

    def __init__(self, store: Store, api: BatchApi, batch: Row) -> None:
        """`batch` is a row of `open_batches`, whose sender is no longer creating it."""
        self._store, self._api, self._batch = store, api, batch
        self._settled_at = time.monotonic() + SETTLE_S
        self._is_list_final = False
        self._ruled_out: set[str] = set()
        self.candidates: set[str] = set()

    @property
    def was_never_created(self) -> bool:
        return self._is_list_final and not self.candidates

    def batch_id(self) -> str | None:
        """Look once more. None means not yet, unless `was_never_created`. Raises `Failure`."""
        with self._store.open([]) as session:
            query = "select list(batch_id) from stored.remote_batches where fetch_id != ?"
            self._ruled_out.update(value(session.db, query, [self._batch["fetch_id"]]) or ())
        if not self._is_list_final:
            is_settled = time.monotonic() >= self._settled_at
            clue = orjson.loads(self._batch["clue"])
            found = self._api.search(clue, self._batch["n_requests"], self._ruled_out)
            if found.batch_id:
                return found.batch_id
            self.candidates, self._is_list_final = set(found.candidates), is_settled
        for candidate in sorted(self.candidates - self._ruled_out):
            if (state := self._api.state(candidate)).has_ended:
                if self._is_ours(state):
                    return candidate
                self._ruled_out.add(candidate)
        self.candidates -= self._ruled_out
        return None

    def _is_ours(self, state: BatchState) -> bool:
        """Every request's id ends with its batch's `fetch_id`, so the first result tells."""
        with self._store.open([]) as session:
            file = session.space.new_file(".jsonl")
            self._api.http.download(state.result_paths[0], file, just_first_line=True)
            _, line = next(numbered_lines(file), (0, b""))
        try:
            first = parse_json(line)
        except ValueError:
            raise Failure("cut_off", f"the results of {state.batch_id} are not JSON") from None
        return required_text(first, "custom_id").endswith(f"-{self._batch['fetch_id']}")
