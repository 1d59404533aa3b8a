"""A stream gives the same reply as a plain body, however its bytes arrive."""

import http.client
import io
import itertools
import json
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scripted_server import chat, chatted, claude, generated
from scripted_streams import DONE, chat_events, event, events_of

from irwh.config.schema import RunConfig
from irwh.providers import provider_for, streams
from irwh.providers.bodies import parse_json
from irwh.providers.chunks import join_chunks
from irwh.providers.failures import Failure

PROVIDERS = {
    name: provider_for(RunConfig(dataset="d", provider=name, model="m"))
    for name in ("openai-compatible", "openrouter", "anthropic", "ollama")
}
TRICKY = [
    '"',
    "\\",
    "\n\n",
    "\r\n",
    "data: [DONE]",
    '"content": "',
    "é",
    "😀",
    "\u2028",
    " ",
    "word",
]
TEXTS = st.lists(st.sampled_from(TRICKY) | st.text(max_size=5), max_size=30).map("".join)


def plain_bodies(text, thought):
    details = [{"type": "reasoning.text", "text": thought}]
    routed = {"message": {"reasoning_details": details}, "usage": {"cost": 0.5}, "provider": "Host"}
    cached = {"cache_read_input_tokens": 7, "output_tokens_details": {"thinking_tokens": 3}}
    turn = chatted(text).body
    turn["message"]["thinking"] = thought
    return [
        ("openai-compatible", chat(text, "length", message={"reasoning_content": thought}).body),
        ("openrouter", chat(text, system_fingerprint="fp", **routed).body),
        ("anthropic", claude(text, thinking=thought, usage=cached).body),
        ("ollama", generated(text).body | {"thinking": thought}),
        ("ollama", turn),
    ]


def assembled(name, data, sizes=(10**9,)):
    stream, unread, sizes = PROVIDERS[name].stream_type(), io.BytesIO(data), itertools.cycle(sizes)
    while piece := unread.read(next(sizes)):
        stream.feed(piece)
    return PROVIDERS[name].parse(parse_json(stream.finish()))


def wire(body):
    return b"".join(events_of(body, {"stream_options": {"include_usage": True}}))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    text=TEXTS,
    thought=TEXTS,
    sizes=st.lists(st.integers(1, 3000), min_size=1, max_size=6),
    batch_bytes=st.sampled_from([1, 1500, streams.BATCH_BYTES]),
    line_end=st.sampled_from([b"\n", b"\r\n"]),
)
def test_any_split_gives_the_plain_reply(text, thought, sizes, batch_bytes, line_end):
    with patch.object(streams, "BATCH_BYTES", batch_bytes):
        for name, body in plain_bodies(text, thought):
            data = wire(body).replace(b"\n", line_end)
            assert assembled(name, data, sizes) == PROVIDERS[name].parse(body)


@pytest.mark.parametrize(("name", "body"), plain_bodies("Final answer: 1234", "Let me see."))
def test_a_stream_that_ends_early_is_never_a_shorter_answer(name, body):
    data, n_failures = wire(body), 0
    for end in range(0, len(data), 3):
        try:
            reply = assembled(name, data[:end])
        except Failure as failure:
            assert failure.kind == "cut_off"
            n_failures += 1
        else:
            assert (reply.response_text, bool(reply.finish_reason)) == ("Final answer: 1234", True)
    assert n_failures > len(data) / 6


def dechunked(data):
    reply = http.client.HTTPResponse(SimpleNamespace(makefile=lambda _: io.BytesIO(data)))
    reply.begin()
    return reply.read()


CUT_EVENT = b"data: [1, 2, 3]\r\n\r\nda"
PAYLOADS = st.sampled_from(
    [b"1", b"4", b"64", b"{", b"x" * 96, b"x" * 214, DONE, b"data: {}\r\n\r\n", CUT_EVENT]
)


