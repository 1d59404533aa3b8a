"""A reviewer's bundle: what it holds, and what `verify` finds in one that was changed."""

import hashlib
import json
import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
from command import files_under, irwh, query, sums, write_jsonl

from irwh import Warehouse


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Two mock models in two cells, on a file of ids and with the author's own SQL files."""
    home = tmp_path_factory.mktemp("author")
    (home / "ids.txt").write_text("p7\np1\np3\np4\np9\n")
    (home / "mine.sql").write_text("select default_is_correct as is_correct from cases")
    (home / "size.sql").write_text("select length(response) as value from cases")
    config = {
        "experiment_name": "sums",
        "data_path": write_jsonl(home / "sums.jsonl", sums(12)),
        "items_from": str(home / "ids.txt"),
        "evaluator": str(home / "mine.sql"),
        "outcomes": ["echo", str(home / "size.sql")],
        "provider": "mock",
        "models": ["a", "b"],
        "grid": {"temperature": [0, 1]},
        "experiments": {"once": "{i, q}", "twice": "{i, i, q}"},
        "output_root": None,
    }
    warehouse = Warehouse(home / "warehouse")
    warehouse.run(config)
    warehouse.run("mock_smoke", output_root=None)
    irwh("export", home / "bundle", "sums", "--bundle", "--no-views", "--warehouse", warehouse.path)
    return home


@pytest.fixture
def bundle(exported):
    return Path(shutil.copytree(exported / "bundle", "bundle")).resolve()


def forge(folder, table, change):
    """Change a table, and make the index agree."""
    file, index = folder / f"{table}.parquet", json.loads((folder / "export.json").read_text())
    change(pl.read_parquet(file)).write_parquet(file)
    index["sha256"][file.name] = hashlib.sha256(file.read_bytes()).hexdigest()
    (folder / "export.json").write_text(json.dumps(index))


def test_the_readmes_commands_recheck_the_study_and_buy_nothing(exported, bundle, monkeypatch):
    assert str(exported) not in (bundle / "config.json").read_text()
    assert "twice against once" in (bundle / "report.html").read_text()
    before = files_under(bundle)
    monkeypatch.chdir(bundle)
    printed = {}
    for line in re.findall(r"(?m)^irwh .*", (bundle / "README.md").read_text()):
        _, *words = shlex.split(line, comments=True)
        if words[0] != "view":
            printed[words[0]] = irwh(*words).stdout
    assert "rows of findings are as the responses give them" in printed["verify"]
    assert files_under(bundle) == before
    with Warehouse("../recheck").plan("config.json") as again:
        assert set(again.run_ids) == set(pl.read_parquet("plans.parquet")["run_id"])
        assert again.name == "sums"
    assert query("from pending", "--warehouse", "../recheck") == []


def test_a_finding_that_was_changed_or_dropped_is_named(bundle):
    forge(bundle, "contrasts", lambda rows: rows.slice(1))
    better = pl.when(pl.col("run_id").is_null()).then(pl.lit("better")).otherwise("verdict")
    forge(bundle, "joint_contrasts", lambda rows: rows.with_columns(verdict=better))
    forge(bundle, "outcome_contrasts", lambda rows: rows.with_columns(delta=pl.col("delta") + 1))
    (bundle / "report.html").write_text("It helps.")
    (bundle / "README.md").write_text("The authors' own notes.")
    said = irwh("verify", "--warehouse", bundle, code=3).stderr
    assert "(pooled, temperature=1) differs: verdict is better, and recomputed inconclusive" in said
    assert re.search(r'contrasts.parquet, "twice against once" \(sums_\S+\) is left out', said)
    assert re.search(r"\(size, sums_\S+\) differs: delta is 1, and recomputed 0", said)
    assert "report.html no longer matches" in said
    assert "README" not in said


def test_findings_are_recomputed_from_the_responses_and_not_from_stored_verdicts():
    rows = [row | {"answer": f"{n + 100}/2"} for n, row in enumerate(sums(6))]
    settings = ["--provider", "mock", "--model", "m", "--k-values", "0,1", "--quiet"]
    irwh("--data-path", write_jsonl("halves.jsonl", rows), *settings)
    irwh("export", "out", "--bundle", "--no-views")
    folder = Path("out")
    with_insight = pl.read_parquet("out/trials.parquet").filter(k=1)["prompt_hash"].to_list()
    wrong = pl.when(pl.col("prompt_hash").is_in(with_insight)).then(pl.lit("Final answer: x+1"))
    reply = wrong.otherwise("response_text")
    forge(folder, "responses", lambda rows: rows.with_columns(response_text=reply))
    assert "accuracy_delta is 0, and recomputed -1" in Warehouse(folder).verify().damage[0]

    # Verdicts that call the wrong answers right deceive a report, and not `verify`.
    Warehouse("other").import_from(folder)
    verdicts = Warehouse("other").sql("from verdicts").with_columns(is_correct=True)
    forge(folder, "verdicts", lambda _: verdicts)
    assert Warehouse(folder).study().contrasts["accuracy_delta"].to_list() == [0]
    assert "recomputed -1" in Warehouse(folder).verify().damage[0]


def test_a_missing_table_is_named(bundle):
    (bundle / "responses.parquet").unlink()
    assert "responses.parquet is missing" in irwh("verify", "--warehouse", bundle, code=3).stderr


def test_a_later_export_replaces_only_what_irwh_wrote(exported, bundle):
    where = ["--no-views", "--warehouse", exported / "warehouse"]
    (bundle / "README.md").write_text("The authors' own notes.")
    assert "README.md is not as" in irwh("export", bundle, "--bundle", *where, code=2).stderr
    irwh("export", bundle, "mock_smoke", *where)
    left = {file.name for file in bundle.iterdir()}
    assert {name for name in left if not name.endswith(".parquet")} == {"README.md", "export.json"}
    assert not left & {"contrasts.parquet", "joint_contrasts.parquet"}
    assert (bundle / "README.md").read_text() == "The authors' own notes."
