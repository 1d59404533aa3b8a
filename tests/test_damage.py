"""Lost files, stale snapshots, kills and weak locks: the warehouse mends itself or says why."""

import json
import shutil
import subprocess
import sys
import threading
from contextlib import chdir
from pathlib import Path

import duckdb
import pytest
from command import files_under, irwh, killed_at_rename, query, write_jsonl
from fetching import config_file, started
from scripted_server import ScriptedServer, chat

from irwh import Warehouse

SNAPSHOT = Path("warehouse/snapshot.json")
SCORES = "select question_id, k, is_correct from results order by all"
# A file lock that always succeeds, as on NFS with nolock or Lustre with localflock.
WITHOUT_FLOCK = (
    "import fcntl, sys; fcntl.flock = lambda *_: None\n"
    "from irwh.cli import main; main(sys.argv[1:])"
)


def half_right(call):
    """Only the checker can tell which of these are right."""
    total = 4 + int(call.prompt.split("What is ")[1].split()[0])
    return chat(f"Final answer: \\sqrt{{{total**2 + total % 2}}}")


@pytest.fixture
def server():
    with ScriptedServer(half_right) as running:
        yield running


def run(server, n):
    """Run the config, and count its fresh responses."""
    with Warehouse("warehouse").run(config_file(server, n)) as study:
        return study.outcome.tallies[0].n_fresh


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_run")
    with ScriptedServer(half_right) as running:
        with chdir(folder):
            run(running, 6)
        yield running, folder


@pytest.fixture
def used_server(first_run, tmp_path):
    """A server on which six problems were run. The test's folder has that run's warehouse."""
    running, folder = first_run
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return running


def catalog_accuracy():
    with duckdb.connect("warehouse/irwh.duckdb", read_only=True) as db:
        return db.execute("select avg(is_correct::int), count(is_correct) from results").fetchone()


def test_where_file_locks_do_nothing_no_command_takes_a_live_journal(server):
    may_go_on = threading.Event()
    server.script = lambda call: chat(until=lambda: call.number < 4 or may_go_on.is_set())
    config = config_file(server, 40, parallel_workers=1)
    command = [sys.executable, "-c", WITHOUT_FLOCK]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*command, "--config", config], **pipes) as fetch:
        server.wait_for(5)
        journals = set(Path("warehouse/journal").iterdir())
        count = ["sql", "select count(*) as n from responses", "--format", "jsonl"]
        assert json.loads(subprocess.run([*command, *count], **pipes).stdout) == {"n": 4}
        assert set(Path("warehouse/journal").iterdir()) == journals
        with subprocess.Popen([*command, "--config", config], **pipes) as rival:
            assert "Waiting" in rival.stdout.readline()
            may_go_on.set()
            rival.communicate()
        fetch.communicate()
    assert (fetch.returncode, rival.returncode, len(server.calls)) == (0, 0, 40)
    assert query("select count(*) as n from responses") == [{"n": 40}]


@pytest.mark.parametrize("content", [None, '{"format": 2, "parts": [{'])
def test_a_lost_snapshot_is_rebuilt(used_server, content):
    scores = query(SCORES)
    SNAPSHOT.unlink() if content is None else SNAPSHOT.write_text(content)
    assert "is rebuilt" in irwh("status").stderr
    assert query(SCORES) == scores
    assert run(used_server, 6) == 0


@pytest.mark.parametrize("first", ["verify", "run"])
def test_an_older_snapshot_hides_no_newer_response(server, first):
    run(server, 3)
    older = SNAPSHOT.read_bytes()
    run(server, 8)
    SNAPSHOT.write_bytes(older)
    if first == "verify":
        assert "did not list" in irwh("verify").stderr
    assert run(server, 8) == 0
    assert len(server.calls) == 8


@pytest.mark.parametrize(
    "table", ["problems", "prompts", "conditions", "trials", "plans", "loads", "verdicts"]
)
def test_a_dropped_part_gives_no_wrong_score_and_comes_back_with_the_config(used_server, table):
    scores = query(SCORES)
    assert [score["is_correct"] for score in scores] == [True, False] * 3
    shutil.rmtree(f"warehouse/tables/{table}")
    irwh("verify", code=3)
    irwh("verify", "--drop-damaged", code=None)
    known = [score for score in query(SCORES) if score["is_correct"] is not None]
    assert all(score in scores for score in known)
    irwh("report", code=None)
    assert run(used_server, 6) == 0
    assert query(SCORES) == scores
    assert catalog_accuracy() == (0.5, 6)
    irwh("verify")


