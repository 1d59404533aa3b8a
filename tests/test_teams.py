"""Export, merging a colleague's work, and verify."""

import json
from pathlib import Path

import duckdb
import polars as pl
import pytest
from command import files_under, irwh, query, sums, write_jsonl

from irwh import Warehouse
from irwh.exchange.export import SKIPPED

FIGURES = "select k, n, accuracy, ci_low, mean_total_tokens from condition_summary order by k"


def smoke(warehouse=None, **settings):
    """Run the config, and count the first run's fresh and reused responses."""
    with Warehouse(warehouse).run("mock_smoke", output_root=None, **settings) as study:
        return study.outcome.tallies[0].n_fresh, study.outcome.tallies[0].n_reused


def test_the_catalog_and_the_export_give_the_commands_numbers(after_smoke):
    irwh("export", "out")
    expected = query(FIGURES)
    with duckdb.connect("warehouse/irwh.duckdb", read_only=True) as db:
        assert db.sql(FIGURES).pl().to_dicts() == expected
        # Someone holding the catalog open blocks nothing.
        assert smoke(sample_size=21) == (3, 60)
    exported = pl.read_parquet("out/condition_summary.parquet").sort("k")
    assert exported.select(list(expected[0])).to_dicts() == expected
    assert pl.read_parquet("out/results.parquet")["is_correct"].sum() == 60
    assert {file.stem for file in Path("out").glob("*.parquet")} == {
        view["name"] for view in query("from descriptions")
    } - set(SKIPPED)


@pytest.mark.parametrize("source", ["theirs", "export"])
def test_a_colleagues_responses_merge_once_and_the_local_ones_stand(source):
    smoke("theirs", sample_size=5, name="five")
    irwh("export", "export", "--warehouse", "theirs", "--no-views")
    smoke(sample_size=2)
    ours = query("select fetch_id from responses")[0]["fetch_id"]
    theirs = files_under("theirs")
    said = irwh("import", source).stdout
    assert "1 new runs, 9 new responses" in said
    assert "five_starter" in said
    assert "6 trials" in said
    assert query(f"select count(*) as n from responses where fetch_id = '{ours}'") == [{"n": 6}]
    assert len(query("from alternate_responses")) == 6
    before = files_under("warehouse")
    irwh("import", source)
    assert (files_under("warehouse"), files_under("theirs")) == (before, theirs)
    assert smoke(sample_size=5) == (0, 15)
    irwh("import", "warehouse", "--warehouse", "theirs")
    assert len(query("from alternate_responses", "--warehouse", "theirs")) == 6
    irwh("verify")


def test_an_import_does_not_change_what_a_dataset_name_means():
    irwh("load", write_jsonl("d.jsonl", sums(2)))
    irwh("load", write_jsonl("d.jsonl", sums(3)), "--warehouse", "theirs")
    irwh("import", "theirs")
    found = query("select n_rows, is_latest from datasets order by n_rows")
    assert found == [{"n_rows": 2, "is_latest": True}, {"n_rows": 3, "is_latest": False}]


def test_a_damaged_export_is_refused_and_an_intact_one_restores_a_lost_part(after_smoke):
    irwh("export", "out", "--no-views")
    [part] = Path("warehouse/tables/responses").iterdir()
    part.write_bytes(part.read_bytes().replace(b"mock", b"mask"))
    assert part.name in irwh("verify", code=3).stderr
    assert part.name in irwh("import", "warehouse", "--warehouse", "new", code=2).stderr
    part.unlink()
    assert "is missing" in irwh("verify", code=3).stderr
    assert "irwh verify" in irwh("report", code=3).stderr
    assert "60 rows of responses" in irwh("verify", "--drop-damaged").stdout
    irwh("import", "out")
    assert smoke() == (0, 60)
    Path("out/export.json").write_text(json.dumps({"format": 99, "sha256": {}}))
    assert "Upgrade" in irwh("import", "out", code=2).stderr


@pytest.mark.parametrize(
    ("table", "change", "fault"),
    [
        ("responses", "select * from responses limit 1", "repeat a key"),
        ("prompts", "select 'a' as prompt_hash, 'b' as prompt", "do not match their hash"),
        (
            "problems",
            "select * replace (-1::bigint as row_index) from problems limit 1",
            "checksum",
        ),
        ("trials", "select * replace (9 as k) from trials limit 1", "no condition"),
    ],
)
def test_verify_names_rows_that_are_wrong_in_sound_files(
    after_smoke, warehouse, table, change, fault
):
    with warehouse.open() as tx:
        tx.drafts = tx.write(table, tx.db.sql(change).to_arrow_table().to_batches())
        tx.commit()
    assert fault in irwh("verify", code=3).stderr


def test_exported_results_are_the_views_rows():
    smoke(models=["a", "b"], shuffle_records=True)
    irwh("export", "out")
    view = Warehouse().study().results
    assert pl.read_parquet("out/results.parquet").equals(view)
    types = "select column_name, column_type from (describe {})"
    for name in ("results", "responses", "problems"):
        assert query(types.format(f"'out/{name}.parquet'")) == query(types.format(name))
