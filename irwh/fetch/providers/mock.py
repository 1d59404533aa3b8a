"""The mock: it answers with the gold, offline."""

from typing import TYPE_CHECKING, Any

from irwh.fetch.providers.base import Body, Provider
from irwh.fetch.replies import Reply
from irwh.fetch.work import Request

if TYPE_CHECKING:
    from irwh.fetch.http import Http


class Mock(Provider):
    holds_weights = False

    def body(self, request: Request) -> Body:
        return {"answer": request.text}

    def parse(self, body: Any) -> Reply:
        return Reply(f"Final answer: {body['answer']}", None, "stop", self.config.model)

    async def send(self, http: "Http", request: Request) -> Reply:
        return self.parse(self.body(request))
