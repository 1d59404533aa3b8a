"""What older versions stored, and runs whose stored URL lacks its query."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from batch_server import BatchServer, Error
from command import irwh, query, write_jsonl
from fetching import config_file
from scripted_server import ScriptedServer, chat

from irwh.store.stored_urls import holds_secrets, planned_values, without_secrets

SECRET = "s3cr3t-in-the-query"


def test_an_old_failure_loses_the_values_of_its_plans_url():
    plans, failures = Path("plans.parquet"), Path("failures.parquet")
    pq.write_table(pa.table({"config": [f'{{"ollama_url": "http://h?code={SECRET}"}}']}), plans)
    batch = pa.record_batch({"message": [f"No {SECRET}", f"No /a?code={SECRET}", None]})
    pq.write_table(pa.table(batch), failures)
    values = planned_values([plans])
    assert holds_secrets("failures", failures, values)
    cleaned = without_secrets("failures", batch, values)["message"].to_pylist()
    assert cleaned == ["No [key]", "No /a?code=REDACTED", None]


def test_an_old_exports_texts_can_be_read_in_place():
    shutil.copytree(Path(__file__).parent / "released/format_2/export", "old")
    irwh("export", "new", "--warehouse", "old")
    assert pq.read_metadata("new/results.parquet").num_rows


def test_a_config_gives_release_the_whole_url():
    with BatchServer() as server:
        server.before = lambda step: Error(401) if step == "poll" else None
        config = config_file(server, 2, api_base_url=f"{server.url}/v1?code={SECRET}", batch=True)
        irwh("run", "--config", config, code=3)
        server.before = lambda step: None
        assert "Stored 2 responses" in irwh("batch", "release", "--config", config).stdout


def test_a_judge_is_not_paid_again_from_a_stored_url_or_after_a_named_server_moves():
    def script(call):
        return chat("Final answer: correct" if call.body["model"] == "wise" else "Clemens did.")

    books = write_jsonl("b.jsonl", [{"question": "Who?", "answer": "Twain", "skill_text": "Hm."}])
    settings = {"data_path": books, "judge": "wise", "experiment_name": "books"}
    with ScriptedServer(script) as old, ScriptedServer(script) as new:
        url = f"{old.url}/v1?code={SECRET}"
        irwh("run", "--config", config_file(old, 1, api_base_url=url, **settings))
        irwh("fetch", "books")
        assert (len(old.calls), len(query("from jobs"))) == (2, 1)
        irwh("run", "--config", config_file(old, 1, **settings))
        irwh("plan", "--config", config_file(old, 1, endpoint_name="lab", **settings))
        irwh("run", "--config", config_file(new, 1, endpoint_name="lab", **settings))
    assert not new.calls
