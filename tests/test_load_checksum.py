"""Checksums are in every run's id, so a change here makes users pay twice."""

import json
from datetime import date
from decimal import Decimal
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pytest
from command import write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from irwh.load.checksum import dataset_checksum
from irwh.load.dataset import load_dataset
from irwh.load.fields import known_names
from irwh.load.files import file_records
from irwh.load.reading import Reading
from irwh.load.source import Source
from irwh.load.staging import stage
from irwh.store.db import open_database

# The recipe as release 0.1.0 computed it.
RECIPE = """
    select sha256(string_agg(sha256(json_array(
        row_index, question_id, question, answer, skill_text, topic, difficulty, metadata
    )::varchar), '' order by row_index))
    from problems
"""
PLAIN = Reading(decimal_mark="point")
PIECES = [*map(chr, range(33)), *'\x7f\x85\xa0\u2028é😀"\\/', r"\u001b", "u000e", "rac"]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
scalars = texts | st.none() | st.booleans() | st.integers() | st.floats()
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=4
)
records = st.fixed_dictionaries(
    {"question": texts.map("q{}".format), "answer": texts.map("{}a".format)},
    optional={"hint": st.lists(scalars, max_size=3), "topic": values, "other": values},
)


@pytest.fixture(scope="module")
def db():
    with open_database() as connection:
        yield connection


@given(st.lists(records, min_size=1, max_size=5))
def test_awkward_values_hash_as_duckdb_spells_them(db, rows):
    file = Path(write_jsonl("d.jsonl", rows))
    spool, _ = stage(lambda: file_records([file], known_names({})), {}, PLAIN, Path("spool"))
    db.register("problems", pa.Table.from_batches(chain(*spool.problems())))
    assert db.execute(RECIPE).fetchall() == [(spool.checksum,)]
    assert dataset_checksum(db, "(from problems order by row_index desc)") == spool.checksum


COLUMNS = {
    "question": ["a\x1bb\\u001b\x0b é", " q "],
    "answer": [2.0, 1e-7],
    "hint": [["a", None, " b"], None],
    "topic": [{"b": [1, None], "a": True}, None],
    "floats": [[1.0, 1e20, float("nan")], []],
    "nested": [{"on": date(2020, 1, 2), "cost": Decimal("2.50")}, None],
}


@pytest.mark.parametrize(
    ("kind", "checksum"),
    [
        ("table", "27da34de4a1b6f78d0c6bf751f049394b75be9b97f4af6829420dffd5ac2d6ad"),
        ("file", "b17a0269f45df12e39cce09900641444201a38a629594373003c85aeaef6607b"),
    ],
)
def test_checksums_of_release_0_1_0_are_pinned(warehouse, kind, checksum):
    Path("d.json").write_text(json.dumps(COLUMNS, default=str))
    data = pa.table(COLUMNS) if kind == "table" else Path("d.json")
    with warehouse.open() as tx:
        assert load_dataset(tx, Source("d", data)).checksum == checksum
        assert dataset_checksum(tx.db, "problems") == checksum
