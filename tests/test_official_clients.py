"""The scripted server and our requests, held to the services' own clients."""

import typing

import pytest
from pydantic import ConfigDict, TypeAdapter, ValidationError
from scripted_server import ScriptedServer, chat, claude, error, streamed
from scripted_streams import chat_events, claude_events, event
from test_streaming import OVERLOADED, exchange, key  # noqa: F401

from irwh.providers.request import Message

TEXT = "Final answer: 4 ✓"
TURNS = tuple(Message(role, "Hi") for role in ("system", "user", "assistant", "user"))
ASKED = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
# With this a client checks each reply and event against its own types.
STRICT = {"api_key": "unused", "max_retries": 0, "_strict_response_validation": True}


def check_fits(body, params):
    """Raises if the body has a field that the client's type lacks, or of another type."""
    adapter = TypeAdapter(list[params], config=ConfigDict(extra="forbid"))
    [checked] = adapter.validate_python([body], strict=True)
    _exhaust(checked)


def _exhaust(checked):
    """Pydantic checks a field of type Iterable only as it is read."""
    if isinstance(checked, typing.Iterable) and not isinstance(checked, str):
        for each in checked.values() if isinstance(checked, dict) else checked:
            _exhaust(each)


def test_openais_client_talks_to_the_scripted_server():
    import openai

    broken = streamed([*chat_events(chat().body)[:4], event(OVERLOADED)])
    answers = [chat(TEXT), chat(TEXT), error(429), broken]
    with (
        ScriptedServer(lambda call: answers[call.number]) as server,
        openai.OpenAI(base_url=f"{server.url}/v1", **STRICT) as client,
    ):
        completions = client.chat.completions
        plain = completions.create(**ASKED)
        with completions.stream(**ASKED, stream_options={"include_usage": True}) as stream:
            whole = stream.get_final_completion()
        with pytest.raises(openai.RateLimitError):
            completions.create(**ASKED, stream=True)
        with pytest.raises(openai.APIError, match="Overloaded"):
            list(completions.create(**ASKED, stream=True))
    for reply in (plain, whole):
        [choice] = reply.choices
        assert (choice.message.content, choice.finish_reason) == (TEXT, "stop")
        assert reply.usage.total_tokens == 60


def test_anthropics_client_talks_to_the_scripted_server():
    import anthropic

    answer = claude(TEXT, thinking="Count on.", usage={"cache_read_input_tokens": 7})
    broken = streamed([*claude_events(answer.body)[:4], event(OVERLOADED, "error")])
    answers = [answer, answer, broken]
    with (
        ScriptedServer(lambda call: answers[call.number]) as server,
        anthropic.Anthropic(base_url=server.url, **STRICT) as client,
    ):
        plain = client.messages.create(**ASKED)
        with client.messages.stream(**ASKED) as stream:
            whole = stream.get_final_message()
        with pytest.raises(anthropic.APIStatusError, match="Overloaded"):
            list(client.messages.create(**ASKED, stream=True))
    for reply in (plain, whole):
        assert (reply.content[0].thinking, reply.content[1].text) == ("Count on.", TEXT)
        assert (reply.stop_reason, reply.usage) == ("end_turn", plain.usage)
    _, [ours], _ = exchange(answer, provider="anthropic")
    assert f"/v1{ours.path}" == server.calls[0].path


def test_our_requests_fit_openais_types():
    from openai.types.chat import completion_create_params as params

    for stream, kind in (
        (True, params.CompletionCreateParamsStreaming),
        (False, params.CompletionCreateParamsNonStreaming),
    ):
        _, [call], _ = exchange(chat(), messages=TURNS, stream=stream, reasoning={"effort": "low"})
        check_fits(call.body, kind)
    for wrong in ({"top_k": 1}, {"messages": [{"role": "narrator", "content": "Hi"}]}):
        with pytest.raises(ValidationError):
            check_fits(call.body | wrong, kind)


def test_our_requests_fit_anthropics_types():
    from anthropic.types import message_create_params as params

    cached = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    for settings in (
        {"reasoning": {"effort": "low"}, "extra_body": cached},
        {"reasoning": {"max_tokens": 1024}},
        {"reasoning": {"enabled": False}, "stream": False},
    ):
        _, [call], _ = exchange(claude(), messages=TURNS, provider="anthropic", **settings)
        is_streamed = call.body.get("stream")
        kinds = params.MessageCreateParamsStreaming, params.MessageCreateParamsNonStreaming
        check_fits(call.body, kinds[0] if is_streamed else kinds[1])
