"""A provider is one file and one registration."""

import re
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import pytest
from command import REPO, files_under
from fetching import settings_for, stored
from scripted_server import Answer, ScriptedServer

import irwh
from irwh import providers
from irwh.config.schema import RunConfig
from irwh.providers.bodies import as_count, as_object, as_text
from irwh.providers.error_rules import Rule, has_field
from irwh.providers.http_provider import HttpProvider
from irwh.providers.prices import Price
from irwh.providers.replies import Reply
from irwh.providers.request import Message, Request

KEY = "acme-0123456789abcdef"


class Acme(HttpProvider):
    name = "acme"
    aliases = ("acme-v1",)
    path = "/ask"
    key_variable = "ACME_API_KEY"
    headers: ClassVar = {"Acme-Version": "7"}
    cut_off_reasons = ("OUT_OF_ROOM",)
    error_rules = (Rule((418,), "rate_limit", has_field("busy")),)

    @classmethod
    def defaults(cls, model):
        return {"temperature": 0.9}

    def auth_headers(self, key):
        return {"X-Acme-Key": key}

    def body(self, request):
        return {"prompt": request.messages[0].content, "heat": self.settings.temperature}

    def parse(self, body):
        said = as_object(as_object(body).get("said"))
        return Reply(
            as_text(said.get("words")) or "",
            finish_reason=as_text(said.get("why")),
            completion_tokens=as_count(said.get("n")),
        )

    def listed_price(self, lists):
        return Price(0, 0.001)


@pytest.fixture
def acme(monkeypatch):
    monkeypatch.setattr(providers, "PROVIDERS", (*providers.PROVIDERS, Acme))
    Path(".env").write_text(f"ACME_API_KEY={KEY}\n")


def test_a_new_provider_runs_with_its_own_url_key_errors_price_and_reply(
    acme, monkeypatch, warehouse
):
    def script(call):
        if call.number == 0:
            return Answer({"busy": True, "message": f"Later, {call.headers['x-acme-key']}"}, 418)
        if "What is 0 " in call.prompt:
            return Answer({"said": {"words": "", "why": "OUT_OF_ROOM", "n": 3}})
        return Answer({"said": {"words": "Final answer: 5", "why": "DONE", "n": 3}})

    with ScriptedServer(script) as server:
        monkeypatch.setattr(Acme, "base_url", f"{server.url}/acme", raising=False)
        config = settings_for(server, 2, provider="acme-v1", api_base_url=None, max_cost=10)
        assert irwh.run(config).exit_code == irwh.run(config).exit_code == 0
    assert len(server.calls) == 3
    for call in server.calls:
        assert (call.path, call.body["heat"]) == ("/acme/ask", 0.9)
        assert (call.headers["x-acme-key"], call.headers["acme-version"]) == (KEY, "7")
        assert "authorization" not in call.headers
    assert stored(
        warehouse, "select response_text, finish_reason, cost from responses order by 1"
    ) == [
        {"response_text": "", "finish_reason": "OUT_OF_ROOM", "cost": 0.003},
        {"response_text": "Final answer: 5", "finish_reason": "DONE", "cost": 0.003},
    ]
    assert stored(warehouse, "select kind, message from failures") == [
        {"kind": "rate_limit", "message": "Later, [key]"}
    ]
    assert KEY not in str(files_under("warehouse"))


def test_a_new_providers_key_goes_to_no_other_host(acme, monkeypatch):
    monkeypatch.setattr(Acme, "base_url", "https://acme.example", raising=False)
    config = RunConfig(dataset="d", provider="acme", model="m", api_base_url="https://b.example")
    with pytest.raises(irwh.InputError, match="ACME_API_KEY is not sent to b"):
        providers.provider_for(config).check_ready()


def test_no_code_that_sends_or_hashes_names_a_provider():
    names = {name for each in providers.PROVIDERS for name in (each.name, *each.aliases)}
    quoted = re.compile(f"[\"']({'|'.join(names)})[\"']")
    files = [*(REPO / "irwh/fetch").glob("*.py")]
    files += [REPO / f"irwh/config/{name}.py" for name in ("identity", "schema", "spellings")]
    assert [file.name for file in files if quoted.search(file.read_text("utf-8"))] == []


def test_the_cut_off_reasons_are_those_of_every_provider():
    assert {"length", "model_context_window_exceeded"} <= set(providers.CUT_OFF_REASONS)


def test_no_message_is_dropped():
    messages = (Message("system", "Be brief."), Message("user", "Hello"))
    request = Request("hash", "key", 0, messages, 14)

    def body(name):
        return providers.provider_for(RunConfig(dataset="d", provider=name, model="m")).body(
            request
        )

    for name in ("openrouter", "ollama"):
        assert body(name)["messages"] == [message._asdict() for message in messages]


def test_providers_import_nothing_heavy_until_something_is_sent():
    script = """
import sys
from irwh.config.schema import RunConfig
from irwh.providers import provider_for, provider_names
for name in provider_names():
    local = {"api_base_url": "http://localhost:1", "api_key_env": "PATH"}
    provider_for(RunConfig(dataset="d", provider=name, model="m", **local)).check_ready()
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "irwh.providers.openrouter" in loaded
    assert not {"aiohttp", "requests", "pyarrow", "duckdb"} & set(loaded)
