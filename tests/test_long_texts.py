"""Replies and questions of reasoning length, with more text than DuckDB may hold at once."""

import json
import random
import threading
from pathlib import Path

import pytest
from command import irwh, query, write_jsonl
from fetching import config_file, fetched, planned
from scripted_server import ScriptedServer, chat

from irwh import Warehouse
from irwh.store import journal

WORDS = random.Random(0).randbytes(2**20).hex(" ", 3)
N = 700


def long_text(n, size=60_000):
    return WORDS[n * 7 : n * 7 + size].strip()


def thinking(call, is_inline):
    n = int(call.prompt.split("What is ")[1].split()[0])
    thought, answer = long_text(n), f"Final answer: {n + 4 + n % 2}"
    usage = {"completion_tokens": 15_000}
    if is_inline:
        return chat(f"<think>{thought}</think>{answer}", usage=usage)
    return chat(answer, usage=usage, message={"reasoning_content": thought})


def test_every_command_works_on_long_texts_in_the_least_memory(monkeypatch):
    monkeypatch.setenv("IRWH_MEMORY_LIMIT", "200MB")
    problems = [
        {"question": f"What is {n} + 4? {long_text(n)}", "answer": n + 4, "skill_text": "Count."}
        for n in range(N)
    ]
    data = write_jsonl("long.jsonl", problems)
    with ScriptedServer(lambda call: thinking(call, call.number % 2)) as server:
        config = config_file(server, 0, data_path=data, output_root="results")
        assert "50.0" in irwh("--config", config).stdout
    [folder] = Path("results").iterdir()
    with (folder / "results.jsonl").open() as lines:
        for n, row in enumerate(map(json.loads, lines)):
            assert long_text(n) in row["question"]
            assert long_text(n) in row["response_text"] + row["reasoning_text"]
    assert n == N - 1
    assert "Final answer: 4" in irwh("show", folder.name, "row_0").stdout
    irwh("export", "out")
    irwh("import", "out", "--warehouse", "new")
    irwh("verify", "--warehouse", "new")
    total = "select count(*) as n from results where length(question) > 60000 and is_correct"
    assert query(total, "--warehouse", "new") == [{"n": N // 2}]


def test_inline_thinking_and_a_reasoning_field_give_the_same_visible_tokens():
    with ScriptedServer(lambda call: thinking(call, call.body["model"] == "inline")) as server:
        Warehouse().run(config_file(server, 3, models=["inline", "field"], model=None))
    one, other = query("select mean_visible_output_tokens as n from condition_summary")
    assert one == other
    assert one["n"] < 20


def test_sending_waits_while_rolling_is_behind(monkeypatch):
    monkeypatch.setattr(journal, "ROLL_BYTES", 100_000)
    monkeypatch.setattr(journal, "BACKLOG_BYTES", 200_000)
    sizes, roll = [], journal.roll

    def slow_roll(root, full, *more):
        sizes.append(full.file.stat().st_size)
        threading.Event().wait(0.05)
        roll(root, full, *more)

    monkeypatch.setattr(journal, "roll", slow_roll)
    with ScriptedServer(lambda call: thinking(call, True)) as server:
        assert fetched(*planned(server, 30, parallel_workers=2)).n_fresh == 30
    # The backlog, the reply that crossed it, and those in flight.
    assert max(sizes) < 200_000 + 3 * 62_000


@pytest.mark.parametrize("limit", ["lots", "1MB"])
def test_a_memory_limit_that_cannot_work_is_refused(monkeypatch, limit):
    monkeypatch.setenv("IRWH_MEMORY_LIMIT", limit)
    assert "IRWH_MEMORY_LIMIT" in irwh("sql", "select 1", code=2).stderr


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_out_of_memory_is_called_that(monkeypatch, form):
    monkeypatch.setenv("IRWH_MEMORY_LIMIT", "200MB")
    said = irwh("sql", "select list(range) from range(100000000)", "--format", form, code=3).stderr
    assert "Out of memory" in said
