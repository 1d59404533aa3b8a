"""Streams over real HTTP: falling back, breaking, stalling, and Ollama's loops."""

import asyncio
import socket

import pytest
from fetching import fetched, planned, stored
from scripted_server import (
    Answer,
    ScriptedServer,
    chat,
    chatted,
    claude,
    error,
    generated,
    streamed,
)
from scripted_streams import DONE, chat_events, claude_events, event, line, ollama_events

from irwh.config.identity import model_key
from irwh.config.schema import RunConfig
from irwh.fetch.unknown_bill import is_bill_unknown
from irwh.providers import http, provider_for, stalls
from irwh.providers.base import Workload
from irwh.providers.failures import Failure
from irwh.providers.request import Message, Request

KEY = "sk-0123456789abcdef"
GREETING = (Message("user", "Hi"),)
CHAT, CLAUDE = chat_events(chat().body), claude_events(claude().body)
OLLAMA = ollama_events(generated().body)
LOOP = "So x = 1." + "0" * 31
LOOP_ERROR = {"error": "prediction aborted, token repeat limit reached"}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)


def config(url="http://localhost:1", provider="openai-compatible", **settings):
    urls = {"api_base_url": url, "ollama_url": url, "api_key_env": "TEST_KEY"}
    return RunConfig(dataset="d", provider=provider, model="m", **urls, **settings)


def exchange(script, n=1, messages=GREETING, **settings):
    """Sends `n` requests in turn. Gives their replies or failures, the calls, and the notices."""
    outcomes, notices = [], []

    async def send_all(provider):
        async with provider.connect():
            for index in range(n):
                try:
                    outcomes.append(await provider.send(Request("hash", "key", index, messages, 2)))
                except Failure as failure:
                    outcomes.append(failure)

    with ScriptedServer(script if callable(script) else lambda call: script) as server:
        workload = Workload(notice=notices.append)
        asyncio.run(send_all(provider_for(config(server.url, **settings), workload)))
    return outcomes, server.calls, notices


def outcome(answer, **settings):
    return exchange(answer, **settings)[0][0]


def modes(calls):
    def mode(body):
        return "usage" if "stream_options" in body else "bare" if body.get("stream") else "plain"

    return [mode(call.body) for call in calls]


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("openai-compatible", chat()),
        ("openrouter", chat(usage={"cost": 0.1})),
        ("anthropic", claude(thinking="Hm.")),
        ("ollama", generated()),
    ],
)
def test_streaming_is_the_default_and_changes_no_reply_or_key(provider, answer):
    [reply], [call], _ = exchange(answer, provider=provider)
    assert call.body["stream"] is True
    assert reply.completion_tokens == 10
    for off in ({"stream": False}, {"extra_body": {"stream": False}}):
        [plain], calls, _ = exchange(answer, provider=provider, **off)
        assert (plain, modes(calls)) == (reply, ["plain"])
    assert outcome(Answer(answer.body, is_streamable=False), provider=provider) == reply
    keys = {model_key(config(provider=provider, stream=each), "") for each in (True, False)}
    assert len(keys) == 1


def refusing(field, refusal):
    return lambda call: refusal if call.body.get(field) else chat()


@pytest.mark.parametrize(
    ("script", "sent"),
    [
        (
            refusing("stream", error(400, "Streaming is not supported")),
            ["usage", "plain", "plain", "plain"],
        ),
        (
            refusing("stream", error(400, "Verify your organization", param="stream")),
            ["usage", "plain", "plain", "plain"],
        ),
        (
            refusing("stream_options", Answer({"detail": [{"loc": ["stream_options"]}]}, 422)),
            ["usage", "bare", "plain", "plain"],
        ),
    ],
)
def test_a_server_that_refuses_is_asked_another_way(script, sent):
    replies, calls, notices = exchange(script, 3)
    assert [reply.response_text for reply in replies] == ["Final answer: 4"] * 3
    assert (modes(calls), len(notices), replies[-1].completion_tokens) == (sent, 1, 10)


def test_a_server_that_refuses_stream_options_but_counts_tokens_still_streams():
    refusal = error(422, "Extra inputs are not permitted: stream_options")
    replies, calls, notices = exchange(
        lambda call: refusal if "stream_options" in call.body else streamed(CHAT), 2
    )
    assert (modes(calls), notices) == (["usage", "bare", "bare"], [])
    assert [reply.completion_tokens for reply in replies] == [10, 10]


def test_an_error_that_quotes_a_prompt_about_a_stream_changes_nothing():
    refusal = error(400, "Flagged: a boat sails up a stream")
    outcomes, calls, _ = exchange(lambda call: refusal if call.number < 2 else chat(), 2)
    assert (outcomes[0].kind, modes(calls)) == ("filtered", ["usage", "plain", "usage"])


@pytest.mark.parametrize(
    ("plain", "sent"),
    [
        (chat(), ["usage", "plain", "plain"]),
        (chat(usage=None), ["usage", "plain", "usage"]),
        (
            error(400, "max_tokens > 4096 must have stream=true"),
            ["usage", "plain", "usage", "usage"],
        ),
    ],
)
def test_a_stream_without_usage_is_kept_and_plain_requests_are_tried(plain, sent):
    replies, calls, notices = exchange(
        lambda call: chat(usage=None) if call.body.get("stream") else plain, 3
    )
    assert [reply.response_text for reply in replies] == ["Final answer: 4"] * 3
    assert modes(calls) == sent
    assert "no token counts" in notices[0]


def test_a_server_whose_streams_have_no_finish_reason_is_asked_plainly():
    bad = streamed([*CHAT[:4], DONE])
    [failure, reply], _, _ = exchange(lambda call: bad if call.body.get("stream") else chat(), 2)
    assert (failure.kind, reply.finish_reason) == ("cut_off", "stop")


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
RUNNING_TOTAL = event({"choices": [], "usage": {"prompt_tokens": 50, "completion_tokens": 2}})


