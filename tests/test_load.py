import csv
import gzip
import hashlib
import json
import warnings
from datetime import date
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from irwh.errors import InputError
from irwh.load import catalog, problems
from irwh.load.dataset import load_dataset
from irwh.load.ids import read_ids
from irwh.load.reading import Reading
from irwh.load.source import Source

ROWS = [
    {"question_id": "007", "question": 'Say "é",\nthen; add', "answer": "2.50", "year": "2020"},
    {"question_id": "8", "question": "x" * 200_000, "answer": "0", "year": "2021"},
]
LINE = '{"question": "q", "answer": 1}\n'


@pytest.fixture
def tx(warehouse):
    with warehouse.open() as transaction:
        yield transaction


def saved(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def column(tx, name, data, **options):
    source = Source(None, data, reading=Reading(keep_all_rows=True), **options)
    checksum = load_dataset(tx, source).checksum
    return [row[name] for row in catalog.sample_rows(tx.db, checksum, 1000)]


def test_the_starter_checksum_is_pinned_and_follows_its_recipe(tx):
    checksum = load_dataset(tx, Source("starter")).checksum
    assert checksum == "430d17aabc6d31558287b4f89e81b3083d6ef0d5aeaaa3739072cf1bc645fa6b"
    later = "passage, choices, accepted_answers"
    found = tx.db.sql(f"select * exclude (dataset_checksum, {later}) from problems").fetchall()
    texts = [json.dumps(row, separators=(",", ":"), ensure_ascii=False) for row in found]
    hashes = "".join(hashlib.sha256(text.encode()).hexdigest() for text in texts)
    assert hashlib.sha256(hashes.encode()).hexdigest() == checksum


def test_every_format_gives_one_version(tx):
    frame = pl.DataFrame(ROWS)
    frame.write_parquet("d.parquet")
    with Path("d.csv").open("w", encoding="utf-8-sig", newline="") as file:
        header = ["Question ID", "QUESTION", "Answer", "year"]
        csv.writer(file, delimiter=";").writerows(
            [["A, title"], [], header, *frame.rows(), [""] * 4]
        )
    lines = frame.write_ndjson().replace('"2.50"', "2.50").replace('"2020"', "2020")
    sources = [
        *(frame, frame.to_arrow(), Path("d.parquet"), Path("d.csv")),
        saved("d[1].jsonl.gz", gzip.compress(lines.encode())),
        saved("d.tsv", frame.write_csv(separator="\t")),
        saved("d.json", json.dumps({"data": ROWS}, indent=1)),
    ]
    for sql in (None, "from source"):
        assert (
            len({load_dataset(tx, Source("d", each, sql=sql)).checksum for each in sources[:-1]})
            == 1
        )
    assert column(tx, "answer", sources[-1]) == ["2.50", "0"]
    assert tx.db.sql("select question_id from problems").fetchall() == [("007",), ("8",)]


def test_a_name_means_its_latest_version_and_a_reload_adds_nothing(tx):
    first = load_dataset(tx, Source(None, saved("d.jsonl", LINE)))
    for _ in range(2):
        second = load_dataset(tx, Source(None, saved("d.jsonl", LINE * 2)))
    assert len(tx.db.sql("from loads").fetchall()) == 2
    assert load_dataset(tx, Source("d")) == second
    assert load_dataset(tx, Source(f"d@{first.checksum[:8]}")) == first


def test_dropped_rows_are_counted_and_late_columns_are_found(tx):
    late = '{"question": "q", "answer": 0, "hints": ["a", "b"]}'
    file = saved("d.jsonl", '{"question": "q"}\n' + LINE * 150 + late.replace('"q"', '"r"'))
    assert load_dataset(tx, Source(None, file)).dropped == {"no answer": 1}
    assert column(tx, "skill_text", file) == [None] * 150 + ["a\nb"]
    assert column(tx, "question_id", file)[0] == "row_1"


def test_paths_and_selects_reach_nested_values(tx):
    file = saved("d.jsonl", '{"question": "q", "gold": [{"value": 2.50}, {"value": 3}]}')
    assert column(tx, "answer", file, fields={"answer": "gold[0].value"}) == ["2.50"]
    sql = "select question, unnest(gold).value as answer from source;"
    assert column(tx, "answer", file, sql=sql) == ["2.50", "3"]
    with pytest.raises(InputError, match="one select"):
        column(tx, "answer", file, sql="create table t (a int)")


def test_cells_read_as_shown_and_a_date_is_refused(tx):
    def workbook(cells):
        with xlsxwriter.Workbook("d.xlsx") as book:
            book.add_worksheet().write(0, 0, "Notes")
            sheet = book.add_worksheet()
            sheet.write_row(1, 1, ["Question", "Answer"])
            for row, (value, shape) in enumerate(cells, 2):
                sheet.write(row, 1, "q")
                sheet.write(row, 2, value, book.add_format({"num_format": shape}))
        return Path("d.xlsx")

    cells = [(40.0, "General"), (2.5, "0.00"), (7, "000"), (0.5, "0%"), (0.5, "# ?/?"), (-2.5, "0")]
    assert column(tx, "answer", workbook(cells)) == ["40", "2.50", "007", "50%", "1/2", "-2.5"]
    with pytest.raises(InputError, match="row 3: the answer is a spreadsheet date"):
        column(tx, "answer", workbook([(date(2024, 1, 2), "d-mmm")]))


FAULTS = [
    ("d.jsonl", LINE + '\n{"question": \n' + LINE, "line 3"),
    ("d.jsonl", "", "no rows"),
    ("d.jsonl.gz", gzip.compress(LINE.encode())[:-9], "cut short"),
    ("d.csv", "a,b\n1,2", 'Columns found: "a", "b"'),
    ("d.csv", "question,answer\nq,1,000", "line 2 has 3 cells"),
    ("d.csv", 'question,answer\n"q,1\nr,2', "line 2"),
    ("d.csv", "question_id,question,answer\n1,q,1\n1,r,1", "line 2 and line 3"),
    ("d.csv", "question,answer,hint,insight\nq,1,a,b", '"hint" or "insight"'),
    ("d.csv", "question,answer\né,1".encode("cp1252"), "UTF-8"),
    ("d.xlsx", b"PK\x03\x04", "workbook"),
    ("d.parquet", b"PAR1", "table"),
    ("d.jsonl", '{"question": "q",\n' + LINE, "line 1 is not valid JSON"),
    ("d.jsonl", LINE + '{"question": "\\ud800", "answer": 1}', "line 2 cannot be stored"),
    ("d.json", f"[{LINE},\n{LINE}{LINE}]", "line 4 is not valid JSON: Expecting a comma"),
    ("d.json", f'{{"train": [{LINE}], "test": [{LINE}]}}', '"train" and "test" each hold'),
    ("d.json", "question,answer\nq,1", "not valid JSON"),
]


@pytest.mark.parametrize(("name", "content", "message"), FAULTS, ids=[each[2] for each in FAULTS])
def test_a_fault_is_named(tx, name, content, message):
    with pytest.raises(InputError, match=message):
        load_dataset(tx, Source(None, saved(name, content)))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff007\r\n\r\n8\n007",
        '["007", 8]',
        '```\n# Pilot, first half\n"007",\n8\n```',
        "Pilot\nk;Question ID\n0;007\n1;007\n0;8",
        '{"question_id": "007"}\n{"question_id": 8}',
    ],
)
def test_ids_come_in_order_without_repeats(text):
    assert read_ids(saved("ids.txt", text)) == ["007", "8"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("ids.txt", "007, 8", "several values"),
        ("ids.txt", '"007","8"', "several values"),
        ("ids.txt", "007\t0\n8\t1", "several values"),
        ("ids.json", '// pilot\n["007"]', "line 1 is not valid JSON"),
    ],
)
def test_a_line_of_several_ids_is_never_taken_for_one(name, text, message):
    with pytest.raises(InputError, match=message):
        read_ids(saved(name, text))


