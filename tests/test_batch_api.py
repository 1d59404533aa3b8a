"""`batch: true`, against a scripted server with OpenAI's and Anthropic's Batch APIs."""

import os
import shutil
import signal
from copy import deepcopy
from pathlib import Path

import pytest
from batch_server import CANCELLED, EXPIRED, NO_LINE, BatchServer, Error, HangUpError
from command import irwh, query
from fetching import config_file, planned, stored
from scripted_server import ScriptedServer

from irwh.api.fetching import fetch_each, fetch_job
from irwh.errors import InputError
from irwh.fetch.batch import search as batch_search
from irwh.fetch.batch.files import release_batch
from irwh.fetch.estimate import estimate
from irwh.fetch.preflight import check_ready
from irwh.plan.jobs import draft_job
from irwh.providers.anthropic_batches import AnthropicBatches
from irwh.providers.openai_batches import OpenAIBatches
from irwh.providers.price_lists import PriceLists
from irwh.store.store import Store

KEY = "not-a-real-key-123"
# At list price a reply costs $1, and could cost $2.
PRICED = {"prices": {"input_per_million": 0, "output_per_million": 100_000}, "max_tokens": 20}
both = pytest.mark.parametrize("provider", ["openai-compatible", "anthropic"])


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("INSIGHTS_API_KEY", KEY)
    monkeypatch.setattr(batch_search, "SETTLE_S", 0)
    with BatchServer() as running:
        yield running


def fetch(warehouse, *runs):
    return list(fetch_each(warehouse, runs, PriceLists()).values())


def sizes(server):
    return [len(batch.entries) for batch in server.batches.values()]


def leave_at_first_poll(server):
    """Press Ctrl-C while the batches run. They end when they are next asked about."""

    def press(batch):
        server.may_end = lambda batch: True
        os.kill(os.getpid(), signal.SIGINT)

    server.may_end = press


def once(step, act):
    """A hook that does `act` the first time that the server takes this step."""
    left = [act]
    return lambda taken: left.pop()() if taken == step and left else None


def test_the_user_can_leave_and_pick_the_batches_up_in_a_merged_warehouse(server):
    two_models = {"model": None, "models": ["a", "b"], "evaluator": "exact"}
    config = ["--config", config_file(server, 3, batch=True, **two_models, **PRICED)]
    leave_at_first_poll(server)
    assert "Interrupted" in irwh(*config, code=130).stdout
    assert server.steps == ["list", "upload", "create", "upload", "create", "poll"]
    assert "Batch batch_1: 3 requests, out since" in irwh("status").stdout
    assert "with batch: true" in irwh(*config, "--no-batch", code=3).stdout
    assert len(server.steps) == 6
    irwh("export", "out", *config, "--no-views")
    elsewhere = ["--warehouse", "other"]
    irwh("import", "out", *elsewhere)
    assert "$3.00 spent now" in irwh(*config, *elsewhere).stdout
    assert sizes(server) == [3, 3]
    assert query("select distinct cost from responses", *elsewhere) == [{"cost": 0.5}]
    assert not any(KEY.encode() in each.read_bytes() for each in Path("out").iterdir())


@both
def test_what_failed_is_sent_again_twice_at_most_and_what_would_recur_is_not(server, provider):
    def script(prompt, attempt):
        outcomes = {
            "0": [EXPIRED, "Late"],
            "1": [NO_LINE, Error(500), "Later"],
            "2": [Error(500, f"Down for {KEY}")] * 3,
            "3": [Error(400, "The prompt is too long")],
            "4": ["At once"],
        }
        return outcomes[prompt.partition("What is ")[2][0]][attempt]

    server.script = script
    warehouse, run = planned(server, 5, provider=provider, batch=True, max_cost=99, **PRICED)
    [outcome] = fetch(warehouse, run)
    assert (sizes(server), outcome.n_fresh, outcome.spent) == ([5, 3, 2], 3, 1.5)
    errors = stored(warehouse, "select error.kind, error.message from missing_requests order by 1")
    assert [tuple(each.values()) for each in errors] == [
        ("server_error", "Down for [key]"),
        ("too_long", "The prompt is too long"),
    ]
    [costs] = estimate(warehouse.open().db, [run])
    assert (costs.cost, costs.ceiling) == pytest.approx((1, 2))
    assert (costs.balance.billed, costs.balance.unsettled) == pytest.approx((1.5, 0))


