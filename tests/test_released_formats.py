"""What a released irwh stored opens whole. `released/write.py` wrote the fixtures."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command import files_under, irwh, killed_at_rename, query, write_jsonl
from released.write import FACTS, N_BEFORE_KILL, reply
from scripted_server import ScriptedServer, chat

from irwh.store import parquet
from irwh.store.snapshot import FORMAT, read_snapshot

only_format_1 = pytest.mark.parametrize("released", [1], indirect=True)


@pytest.fixture(autouse=True, params=range(1, FORMAT))
def released(request):
    """The format whose project folder the test runs in."""
    fixture = Path(__file__).parent / "released" / f"format_{request.param}"
    shutil.copytree(fixture, ".", dirs_exist_ok=True)
    return request.param


def expected():
    return json.loads(Path("expected.json").read_text())


def facts(*words):
    return {name: query(f"{text} order by all", *words) for name, text in FACTS.items()}


def test_a_warehouse_is_upgraded_once_and_reads_as_it_did(released):
    assert f"from warehouse format {released}" in irwh("status").stderr
    assert read_snapshot(Path("warehouse")).format == FORMAT
    assert facts() == expected()
    assert irwh("verify").stderr == ""
    assert not Path("warehouse/judged").exists()
    assert "1/4" in irwh("show", "original", "q").stdout


def test_nothing_is_bought_again(monkeypatch):
    with ScriptedServer(reply) as server:
        monkeypatch.setenv("HTTP_PROXY", server.url)
        monkeypatch.setenv("INSIGHTS_API_KEY", "unchecked")
        assert "0 fresh, 18 reused" in irwh("--config", "finished.json").stdout
        assert "0 fresh, 12 reused" in irwh("--config", "own_rule.json").stdout
        assert "batch" in irwh("--config", "batched.json", code=3).stdout
        assert not server.calls
        irwh("--config", "killed.json")
        assert len(server.calls) == 6 - N_BEFORE_KILL
    [batch] = Path("batches").iterdir()
    answer = {"response": {"status_code": 200, "body": chat().body}}
    write_jsonl("out.jsonl", [json.loads(line) | answer for line in batch.read_text().splitlines()])
    irwh("batch", "read", "out.jsonl")
    assert query("select count(*) as n from missing_requests") == [{"n": 0}]


@pytest.mark.parametrize("source", ["export", "warehouse"])
def test_an_import_is_whole_and_leaves_its_source_alone(source):
    before = files_under(source)
    irwh("import", source, "--warehouse", "new")
    assert facts("--warehouse", "new") == expected()
    assert files_under(source) == before


def test_an_export_opens_as_it_is():
    before = files_under("export")
    assert facts("--warehouse", "export") == expected()
    irwh("verify", "--warehouse", "export")
    assert files_under("export") == before


@pytest.mark.parametrize("renames", [1, 2, 4])
def test_a_kill_during_the_upgrade_is_harmless(renames):
    killed_at_rename(renames, "status")
    assert facts() == expected()
    irwh("verify")


def test_a_warehouse_without_its_snapshot_opens():
    Path("warehouse/snapshot.json").unlink()
    assert facts() == expected()
    irwh("verify")


@only_format_1
def test_large_row_groups_are_rewritten(monkeypatch):
    old = {file.name for file in Path("warehouse/tables/responses").iterdir()}
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 200)
    assert facts() == expected()
    listed = {Path(part.path).name for part in read_snapshot(Path("warehouse")).parts}
    assert not old & listed


@only_format_1
def test_the_upgrade_waits_for_an_older_fetch():
    [journal] = Path("warehouse/journal").iterdir()
    script = (
        "import filelock, sys\n"
        f"with filelock.FileLock('warehouse/locks/{journal.stem}.lock'): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as older:
        older.stdout.readline()
        assert "An older irwh is fetching" in irwh("status", code=3).stderr
        older.communicate(b"\n")
    assert facts() == expected()
