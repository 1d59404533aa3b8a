"""Batch files out, and an engine's output back in."""

import json
import random
from pathlib import Path

import pytest
from command import irwh, write_jsonl
from fetching import config_file, fetched, planned, stored
from scripted_server import ScriptedServer, chat

from irwh.errors import InputError
from irwh.fetch.batch.files import release_batch, write_batches
from irwh.fetch.batch.results import read_batch
from irwh.fetch.estimate import estimate
from irwh.providers.openai_batches import OpenAIBatches

OUT = Path("out")


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


def write_batch(store, run, folder, shards=None):
    return write_batches(store, [run], folder, shards)[run.run_id]


def lines_of(*files):
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def answered(line, text="Final answer: 4"):
    response = {"status_code": 200, "body": chat(text).body}
    return {"custom_id": line["custom_id"], "response": response, "error": None}


def test_a_batch_sends_and_fills_what_a_fetch_would(server, tmp_path):
    settings = {"k_values": [0, 1], "repeats": 2, "sampling_seed": 1, "parallel_workers": 1}
    warehouse, run = planned(server, 5, **settings)
    lines = lines_of(*write_batch(warehouse, run, OUT).files)
    assert max(len(line["custom_id"]) for line in lines) <= 64
    results = random.Random(0).sample([answered(line) for line in lines], 20)
    files = [write_jsonl("a.jsonl", results[:12]), write_jsonl("b.jsonl", results[8:])]
    assert [read_batch(warehouse, files).n_fresh for _ in range(2)] == [20, 0]
    assert fetched(warehouse, run).n_fresh == 0
    assert stored(warehouse, "from alternate_responses") == []

    direct, same = planned(server, 5, tmp_path / "direct", stream=False, **settings)
    fetched(direct, same)
    assert [line["body"] for line in lines] == [call.body for call in server.calls]
    facts = "select * exclude (fetch_id, fetched_at, latency_s, rate_limit_sleep_s) from responses"
    assert stored(warehouse, f"{facts} order by all") == stored(direct, f"{facts} order by all")


@pytest.mark.parametrize(
    ("shards", "limit", "sizes"),
    [
        (3, {}, [4, 3, 3]),
        (99, {}, [1] * 10),
        (None, {"max_requests": 4}, [4, 4, 2]),
        (None, {"max_bytes": 1}, [1] * 10),
    ],
)
def test_files_are_split_into_shards_or_at_the_limits(server, monkeypatch, shards, limit, sizes):
    for name, most in limit.items():
        monkeypatch.setattr(OpenAIBatches, name, most)
    files = write_batch(*planned(server, 10), OUT, shards).files
    assert [len(lines_of(file)) for file in files] == sizes
    assert sorted(OUT.iterdir()) == sorted(files)


def test_written_requests_are_held_until_released(server):
    warehouse, small = planned(server, 3)
    lines = lines_of(*write_batch(warehouse, small, OUT).files)
    again = write_batch(warehouse, small, OUT)
    assert (again.files, again.n_held) == ((), 3)
    _, large = planned(server, 5)
    assert estimate(warehouse.open().db, [large])[0].n_batched == 3
    assert fetched(warehouse, large).n_fresh == 2
    assert release_batch(warehouse, large).n_released == 3
    assert fetched(warehouse, large).n_fresh == 3
    late = read_batch(warehouse, [write_jsonl("late.jsonl", [answered(lines[0], "Late")])])
    assert (late.n_fresh, late.n_late) == (0, 1)
    assert stored(warehouse, "select response_text from alternate_responses") == [
        {"response_text": "Late"}
    ]


def test_failed_lines_are_failures_and_foreign_ones_are_named(server):
    warehouse, run = planned(server, 6)
    lines = lines_of(*write_batch(warehouse, run, OUT).files)
    no_body = {"status_code": 400, "body": None}
    shapes = [
        {"response": None, "error": {"code": "batch_expired", "message": "Why"}},
        {"response": {"status_code": 500, "body": {"error": {"message": "Why"}}}, "error": None},
        {"response": no_body, "error": "Why"},
        {"response": no_body, "error": {"error": {"message": "Why"}}},
    ]
    results = [answered(line) | shape for line, shape in zip(lines, shapes, strict=False)]
    path = write_jsonl("a.jsonl", [*results, answered(lines[4]), answered({"custom_id": "theirs"})])
    with Path(path).open("a") as file:
        file.write(json.dumps(answered(lines[5]))[:90])
    for n_fresh in (1, 0):
        result = read_batch(warehouse, [path])
        assert (result.n_fresh, result.n_failed, result.n_foreign) == (n_fresh, 4, 2)
    assert 'a.jsonl:6: no request has the custom_id "theirs"' in str(result)
    assert stored(warehouse, "select message from failures") == [{"message": "Why"}] * 4
    assert write_batch(warehouse, run, OUT).n_requests == 4


def test_a_batch_stays_under_max_cost_and_counts_against_it(server):
    prices = {"input_per_million": 0, "output_per_million": 100_000}
    warehouse, run = planned(server, 10, prices=prices, max_tokens=20, max_cost=9)
    written = write_batch(warehouse, run, OUT)
    assert (written.n_requests, written.ceiling) == (4, pytest.approx(8))
    assert "max_cost" in written.stop_reason
    assert fetched(warehouse, run).n_fresh == 0
    read_batch(warehouse, [write_jsonl("a.jsonl", map(answered, lines_of(*written.files)))])
    assert write_batch(warehouse, run, OUT).n_requests == 2


def test_the_commands_take_a_run_from_plan_to_dashboard(server):
    config = ["--config", config_file(server, 4)]
    irwh("plan", *config)
    irwh("batch", "write", *config, "--out", OUT, "--shards", 2)
    assert "batch" in irwh("fetch", *config, code=3).stdout
    write_jsonl("answers/0.jsonl", map(answered, lines_of(*OUT.iterdir())))
    irwh("batch", "read", "answers")
    irwh("fetch", *config)
    assert not server.calls


def test_mistakes_hold_nothing(server):
    warehouse, run = planned(server, 2)
    Path("taken").touch()
    for mistake in (
        lambda: write_batch(warehouse, run, Path("taken")),
        lambda: write_batch(warehouse, run, OUT, shards=0),
        lambda: write_batch(*planned(server, 2, provider="ollama"), OUT),
        lambda: write_batch(*planned(server, 3, max_cost=1), OUT),
        lambda: read_batch(warehouse, [Path("missing.jsonl")]),
    ):
        with pytest.raises(InputError):
            mistake()
    assert stored(warehouse, "from batched") == []
    with pytest.raises(InputError, match="input file"):
        read_batch(warehouse, write_batch(warehouse, run, OUT).files)
