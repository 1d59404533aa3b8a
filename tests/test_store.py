import json
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irwh.errors import InputError
from irwh.score.grading import refresh_catalog
from irwh.store import journal, upkeep
from irwh.store.db import rows, value
from irwh.store.schema import tables
from irwh.store.snapshot import FORMAT, read_snapshot
from irwh.store.store import Store


def response(n, model="m", text="text"):
    return {"prompt_hash": str(n), "model_key": model, "repeat_idx": 0, "response_text": text}


def store(warehouse, responses):
    with warehouse.open() as tx:
        added = tx.append_rows("responses", responses)
        tx.commit()
    return added


def stored(warehouse):
    with warehouse.open() as tx:
        return tx.db.execute(
            "select prompt_hash, model_key, response_text from responses"
        ).fetchall()


def test_every_table_and_view_binds_on_an_empty_warehouse_and_states_its_grain(warehouse):
    warehouse.create()
    refresh_catalog(warehouse)
    with duckdb.connect(warehouse.root / "irwh.duckdb", read_only=True) as db:
        views = rows(
            db,
            "from duckdb_views() where not internal",
        )
        views = [view for view in views if view["schema_name"] == "main"]
        assert set(tables()) < {view["view_name"] for view in views}
        for view in views:
            assert view["comment"].startswith("One row "), view
            db.execute(f"select * from {view['view_name']}").fetchall()
        assert value(db, "select count(*) from results") == 0
        assert value(db, "select count(*) from duckdb_tables()") == 0


def test_a_transaction_without_commit_leaves_no_trace(warehouse):
    with warehouse.open() as tx:
        tx.append_rows("responses", [response(1)])
        assert value(tx.db, "select count(*) from responses") == 1
    assert not warehouse.root.exists()


@settings(max_examples=15)
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 5), st.sampled_from("ab")), min_size=1), max_size=4)
)
def test_the_first_row_written_for_a_key_is_the_only_one(batches):
    with tempfile.TemporaryDirectory() as folder:
        warehouse, first = Store(Path(folder)), {}
        for number, batch in enumerate(batches):
            written = [response(*key, f"{number}.{n}") for n, key in enumerate(batch)]
            before = len(first)
            for row in written:
                first.setdefault((row["prompt_hash"], row["model_key"]), row["response_text"])
            assert store(warehouse, written) == len(first) - before
        assert sorted(stored(warehouse)) == sorted((*key, text) for key, text in first.items())


def test_rival_transactions_do_not_double_a_key(warehouse):
    with warehouse.open() as slow:
        slow.append_rows("responses", [response(1, text="slow"), response(2, text="slow")])
        store(warehouse, [response(1, text="quick")])
        slow.commit()
    assert sorted(stored(warehouse)) == [("1", "m", "quick"), ("2", "m", "slow")]


def test_a_dead_writers_journal_is_read_and_taken_up_torn_line_included(warehouse):
    script = (
        "import os, pathlib; from irwh.store.store import Store\n"
        "journal = Store(pathlib.Path('warehouse')).journal('responses', 'm')\n"
        f"journal.append({response(1)}); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    [file] = (warehouse.root / "journal").iterdir()
    with file.open("a") as torn:
        torn.write(json.dumps(response(2))[:-9])
    assert stored(warehouse) == [("1", "m", "text")]
    warehouse.tidy()
    assert stored(warehouse) == [("1", "m", "text")]
    assert list((warehouse.root / "journal").iterdir()) == []


def test_readers_see_no_error_gap_or_duplicate_while_journals_roll_and_parts_merge(
    warehouse, monkeypatch
):
    monkeypatch.setattr(journal, "ROLL_ROWS", 2)
    monkeypatch.setattr(upkeep, "MERGE_COUNT", 3)
    written = []

    def write():
        with warehouse.model_lock("m"), warehouse.journal("responses", "m") as log:
            for n in range(40):
                log.append(response(n))
                written.append(n)
                log.checkpoint()
                upkeep.compact(warehouse.root)

    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive():
        at_least = len(written)
        seen = sorted(int(row[0]) for row in stored(warehouse))
        assert seen == list(range(len(seen)))
        assert len(seen) >= at_least
    assert len(stored(warehouse)) == 40
    assert len(read_snapshot(warehouse.root).parts) < 8


def test_replaced_parts_outlive_compaction_by_the_grace_period(warehouse, monkeypatch):
    for n in range(upkeep.MERGE_COUNT):
        store(warehouse, [response(n)])
    with warehouse.open().db as early:
        warehouse.tidy()
        assert len(read_snapshot(warehouse.root).parts) == 1
        assert value(early, "select count(response_text) from responses") == upkeep.MERGE_COUNT
    monkeypatch.setattr(upkeep, "GRACE_S", -1)
    warehouse.tidy()
    assert len(list(warehouse.root.rglob("*.parquet"))) == 1
    assert len(stored(warehouse)) == upkeep.MERGE_COUNT


@pytest.mark.parametrize("name", ["it's [a] model_key=x *é", "what?", "a\\b [1]*", "a\\b"])
def test_a_warehouse_can_move_to_any_folder_name(warehouse, name):
    store(warehouse, [response(1)])
    warehouse.tidy()
    moved = Store(Path(shutil.move(warehouse.root, name)))
    with moved.journal("responses", "m") as log:
        log.append(response(2))
    refresh_catalog(moved)
    # A copy, since DuckDB itself opens no database whose path has a backslash.
    with duckdb.connect(shutil.copy(moved.root / "irwh.duckdb", "."), read_only=True) as db:
        assert value(db, "select list(model_key) from responses") == ["m", "m"]


def test_a_newer_format_is_refused(warehouse):
    store(warehouse, [response(1)])
    (warehouse.root / "snapshot.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(InputError, match="Upgrade irwh"):
        warehouse.open()
