"""Anthropic's Message Batches API."""

from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path

from irwh.providers.batch_api import (
    CANCELLED,
    EXPIRED,
    BatchApi,
    BatchState,
    Search,
    required_list,
    required_text,
)
from irwh.providers.bodies import Body, as_count, as_object
from irwh.providers.failures import Failure
from irwh.providers.replies import Reply
from irwh.providers.request import Request

_KIND_BY_RESULT = {"expired": EXPIRED, "canceled": CANCELLED}
# A result has no status. These are the ones that its error would have had if sent directly.
_STATUS_BY_ERROR = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}
PAGE_SIZE = 100


class AnthropicBatches(BatchApi):
    max_requests = 100_000
    max_bytes = 256_000_000
    path = "/messages/batches"
    opening, separator, closing = b'{"requests":[', b",", b"]}"

    def entry(self, custom_id: str, request: Request) -> Body:
        return {"custom_id": custom_id, "params": self.provider.body(request)}

    def is_success(self, line: Body) -> bool:
        return as_object(line.get("result")).get("type") == "succeeded"

    def reply(self, line: Body) -> Reply:
        result = as_object(line.get("result"))
        if self.is_success(line):
            return self.provider.read_reply(result.get("message"))
        if kind := _KIND_BY_RESULT.get(str(result.get("type"))):
            raise Failure(kind, f"the batch ended as {result['type']} before it ran this")
        error = result.get("error")
        error_type = str(as_object(as_object(error).get("error")).get("type"))
        failure = self.provider.read_error(_STATUS_BY_ERROR.get(error_type, 500), error)
        failure.status = None
        raise failure

    def prepare(self, file: Path, fetch_id: str) -> Body:
        """A batch has no name of ours, so note the newest one: ours will be newer."""
        newest = next(self._newest_first(1), None)
        return {"newest": newest and {name: newest.get(name) for name in ("id", "created_at")}}

    def create(self, file: Path, fetch_id: str, clue: Body) -> str:
        return required_text(self.http.post(self.path, file), "id")

    def search(self, clue: Body, n_requests: int, others: Collection[str]) -> Search:
        """Every newer batch of the same size is a candidate. Only the service's clock is used."""
        newest, candidates = clue["newest"], []
        if newest:
            # A key of another workspace sees neither that batch nor ours.
            self.http.get(self.batch_path(newest["id"]))
        for batch in self._newest_first(PAGE_SIZE):
            if newest and _created_at(batch) < _created_at(newest):
                break
            counts = as_object(batch.get("request_counts")).values()
            is_new = batch["id"] not in others and not (newest and batch["id"] == newest["id"])
            if is_new and sum(as_count(count) or 0 for count in counts) == n_requests:
                candidates.append(batch["id"])
        return Search(candidates=tuple(candidates))

    def state(self, batch_id: str) -> BatchState:
        batch = self.http.get(self.batch_path(batch_id))
        status = required_text(batch, "processing_status")
        return BatchState(
            batch_id,
            status,
            has_ended=status == "ended",
            n_succeeded=as_count(as_object(batch.get("request_counts")).get("succeeded")) or 0,
            # Not `results_url`, which could take the key to another host.
            result_paths=(f"{self.batch_path(batch_id)}/results",),
        )

    def _newest_first(self, page_size: int) -> Iterator[Body]:
        after_id = None
        while True:
            page = self.http.get(self.path, limit=page_size, after_id=after_id)
            for batch in required_list(page):
                after_id = required_text(batch, "id")
                yield batch
            if not (page.get("has_more") and page["data"]):
                return


def _created_at(batch: Body) -> float:
    try:
        return datetime.fromisoformat(required_text(batch, "created_at")).timestamp()
    except ValueError as error:
        raise Failure("cut_off", f"a batch has no valid time: {error}", 200) from None
