"""What is sent, and what is stored of a reply."""

import json
import os
import random
import resource
import signal
import threading
import time
from pathlib import Path

import pytest
from command import irwh
from fetching import config_file, fetched, planned, started, stored
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import Answer, ScriptedServer, chat, error, generated

from irwh.config.schema import RunConfig
from irwh.fetch import supervisor
from irwh.providers import provider_for
from irwh.providers.base import Workload
from irwh.providers.bodies import parse_json
from irwh.providers.failures import Failure
from irwh.providers.request import Message, Request


def body_of(**settings):
    config = RunConfig(**{"dataset": "d", "provider": "openai-compatible", "model": "m"} | settings)
    request = Request("hash", "key", 0, (Message("user", "Hello"),), 5)
    return provider_for(config, Workload(100)).body(request)


def test_each_response_is_asked_for_once_and_item_by_item():
    with ScriptedServer() as server:
        settings = {"k_values": [0, 1, 2], "parallel_workers": 1}
        warehouse, run = planned(server, 5, **settings)
        assert fetched(warehouse, run).n_fresh == 15
        assert fetched(warehouse, run).fetch_ids == ()
        assert fetched(*planned(server, 6, **settings)).n_fresh == 3
    query = f"from trials join prompts using (prompt_hash) where run_id = '{run.run_id}'"
    wanted = stored(warehouse, f"{query} order by item_index, (k + item_index) % 3")
    assert [call.prompt for call in server.calls[:15]] == [row["prompt"] for row in wanted]
    assert set(server.asked.values()) == {1}


def test_the_mock_answers_with_the_gold_and_estimated_tokens():
    with ScriptedServer() as server:
        warehouse, run = planned(server, 3, provider="mock")
        fetched(warehouse, run)
    found = stored(warehouse, "from responses order by response_text")
    assert [row["response_text"] for row in found] == [f"Final answer: {n}" for n in (4, 5, 6)]
    assert {(row["is_usage_estimated"], row["cost"]) for row in found} == {(True, None)}
    assert not server.calls


def test_all_that_a_reply_reports_is_stored(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "key-1")
    usage = {
        "completion_tokens_details": {"reasoning_tokens": 7},
        "prompt_tokens_details": {"cached_tokens": 20},
        "cost": 0.25,
        "is_byok": True,
        "cost_details": {"upstream_inference_cost": 0.5},
    }
    hosts = [{"provider": "A", "selected": False}, {"provider": "B", "selected": True}]
    answer = chat(
        usage=usage,
        message={"reasoning": "Hmm."},
        model="scripted-0601",
        openrouter_metadata={"endpoints": {"available": hosts}},
    )
    with ScriptedServer(lambda call: answer) as server:
        warehouse, run = planned(server, 1, provider="openrouter")
        assert fetched(warehouse, run).spent == 0.75
    [row] = stored(warehouse, "from responses")
    assert json.loads(row["raw_usage"]) == answer.body["usage"]
    expected = {
        "reasoning_text": "Hmm.",
        "reported_model": "scripted-0601",
        "upstream_provider": "B",
        "reasoning_tokens": 7,
        "cached_tokens": 20,
        "total_tokens": 60,
        "is_usage_estimated": False,
        "cost_source": "reported",
    }
    assert {name: row[name] for name in expected} == expected
    [call] = server.calls
    assert call.body["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert call.headers["x-openrouter-cache"] == "false"
    assert call.headers["authorization"] == "Bearer key-1"


@pytest.mark.parametrize(
    ("usage", "counts"),
    [
        ({"total_tokens": 155}, (50, 105, False)),
        ({"completion_tokens": None}, (50, 4, True)),
        ({"completion_tokens": "many"}, (50, 4, True)),
    ],
)
def test_only_missing_counts_are_estimated(usage, counts):
    with ScriptedServer(lambda call: chat(usage=usage)) as server:
        warehouse, run = planned(server, 1)
        fetched(warehouse, run)
    [row] = stored(warehouse, "from responses")
    assert (row["prompt_tokens"], row["completion_tokens"], row["is_usage_estimated"]) == counts
    assert row["reasoning_tokens"] is row["cost"] is None


def test_any_text_can_be_stored():
    texts = ["nul \0 here", "lone \ud83d half", "pair \U0001f600", "x" * 20_000_000]
    broken = Answer(json.dumps(chat("bad @ byte").body).encode().replace(b"@", b"\xff"))
    with ScriptedServer(lambda call: [*map(chat, texts), broken][call.number]) as server:
        warehouse, run = planned(server, 5)
        fetched(warehouse, run)
    found = {row["response_text"] for row in stored(warehouse, "from responses")}
    assert found == {texts[0], "lone \ufffd half", texts[2], texts[3], "bad \ufffd byte"}


_KEYS = "choices message content usage error code done response cost total_tokens finish_reason"
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(_KEYS.split()), inner),
)