def test_a_refused_setting_stops_the_run(server):
    server.refuse = lambda batch: Error(400, "No such model", "model_not_found")
    warehouse, run = planned(server, 2, batch=True)
    assert "No such model. Check model" in fetch(warehouse, run)[0].stop_reason
    assert (sizes(server), stored(warehouse, "from batched")) == ([2], [])


def test_open_batches_hold_their_ceilings_and_later_ones_use_what_that_frees(server):
    warehouse, run = planned(server, 10, batch=True, max_cost=2, **PRICED)
    [outcome] = fetch(warehouse, run)
    assert (sizes(server), outcome.spent) == ([2, 1], 1.5)
    assert "max_cost of $2.00 is reached" in outcome.stop_reason


@pytest.mark.parametrize(
    ("provider", "api", "limit", "expected"),
    [
        ("openai-compatible", OpenAIBatches, {"max_requests": 2}, [2, 1]),
        ("anthropic", AnthropicBatches, {"max_bytes": 1000}, [2, 1]),
    ],
)
def test_batches_are_split_at_the_limits(server, monkeypatch, provider, api, limit, expected):
    monkeypatch.setattr(api, *limit.popitem())
    fetch(*planned(server, 3, provider=provider, batch=True))
    assert sizes(server) == expected
    assert "create" not in server.steps[server.steps.index("poll") :]
    assert set(server.paid.values()) == {1}


def test_a_batch_that_overflows_the_services_queue_is_halved(server):
    full = Error(400, "Enqueued token limit reached", "token_limit_exceeded")
    server.refuse = lambda batch: full if len(batch.entries) > 2 else None
    warehouse, run = planned(server, 4, batch=True)
    assert fetch(warehouse, run)[0].n_fresh == 4
    assert (sizes(server), stored(warehouse, "from failures")) == ([4, 4, 2, 2], [])


@pytest.mark.parametrize(
    ("provider", "was_created"),
    [("openai-compatible", True), ("anthropic", True), ("anthropic", False)],
)
def test_a_batch_whose_id_was_lost_is_found_among_other_peoples(server, provider, was_created):
    def add_lookalike():
        entry = {"custom_id": "theirs", "body": {"model": "m", "messages": [{"content": "Hi"}]}}
        made_with = None if provider == "anthropic" else {"input_file_id": "file-theirs"}
        return server.add_batch([entry] * 2, made_with)

    def lose_answer():
        add_lookalike()
        add_lookalike()
        raise HangUpError

    add_lookalike()
    server.page_size = 1
    setattr(server, "after" if was_created else "before", once("create", lose_answer))
    warehouse, run = planned(server, 2, provider=provider, batch=True)
    assert fetch(warehouse, run)[0].n_fresh == 2
    assert len(server.batches) == 4
    assert len(stored(warehouse, "from releases")) == (not was_created)


@both
def test_a_key_that_cannot_see_the_lost_batch_buys_nothing(server, provider):
    def switch_account():
        server.batches.clear()
        server.files.clear()
        raise HangUpError

    server.add_batch([], None if provider == "anthropic" else {"input_file_id": "file-theirs"})
    server.after = once("create", switch_account)
    warehouse, run = planned(server, 2, provider=provider, batch=True)
    assert "with the key that sent it" in fetch(warehouse, run)[0].stop_reason
    assert (server.steps.count("create"), len(stored(warehouse, "from batched"))) == (1, 2)
    assert release_batch(warehouse, run).n_released == 2