def test_the_cache_is_disposable(used_server):
    scores = query(SCORES)
    shutil.rmtree("warehouse/cache")
    assert query(SCORES) == scores
    assert catalog_accuracy() == (0.5, 6)


def test_the_catalog_is_fully_graded_after_a_batch_is_read(server):
    config = ["--config", config_file(server, 6)]
    irwh("plan", *config)
    irwh("batch", "write", *config)
    [file] = Path("batches").iterdir()
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    texts = [f"Final answer: \\sqrt{{{(n + 4) ** 2 + n % 2}}}" for n in range(6)]
    bodies = [{"response": {"status_code": 200, "body": chat(text).body}} for text in texts]
    irwh("batch", "read", write_jsonl("out.jsonl", map(dict.__or__, lines, bodies)))
    assert catalog_accuracy() == (0.5, 6)


def test_the_catalog_is_never_half_graded_after_ctrl_c(server):
    may_go_on = threading.Event()

    def script(call):
        answer = half_right(call)
        answer.until = lambda: call.number < 5 or may_go_on.is_set()
        return answer

    server.script = script
    irwh("plan", "--config", config := config_file(server, 20, parallel_workers=1))
    fetch = started("--config", config)
    server.wait_for(6)
    fetch.terminate()
    assert "in flight" in fetch.stderr.readline()
    may_go_on.set()
    fetch.communicate()
    assert catalog_accuracy() == (0.5, 6)


def test_reading_an_export_changes_nothing_in_it_and_verify_checks_it(used_server):
    irwh("export", "out", "--no-views")
    before = files_under("out")
    assert irwh("report", "--warehouse", "out").stdout == irwh("report").stdout
    assert "read-only" in irwh("--config", "config.json", "--warehouse", "out", code=2).stderr
    assert files_under("out") == before
    assert "6 new responses" in irwh("import", "out", "--warehouse", "new").stdout
    Path("out/responses.parquet").write_text("junk")
    assert "responses.parquet" in irwh("verify", "--warehouse", "out", code=3).stderr


@pytest.mark.parametrize("renames", [1, 3])
def test_batch_files_that_a_kill_left_hidden_are_shown_by_the_rerun(server, renames):
    config = ["--config", config_file(server, 6)]
    irwh("plan", *config)
    killed_at_rename(renames, "batch", "write", *config, "--shards", 3, into="batch-")
    assert "6 requests to 3 files" in irwh("batch", "write", *config).stdout
    assert [len(file.read_text().splitlines()) for file in Path("batches").iterdir()] == [2] * 3


def test_a_run_into_a_closed_pipe_finishes(server):
    process = started("--config", config_file(server, 6, output_root="results"))
    process.stdout.close()
    process.stderr.close()
    assert process.wait() == 0
    assert len(list(Path("results").glob("*/results.jsonl"))) == 1


def test_a_run_from_a_subfolder_finds_the_warehouse(server, monkeypatch):
    assert "Created a new warehouse" in irwh("--config", config_file(server, 6)).stderr
    Path("notes").mkdir()
    monkeypatch.chdir("notes")
    done = irwh("--config", config_file(server, 6))
    assert "Using the warehouse at" in done.stderr
    assert "0 fresh" in done.stdout


def test_a_config_from_a_newer_irwh_can_be_verified_and_reported(used_server, warehouse):
    with warehouse.open() as tx:
        newer = "select * replace (json_merge_patch(config, '{\"new\": 1}') as config) from plans"
        rows = tx.db.sql(newer).to_arrow_table().to_batches()
    shutil.rmtree("warehouse/tables/plans")
    irwh("verify", "--drop-damaged", code=None)
    with warehouse.open() as tx:
        tx.append_batches("plans", rows)
        tx.commit()
    irwh("verify")
    assert "50.0" in irwh("report").stdout
    run_id = query("select run_id from runs")[0]["run_id"]
    assert "Upgrade" in irwh("batch", "write", run_id, code=2).stderr
