"""The main job, through the real command and the Python API."""

import contextlib
import csv
import io
import json
import re
import subprocess
from pathlib import Path

import polars as pl
import pytest
from command import files_under, irwh, query, sums, write_jsonl

import irwh as library
from irwh.hashing import digest


def smoke(*flags):
    return irwh("--config", "mock_smoke", *flags).stdout


def read_json(path):
    return json.loads(path.read_text())


def test_only_what_is_new_is_fetched():
    assert "60 fresh, 0 reused, 0 missing" in smoke()
    stored = files_under("warehouse")
    [rows] = Path("results").glob("*/results.jsonl")
    written = rows.stat()
    assert "0 fresh, 60 reused" in smoke()
    assert files_under("warehouse") == stored
    assert rows.stat().st_ino == written.st_ino
    for change, counts in (
        ({"name": "renamed"}, (0, 60)),
        ({"sample_size": 25}, (15, 60)),
        ({"experiments": {"7": "{q}", "8": "{q, sep, q}"}}, (20, 20)),
        ({"repeats": 2}, (60, 60)),
        ({"fetch_tag": "again"}, (60, 0)),
    ):
        [tally] = library.Warehouse().run("mock_smoke", output_root=None, **change).outcome.tallies
        assert (tally.n_fresh, tally.n_reused) == counts


def test_the_result_folder_has_the_originals_files_and_keys(after_smoke):
    [folder] = Path("results").iterdir()
    assert folder.name.startswith("mock_smoke_")
    rows = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
    assert [(row["item_index"], row["k"]) for row in rows] == [
        (n, k) for n in range(20) for k in range(3)
    ]
    first = rows[0]
    assert (first["response_text"], first["is_correct"], first["error"]) == (
        "Final answer: 23",
        True,
        None,
    )
    assert (first["difficulty"], len(first["prompt_hash"]), len(first["skill_text_hash"])) == (
        1,
        16,
        16,
    )
    assert first["usage"]["estimated"] is True
    assert (first["usage"]["reasoning_tokens"], first["cost"]) == (None, None)
    assert first["token_limit"]["warning_threshold"] == 1945
    assert first["token_limit"]["flags"] == []
    item = json.loads((folder / "per_item_summary.jsonl").read_text().splitlines()[0])
    assert item["correct_by_k"] == {"0": True, "1": True, "2": True}
    assert (item["transition_label"], item["best_k"]) == ("stable_correct", 0)
    summary = read_json(folder / "aggregate_summary.json")
    assert summary["accuracy_by_k"] == {"0": 1, "1": 1, "2": 1}
    assert summary["conditions"]["2"]["n"] == summary["n_items"] == 20
    assert summary["transition_counts"]["stable_correct"] == 20
    assert summary["repetition_deltas"]["1_to_2"]["accuracy_delta"] == 0
    assert "0 fresh" in irwh("--config", folder / "config.json").stdout
    assert list(Path("results").iterdir()) == [folder]


def test_the_manifest_records_the_config_the_commit_and_every_contributing_fetch():
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "start"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    smoke("--sample-size", 2, "--output-root", "null")
    assert not Path("results").exists()
    smoke()
    [folder] = Path("results").iterdir()
    manifest = read_json(folder / "manifest.json")
    assert manifest["git"] == {"commit": commit, "is_dirty": False}
    assert manifest["config_sha256"] == digest(manifest["config"])
    assert [model["n_responses"] for model in manifest["models"]] == [6, 54]
    assert [fetch["environment"]["git"]["commit"] for fetch in manifest["fetches"]] == [commit] * 2
    assert manifest["scoring"]["rules_version"]
    assert manifest["packages"]["duckdb"]
    assert {"manifest": manifest} in query("select manifest from manifests")


def test_a_dry_run_shows_each_prompt_and_stores_nothing():
    said = smoke("--dry-run")
    assert said.count("A library cart holds") == 3
    assert "60 needed, 0 stored" in said
    assert list(Path().iterdir()) == []
    library.Warehouse().run("mock_smoke", sample_size=5)
    before = files_under(".")
    assert "45 needed, 15 stored" in smoke("--dry-run")
    assert files_under(".") == before