@pytest.mark.parametrize(
    ("provider", "answer", "kind"),
    [
        ("openrouter", streamed(CHAT[:4]), "cut_off"),
        ("openrouter", streamed(CHAT[:4], is_ended=False), "cut_off"),
        ("openrouter", streamed(CHAT[:-2], is_ended=False), "cut_off"),
        ("openrouter", streamed([*CHAT[:4], RUNNING_TOTAL, event(OVERLOADED)]), "server_error"),
        ("openrouter", streamed([*CHAT[:4], event({"error": {"code": 429}}), DONE]), "rate_limit"),
        ("anthropic", streamed(CLAUDE[:-2]), "cut_off"),
        ("anthropic", streamed([*CLAUDE[:5], event(OVERLOADED, "error")]), "server_error"),
        ("ollama", streamed(OLLAMA[:-1]), "cut_off"),
        ("ollama", streamed([*OLLAMA[:-1], line({"error": "runner stopped"})]), "server_error"),
    ],
)
def test_a_stream_that_breaks_or_has_an_error_is_an_unknown_bill(provider, answer, kind):
    failure = outcome(answer, provider=provider)
    assert (failure.kind, failure.billed, is_bill_unknown(failure, 0)) == (kind, None, True)


def test_an_error_with_its_usage_or_a_refusal_before_any_text_is_a_known_bill():
    ending = {"choices": [{"finish_reason": "error"}], "usage": {"cost": 0.2}} | OVERLOADED
    billed = outcome(streamed([*CHAT[:4], event(ending)]))
    refused = outcome(streamed([event({"error": {"code": 429}})]))
    assert (billed.billed.cost, refused.kind) == (0.2, "rate_limit")
    assert not is_bill_unknown(billed, 0) and not is_bill_unknown(refused, 0)


def test_a_connection_that_breaks_after_the_last_event_loses_nothing():
    assert outcome(streamed(CHAT, is_ended=False)) == outcome(chat())


def test_only_silence_after_the_first_text_is_a_stall(monkeypatch):
    monkeypatch.setattr(stalls, "CHECK_S", 0.001)
    monkeypatch.setattr(stalls, "STALL_S", 0.002)
    thinking = streamed([b"".join(CHAT[:2]), b"".join(CHAT[2:])], delay_s=0.03)
    assert outcome(thinking) == outcome(chat())

    def left_open(events):
        return Answer(raw=[b"".join(streamed(events, is_ended=False).raw)], delay_s=600)

    failure = outcome(left_open(CHAT[:4]))
    assert (failure.kind, "stalled" in failure.message) == ("timeout", True)
    assert outcome(left_open(CHAT)) == outcome(chat())


def test_the_size_limit_counts_the_text_and_not_its_envelopes(monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 100_000)
    assert outcome(chat("word" * 1000)).response_text == "word" * 1000
    assert outcome(chat("word" * 100_000)).kind == "too_large"
    assert outcome(streamed([b"data: " + b"x" * 200_000])).kind == "too_large"


def test_a_key_that_is_echoed_in_pieces_is_not_kept():
    assert outcome(chat(f"Your key is {KEY}.")).response_text == "Your key is [key]."


def test_connections_use_tcp_keep_alive(monkeypatch):
    make, options = http._keep_alive_socket, []

    def watched(address):
        made = make(address)
        options.append(made.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE))
        return made

    monkeypatch.setattr(http, "_keep_alive_socket", watched)
    outcome(chat())
    assert options and all(options)


@pytest.mark.parametrize("stream", [True, False])
def test_ollama_gets_turns_at_its_chat_endpoint(stream):
    turns = tuple(Message(role, role) for role in ("system", "user", "assistant", "user"))
    [reply], [call], _ = exchange(chatted(), messages=turns, provider="ollama", stream=stream)
    assert (call.path, call.body["messages"]) == ("/api/chat", [each._asdict() for each in turns])
    assert call.body["truncate"] is call.body["shift"] is False
    assert reply == outcome(generated(), provider="ollama")
    refused = outcome(chatted(), messages=turns, provider="ollama", extra_body={"raw": True})
    assert refused.kind == "refused_parameter"


def looping(text=LOOP):
    return {"model": "scripted", "response": text, "done": False}


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (Answer(looping()), LOOP),
        (Answer(looping(), is_streamable=False), LOOP),
        (Answer(looping("So" + " wait,\n" * 31)), "So" + " wait,\n" * 31),
        (Answer(looping("So" + "\n" * 31)), "So" + "\n" * 31),
        (streamed([*ollama_events(looping()), line(LOOP_ERROR)]), LOOP),
        (Answer(LOOP_ERROR, 500), ""),
    ],
)
def test_a_loop_that_ollama_stops_is_a_result(answer, text):
    reply = outcome(answer, provider="ollama")
    assert (reply.response_text, reply.finish_reason) == (text, "repeat_limit")


def test_a_run_stores_a_loop_once_and_retries_a_broken_stream_twice():
    def script(call):
        return Answer(looping()) if "What is 0 " in call.prompt else streamed(OLLAMA[:-1])

    with ScriptedServer(script) as server:
        warehouse, run = planned(server, 2, provider="ollama")
        fetched(warehouse, run)
    assert sorted(server.asked.values()) == [1, 3]
    assert stored(warehouse, "select finish_reason, is_usage_estimated from responses") == [
        {"finish_reason": "repeat_limit", "is_usage_estimated": True}
    ]
    assert stored(warehouse, "select distinct kind, is_bill_unknown from failures") == [
        {"kind": "cut_off", "is_bill_unknown": True}
    ]
