"""Jobs, with a toy purpose: asking a model for a rhyme."""

import hashlib
import json
from pathlib import Path

import pyarrow as pa
import pytest
from command import irwh, query, write_jsonl
from fetching import fetched, planned, stored
from scripted_server import ScriptedServer, chat

from irwh.api.fetching import fetch_job
from irwh.errors import InputError
from irwh.fetch.estimate import estimate
from irwh.plan.jobs import draft_job
from irwh.store.store import Store

# A reply of 10 tokens costs $1, which is also its ceiling.
STUDY = {
    "prices": {"input_per_million": 0, "output_per_million": 100_000},
    "max_tokens": 10,
    "experiment_name": "pilot",
}
RHYMES = "select 'Rhyme with ' || word as prompt from range(?) as words (word)"


def drafted(warehouse, run, n, serves=True, **changes):
    config = run.config.model_copy(update={"max_cost": None} | changes)
    with warehouse.open() as tx:
        job = draft_job(tx, "rhyme", "pilot", config, RHYMES, [n], [run.run_id] if serves else [])
        tx.commit()
    return job


def test_a_job_is_cached_grows_and_counts_against_its_studys_cap():
    with ScriptedServer() as server:
        warehouse, run = planned(server, 3, max_cost=8, **STUDY)
        fetched(warehouse, run)
        job = drafted(warehouse, run, 2, model="poet")
        assert fetch_job(warehouse, job).n_fresh == 2
        assert drafted(warehouse, run, 2, model="poet") == job
        assert fetch_job(warehouse, job).is_complete
        assert drafted(warehouse, run, 9, model="poet") == job
        [costs] = estimate(warehouse.open().db, [job])
        assert (costs.n_needed, costs.n_stored, costs.cost, costs.balance.left) == (7, 2, 7, 3)
        ended = fetch_job(warehouse, job)
        assert (ended.n_fresh, ended.n_missing, ended.is_complete) == (3, 4, False)
        assert fetched(*planned(server, 4, max_cost=8, **STUDY)).n_fresh == 0
    assert len(server.calls) == 8
    assert len(stored(warehouse, "from job_plans")) == 1
    with warehouse.open([job.run_id]) as session:
        prompts = dict(session.db.execute("select prompt, prompt_hash from prompts").fetchall())
        assert session.db.execute("select count(*) from responses").fetchall() == [(5,)]
    assert len(prompts) == 9
    assert prompts["Rhyme with 0"] == hashlib.sha256(b"Rhyme with 0").hexdigest()


def test_a_job_travels_with_its_runs_and_changes_none_of_their_figures():
    def script(call):
        return chat(finish="length") if call.prompt.startswith("Rhyme") else chat()

    with ScriptedServer(script) as server:
        warehouse, run = planned(server, 2, **STUDY)
        # The same model key, and replies that would trip the run's cut-off guard.
        job = drafted(warehouse, run, 30, truncated_replies="wrong")
        fetch_job(warehouse, job)
        apart = drafted(warehouse, run, 31, serves=False)
        assert estimate(warehouse.open().db, [run])[0].n_observed == 0
        assert fetched(warehouse, run).n_fresh == 2
    status = irwh("status", "pilot").stdout
    assert "complete: 2 of 2 done, 0 pending, 0 failed; its own fetches spent $2.00" in status
    assert "rhyme by scripted, for pilot: 30 of 30 done" in status
    assert "spent $30.00" in status
    assert apart.run_id in status
    costs = stored(warehouse, f"select total_cost from run_costs where run_id = '{run.run_id}'")
    assert costs == [{"total_cost": 2}]

    irwh("export", "shared", "pilot", "--no-views")
    irwh("import", "shared", "--warehouse", "other")
    irwh("verify", "--warehouse", "other")
    found = query("select job_id, n_done, spent from job_status", "--warehouse", "other")
    assert found == [{"job_id": job.run_id, "n_done": 30, "spent": 30}]
    assert len(stored(Store(Path("other")), "from scores")) == 2


def test_a_job_goes_through_batch_files_and_irwh_fetch():
    with ScriptedServer() as server:
        warehouse, run = planned(server, 1, **STUDY)
        with warehouse.open() as tx:
            texts = [pa.record_batch({"prompt": ["né", "b", "né", None]})]
            job = draft_job(tx, "rhyme", "alone", run.config, texts)
            tx.commit()
        irwh("batch", "write", job.run_id)
        [file] = Path("batches").glob("*.jsonl")
        first, _ = map(json.loads, file.read_text("utf-8").splitlines())
        answer = {"status_code": 200, "body": chat().body}
        write_jsonl("out.jsonl", [{"custom_id": first["custom_id"], "response": answer}])
        assert "1 of 2 done" in irwh("batch", "read", "out.jsonl").stdout
        irwh("batch", "release", job.run_id)
        assert "1 fresh, 1 reused" in irwh("fetch", job.run_id).stdout
    assert {server.calls[0].prompt, first["body"]["messages"][0]["content"]} == {"né", "b"}


def test_a_job_with_no_prompts_is_complete_and_the_mock_cannot_do_one():
    with ScriptedServer() as server:
        warehouse, run = planned(server, 1, **STUDY)
        job = drafted(warehouse, run, 0)
        assert estimate(warehouse.open().db, [job])[0].n_needed == 0
        assert fetch_job(warehouse, job).is_complete
        with pytest.raises(InputError, match="real model"):
            drafted(warehouse, run, 1, provider="mock")
