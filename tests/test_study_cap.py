"""max_cost covers all that a study has ever spent, and bills that are unknown."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from command import irwh
from fetching import fetched, planned, settings_for, stored
from scripted_server import Answer, ScriptedServer, chat, error
from simulated_server import SimulatedServer, Work, http_error, simulate

from irwh.fetch.accounts import read_accounts
from irwh.fetch.estimate import estimate
from irwh.fetch.unknown_bill import is_bill_unknown
from irwh.plan.archive import set_archived
from irwh.plan.runs import Run
from irwh.providers.failures import Failure
from irwh.providers.replies import Reply

# A reply of 10 tokens costs $1, which is also its ceiling.
PRICED = {"prices": {"input_per_million": 0, "output_per_million": 100_000}, "max_tokens": 10}


@pytest.mark.parametrize("name", [{"experiment_name": "pilot"}, {}])
def test_other_models_share_the_cap_even_where_they_change_the_studys_name(name):
    with ScriptedServer() as server:
        spent = [
            fetched(*planned(server, 3, model=model, max_cost=5, **name, **PRICED)).spent
            for model in "abc"
        ]
    assert spent == [3, 2, None]


def test_a_trial_on_the_mock_uses_none_of_the_cap():
    settings = PRICED | {"experiment_name": "pilot", "max_cost": 2}
    with ScriptedServer() as server:
        assert fetched(*planned(server, 3, provider="mock", **settings)).spent
        assert fetched(*planned(server, 3, **settings)).spent == 2


def test_no_edit_starts_a_new_count_but_a_new_name_which_says_so_first(capsys):
    settings = PRICED | {"experiment_name": "pilot", "max_cost": 5}
    with ScriptedServer() as server:
        warehouse, first = planned(server, 9, sample_size=4, **settings)
        fetched(warehouse, first)
        with warehouse.open() as tx:
            set_archived(tx, [first.run_id], True)
            tx.commit()
        capsys.readouterr()
        edits = [{"sample_size": 8}, {"k_values": [1, 2]}, {"sample_size": 2, "temperature": 1}]
        for edit in edits:
            outcome = fetched(*planned(server, 9, **settings | edit))
            assert '$5.00 is spent on the study "pilot"' in outcome.stop_reason
        assert len(server.calls) == 5
        assert "new count" not in capsys.readouterr().err

        _, old = planned(server, 9, **settings)
        _, new = planned(server, 9, **settings | {"experiment_name": "second"})
        balances = [each.balance for each in estimate(warehouse.open().db, [old, new])]
        assert [(each.left, each.is_new) for each in balances] == [(0, False), (5, True)]
        assert fetched(warehouse, new).n_fresh == 4
        assert 'a new count for the study "second"' in capsys.readouterr().err


def test_plans_from_format_1_bring_their_spending_to_a_study(warehouse):
    def billed(run_id):
        run = Run(run_id, "key", (), SimpleNamespace(max_cost=100))
        return read_accounts(tx.db, [run])[run_id].balance(100).billed

    def plan(run_id, config_run_ids, day, **names):
        row = {"run_id": run_id, "dataset": "sums", "model": run_id, "planned_at": f"2025-01-{day}"}
        tx.append_rows("plans", [row | {"config_run_ids": config_run_ids} | names])

    with warehouse.open() as tx:
        for run_id, cost in {"a": 1, "b": 2, "c": 4, "d": 8}.items():
            key = {"model_key": "key", "fetch_id": run_id}
            tx.append_rows("fetches", [key | {"run_id": run_id, "started_at": "2025-01-11"}])
            reply = {"prompt_hash": run_id, "repeat_idx": 0, "response_text": "4", "cost": cost}
            tx.append_rows("responses", [key | reply])
        plan("a", ["a", "b"], 10, experiment_name="first")
        plan("b", ["a", "b"], 10, experiment_name="second")
        plan("c", ["c"], 10)
        plan("d", ["d"], 10)
        # The copy that the upgrade adds, with a guess at the study.
        plan("b", ["a", "b"], "10 00:00:00.000001", experiment_name="second", study="second")
        assert list(map(billed, "abcd")) == [3, 3, 12, 12]
        plan("b", ["b"], 12, experiment_name="second", study="its_file")
        plan("e", ["e"], 12, study="sums_e")
        assert list(map(billed, "be")) == [3, 12]


@pytest.mark.parametrize("status", [504, 524])
def test_a_gateway_timeout_is_an_unknown_bill(status):
    assert is_bill_unknown(http_error(status), 0.1)
    server = SimulatedServer(lambda call: http_error(status) if call.item == 1 else Work())
    done = simulate(server, 3)
    assert [row["is_final"] for row in done.failures] == [False, False, True]


def test_a_slow_failure_is_an_unknown_bill_unless_it_has_a_cost_or_never_ran():
    assert is_bill_unknown(http_error(500), 45)
    assert not is_bill_unknown(http_error(500), 1)
    assert not is_bill_unknown(Failure("connection", "no route"), 45)
    assert not is_bill_unknown(Failure("server_error", "blank", billed=Reply("")), 45)


def test_gateway_timeouts_hold_their_ceilings_in_reruns_too():
    with ScriptedServer(lambda call: chat() if call.number % 4 == 0 else error(504)) as server:
        warehouse, run = planned(server, 30, max_cost=10, **PRICED)
        for _ in range(2):
            assert "more may be" in fetched(warehouse, run).stop_reason
    assert len(server.calls) == 10


def test_dropped_connections_are_retried_twice_reported_and_counted_by_a_later_cap():
    def script(call):
        return Answer(raw=[]) if "is 0 + 4" in call.prompt else chat()

    with ScriptedServer(script) as server:
        Path("c.json").write_text(json.dumps(settings_for(server, 4, **PRICED)))
        said = irwh("--config", "c.json", code=3).stdout
        assert "max_cost" in irwh("--config", "c.json", "--max-cost", 6, code=3).stdout
    assert len(server.calls) == 6
    for text in (said, irwh("status").stdout):
        assert "Attempts: 6, of which 3 failed. Latency: median" in text
        assert "3 failed attempts may be billed" in text


def test_the_cap_holds_where_reasoning_is_outside_max_tokens():
    def script(call):
        n_reasoning = 200 if call.number < 4 else 30_000
        usage = {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 150 + n_reasoning}
        details = {"completion_tokens_details": {"reasoning_tokens": n_reasoning}}
        return chat(usage=usage | details, delay_s=0.01)

    prices = {"input_per_million": 1, "output_per_million": 10}
    with ScriptedServer(script) as server:
        for cap, n_calls in [(0.5, 1), (0.5, 1), (3, 10)]:
            warehouse, run = planned(server, 40, max_cost=cap, prices=prices, parallel_workers=16)
            assert "does not limit this model's reasoning" in fetched(warehouse, run).stop_reason
            assert len(server.calls) == n_calls
            assert stored(warehouse, "select sum(cost) as spent from bills")[0]["spent"] <= cap