def test_an_answer_keeps_latex_that_json_reads_as_an_escape(tx):
    typed = [r"\frac{1}{2}", r"2\times\binom{4}{2}", r"\text{yes}"]
    lines = "\n".join(f'{{"question": "q", "answer": "{answer}"}}' for answer in typed)
    assert column(tx, "answer", saved("d.jsonl", lines)) == typed


@pytest.mark.parametrize("field", ["question", "hint"])
@pytest.mark.parametrize("command", [r"\frac", r"\boxed", r"\times", r"\text", r"\theta"])
def test_a_prompt_text_with_a_lost_backslash_is_refused(tx, field, command):
    line = json.dumps({"question": "q", "answer": 1, field: command + "{1}"})
    assert load_dataset(tx, Source(None, saved("d.jsonl", LINE + line))).n_rows == 2
    with pytest.raises(InputError, match="of line 2") as caught:
        load_dataset(tx, Source(None, saved("d.jsonl", LINE + line.replace("\\\\", "\\"))))
    assert f"twice: \\{command}." in str(caught.value)


def test_real_tabs_and_page_breaks_are_kept(tx):
    texts = ["a\tan apple", "cost\textra", "name\text\tsize", "end of\fthe page", "a\vline"]
    assert column(tx, "question", pl.DataFrame({"question": texts, "answer": "1"})) == texts


