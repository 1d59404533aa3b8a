"""The mock: it answers with the gold, offline."""

from typing import Any

from irwh.providers.base import Provider
from irwh.providers.replies import Reply
from irwh.providers.request import Request


class Mock(Provider):
    name = "mock"
    aliases = ("stub",)
    answers_with_gold = True

    @classmethod
    def defaults(cls, model: str) -> dict[str, Any]:
        return {"model": "mock"}

    async def send(self, request: Request) -> Reply:
        assert self.workload.gold_of, "the mock was made without gold answers"
        text = f"Final answer: {self.workload.gold_of(request)}"
        return Reply(text, finish_reason="stop", reported_model=self.settings.model)
