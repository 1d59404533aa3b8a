"""Streams, batches, judges and keys where they meet."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from batch_server import BatchServer, Error
from command import irwh, query, write_jsonl
from fetching import config_file
from scripted_server import Answer, ScriptedServer, chat, error, generated
from test_streaming import exchange, modes

from irwh.config.schema import RunConfig
from irwh.providers import provider_for
from irwh.providers.base import Workload
from irwh.store.files import file_sha256

SECRET = "s3cr3t-in-the-query"
PRICES = {"input_per_million": 1, "output_per_million": 10}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", "sk-0123456789abcdef")


@pytest.mark.parametrize("status", [400, 403, 405, 422, 501])
@pytest.mark.parametrize("field", ["stream", "stream_options"])
def test_a_refusal_to_stream_needs_no_words(status, field):
    counted = Answer(chat().body, is_streamable=False)
    replies, calls, _ = exchange(
        lambda call: Answer(b"", status) if call.body.get(field) else counted, 2
    )
    assert [reply.response_text for reply in replies] == ["Final answer: 4"] * 2
    then = ["plain", "plain"] if field == "stream" else ["bare"]
    assert modes(calls) == ["usage", "bare", *then]


def test_ollama_is_asked_plainly_after_a_bare_refusal():
    replies, calls, _ = exchange(
        lambda call: Answer(b"", 400) if call.body["stream"] else generated(), 2, provider="ollama"
    )
    assert (modes(calls), replies[0].finish_reason) == (["bare", "plain", "plain"], "stop")


def test_a_server_that_crashes_on_streams_is_told_from_one_that_was_down():
    _, calls, notices = exchange(lambda call: error(500) if call.body.get("stream") else chat(), 6)
    assert (modes(calls), len(notices)) == (["usage", "usage", "plain", "usage"] + ["plain"] * 2, 1)
    _, calls, notices = exchange(lambda call: error(500) if call.number < 2 else chat(), 5)
    assert (modes(calls), notices) == (["usage", "usage", "plain", "usage", "usage"], [])


def test_a_bad_prompt_keeps_its_own_error_and_streaming_goes_on():
    def script(call):
        if not call.body.get("stream"):
            return error(400, "Requests must have stream=true", param="max_tokens")
        return chat() if call.number == 3 else error(400, "Bad prompt")

    [first, _, last], calls, notices = exchange(script, 3)
    assert (first.message, last.message, notices) == ("Bad prompt", "Bad prompt", [])
    assert modes(calls) == ["usage", "bare", "plain", "usage", "usage"]


@pytest.mark.parametrize(("reasoning", "n"), [({"max_tokens": 64}, 1), ({"effort": "low"}, 0)])
def test_ollama_says_that_it_takes_no_reasoning_budget(reasoning, n):
    notices = []
    config = RunConfig(dataset="d", provider="ollama", model="m", reasoning=reasoning)
    provider_for(config, Workload(notice=notices.append)).check_ready()
    assert ['no setting for "max_tokens"' in each for each in notices] == [True] * n


def batched(server, **settings):
    url = f"{server.url}/v1?code={SECRET}"
    return config_file(server, 2, api_base_url=url, batch=True, experiment_name="sums", **settings)


def test_a_batch_stores_no_secret_from_its_errors_and_gives_each_notice_once():
    with BatchServer(lambda *_: Error(400, f"Bad /v1?code={SECRET}, so {SECRET}")) as server:
        config = batched(server, reasoning={"max_tokens": 5}, prices=PRICES, max_cost=1)
        done = irwh("run", "--config", config, code=3)
    assert query("select distinct message from failures") == [
        {"message": "Bad /v1?code=REDACTED so [key]"}
    ]
    for notice in ('no setting for "max_tokens"', "starts a new count"):
        assert done.stderr.count(notice) == 1


def test_a_batch_is_not_released_through_a_url_that_lacks_its_query():
    with BatchServer() as server:
        server.before = lambda step: Error(401) if step == "poll" else None
        irwh("run", "--config", batched(server), code=3)
        server.before = lambda step: Error(404)
        assert "--config FILE" in irwh("batch", "release", "sums", code=2).stderr
    assert query("select count(*) as n from batched") == [{"n": 2}]


def test_batch_files_say_when_reasoning_came_back_and_hide_a_quoted_query():
    with BatchServer() as server:
        config = config_file(server, 2, reasoning={"enabled": False})
    irwh("plan", "--config", config)
    irwh("batch", "write", "--config", config, "--out", "requests")
    [file] = Path("requests").iterdir()
    first, second = (json.loads(line)["custom_id"] for line in file.read_text().splitlines())
    thought = chat(message={"reasoning": "Hm."}).body
    lines = [
        {"custom_id": first, "response": {"status_code": 200, "body": thought}},
        {"custom_id": second, "error": {"message": f"Cannot POST /v1?code={SECRET}"}},
    ]
    done = irwh("batch", "read", write_jsonl("answers.jsonl", lines), code=3)
    assert "a reply came with reasoning" in done.stderr
    assert SECRET not in done.stdout + str(query("select message from failures"))


def test_verify_names_a_label_that_the_judges_reply_does_not_give():
    books = [{"question": f"Who wrote {n}?", "answer": "Twain", "skill_text": "Hm."} for n in "AB"]
    settings = {"data_path": write_jsonl("books.jsonl", books), "experiment_name": "books"}
    replies = {"wise": chat("Final answer: correct"), "scripted": chat("Samuel Clemens did.")}
    with ScriptedServer(lambda call: replies[call.body["model"]]) as server:
        irwh("run", "--config", config_file(server, 2, judge="wise", **settings))
    irwh("export", "bundle", "books", "--bundle", "--no-views")
    file, index = Path("bundle/labels.parquet"), Path("bundle/export.json")
    labels = pq.read_table(file)

    def verified_with(column, values):
        before, place = file_sha256(file), labels.schema.get_field_index(column)
        pq.write_table(labels.set_column(place, column, pa.array(values)), file)
        index.write_text(index.read_text().replace(before, file_sha256(file)))
        done = irwh("verify", "--warehouse", "bundle", code=None)
        return " ".join((done.stdout + done.stderr).split())

    asked = labels["judge_prompt_hash"].to_pylist()
    assert "take 1 label on trust" in verified_with("judge_prompt_hash", [asked[0], "unknown"])
    said = verified_with("is_correct", [False, True])
    assert said.count("In labels.parquet") == 1
    assert f'{labels["case_hash"][0]} by "wise" is incorrect, and that judge\'s reply gives' in said