def test_plan_then_fetch_and_naming_runs():
    irwh("plan", "--config", "prompt_experiments_template")
    assert irwh("status").stdout.count("unfinished") == 2
    assert "insight_baseline" in irwh("fetch", code=2).stderr
    assert query("select count(*) as n from responses") == [{"n": 0}]
    assert "200 fresh" in irwh("fetch", "insight_base").stdout
    assert "100 fresh, 200 reused" in irwh("fetch").stdout
    assert "Nothing is pending" in irwh("fetch").stdout
    assert irwh("status", "--config", "prompt_experiments_template").stdout.count("complete") == 2
    assert query("select count(*) as n from results", "--run", "insight_baseline") == [{"n": 200}]
    assert (
        len(library.connect(runs="insight_baseline").sql("from condition_summary").fetchall()) == 2
    )
    assert "{q,q,sep,i,i}" not in irwh("report", "insight_baseline").stdout


def test_a_changed_file_is_a_new_version_and_old_runs_keep_theirs():
    config = {"provider": "mock", "k_values": [0], "data_path": "d.jsonl", "output_root": None}
    write_jsonl("d.jsonl", sums(2))
    library.Warehouse().run(config)
    write_jsonl("d.jsonl", [sums(1)[0] | {"answer": "999"}])
    library.Warehouse().run(config)
    found = query("select gold_answer, is_correct from results order by gold_answer")
    assert [tuple(row.values()) for row in found] == [("100", True), ("101", True), ("999", True)]


@pytest.mark.parametrize(
    "words",
    [["status"], ["report"], ["fetch"], ["verify"], ["export", "out"], ["datasets"], ["sql"]],
)
def test_commands_work_on_an_empty_warehouse(words):
    Path("empty").mkdir()
    assert irwh("--warehouse", "empty", *words).stdout
    assert list(Path("empty").iterdir()) == []


MISTAKES = [
    (["run"], "--config"),
    (["--config", "mock_smok"], "mock_smoke"),
    (["--config", "mock_smoke", "--eval-offset", "999"], "eval_offset"),
    (["--config", "mock_smoke", "--evaluator", "maths"], "math"),
    (["--config", "mock_smoke", "--data-path", "none.csv"], "none.csv"),
    (["--config", "mock_smoke", "--dataset", "startr"], "starter"),
    (["--config", "mock_smoke", "--output-root", "file.txt/x"], "output_root"),
    (["--config", "mock_smoke", "--items-from", "nobody"], "items_from"),
    (["--config", "openrouter_reasoning_smoke"], "OPENROUTER_API_KEY"),
    (["--config", "mock_smoke", "--warehouse", "file.txt"], "not a folder"),
    (["fetch", "nobody"], "No run"),
    (["report", "--config", "controls"], "has not been run"),
    (["report", "--by", "colour"], "colour"),
    (["report", "--effect", "5"], "0.05"),
    (["report", "--html", "file.txt/page.html"], "file.txt"),
    (["show", "mock_smoke", "starter_999"], "starter_999"),
    (["compare", "mock_smoke", "mock"], "Both names"),
    (["sql", "select nope from results"], "nope"),
    (["sql", "delete from responses"], "irwh sql"),
    (["sql", " "], "empty"),
    (["export", "warehouse"], "is a warehouse"),
    (["export", "mock_smoke"], "is a run"),
    (["verify", "--warehouse", "nowhere"], "no warehouse"),
    (["status", "--warehouse", "nowhere"], "no warehouse"),
    (["archive", "nobody"], "No run"),
    (["report", "--html", "page.html", "--tables", "file.txt"], "file.txt"),
    (["export", "file.txt"], "is a file"),
    (["import", "nowhere"], "does not exist"),
    (["load", "none.csv"], "none.csv"),
    (["datasets", "nobody"], "nobody"),
    (["batch", "read", "none.jsonl"], "none.jsonl"),
]


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    with contextlib.chdir(folder):
        smoke("--warehouse", "warehouse")
    (folder / "file.txt").write_text("text")
    return folder


