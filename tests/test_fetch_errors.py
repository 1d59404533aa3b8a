"""Which failures are retried, which give a prompt up, and which stop the run."""

import json
import time
from email.utils import formatdate

import pytest
from command import irwh
from fetching import config_file, fetched, planned, stored
from scripted_server import Answer, ScriptedServer, chat, cut_off, error

from irwh.fetch import http, sender
from irwh.fetch.failures import asked_wait, from_error

MODERATED = {"reasons": ["violence"], "flagged_input": "usage limit of 3 apples per day"}


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (429, {"error": {"message": "You exceeded your current quota"}}, "rate_limit"),
        (429, {"error": {"type": "insufficient_quota"}}, "no_credit"),
        (429, {"error": {"code": "project_spend_limit_exceeded"}}, "no_credit"),
        (429, [{"error": {"message": "Your prepayment credits are depleted"}}], "no_credit"),
        (429, {"error": {"message": "Rate limit exceeded: free-models-per-day"}}, "no_credit"),
        (402, {"error": {"message": "Insufficient credits"}}, "no_credit"),
        (
            402,
            {"error": {"metadata": {"limit_source": "openrouter_in_flight_budget"}}},
            "rate_limit",
        ),
        (402, {"error": {"metadata": {"reason": "weight_exceeds_budget"}}}, "rejected"),
        (403, {"error": {"metadata": MODERATED}}, "filtered"),
        (403, {"error": {"metadata": {"limit_source": "key"}}}, "no_credit"),
        (403, "<html>Not in your region</html>", "forbidden"),
        (404, {"error": "model 'x' not found"}, "not_found"),
        (404, {"error": {"availability": {"retryable": True}}}, "server_error"),
        (400, {"error": {"availability": {"code": "model_not_found"}}}, "not_found"),
        (400, [{"error": {"details": [{"reason": "API_KEY_INVALID"}]}}], "bad_key"),
        (400, {"error": {"message": "Your credit balance is too low"}}, "no_credit"),
        (
            400,
            {"error": {"code": "unsupported_value", "param": "temperature"}},
            "refused_parameter",
        ),
        (400, {"error": '"x" does not support thinking'}, "refused_parameter"),
        (500, {"error": 'option "top_k" must be of type integer'}, "refused_parameter"),
        (400, {"error": "the input length exceeds the context length"}, "too_long"),
        (400, {"error": {"type": "exceed_context_size_error"}}, "too_long"),
        (400, {"object": "error", "message": "Something else"}, "rejected"),
        (200, {"error": {"code": 401, "message": "No"}}, "bad_key"),
        (200, {"error": {"code": 502, "message": "Upstream"}}, "server_error"),
        (200, {"error": {"code": "insufficient_quota"}}, "no_credit"),
        (200, {}, "server_error"),
        (529, "", "server_error"),
    ],
)
def test_an_error_is_known_by_its_status_and_body(status, body, kind):
    assert from_error(status, body).kind == kind


def test_a_wait_is_read_in_each_form():
    assert asked_wait({"retry-after-ms": "250", "Retry-After": "9"}) == 0.25
    assert 98 < asked_wait({"Retry-After": formatdate(time.time() + 100, usegmt=True)}) <= 100
    assert [asked_wait({"Retry-After": bad}) for bad in ("nan", "-1", "inf", "soon")] == [None] * 4
    assert from_error(429, {"error": {"details": [{"retryDelay": "7s"}]}}).wait_s == 7


def test_each_passing_fault_is_retried_and_never_stored():
    partial = chat("Final ans", finish="error")
    faults = [
        error(503),
        error(429),
        error(200, code=502),
        partial,
        chat("Final ans", finish="insufficient_system_resource"),
        chat(" \n"),
        chat(None, finish=None),
        cut_off(),
        Answer(b"\n\n"),
        Answer(b'{"choices": [{"message": '),
        Answer(raw=[]),
    ]
    with ScriptedServer(lambda call: chat() if call.attempt else faults.pop()) as server:
        warehouse, run = planned(server, len(faults))
        assert fetched(warehouse, run).n_fresh == 11
    found = stored(warehouse, "select distinct response_text, attempts from responses")
    assert found == [{"response_text": "Final answer: 4", "attempts": 2}]
    assert len(stored(warehouse, "from failures")) == 11