@settings(max_examples=300)
@given(st.lists(PAYLOADS, max_size=12), st.integers(0, 400), st.integers(0, 400))
@example([b"64", b"x" * 96, DONE, DONE], 47, 400)
@example([CUT_EVENT, b"x" * 214, DONE, DONE], 51, 400)
def test_joining_the_chunks_of_any_read_leaves_the_body_as_it_was(payloads, start, size):
    chunks = [b"%x\r\n%b\r\n" % (len(payload), payload) for payload in [*payloads, b""]]
    data = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + b"".join(chunks)
    joined = data[:start] + join_chunks(data[start : start + size]) + data[start + size :]
    assert dechunked(joined) == b"".join(payloads)


def test_whole_chunks_become_one():
    assert join_chunks(b"rest of a chunk\r\n2\r\nto\r\n3\r\nken\r\n9\r\npart") == (
        b"rest of a chunk\r\n5\r\ntoken\r\n9\r\npart"
    )


def delta(**fields):
    return event({"choices": [{"delta": fields}]})


STOP = event({"choices": [{"finish_reason": "stop"}]})


def test_reasoning_between_pieces_of_text_stays_apart():
    events = [delta(content="a")] * 9 + [delta(reasoning="b"), delta(content="c")] * 2
    events += [delta(content="d", reasoning="e")] * 5 + [delta(content="f")] * 40
    for n_last in range(20, len(events), 4):
        reply = assembled("openrouter", b"".join([*events[:n_last], STOP]))
        assert reply.response_text == "a" * 9 + "cc" + "d" * 5 + "f" * (n_last - 18)
        assert reply.reasoning_text == "bb" + "e" * 5


def test_the_forms_that_servers_use():
    events = [
        event({"model": "", "choices": [], "prompt_filter_results": []}),
        b'id: 1\ndata:{"model": "m", "choices":\ndata: [{"delta": {"content": "A"}}]}\n\n',
        b"data:\n\n",
        # An emoji in two halves, then a byte that is not UTF-8.
        delta(content="\ud83d"),
        delta(content="\ude00"),
        b'data: {"choices": [{"delta": {"content": "\xff"}}]}\n\n',
        delta(content=[{"type": "text", "text": "B"}]),
        event({"choices": [{"delta": None}], "usage": {"completion_tokens": 1}}),
        event({"choices": None, "usage": {"completion_tokens": 4}}),
        event({"choices": [{"delta": {"content": "C"}, "finish_reason": "stop"}], "usage": None}),
    ]
    reply = assembled("openai-compatible", b"".join(events).rstrip())
    assert (reply.response_text, reply.reported_model) == ("A😀\ufffdBC", "m")
    assert reply.completion_tokens == 4


def test_mistrals_thinking_parts_are_put_together():
    def thinking(text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    stream = PROVIDERS["openai-compatible"].stream_type()
    for piece in ([thinking("Let ")], [thinking("me.")], "Four", "."):
        stream.feed(delta(content=piece))
    stream.feed(STOP)
    [choice] = json.loads(stream.finish())["choices"]
    assert choice["message"]["content"] == [thinking("Let me."), {"type": "text", "text": "Four."}]


def test_an_event_that_is_not_json_is_not_skipped():
    events = chat_events(chat().body)
    events[3] = b'data: {"choices": [{"del\n\n'
    with pytest.raises(Failure, match="not JSON"):
        assembled("openai-compatible", b"".join(events))


KEYS = ["choices", "delta", "content", "reasoning_details", "text", "thinking", "usage", "error"]
KEYS += ["finish_reason", "type", "message", "content_block", "done", "response", "stop_reason"]
WORDS = ["stop", "message_start", "message_delta", "content_block_delta", "content_block_start"]
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 1) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(ANY_JSON, max_size=3), ANY_JSON)
def test_events_of_any_shape_give_a_reply_or_a_failure(shapes, odd):
    shapes += [{"choices": [{"delta": dict.fromkeys(KEYS, odd)}]}, {"choices": [odd]}]
    shapes += [dict.fromkeys(KEYS, odd) | {"type": kind} for kind in WORDS]
    for name in PROVIDERS:
        lines = "".join(json.dumps(shape) + "\n" for shape in shapes).encode()
        data = lines if name == "ollama" else b"".join(map(event, shapes)) + DONE
        try:
            assert isinstance(assembled(name, data).response_text, str)
        except Failure as failure:
            assert failure.message