def test_a_version_stored_with_a_lost_backslash_stays_usable(tx, monkeypatch):
    file = saved("d.jsonl", r'{"question": "Halve \frac{1}{2}", "answer": 1}')
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(problems, "lost_command_in", lambda _: None)
        stored = load_dataset(tx, Source(None, file))
    notices = []
    monkeypatch.setattr(tx.listener, "notice", notices.append)
    assert load_dataset(tx, Source(None, file)) == stored
    assert load_dataset(tx, Source(None, file, sql="from source")) == stored
    assert len(notices) == 1
    assert "question of row 1" in notices[0]


@pytest.mark.parametrize(
    "document",
    [
        [{"question_id": "a", "question": "q", "answer": 1}],
        {"about": "x", "rows": [{"question_id": "a", "question": "q", "answer": 1}]},
        {"question_id": ["a"], "question": ["q"], "answer": [1]},
        {"question_id": {"0": "a"}, "question": {"0": "q"}, "answer": {"0": 1}},
        {"a": {"question": "q", "answer": 1}},
        {"question_id": "a", "question": "q", "answer": 1},
    ],
)
@pytest.mark.parametrize("name", ["d.json", "d.jsonl"])
def test_every_documented_json_shape_loads(tx, document, name):
    for indent in (None, 2):
        assert column(tx, "question_id", saved(name, json.dumps(document, indent=indent))) == ["a"]


def test_a_json_list_longer_than_the_read_buffer_loads_whole(tx):
    rows = [{"question": f"{n} " + "x" * 900_000, "answer": n} for n in range(40)]
    answers = column(tx, "answer", saved("d.json", json.dumps(rows, indent=1)))
    assert answers == [str(n) for n in range(40)]


def test_the_suffix_decides_the_format(tx):
    file = saved("d.csv", "{Pilot}\nquestion,answer\nq,1")
    assert column(tx, "answer", file) == ["1"]
    assert read_ids(saved("ids.csv", "[a]\n{b}")) == ["[a]", "{b}"]


def test_a_repeated_row_is_dropped_however_far_from_the_first(tx):
    rows = [{"question_id": n, "question": "x" * 300_000, "answer": 1} for n in (1, 2, 3, 1, 4)]
    dataset = load_dataset(tx, Source(None, pl.DataFrame(rows)))
    assert (dataset.n_rows, dataset.dropped) == (4, {"duplicate row": 1})
    assert tx.db.sql("select list(row_index order by row_index) from problems").fetchall() == [
        ([0, 1, 2, 4],)
    ]


def test_problems_that_were_lost_come_back_from_their_file(warehouse):
    file = saved("d.jsonl", LINE)
    with warehouse.open() as tx:
        load_dataset(tx, Source(None, file))
        tx.drafts = [draft for draft in tx.drafts if draft.table != "problems"]
        tx.commit()
    with warehouse.open() as tx:
        with pytest.raises(InputError, match=r"Load its file \(d.jsonl\) again"):
            load_dataset(tx, Source("d"))
        assert column(tx, "question", file) == ["q"]


def test_loading_leaves_the_process_as_it_was(tx, capsys):
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["question", "answer"])
        sheet.write_row(1, 0, ["q", "1"])
    before = csv.field_size_limit(), list(warnings.filters)
    for file in (Path("d.xlsx"), saved("d.csv", "question,answer\n" + "x" * 200_000 + ",1")):
        assert load_dataset(tx, Source(None, file)).n_rows == 1
    assert (csv.field_size_limit(), warnings.filters) == before
    assert capsys.readouterr() == ("", "")
