"""OpenAI's Batch API. vLLM's batch engine reads and writes the same files."""

from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from irwh.providers.batch_api import (
    CANCELLED,
    EXPIRED,
    QUEUE_FULL,
    BatchApi,
    BatchState,
    Search,
    required_list,
    required_text,
)
from irwh.providers.bodies import Body, as_count, as_object, as_objects, as_text
from irwh.providers.failures import Failure
from irwh.providers.replies import Reply
from irwh.providers.request import Request

_ENDED = ("completed", "failed", "expired", "cancelled")
_KIND_BY_CODE = {
    "batch_expired": EXPIRED,
    "batch_cancelled": CANCELLED,
    "token_limit_exceeded": QUEUE_FULL,
}
PAGE_SIZE = 100


class OpenAIBatches(BatchApi):
    max_requests = 50_000
    max_bytes = 200_000_000
    path = "/batches"

    def entry(self, custom_id: str, request: Request) -> Body:
        return {
            "custom_id": custom_id,
            "method": "POST",
            "url": self.provider.batch_url,
            "body": self.provider.body(request),
        }

    def is_success(self, line: Body) -> bool:
        return not line.get("error") and as_object(line.get("response")).get("status_code") == 200

    def reply(self, line: Body) -> Reply:
        response = as_object(line.get("response"))
        if self.is_success(line):
            return self.provider.read_reply(response.get("body"))
        status = as_count(response.get("status_code"))
        failure = self._failure(status or 200, line.get("error") or response.get("body"))
        failure.status = status
        raise failure

    def prepare(self, file: Path, fetch_id: str) -> Body:
        uploaded = self.http.upload("/files", file, f"irwh-{fetch_id}.jsonl", purpose="batch")
        return {"input_file_id": required_text(uploaded, "id")}

    def create(self, file: Path, fetch_id: str, clue: Body) -> str:
        body = {
            "input_file_id": clue["input_file_id"],
            "endpoint": self.provider.batch_url,
            "completion_window": "24h",
            "metadata": {"irwh_fetch_id": fetch_id},
        }
        try:
            return required_text(self.http.post(self.path, body), "id")
        except Failure as failure:
            # The service sometimes says this of a file that it has just accepted.
            if failure.status == 400 and "find file" in failure.message:
                failure.kind = "server_error"
            raise

    def search(self, clue: Body, n_requests: int, others: Collection[str]) -> Search:
        """Each batch has a file of its own. The list's order is not promised, so all is read."""
        after = None
        while True:
            page = self.http.get(self.path, limit=PAGE_SIZE, after=after)
            for batch in required_list(page):
                after = required_text(batch, "id")
                if batch.get("input_file_id") == clue["input_file_id"]:
                    return Search(after)
            if not (page.get("has_more") and page["data"]):
                break
        # A key of another project sees neither the batch nor its file.
        self.http.get(_file_path(clue["input_file_id"]))
        return Search()

    def state(self, batch_id: str) -> BatchState:
        batch = self.http.get(self.batch_path(batch_id))
        status = required_text(batch, "status")
        file_ids = (as_text(batch.get(name)) for name in ("output_file_id", "error_file_id"))
        return BatchState(
            batch_id,
            status,
            has_ended=status in _ENDED,
            n_succeeded=as_count(as_object(batch.get("request_counts")).get("completed")) or 0,
            result_paths=tuple(f"{_file_path(each)}/content" for each in file_ids if each),
            failure=self._batch_failure(status, batch),
        )

    def _batch_failure(self, status: str, batch: Body) -> Failure | None:
        if status == "failed":
            errors = as_objects(as_object(batch.get("errors")).get("data"))
            failure = self._failure(400, errors[0] if errors else "the batch failed")
            failure.status = None
            return failure
        kind = _KIND_BY_CODE.get(f"batch_{status}")
        return Failure(kind, f"the batch ended as {status} before it ran this") if kind else None

    def _failure(self, status: int, error: object) -> Failure:
        failure = self.provider.read_error(status, error)
        failure.kind = _KIND_BY_CODE.get(str(as_object(error).get("code")), failure.kind)
        return failure


def _file_path(file_id: str) -> str:
    return f"/files/{quote(file_id, safe='')}"
