"""Oversized files are refused while they are read."""

import gzip
import json
import tracemalloc
import zipfile
from itertools import chain
from pathlib import Path

import duckdb
import polars as pl
import pytest
import xlsxwriter
from command import irwh, write_jsonl

from irwh.errors import InputError
from irwh.load import limits
from irwh.load.dataset import load_dataset
from irwh.load.ids import read_ids
from irwh.load.source import Source

LINE = '{"question": "q", "answer": 1}\n'
ROW_LIMIT = "over the limit of 10,000,000 bytes"
DOCUMENT_LIMIT = "for one JSON object"


def gzipped(name, head, unit, megabytes):
    """The head, and then the unit over and over. Gzip members may be joined end to end."""
    member = gzip.compress(unit.encode() * (1_000_000 // len(unit)))
    Path(name).write_bytes(gzip.compress(head.encode()) + member * megabytes)
    return Path(name)


def refusal(*words):
    return irwh("load", *words, code=2).stderr


OVERSIZED = {
    "first line": ("d.jsonl.gz", '{"question": "', "x", DOCUMENT_LIMIT),
    "later line": ("d.jsonl.gz", LINE + '{"question": "', "x", f"line 2 is {ROW_LIMIT}"),
    "list member": ("d.json.gz", '[\n{"question": "', "x", f"at line 2 is {ROW_LIMIT}"),
    "object": ("d.json.gz", '{"data": [', "[],", DOCUMENT_LIMIT),
    "rows": ("d.jsonl.gz", "", LINE, "more rows than the limit of 10,000,000"),
    "cell": ("d.csv.gz", "question,answer\n", "x", f"line 2 is {ROW_LIMIT}"),
    "quoted cell": ("d.csv.gz", 'question,answer\n"', "x" * 99 + "\n", ROW_LIMIT),
    "quoted cells": ("d.csv.gz", 'question,answer\n"', "x" * 99 + '\n","', ROW_LIMIT),
}


@pytest.mark.parametrize("case", OVERSIZED)
def test_a_gigabyte_of_gzipped_text_is_refused(case):
    name, head, unit, message = OVERSIZED[case]
    assert message in refusal(gzipped(name, head, unit, 1000))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.csv", "question,answer\n" + "q,1\n" * 30),
        ("d.json", json.dumps([json.loads(LINE)] * 30)),
    ],
    ids=["csv", "list"],
)
def test_rows_are_counted_in_csv_and_in_a_json_list(name, text, monkeypatch):
    Path(name).write_text(text)
    monkeypatch.setattr(limits, "COUNT_AHEAD_ROWS", 5)
    monkeypatch.setattr(limits, "MAX_ROWS", 29)
    assert "more rows than the limit" in refusal(name)
    monkeypatch.setattr(limits, "MAX_ROWS", 31)
    assert "30 problems" in irwh("load", name).stdout


def test_too_many_columns_are_refused():
    Path("d.csv").write_text("question,answer" + "," * 20_000 + "\nq,1")
    write_jsonl("d.jsonl", [{"question": "q", "answer": 1, f"c{n}": 1} for n in range(20_000)])
    for words in (["d.csv"], ["d.jsonl"], ["d.jsonl", "--sql", "from source"]):
        assert "more columns than the limit of 20,000" in refusal(*words)


@pytest.mark.parametrize(
    ("question", "n_rows", "message"),
    [
        ("if(range = 1, repeat('x', 11000000), 'q')", 3, f"row 2 is {ROW_LIMIT}"),
        ("[{text: repeat('x', 11000000)}]", 1, f"row 1 is {ROW_LIMIT}"),
        ("repeat('x', 200000)", 3000, "2,048 largest rows"),
        ("'q'", 10_000_001, "more rows than the limit"),
    ],
)
def test_an_oversized_select_is_refused(question, n_rows, message):
    sql = f"select {question} as question, 1 as answer from range({n_rows})"
    assert message in refusal("--name", "d", "--sql", sql)


def test_an_oversized_parquet_cell_is_refused():
    duckdb.sql("copy (select repeat('x', 11000000) as question, 1 as answer) to 'd.parquet'")
    assert f"row 1 is {ROW_LIMIT}" in refusal("d.parquet")


@pytest.mark.parametrize("name", ["d.jsonl.gz", "d.parquet"])
def test_a_file_that_unpacks_to_too_much_is_refused(name, monkeypatch):
    frame = pl.DataFrame({"question": ["x" * 100_000] * 50, "answer": "1"})
    frame.write_parquet("d.parquet", statistics=False)
    Path("d.jsonl.gz").write_bytes(gzip.compress(frame.write_ndjson().encode()))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    assert "200 times its size" in refusal(name)


@pytest.mark.parametrize(
    ("is_inline", "marker", "filler", "count", "message"),
    [
        (False, b"MARK", b"x", 20_000_000, ROW_LIMIT),
        (True, b"MARK", b"x", 20_000_000, ROW_LIMIT),
        (False, b"</sheetData>", b"<row></row>", 1_100_000, "more rows than the limit"),
        (False, b"</styleSheet>", b" ", 31_000_000, "styles.xml unpacks to over the limit"),
    ],
    ids=["shared string", "inline string", "rows", "styles"],
)
def test_an_oversized_workbook_is_refused(is_inline, marker, filler, count, message):
    with xlsxwriter.Workbook("small.xlsx", {"constant_memory": is_inline}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["question", "answer"])
        sheet.write_row(1, 0, ["MARK", "1"])
    with zipfile.ZipFile("small.xlsx") as small, zipfile.ZipFile("d.xlsx", "w") as large:
        for name in small.namelist():
            large.writestr(name, small.read(name).replace(marker, filler * count + marker))
    assert message in refusal("d.xlsx")


@pytest.mark.parametrize(("unit", "message"), [("x", ROW_LIMIT), ("7\n", "more rows")])
def test_an_oversized_file_of_ids_is_refused(unit, message):
    with pytest.raises(InputError, match=message):
        read_ids(gzipped("ids.txt.gz", "", unit, 1000))


def test_long_questions_reach_the_store_in_small_batches(warehouse, monkeypatch):
    line = json.dumps({"question": "word " * 12_000, "answer": 1}) + "\n"
    file = gzipped("d.jsonl.gz", "", line, 125)
    sizes = []
    with warehouse.open() as tx:
        monkeypatch.setattr(
            tx, "append_batches", lambda _, *pieces: sizes.extend(b.nbytes for b in chain(*pieces))
        )
        monkeypatch.setattr(tx, "append_rows", lambda *_: 0)
        tracemalloc.start()
        try:
            assert load_dataset(tx, Source(None, file)).n_rows == 2000
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert sum(sizes) > 120e6
    assert all(3.5e6 < size < 5e6 for size in sizes[:-1])
    assert peak < 60e6