def test_a_cap_spent_on_reasoning_is_a_paid_result(warehouse):
    spent = chat(None, finish="length", usage={"completion_tokens": 2048})
    with ScriptedServer(lambda call: spent) as server:
        irwh("--config", config_file(server, 1))
    assert stored(warehouse, "select outcome from results") == [{"outcome": "truncated"}]
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    "fault",
    [
        error(401, "Their words"),
        error(429, "Their words", code="insufficient_quota"),
        error(404, "Their words"),
        error(400, "Their words", param="temperature"),
        error(400, "Their words"),
        error(500, "Their words"),
        error(429, "Their words", headers={"Retry-After": 86400}),
    ],
)
def test_a_fault_that_no_prompt_will_escape_stops_the_run(fault):
    with ScriptedServer(lambda call: fault) as server:
        outcome = fetched(*planned(server, 300))
    assert "Their words" in outcome.stop_reason
    assert len(server.calls) < 40


def test_missing_responses_exit_3_and_a_rerun_fetches_just_those(warehouse):
    too_long = error(400, "Past the maximum context length\x1b[2J")
    with ScriptedServer(lambda call: too_long if call.number in (1, 2) else chat()) as server:
        config = config_file(server, 6)
        said = irwh("--config", config, code=3).stdout
        assert "Past the maximum context length" in said
        assert "\x1b" not in said
        assert stored(warehouse, "select count(is_correct) as n from results") == [{"n": 4}]
        irwh("--config", config)
    assert len(server.calls) == 8


def test_fail_fast_stops_at_the_first_prompt_given_up():
    with ScriptedServer(lambda call: error(500) if "is 1 " in call.prompt else chat()) as server:
        settings = {"continue_on_error": False, "parallel_workers": 1, "max_retries": 0}
        assert fetched(*planned(server, 9, **settings)).n_fresh == 1
    assert len(server.calls) == 2


def test_prompts_that_always_fail_do_not_block_a_rerun():
    def script(call):
        return error(400) if int(call.prompt.split("What is ")[1].split()[0]) < 25 else chat()

    with ScriptedServer(script) as server:
        warehouse, run = planned(server, 40, parallel_workers=1)
        assert [fetched(warehouse, run).n_fresh for _ in range(2)] == [0, 15]


def test_retries_end():
    with ScriptedServer(lambda call: error(500) if "is 1 " in call.prompt else chat()) as server:
        outcome = fetched(*planned(server, 3, max_retries=2))
    assert (outcome.n_fresh, outcome.stop_reason, len(server.calls)) == (2, None, 5)


def test_retry_after_is_waited_for():
    slow_down = error(429, headers={"Retry-After": "0.4"})
    with ScriptedServer(lambda call: chat() if call.number else slow_down) as server:
        fetched(*planned(server, 2, parallel_workers=1))
    assert server.calls[1].at - server.calls[0].at >= 0.4


def test_an_outage_is_waited_out_with_few_requests(monkeypatch):
    """A minute's outage under the default backoff, both at a fiftieth of the time."""
    monkeypatch.setattr(sender, "LONGEST_BACKOFF_S", sender.LONGEST_BACKOFF_S / 50)

    def script(call):
        is_down = call.number >= 50 and call.at < server.calls[50].at + 60 / 50
        fault = cut_off() if call.number % 2 else error(503)
        return fault if is_down else chat(delay_s=0.01)

    with ScriptedServer(script) as server:
        assert fetched(*planned(server, 400, retry_backoff_s=0.5 / 50)).n_fresh == 400
    assert len(server.calls) < 400 + 300


@pytest.mark.parametrize("head", [b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Slow: "])
def test_the_deadline_holds_against_a_dripping_reply(head):
    rest = b"\r\n\r\n" + json.dumps(chat().body).encode()
    drip = Answer(raw=[head, *[b" "] * 100, rest], delay_s=0.03)
    with ScriptedServer(lambda call: drip) as server:
        warehouse, run = planned(server, 1, request_timeout_s=0.3, max_retries=0)
        fetched(warehouse, run)
    assert stored(warehouse, "select kind from failures") == [{"kind": "timeout"}]


def test_a_reply_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 2**20)
    with ScriptedServer(lambda call: chat("x" * 2**21)) as server:
        warehouse, run = planned(server, 1)
        fetched(warehouse, run)
    assert stored(warehouse, "select kind from failures") == [{"kind": "too_large"}]


def test_a_server_that_is_down_is_named():
    with ScriptedServer() as server:
        warehouse, run = planned(server, 50)
    assert f"127.0.0.1:{server.port} (connection refused)" in fetched(warehouse, run).stop_reason
