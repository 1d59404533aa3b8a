"""Runs on different endpoints fetch at once, and progress says what holds a fetch up."""

import json
import signal
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from fetching import fetched, planned, settings_for, started, stored
from scripted_server import ScriptedServer, chat, error

from irwh import Warehouse
from irwh.cli import progress
from irwh.fetch import sender

PRICED = {"prices": {"input_per_million": 0, "output_per_million": 100_000}, "max_tokens": 20}


def config_of(servers, n, **settings):
    """A model on each of these servers. A server may be named twice."""
    models = [
        {"model": f"m{number}", "api_base_url": f"{server.url}/v1"}
        for number, server in enumerate(servers)
    ]
    shared = settings_for(servers[0], n, evaluator="exact", **settings)
    del shared["model"]
    return shared | {"models": models}


def test_endpoints_overlap_under_one_cap_and_one_endpoints_runs_do_not(capsys):
    def script(call):
        return chat(until=lambda: one.calls and two.calls, delay_s=0.002)

    with ScriptedServer(script) as one, ScriptedServer(script) as two:
        config = config_of([one, two, one], 10, max_cost=26, show_progress=True, **PRICED)
        study = Warehouse(listener=progress.StderrListener()).run(config)
    # Each costs $1 and reserves $2, so the last dollar is never spent.
    assert len(one.calls) + len(two.calls) == 25
    models = [call.body["model"] for call in one.calls]
    assert models == sorted(models)
    assert study.outcome.exit_code == 3
    assert f"m1 at localhost:{two.port}:" in capsys.readouterr().err


def test_sequential_runs_fetch_look_by_look_side_by_side():
    def script(call):
        return chat(until=lambda: one.calls and two.calls)

    with ScriptedServer(script) as one, ScriptedServer(script) as two:
        study = Warehouse().run(config_of([one, two], 2, k_values=[1, 2], stop_when_decided=True))
    assert study.outcome.exit_code == 0
    assert [len(each.fetch.fetch_ids) > 1 for each in study.outcome.tallies] == [True, True]


def test_fail_fast_stops_the_other_endpoints():
    def refuse(call):
        answer = error(401)
        answer.until = lambda: slow.calls
        return answer

    with ScriptedServer(refuse) as bad, ScriptedServer(lambda call: chat(delay_s=0.1)) as slow:
        config = config_of([bad, slow, bad], 600, continue_on_error=False, parallel_workers=1)
        _, second, third = Warehouse().run(config).outcome.tallies
    assert "--fail-fast" in second.fetch.stop_reason
    assert 0 < second.n_fresh == len(slow.calls) < 600
    assert third.fetch.fetch_ids == ()


@pytest.mark.parametrize("n_signals", [1, 2])
def test_ctrl_c_drains_every_endpoint_and_a_second_leaves_at_once(warehouse, n_signals):
    may_answer = threading.Event()
    with ExitStack() as stack:
        servers = [
            stack.enter_context(ScriptedServer(lambda call: chat(until=may_answer.is_set)))
            for _ in range(2)
        ]
        Path("c.json").write_text(json.dumps(config_of(servers, 20, parallel_workers=2)))
        process = started("--config", "c.json")
        for server in servers:
            server.wait_for(2)
        process.send_signal(signal.SIGINT)
        assert "Created a new warehouse" in process.stderr.readline()
        assert "4 in flight" in process.stderr.readline()
        if n_signals == 1:
            may_answer.set()
        else:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert len(stored(warehouse, "from responses")) == (4 if n_signals == 1 else 0)


def test_progress_shows_retries_and_a_stuck_request_in_place_of_the_time_left(monkeypatch):
    monkeypatch.setattr(sender, "STUCK_S", 0.05)
    monkeypatch.setattr(progress, "LOG_EVERY_S", 0)
    lines = []
    monkeypatch.setattr(progress.StderrListener, "notice", lambda self, text: lines.append(text))

    def stuck():
        return [line for line in lines if line.startswith("2/3") and "1 with no reply for" in line]

    def script(call):
        return chat(until=stuck if call.number == 3 else None) if call.number else error(500)

    with ScriptedServer(script) as server:
        fetched(*planned(server, 3, show_progress=True, parallel_workers=1))
    assert "left" not in stuck()[0]
    assert "1 retried" in stuck()[0]