@both
def test_after_a_kill_at_any_step_each_request_is_paid_for_once(server, monkeypatch, provider):
    """What a kill would leave is copied at each rename and call, and each copy is resumed."""
    warehouse, run = planned(server, 2, provider=provider, batch=True)
    copies, rename = {}, os.replace

    def copy(*_):
        parts = frozenset((warehouse.root / "tables").rglob("*.parquet"))
        if (state := (parts, len(server.batches))) not in copies:
            folder = Path(f"killed{len(copies)}")
            shutil.copytree(warehouse.root, folder, ignore=shutil.ignore_patterns("locks", "tmp"))
            copies[state] = folder, deepcopy((server.batches, server.files, server.paid))

    server.before = server.after = copy
    with monkeypatch.context() as patched:
        patched.setattr(os, "replace", lambda *paths: (copy(), rename(*paths)))
        fetch(warehouse, run)
    server.before = server.after = lambda step: None
    assert len(copies) == 7
    for folder, books in copies.values():
        server.batches, server.files, server.paid = books
        killed = Store(folder)
        fetch(killed, run)
        assert (sizes(server), server.paid.total()) == ([2], 2), folder
        assert len(stored(killed, "from responses")) == 2


def test_results_that_lack_paid_replies_are_read_again_and_not_bought_again(server):
    def drop_a_line():
        lines = server.files["file-output-batch_0"]
        server.after = once("download", lambda: lines[:1])
        return Error(503)

    server.after = once("download", drop_a_line)
    server.before = once("create", lambda: Error(400, "Cannot find file file-0"))
    assert fetch(*planned(server, 3, batch=True))[0].n_fresh == 3
    assert (sizes(server), server.steps.count("download")) == ([3], 3)


@both
def test_release_cancels_a_batch_and_keeps_what_it_had_finished(server, provider):
    server.script = lambda prompt, attempt: "Done" if "0 + 4" in prompt else CANCELLED
    warehouse, run = planned(server, 3, provider=provider, batch=True)
    leave_at_first_poll(server)
    assert fetch(warehouse, run)[0].is_interrupted
    server.may_end = lambda batch: False
    released = release_batch(warehouse, run)
    assert (released.n_released, released.n_stored, server.steps.count("cancel")) == (2, 1, 1)
    assert stored(warehouse, "from batched") == []


def test_a_job_goes_in_a_batch_and_keeps_its_own_tally(server):
    warehouse, run = planned(server, 1, batch=True, **PRICED)
    with warehouse.open() as tx:
        job = draft_job(tx, "rhyme", "pilot", run.config, "select 'Rhyme' as prompt")
        tx.commit()
    tally = fetch_job(warehouse, job)
    assert (tally.n_fresh, tally.fetch.spent, dict(server.paid)) == (1, 0.5, {"Rhyme": 1})


def test_a_sequential_run_sends_a_batch_for_each_look_until_it_is_decided(server):
    def script(prompt, attempt):
        first = int(prompt.partition("What is ")[2].split()[0])
        return f"Final answer: {first + 4 * ('Count on' in prompt)}"

    server.script = script
    warehouse, run = planned(server, 20, batch=True, k_values=[0, 1], stop_when_decided=True)
    assert fetch(warehouse, run)[0].is_decided
    assert sizes(server) == [8, 8]


def test_a_service_with_no_batch_api_is_refused_before_anything_is_sent(server, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    with ScriptedServer() as plain:
        said = irwh("--config", config_file(plain, 1, batch=True), code=2).stderr
        assert "127.0.0.1 has no Batch API" in said
        assert not Path("warehouse").exists()
        for provider in ("ollama", "openrouter"):
            warehouse, run = planned(plain, 1, provider=provider, batch=True)
            with pytest.raises(InputError, match=f'"{provider}" has no Batch API'):
                check_ready(warehouse.open().db, [run], PriceLists())
    assert plain.calls == []
