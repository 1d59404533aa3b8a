"""Anthropic's own API."""

from pathlib import Path

import pytest
from fetching import fetched, planned, stored
from scripted_server import ScriptedServer, claude, error

from irwh import InputError
from irwh.config.schema import RunConfig
from irwh.providers import provider_for
from irwh.providers.failures import Failure
from irwh.providers.request import Message, Request

KEY = "sk-ant-0123456789abcdef"


def provider(**settings):
    return provider_for(RunConfig(dataset="d", provider="anthropic", model="m", **settings))


def test_a_run_sends_the_key_and_stores_thinking_and_cached_tokens():
    Path(".env").write_text(f"ANTHROPIC_API_KEY={KEY}\n")
    usage = {
        "cache_read_input_tokens": 1000,
        "cache_creation_input_tokens": 200,
        "output_tokens_details": {"thinking_tokens": 6},
    }

    def script(call):
        if call.number == 0:
            return error(529, "Overloaded", type="overloaded_error")
        return claude(thinking="Count on.", usage=usage)

    with ScriptedServer(script) as server:
        warehouse, run = planned(server, 1, provider="anthropic", system_prompt="Be brief.")
        fetched(warehouse, run)
    call = server.calls[1]
    assert (call.path, call.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert call.body["system"] == [{"type": "text", "text": "Be brief."}]
    assert "temperature" not in call.body
    columns = "response_text, reasoning_text, prompt_tokens, cached_tokens, reasoning_tokens"
    [row] = stored(warehouse, f"select {columns}, attempts from responses")
    assert list(row.values()) == ["Final answer: 4", "Count on.", 1250, 1000, 6, 2]


def test_turns_keep_their_order():
    turns = (Message("user", "A"), Message("assistant", "B"), Message("user", "C"))
    body = provider().body(Request("hash", "key", 0, (Message("system", "S"), *turns), 4))
    assert body["messages"] == [turn._asdict() for turn in turns]


@pytest.mark.parametrize(
    ("reasoning", "sent"),
    [
        (None, {}),
        ({"enabled": False}, {"thinking": {"type": "disabled"}}),
        ({"effort": "none"}, {"thinking": {"type": "disabled"}}),
        ({"enabled": True}, {"thinking": {"type": "adaptive"}}),
        ({"effort": "low"}, {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}}),
        ({"max_tokens": 1024}, {"thinking": {"type": "enabled", "budget_tokens": 1024}}),
    ],
)
def test_reasoning_is_sent_as_thinking(reasoning, sent):
    body = provider(reasoning=reasoning).body(Request("hash", "key", 0, (), 0))
    assert body == {"model": "m", "max_tokens": 2048, "messages": []} | sent


@pytest.mark.parametrize(
    "settings",
    [
        {"reasoning": {"exclude": True}},
        {"reasoning": {"max_tokens": 100}},
        {"reasoning": {"max_tokens": 2048}},
        {"reasoning": {"max_tokens": "many"}},
        {"extra_body": {"system": "Be brief."}},
    ],
)
def test_a_setting_that_cannot_be_sent_is_refused_first(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        provider(**settings).check_ready()


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (400, "`temperature` is deprecated for this model.", "refused_parameter"),
        (400, "max_tokens: 99999 > 64000, which is the maximum", "refused_parameter"),
        (400, "seed: Extra inputs are not permitted", "refused_parameter"),
        (400, "prompt is too long: 250000 tokens > 200000 maximum", "too_long"),
        (400, "input length and `max_tokens` exceed context limit", "too_long"),
        (400, "messages.0.content: text content blocks must be non-empty", "rejected"),
        (400, "Your credit balance is too low", "no_credit"),
        (529, "Overloaded", "server_error"),
    ],
)
def test_errors_are_sorted(status, message, kind):
    assert provider().read_error(status, error(status, message).body).kind == kind


def test_a_refusal_is_a_billed_failure_and_a_cut_off_is_a_result():
    with pytest.raises(Failure) as raised:
        provider().read_reply(claude("", "refusal").body)
    assert (raised.value.kind, raised.value.billed.prompt_tokens) == ("filtered", 50)
    for reason in ("max_tokens", "model_context_window_exceeded"):
        assert provider().read_reply(claude("", reason).body).finish_reason == reason


@pytest.mark.parametrize(("ttl", "write_factor"), [("5m", 1.25), ("1h", 2)])
def test_cached_tokens_are_priced_at_anthropics_multiples(ttl, write_factor):
    anthropic = provider(
        prices={"input_per_million": 1e6, "output_per_million": 0},
        extra_body={"cache_control": {"type": "ephemeral", "ttl": ttl}},
    )
    usage = {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 200}
    reply = anthropic.parse(claude(usage=usage).body)
    cost = anthropic.configured_price().reply_cost(reply, reply.prompt_tokens, 10)
    assert cost == pytest.approx(50 + 1000 * 0.1 + 200 * write_factor)