@pytest.mark.parametrize("name", ["ollama", "openrouter"])
@given(body=_JSON, field=st.sampled_from(["usage", "choices", "openrouter_metadata", "model"]))
def test_any_json_is_a_reply_or_a_failure(name, body, field):
    provider = provider_for(RunConfig(dataset="d", provider=name, model="m"))
    for shape in (body, chat().body | generated().body | {field: body}):
        try:
            assert isinstance(
                provider.read_reply(parse_json(json.dumps(shape).encode())).response_text, str
            )
        except Failure as failure:
            assert failure.message


def test_each_api_gets_the_parameters_that_it_takes():
    message = {"messages": [{"role": "user", "content": "Hello"}]}
    assert body_of(model="o3", reasoning={"effort": "low"}) == message | {
        "model": "o3",
        "max_completion_tokens": 2048,
        "reasoning_effort": "low",
    }
    local = {"api_base_url": "http://localhost:1/v1", "temperature": None, "top_k": 5}
    assert body_of(**local, extra_body={"top_p": 0.5}) == message | {
        "model": "m",
        "max_tokens": 2048,
        "top_k": 5,
        "top_p": 0.5,
    }
    assert "plugins" in body_of(api_base_url="https://openrouter.ai/api/v1")
    assert body_of(
        provider="ollama", reasoning={"enabled": False}, extra_body={"num_ctx": 999}
    ) == {
        "model": "m",
        "prompt": "Hello",
        "stream": False,
        "truncate": False,
        "shift": False,
        "think": False,
        "options": {"temperature": 0, "num_predict": 2048, "num_ctx": 999},
    }


def test_the_token_cap_is_renamed_if_the_server_asks():
    refusal = error(400, "Unsupported parameter: use 'max_completion_tokens'", param="max_tokens")
    with ScriptedServer(lambda call: refusal if "max_tokens" in call.body else chat()) as server:
        assert fetched(*planned(server, 10)).n_fresh == 10
    assert server.calls[-1].body["max_completion_tokens"] == 2048


def test_ollama_gets_one_context_that_fits_the_longest_prompt():
    with ScriptedServer(lambda call: generated()) as server:
        fetched(*planned(server, 2, provider="ollama", k_values=[0, 200], max_tokens=3000))
    [context] = {call.body["options"]["num_ctx"] for call in server.calls}
    assert context >= max(len(call.prompt) for call in server.calls) + 3000 > 8192


def test_a_prompt_that_ollamas_chat_api_cut_is_not_stored():
    cut = chat(usage={"prompt_tokens": 4096}, system_fingerprint="fp_ollama")
    with ScriptedServer(lambda call: cut) as server:
        warehouse, run = planned(server, 1, k_values=[200])
        assert fetched(warehouse, run).n_fresh == 0
    assert stored(warehouse, "select kind from failures") == [{"kind": "too_long"}]


@pytest.mark.parametrize("provider", ["ollama", "openai-compatible"])
def test_each_repeat_is_sent_its_recorded_seed(provider):
    with ScriptedServer(lambda call: generated() if provider == "ollama" else chat()) as server:
        warehouse, run = planned(server, 1, provider=provider, repeats=3, sampling_seed=7)
        fetched(warehouse, run)
    sent = {call.body.get("options", call.body)["seed"] for call in server.calls}
    assert sent == {row["sampling_seed"] for row in stored(warehouse, "from trials")}
    assert len(sent) == 3


