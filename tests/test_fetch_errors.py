"""Which failures are retried, which give a prompt up, and which stop the run."""

import json
from email.utils import formatdate

import pytest
from command import irwh
from fetching import config_file, fetched, planned, stored
from scripted_server import Answer, ScriptedServer, chat, cut_off, error

from irwh.config.schema import RunConfig
from irwh.providers import http, provider_for
from irwh.providers.error_rules import classify
from irwh.providers.failures import printable
from irwh.providers.http import asked_wait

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
        (400, {"error": "the input length exceeds the context length"}, "too_long"),
        (400, {"error": {"type": "exceed_context_size_error"}}, "too_long"),
        (400, {"object": "error", "message": "Something else"}, "rejected"),
        (200, {"error": {"code": 401, "message": "No"}}, "bad_key"),
        (200, {"error": {"code": 502, "message": "Upstream"}}, "server_error"),
        (200, {"error": {"code": "insufficient_quota"}}, "no_credit"),
        (200, {}, "server_error"),
        (529, "", "server_error"),
        (400, {"error": {"message": "Bad content", "param": "messages[0]"}}, "rejected"),
        (400, {"error": {"message": "Bad content", "param": None}}, "rejected"),
        (400, {"error": {"message": "The model\nis cold"}}, "server_error"),
        # Text that only looks like a field is not one.
        (404, {"error": {"message": "No route for {'retryable': True}"}}, "not_found"),
        (400, {"error": {"message": "Cannot read {'param': 'x'}"}}, "rejected"),
        (403, {"error": {"message": "Denied for several 'reasons'"}}, "forbidden"),
    ],
)
def test_an_error_is_known_by_its_status_and_body(status, body, kind):
    assert read_error("openrouter", status, body).kind == kind


def read_error(provider, status, body):
    config = RunConfig(dataset="d", provider=provider, model="m")
    return provider_for(config).read_error(status, body)


def test_a_providers_own_error_rules_apply_only_to_it():
    body = {"error": 'option "top_k" must be of type integer'}
    assert read_error("ollama", 500, body).kind == "refused_parameter"
    assert read_error("openrouter", 500, body).kind == "server_error"


def test_an_error_without_a_message_is_shown_as_json():
    assert classify(500, {"error": {"retry": True}}).message == '{"retry":true}'


def test_a_message_is_one_short_line_that_can_be_stored():
    assert printable("a\r\n\tb\x1b[2J \udc80") == "a b\\x1b[2J ?"
    assert len(printable("\x1b" * 10**6)) == 1000


def test_a_wait_is_read_in_each_form():
    now = 1_800_000_000
    assert asked_wait({"retry-after-ms": "250", "Retry-After": "9"}, now) == 0.25
    assert asked_wait({"Retry-After": formatdate(now + 100, usegmt=True)}, now) == 100
    for bad in ("nan", "-1", "inf", "soon"):
        assert asked_wait({"Retry-After": bad}, now) is None
    assert classify(429, {"error": {"details": [{"retryDelay": "7s"}]}}).wait_s == 7
    assert classify(429, {"error": {"retry_after": 1.5}}).wait_s == 1.5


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
    ("fault", "advice"),
    [
        (error(401, "Their words"), "Check the key"),
        (error(429, "Their words", headers={"Retry-After": 86400}), "24.0 hours"),
    ],
)
def test_a_fault_that_stops_the_run_is_given_in_the_servers_words(fault, advice):
    with ScriptedServer(lambda call: fault) as server:
        outcome = fetched(*planned(server, 300))
    assert "Their words" in outcome.stop_reason and advice in outcome.stop_reason
    assert len(server.calls) <= 4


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


def test_the_configs_max_retries_applies():
    with ScriptedServer(lambda call: error(500) if "is 1 " in call.prompt else chat()) as server:
        outcome = fetched(*planned(server, 3, max_retries=2))
    assert (outcome.n_fresh, outcome.stop_reason, len(server.calls)) == (2, None, 5)


@pytest.mark.parametrize("head", [b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Slow: "])
def test_the_deadline_holds_against_a_dripping_reply(head):
    rest = b"\r\n\r\n" + json.dumps(chat().body).encode()
    drip = Answer(raw=[head, *[b" "] * 4000, rest], delay_s=0.01)
    with ScriptedServer(lambda call: drip) as server:
        warehouse, run = planned(server, 1, request_timeout_s=0.1, max_retries=0)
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
        warehouse, run = planned(server, 50, retry_backoff_s=0)
    assert f"127.0.0.1:{server.port} (connection refused)" in fetched(warehouse, run).stop_reason
