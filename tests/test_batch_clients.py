"""The official clients accept the scripted batch server, and their types accept our requests."""

from collections.abc import Iterator

import anthropic
import openai
import pytest
from anthropic.types.messages.batch_create_params import Request
from batch_server import CANCELLED, EXPIRED, BatchServer, Error
from fetching import planned
from openai.types import BatchCreateParams
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from irwh.api.fetching import fetch_each
from irwh.providers.price_lists import PriceLists

DIALOGUE = [{"system": "{i}"}, {"user": "{q}"}, {"assistant": "{i}"}, {"user": "{q}"}]
STRICT = {"_strict_response_validation": True, "max_retries": 0}


def unrolled(given):
    """Pydantic checks the entries of an `Iterable` only when they are read."""
    if isinstance(given, dict):
        return {name: unrolled(each) for name, each in given.items()}
    return list(map(unrolled, given)) if isinstance(given, list | Iterator) else given


def assert_fits(kind, given):
    """Keys that the type lacks are dropped by validation, so they make the two differ."""
    adapter = TypeAdapter(kind)
    assert unrolled(adapter.validate_python(given)) == given


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    with BatchServer() as running:
        yield running


def batch_from_irwh(server, **settings):
    """One of four dialogues. In later batches, they get each kind of result."""
    warehouse, run = planned(server, 4, batch=True, experiments={"1": DIALOGUE}, **settings)
    assert fetch_each(warehouse, [run], PriceLists())[run.run_id].n_fresh == 4
    results = iter(["Done", Error(400), EXPIRED, CANCELLED] * 2)
    server.script, server.page_size = lambda prompt, attempt: next(results), 1
    return server.batches["batch_0"]


def test_openai(server):
    ours = batch_from_irwh(server, sampling_seed=1, reasoning={"effort": "low"})
    assert_fits(BatchCreateParams, ours.created_with)
    for entry in ours.entries:
        assert_fits(CompletionCreateParamsNonStreaming, entry["body"])
    roles = [message["role"] for message in entry["body"]["messages"]]
    assert roles == ["system", "user", "assistant", "user"]

    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="key", **STRICT)
    content = b"".join(server.files[ours.created_with["input_file_id"]])
    file = client.files.create(file=("a.jsonl", content), purpose="batch")
    assert client.files.retrieve(file.id).bytes == len(content)
    arguments = ours.created_with | {"input_file_id": file.id}
    batch = client.batches.retrieve(client.batches.create(**arguments).id)
    assert server.batches[batch.id].entries == ours.entries
    assert (batch.status, batch.request_counts.completed) == ("expired", 1)
    line = client.files.content(batch.output_file_id).json()
    assert ChatCompletion(**line["response"]["body"]).choices[0].message.content == "Done"
    assert len(client.files.content(batch.error_file_id).text.splitlines()) == 3
    assert client.batches.cancel(client.batches.create(**arguments).id).status == "cancelling"
    assert [each.id for each in client.batches.list()] == ["batch_2", "batch_1", "batch_0"]


def test_anthropic(server):
    ours = batch_from_irwh(server, provider="anthropic", reasoning={"effort": "low"})
    for entry in ours.entries:
        assert_fits(Request, entry)
        assert len(entry["custom_id"]) <= 64
    assert entry["params"]["system"]
    assert [turn["role"] for turn in entry["params"]["messages"]] == ["user", "assistant", "user"]

    sent = server.headers[server.steps.index("create")]
    batches = anthropic.Anthropic(base_url=server.url, api_key="key", **STRICT).messages.batches
    batch = batches.create(requests=ours.entries)
    assert sent["content-type"] == server.headers[-1]["content-type"]
    assert (sent["x-api-key"], sent["anthropic-version"]) == ("key", "2023-06-01")
    assert batches.retrieve(batch.id).processing_status == "ended"
    results = [line.result for line in batches.results(batch.id)]
    assert [each.type for each in results] == ["succeeded", "errored", "expired", "canceled"]
    assert results[0].message.content[0].text == "Done"
    assert results[1].error.error.type == "invalid_request_error"
    assert batches.cancel(batches.create(requests=ours.entries).id).processing_status == "canceling"
    assert [each.id for each in batches.list()] == ["batch_2", "batch_1", "batch_0"]
