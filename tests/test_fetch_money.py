"""Estimates, and max_cost."""

import pytest
from fetching import config_file, fetched, planned, started, stored
from scripted_server import ScriptedServer, chat, cut_off

from irwh.errors import InputError
from irwh.fetch.estimate import estimate

# Input is free, so a reply of 10 tokens costs $1, and one of max_tokens $2.
PRICED = {"prices": {"input_per_million": 0, "output_per_million": 100_000}, "max_tokens": 20}


def test_a_cap_counts_requests_in_flight_and_earlier_fetches():
    dearest = chat(delay_s=0.03, usage={"completion_tokens": 20})
    with ScriptedServer(lambda call: dearest) as server:
        warehouse, run = planned(server, 50, max_cost=21, parallel_workers=16, **PRICED)
        outcome = fetched(warehouse, run)
        assert (outcome.n_fresh, outcome.spent) == (10, pytest.approx(20))
        assert "max_cost" in outcome.stop_reason
        assert fetched(warehouse, run).n_fresh == 0
        assert fetched(*planned(server, 50, max_cost=30, **PRICED)).n_fresh == 5
    assert len(server.calls) == 15


def test_a_cap_spans_the_models_of_a_config_in_any_process():
    with ScriptedServer(lambda call: chat(delay_s=0.005)) as server:
        _, runs = planned(server, 20, models=["a", "b"], max_cost=25, **PRICED)
        processes = [started("fetch", run.run_id) for run in runs]
        assert sorted(process.wait() for process in processes) in ([0, 3], [3, 3])
    assert len(server.calls) == 24


@pytest.mark.parametrize(("fault", "n_calls"), [(chat(""), 9), (cut_off(), 5)])
def test_a_cap_counts_failed_attempts_at_their_bill_or_else_their_ceiling(fault, n_calls):
    with ScriptedServer(lambda call: fault) as server:
        warehouse, run = planned(server, 20, max_cost=10, **PRICED)
        for _ in range(2):
            assert "max_cost" in fetched(warehouse, run).stop_reason
    assert len(server.calls) == n_calls


def test_a_cap_counts_the_requests_that_a_crash_cut_off():
    with ScriptedServer(lambda call: chat(delay_s=600 if 1 <= call.number <= 4 else 0)) as server:
        settings = PRICED | {"max_cost": 12, "parallel_workers": 4, "experiment_name": "crash"}
        process = started("--config", config_file(server, 20, **settings))
        server.wait_for(5)
        process.kill()
        process.communicate()
        assert fetched(*planned(server, 20, **settings)).n_fresh == 2


def test_a_cap_holds_when_the_bill_is_above_the_price():
    with ScriptedServer(lambda call: chat(delay_s=0.02, usage={"cost": 10})) as server:
        warehouse, run = planned(server, 50, max_cost=45, parallel_workers=16, **PRICED)
        assert [fetched(warehouse, run).spent for _ in range(2)] == [40, None]


def test_a_cap_counts_responses_from_before_there_were_prices():
    with ScriptedServer(
        lambda call: chat() if call.number != 5 else chat("", "content_filter")
    ) as server:
        fetched(*planned(server, 6, max_tokens=20))
        assert fetched(*planned(server, 6, max_cost=6, **PRICED)).n_fresh == 0


def test_a_cap_with_no_price_is_refused():
    with ScriptedServer() as server, pytest.raises(InputError, match="prices"):
        fetched(*planned(server, 2, max_cost=5))
    assert not server.calls


def test_openrouters_list_gives_the_price_without_a_key(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "key-1")
    pricing = {"prompt": "0", "completion": "0.1", "overrides": [{"completion": "0.2"}]}
    router = {"id": "auto", "pricing": {"prompt": "-1", "completion": "-1"}}
    with ScriptedServer() as server:
        server.pages["models"] = {"data": [{"id": "scripted", "pricing": pricing}, router]}
        settings = {"provider": "openrouter", "max_tokens": 20, "models": ["scripted", "auto"]}
        warehouse, runs = planned(server, 3, **settings)
        listed, routed = estimate(warehouse.open().db, runs)
    assert (listed.cost, listed.ceiling) == pytest.approx((3, 12))
    assert routed.cost is routed.ceiling is None
    assert ["authorization" in headers for _, headers in server.gets] == [False]
    assert not server.calls


def test_a_price_list_that_could_not_be_read_is_asked_for_again(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "key-1")
    listing = {"data": [{"id": "scripted", "pricing": {"prompt": "0", "completion": "0.1"}}]}
    with ScriptedServer() as server:
        warehouse, run = planned(server, 3, provider="openrouter", max_tokens=20, max_cost=50)
        assert estimate(warehouse.open().db, [run])[0].cost is None
        with pytest.raises(InputError, match=r"price list .* could not be read \(No such page"):
            fetched(warehouse, run)
        server.pages["models"] = listing
        assert estimate(warehouse.open().db, [run])[0].cost == pytest.approx(3)
        n_gets = len(server.gets)
        assert fetched(warehouse, run).spent == pytest.approx(3)
    assert len(server.gets) == n_gets + 1


def test_an_estimate_prices_only_what_is_missing_from_what_is_stored():
    with ScriptedServer(lambda call: chat(usage={"completion_tokens": 4})) as server:
        fetched(*planned(server, 2, **PRICED))
        _, small = planned(server, 5, **PRICED)
        warehouse, large = planned(server, 9, **PRICED)
    first, second = estimate(warehouse.open().db, [small, large])
    assert (first.n_needed, first.n_stored, first.n_observed) == (3, 2, 2)
    assert (first.cost, first.ceiling) == pytest.approx((1.2, 6))
    assert (second.n_needed, second.n_stored, second.n_shared) == (4, 2, 3)
    assert stored(warehouse, "select distinct cost_source from responses") == [
        {"cost_source": "priced"}
    ]
