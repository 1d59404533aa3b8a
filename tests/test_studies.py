"""Naming a study, what it holds, and archiving its runs."""

import json
from pathlib import Path

import polars as pl
from command import irwh, query, sums, write_jsonl
from fetching import config_file
from scripted_server import ScriptedServer

import irwh as library
from irwh.store.schema import fact_tables


def mock(name, problems, file=None, **settings):
    data = write_jsonl(f"{file or name}.jsonl", problems)
    config = {"provider": "mock", "k_values": [0, 1, 2], "output_root": None}
    library.Warehouse().run(config, name=name, data_path=data, **settings)


def two_entries():
    """One config, whose two entries share a name and a model, and differ in their dataset."""
    entries = [
        {"experiment_name": "both", "data_path": write_jsonl(f"{name}.jsonl", sums(n))}
        for name, n in (("small", 2), ("large", 3))
    ]
    Path("pair.json").write_text(json.dumps({"provider": "mock", "experiments": entries}))
    library.Warehouse().run("pair.json", output_root=None)


def test_an_export_of_a_study_holds_nothing_of_other_runs():
    Path("secret.sql").write_text("select 'secret' <> gold as is_correct from cases")
    hidden = [row | {"question": f"Secret {n}?"} for n, row in enumerate(sums(3))]
    mock("secret", hidden, evaluator="secret.sql")
    mock("secret_too", [row | {"answer": "\\sqrt{4} + secret"} for row in hidden])
    # This run buys the responses that the shared one reuses.
    mock("secret_first", sums(2), file="share")
    mock("share", sums(2))
    irwh("archive", "secret")
    irwh("export", "out", "share")
    files = list(Path("out").glob("*.parquet"))
    assert {file.stem for file in files} > set(fact_tables())
    for file in files:
        assert "secret" not in str(pl.read_parquet(file).rows()).lower(), file
    irwh("import", "out", "--warehouse", "new")
    assert query("select count(*) as n from results where is_correct", "--warehouse", "new") == [
        {"n": 6}
    ]


def test_a_name_means_all_of_a_configs_runs():
    two_entries()
    for name in ("both", "pair"):
        assert query("select count(*) as n from runs", "--run", name) == [{"n": 2}]
        irwh("export", f"{name}_out", name, "--no-views")
        assert pl.read_parquet(f"{name}_out/trials.parquet").height == 25
    assert {"small", "large"} <= set(irwh("report", "both").stdout.replace("_", " ").split())


def test_a_name_means_the_same_on_a_connection_and_its_cursors():
    mock("other", sums(3))
    mock("mine", sums(2))
    db = library.connect(runs="mine")
    for name in ("runs", "contrasts", "results", "responses", "problems", "trials"):
        count = f"select count(*) from {name}"
        assert db.cursor().execute(count).fetchall() == db.execute(count).fetchall()
    assert db.cursor().execute("select count(*) from responses").fetchall() == [(6,)]


def test_an_archived_run_is_hidden_keeps_its_responses_and_survives_a_merge():
    library.Warehouse().run("mock_smoke", models=["good", "botched"], output_root=None)
    irwh("export", "before", "--no-views")
    [botched] = query("select run_id from runs where model = 'botched'")
    irwh("archive", botched["run_id"])
    assert "botched" not in irwh("report").stdout + irwh("report", "mock_smoke").stdout
    assert query("select count(*) as n from responses") == [{"n": 120}]
    irwh("import", "before")
    irwh("import", "before", "warehouse", "--warehouse", "theirs")
    for where in ("warehouse", "theirs"):
        archived = query("select run_id from runs where is_archived", "--warehouse", where)
        assert archived == [botched]
    irwh("archive", botched["run_id"], "--undo")
    irwh("import", "theirs")
    assert "botched" in irwh("report").stdout


def test_the_folder_the_dashboard_and_the_bill_give_one_total_cost():
    with ScriptedServer() as server:
        settings = {
            "k_values": None,
            "experiments": {"0": "{q}", "1": "{q}", "2": "{i, q}"},
            "prices": {"input_per_million": 1000, "output_per_million": 0},
            "output_root": "results",
        }
        said = irwh("--config", config_file(server, 5, **settings)).stdout
    [file] = Path("results").glob("*/aggregate_summary.json")
    assert len(server.calls) == 10
    assert round(json.loads(file.read_text())["total_cost"], 9) == 0.5
    assert query("select round(sum(cost), 9) as total from bills") == [{"total": 0.5}]
    assert "$0.50" in said


def test_status_and_results_agree_on_what_failed_in_a_batch():
    with ScriptedServer() as server:
        config = ["--config", config_file(server, 3)]
    irwh("plan", *config)
    irwh("batch", "write", *config)
    [file] = Path("batches").iterdir()
    refusal = {"status_code": 400, "body": {"error": {"code": "context_length_exceeded"}}}
    lines = [json.loads(line) | {"response": refusal} for line in file.read_text().splitlines()]
    irwh("batch", "read", write_jsonl("out.jsonl", lines[:2]), code=None)
    [status] = library.Warehouse().status()
    outcomes = query("select outcome from results order by all")
    assert [each["outcome"] for each in outcomes] == ["failed", "failed", "pending"]
    assert status["n_failed"] == 2


def test_the_page_and_the_terminal_plan_for_the_same_effect(after_smoke):
    said = irwh("report", "--effect", 0.1, "--html", "page.html").stdout
    for text in (said, Path("page.html").read_text()):
        assert "10 points" in " ".join(text.split())