@pytest.mark.parametrize(
    ("provider", "page", "listing"),
    [
        ("ollama", "tags", lambda n: {"models": [{"name": "scripted:latest", "digest": f"d{n}"}]}),
        ("openai-compatible", "models", lambda n: {"data": [{"id": "a", "meta": {"size": n}}]}),
    ],
)
def test_other_weights_stop_a_top_up_with_nothing_sent(provider, page, listing):
    with ScriptedServer(lambda call: generated() if provider == "ollama" else chat()) as server:
        server.pages[page] = listing(1)
        fetched(*planned(server, 2, provider=provider))
        assert fetched(*planned(server, 3, provider=provider)).n_fresh == 1
        server.pages[page] = listing(2)
        assert "fetch_tag" in fetched(*planned(server, 9, provider=provider)).stop_reason
        assert len(server.calls) == 3
        assert fetched(*planned(server, 9, provider=provider, fetch_tag="new")).n_fresh == 9


def test_another_reported_model_stops_a_top_up_with_nothing_stored():
    with ScriptedServer(lambda call: chat(model="old" if call.number < 2 else "new")) as server:
        fetched(*planned(server, 2))
        outcome = fetched(*planned(server, 9))
    assert (outcome.n_fresh, len(server.calls)) == (0, 3)
    assert "fetch_tag" in outcome.stop_reason


def test_parallel_workers_requests_are_in_flight_at_once():
    with ScriptedServer(lambda call: chat(until=lambda: server.peak >= 6)) as server:
        assert fetched(*planned(server, 30, parallel_workers=6)).n_fresh == 30
    assert server.peak == 6


def test_the_configs_rate_limit_applies():
    with ScriptedServer() as server:
        warehouse, run = planned(server, 3, requests_per_minute=300)
        began = time.monotonic()
        assert fetched(warehouse, run).n_fresh == 3
    # A lower bound only, which no load can break.
    assert all(call.at - began >= 0.2 * call.number for call in server.calls)


def test_a_fetch_leaves_the_process_as_it_was():
    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return handlers, dict(os.environ), random.getstate(), resource.getrlimit(files)

    files = resource.RLIMIT_NOFILE
    limits = resource.getrlimit(files)
    Path(".env").write_text("INSIGHTS_API_KEY=key-1\n")
    resource.setrlimit(files, (256, limits[1]))
    try:
        with ScriptedServer(lambda call: chat() if call.number else error(500)) as server:
            warehouse, run = planned(server, 2)
            before = state()
            assert fetched(warehouse, run).n_fresh == 2
        assert state() == before
    finally:
        resource.setrlimit(files, limits)


@pytest.mark.parametrize("is_shown", [True, False])
def test_progress_and_interim_tables_go_to_stderr(is_shown, monkeypatch, capsys):
    monkeypatch.setattr(supervisor, "INTERIM_SHARE", float("inf"))
    is_made = threading.Event()

    def table():
        is_made.set()
        return "TABLE"

    def script(call):
        return chat(until=is_made.is_set if is_shown and call.number == 4 else None)

    with ScriptedServer(script) as server:
        settings = {"parallel_workers": 1, "progress_summary_interval": 4}
        fetched(*planned(server, 7, show_progress=is_shown, **settings), interim=table)
    out, err = capsys.readouterr()
    assert (out, err.count("TABLE"), "7/7" in err, bool(err)) == ("", is_shown, is_shown, is_shown)


def test_a_finished_run_needs_no_key_and_no_http_library(monkeypatch):
    with ScriptedServer() as server:
        config = config_file(server, 2, api_key_env="LAB_KEY")
        assert "LAB_KEY" in irwh("--config", config, code=2).stderr
        assert not Path("warehouse").exists()
        monkeypatch.setenv("LAB_KEY", "key-1")
        irwh("--config", config)
        monkeypatch.delenv("LAB_KEY")
        monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
        assert "aiohttp" not in started("--config", config).communicate()[1]
    assert len(server.calls) == 2