@pytest.mark.parametrize(("words", "cause"), MISTAKES, ids=[" ".join(w) for w, _ in MISTAKES])
def test_a_mistake_exits_2_with_its_cause_and_changes_nothing(
    finished_project, monkeypatch, words, cause
):
    monkeypatch.chdir(finished_project)
    before = files_under(".")
    done = irwh(*words, code=2)
    assert cause in done.stderr
    assert (done.stdout, files_under(".")) == ("", before)


def test_sql_prints_values_whole_and_no_formula():
    text = (
        "select repeat('x', 5000) as long, '=1+1' as \"=f\", '-5' as n, '-x' as m, -5 as n, "
        "'a\rb,\"c\"' as t, null as z, 'nan'::double as nan, "
        "12345678901234567890123::hugeint as big"
    )
    [row] = query(text)
    assert list(row.values()) == [
        *("x" * 5000, "=1+1", "-5", "-x", -5, 'a\rb,"c"', None, None, 12345678901234567890123)
    ]
    assert json.loads(irwh("sql", "-", "--format", "jsonl", stdin=text).stdout) == row
    header, cells = csv.reader(io.StringIO(irwh("sql", text, "--format", "csv").stdout))
    assert header[1] == "'=f"
    assert cells[:7] == ["x" * 5000, "'=1+1", "-5", "'-x", "-5", 'a\nb,"c"', ""]
    assert query("select 1 where false") == []
    assert not re.search("[\x1b\x9b]", irwh("sql", "select chr(27) || chr(155) || '[2J'").stdout)


def test_the_python_api_does_what_the_command_does(capsys):
    library.load_table(pl.DataFrame(sums(4)), name="sums")
    outcome = library.run(
        {"dataset": "sums", "provider": "mock"}, k_values=[0, 1], output_root=None
    )
    assert (outcome.exit_code, outcome.tallies[0].n_fresh) == (0, 8)
    assert "8 fresh" in capsys.readouterr().out
    frame = library.connect().sql("select run_id, accuracy from condition_summary").pl()
    assert frame.rows() == [(outcome.run_ids[0], 1.0)] * 2
    with pytest.raises(library.InputError, match="temperature"):
        library.run("mock_smoke", temprature=1)


def test_a_folder_whose_replies_were_stored_in_another_order_is_the_same(monkeypatch):
    house = library.Warehouse()
    for offset in (0, 30, 60):
        house.run("mock_smoke", sample_size=10, eval_offset=offset, output_root=None)
    settings = {"shuffle_records": True, "sample_size": 25, "mode": "retrieved", "library_size": 9}
    [run_id] = house.run("mock_smoke", **settings).run_ids
    whole = files_under("results")
    file = Path("results", run_id, "results.jsonl")
    texts = ["question", "skill_text", "response_text"]
    written = pl.read_ndjson(file).select(texts)
    assert written.equals(house.study(run_id).results.select(texts))
    file.write_text("edited")
    monkeypatch.setattr("irwh.store.texts.WAITING_BYTES", 0)
    house.run("mock_smoke", **settings)
    assert files_under("results") == whole
    assert len(library.connect(runs=run_id).sql("from responses").fetchall()) == 75


def test_experiments_with_several_models_pool_compare_and_show_by_label():
    smoke("--models", "a,b")
    again = {"name": "again", "fetch_tag": "again", "output_root": None}
    library.Warehouse().run("mock_smoke", models=["a", "b"], **again)
    assert "each of 2 models" in " ".join(irwh("report", "mock_smoke", "again").stdout.split())
    said = irwh("compare", "mock_smoke", "again").stdout
    assert re.findall(r"(?m)^[AB]: (\w+)_\w+$", said) == [
        *("mock_smoke_starter_a", "again_starter_a", "mock_smoke_starter_b", "again_starter_b")
    ]
    assert irwh("show", "again", "starter_001").stdout.count("A library cart") == 2


def test_a_tiny_pilot_is_not_promised_power():
    assert "none, with so few items" in " ".join(smoke("--dry-run", "--sample-size", 3).split())
    assert "power: 98.1 points" in smoke("--dry-run", "--sample-size", 8)
