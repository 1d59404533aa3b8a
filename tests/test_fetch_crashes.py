"""Kills, signals, other processes and a full disk, mostly through the real command."""

import random
import resource
import shutil
import signal
import threading
from types import SimpleNamespace

import pytest
from command import irwh, query
from fetching import config_file, fetched, planned, started, stored
from scripted_server import ScriptedServer, chat, cut_off, error

COUNTS = "select count(*) as n, count(distinct prompt_hash) as n_keys from responses"


def test_every_paid_answer_is_stored_once_through_faults_and_kills(warehouse):
    n, workers, n_kills = 1200, 8, 3
    chance = random.Random(3)
    faults = [error(500), error(429), error(200, code=502), cut_off(), chat("")]

    def script(call):
        if chance.random() < 0.2:
            return chance.choice(faults)
        # However late the kill comes, the process cannot get far past it and finish.
        return chat(f"No. {call.number}", delay_s=0.004, until=lambda: call.number < kill_at + 50)

    with ScriptedServer(script) as server:
        config = config_file(server, n, parallel_workers=workers, evaluator="exact")
        kept = []
        for _ in range(n_kills):
            kill_at = len(server.calls) + chance.randrange(50, 300)
            process = started("--config", config)
            server.wait_for(kill_at)
            process.kill()
            process.communicate()
            before, kept = kept, stored(warehouse, "select response_text from responses")
            assert all(row in kept for row in before)
        n_lost = server.paid.total() - len(kept)
        kill_at = float("inf")
        # A prompt that is cut off three times is given up until the next command.
        irwh("--config", config, code=None)
        irwh("--config", config)
    assert n_lost <= n_kills * workers
    assert n + n_lost <= server.paid.total() <= n + n_kills * workers
    assert stored(warehouse, COUNTS) == [{"n": n, "n_keys": n}]
    irwh("verify")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_first_signal_stores_those_in_flight(warehouse, number):
    is_signalled = threading.Event()
    with ScriptedServer(lambda call: chat(until=is_signalled.is_set)) as server:
        process = started("--config", config_file(server, 50, parallel_workers=4))
        server.wait_for(4)
        process.send_signal(number)
        assert "Created a new warehouse" in process.stderr.readline()
        assert "4 in flight" in process.stderr.readline()
        is_signalled.set()
        process.communicate()
    assert process.returncode == 130
    assert stored(warehouse, COUNTS)[0]["n"] == len(server.calls) == 4


def test_the_second_ctrl_c_leaves_at_once(warehouse):
    with ScriptedServer(lambda call: chat(delay_s=600 if call.number else 0)) as server:
        process = started("--config", config_file(server, 50, parallel_workers=1))
        server.wait_for(2)
        process.send_signal(signal.SIGINT)
        assert "Created a new warehouse" in process.stderr.readline()
        assert "Ctrl-C again" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert (process.returncode, stored(warehouse, COUNTS)[0]["n"]) == (130, 1)


def test_two_processes_never_both_pay():
    is_waiting = threading.Event()
    with ScriptedServer(lambda call: chat(until=is_waiting.is_set)) as server:
        names = [config_file(server, 40, name=f"{n}.json", experiment_name=n) for n in "ab"]
        first = started("--config", names[0])
        server.wait_for(1)
        second = started("--config", names[1])
        assert "Waiting for another irwh process" in second.stderr.readline()
        is_waiting.set()
        assert [first.wait(), second.wait()] == [0, 0]
    assert len(server.calls) == 40


def test_another_model_and_readers_run_beside_a_fetch():
    def script(call):
        return chat(delay_s=600 if call.body["model"] == "slow" and call.number >= 3 else 0)

    with ScriptedServer(script) as server:
        process = started("--config", config_file(server, 5, model="slow", parallel_workers=1))
        server.wait_for(4)
        assert fetched(*planned(server, 5)).n_fresh == 5
        assert query(COUNTS)[0]["n"] == 8
        process.kill()
        process.communicate()


def test_sending_stops_while_those_in_flight_still_fit_on_the_disk(monkeypatch):
    size, reply = 8 * 2**20, "x" * 100_000

    def usage(root):
        return SimpleNamespace(free=size - sum(f.stat().st_size for f in root.glob("journal/*")))

    with ScriptedServer(lambda call: chat(reply, delay_s=0.01)) as server:
        warehouse, run = planned(server, 200)
        with monkeypatch.context() as patch:
            patch.setattr(shutil, "disk_usage", usage)
            patch.setattr("irwh.store.journal.ROLL_SECONDS", float("inf"))
            outcome = fetched(warehouse, run)
        assert "Free some space" in outcome.stop_reason
        assert 0 < outcome.n_fresh == len(server.calls) < size / len(reply)
        fetched(warehouse, run)
    assert stored(warehouse, COUNTS) == [{"n": len(server.calls), "n_keys": 200}]


def test_a_write_that_fails_stops_the_fetch_and_loses_nothing(warehouse):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    with ScriptedServer(lambda call: chat("x" * 20_000 + "\nFinal answer: 4")) as server:
        config = config_file(server, 200, parallel_workers=4)
        process = started("--config", config, preexec_fn=limit_files)
        assert "Free some space" in "".join(process.communicate())
        assert process.returncode == 3
        irwh("--config", config)
    assert stored(warehouse, COUNTS) == [{"n": len(server.calls), "n_keys": 200}]
