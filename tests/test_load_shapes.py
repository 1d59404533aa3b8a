"""Benchmarks as their publishers wrote them. Each test loads its many files in one session."""

import json
from itertools import chain
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command import write_jsonl
from publisher_layouts import (
    CLASSES,
    MULTIPLE_CHOICE,
    NLI,
    OPEN,
    OPTIONS,
    QUESTIONS,
    STORY,
    WITH_PASSAGE,
    rows_of,
)

from irwh.errors import InputError
from irwh.load import files, locations
from irwh.load.checksum import dataset_checksum
from irwh.load.dataset import load_dataset
from irwh.load.fields import known_names
from irwh.load.files import file_records
from irwh.load.nested import one_question_each
from irwh.load.reading import Reading
from irwh.load.shuffle import shuffled_order
from irwh.load.source import Source, source_with
from irwh.load.staging import stage
from irwh.store.db import rows

MMLU = rows_of(MULTIPLE_CHOICE["mmlu"])


@pytest.fixture
def tx(warehouse):
    with warehouse.open() as transaction:
        yield transaction


def staged(content, name="d.jsonl", **settings):
    """The problems that a file gives, short of storing them."""
    text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
    Path(name).write_text(text, encoding="utf-8")
    spool, _ = stage(
        lambda: one_question_each(file_records([Path(name)], known_names({}))),
        {},
        Reading(**{"decimal_mark": "point"} | settings),
        Path("spool"),
    )
    return [row for batch in chain(*spool.problems()) for row in batch.to_pylist()]


def loaded(tx, data, name=None, **keys):
    data = write_jsonl("d.jsonl", data) if isinstance(data, list) else data
    return load_dataset(tx, source_with(name, data, None, keys))


def stored(tx, dataset, column):
    query = f"select {column} as found from problems where dataset_checksum = ? order by row_index"
    return [row["found"] for row in rows(tx.db, query, [dataset.checksum])]


def right_texts(problems):
    return [row["choices"]["ABCD".index(row["answer"])] for row in problems]


def test_every_layout_of_options_gives_the_same_problems():
    for name, layout in (MULTIPLE_CHOICE | WITH_PASSAGE).items():
        problems = staged(rows_of(layout))
        assert [row["question"] for row in problems] == QUESTIONS, name
        assert [sorted(row["choices"]) for row in problems] == list(map(sorted, OPTIONS)), name
        assert right_texts(problems) == ["copper", "plum", "wren", "birch"], name
        assert {row["passage"] for row in problems} == {STORY if name in WITH_PASSAGE else None}
        is_shuffled = [row["choices"] for row in problems] != OPTIONS
        assert is_shuffled == name.startswith(("gpqa", "sciq", "truthfulqa")), name


def test_every_layout_of_an_open_question_is_read():
    for name, (row, *expected) in OPEN.items():
        [problem] = staged([row])
        found = [problem[key] for key in ("passage", "question", "answer", "accepted_answers")]
        assert (found, problem["choices"]) == (expected, None), name


def test_classes_are_shown_as_options():
    for name, (layout, labels, options) in CLASSES.items():
        problems = staged([layout(f"{n} bees fly.", y) for n, y in enumerate([*labels, *labels])])
        assert right_texts(problems) == options * 2, name
        assert "0 bees fly." in problems[0]["question"], name
    for question, answers in (("What is {} mod 2?", [0, 1]), ("Is {} even?", ["true", "false"])):
        problems = staged([{"question": question.format(a), "answer": a} for a in answers])
        assert [row["answer"] for row in problems] == list(map(str, answers))
    assert staged([{"prompt": f"q{n}", "label": n} for n in (7, 340)])[0]["answer"] == "7"


def test_numbered_classes_need_their_names(tx):
    table = pa.table({"premise": [STORY] * 3, "hypothesis": QUESTIONS[:3], "label": [2, 0, 1]})
    pq.write_table(table, "d.parquet")
    with pytest.raises(InputError, match="does not say what they mean"):
        loaded(tx, "d.parquet")
    info = {"info": {"features": {"label": {"names": NLI, "_type": "ClassLabel"}}}}
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps(info)}), "d.parquet")
    found = stored(tx, loaded(tx, "d.parquet"), "gold_text(answer, choices)")
    assert found == ["contradiction", "entailment", "neutral"]


def test_an_unused_column_that_the_problems_need_is_named(tx):
    def problems(question, **others):
        notes = {"notes": f"{STORY} " * 5} if not others else {}
        return [
            {"question": question.format(n), "answer": n % 2}
            | {name: f"{text}{n}" for name, text in notes.items()}
            | others
            for n in range(8)
        ]

    for data, message in [
        (problems("How many?"), 'questions repeat.*"notes".*--field-passage'),
        (problems("How many in the story, on day {}?"), 'not shown.*"notes".*--field-passage'),
        (problems("q{}", picks=["up", "down"]), 'indexes into "picks".*--field-choices'),
        (problems("q{}", alt0="up", alt1="down"), 'indexes into "alt0", "alt1"'),
        (problems("q{}", answer_text="up"), '"answer" or "answer_text"'),
        ([{"question": f"q{n}", "answers": OPTIONS[0]} for n in range(8)], "may be options"),
    ]:
        with pytest.raises(InputError, match=message):
            loaded(tx, data)
    assert '"notes" is not shown' in loaded(tx, problems("What is {} mod 2?")).notes[-1]
    assert not loaded(tx, problems("What is {} mod 2?", explanation=f"{STORY} " * 5)).notes
    dataset = loaded(tx, problems("q{}", one="Bees.", two="Wasps."), field_passage="two,one")
    assert set(stored(tx, dataset, "passage")) == {"Wasps.\n\nBees."}


def test_a_table_needs_no_header():
    lines = [",".join([QUESTIONS[n], *OPTIONS[n], "ABCD"[n]]) for n in range(4)]
    assert right_texts(staged("\n".join(lines), "d.csv")) == ["copper", "plum", "wren", "birch"]
    assert len(staged("Bees,fly,swim,A\nA mouse is,input,output,A", "d.csv")) == 2
    assert len(staged(",\n".join([*lines, ""]), "d.csv")) == 4
    text = "Add 1, 2, 3 and 4.\t10\nAdd 5 and 6.\t11"
    assert [row["answer"] for row in staged(text, "d.tsv")] == ["10", "11"]
    assert staged(f"{text}\nTotal\t21", "d.tsv") == staged(text, "d.tsv")
    assert len(staged("\n".join([*lines, "Total,,,,,4"]), "d.csv")) == 4


def test_answer_list_overrides_what_a_list_means():
    def read(answer, mode):
        [problem] = staged([{"question": "q", "answer": answer}], answer_list=mode)
        return problem["answer"], problem["accepted_answers"]

    assert read([2, 6], "any") == ("2", ["2", "6"])
    assert read([2, 6], "unordered") == read([2, 6], None) == ("2, 6", None)
    assert read(["red", "blue"], "ordered")[0] == "[red, blue]"


def test_the_order_of_options_is_pinned_and_spares_those_that_name_others():
    assert shuffled_order("q", ["a", "b", "c", "d"], 0) == [3, 0, 2, 1]
    for seed in range(5):
        assert shuffled_order("q", ["None of the above", "x", "y"], seed)[-1] == 0
        assert shuffled_order("q", ["x", "y", "z", "Both A and B"], seed) == [0, 1, 2, 3]


def test_a_file_whose_answer_is_always_first_is_shuffled():
    always_first = [MMLU[0] | {"question": f"q{n}"} for n in range(12)]
    problems = staged(always_first)
    assert len({row["answer"] for row in problems}) > 2
    assert set(right_texts(problems)) == {"copper"}


def test_a_name_is_shuffled_as_its_file_would_be(tx):
    plain = loaded(tx, MMLU, "d")
    by_name = loaded(tx, None, "d", shuffle_choices=True, seed=3)
    assert (by_name.name, loaded(tx, None, "d")) == ("d-seed3", plain)
    assert loaded(tx, MMLU, shuffle_choices=True, seed=3).checksum == by_name.checksum
    assert loaded(tx, MMLU, shuffle_choices=True, seed=4).checksum != by_name.checksum
    relation = f"(from problems where dataset_checksum = '{by_name.checksum}')"
    assert dataset_checksum(tx.db, relation) == by_name.checksum != plain.checksum
    with pytest.raises(InputError, match="not loaded with field_choices: null"):
        loaded(tx, None, "d", field_choices=None)


def test_what_is_in_doubt_is_refused_with_the_option_that_settles_it(tx):
    def semicolons(*answers):
        lines = [f"q{n};{answer}" for n, answer in enumerate(answers)]
        Path("d.csv").write_text("\n".join(["question;answer", *lines]))
        return "d.csv"

    bare = [{"question": q, "answer": "B", "picks": OPTIONS[0]} for q in QUESTIONS]
    stories = [{"setup": f"s{n}", "question": "How many?", "answer": n} for n in range(3)]
    for data, message, settled, answers in [
        (bare, "no options are shown.*--field-choices", {"field_choices": "picks"}, "BBBB"),
        (MMLU[1:], "from 0 or .* from 1.*--answer-format", {"answer_format": "index1"}, "ABC"),
        (stories, "3 of 3 rows.*--field-passage", {"field_passage": "setup"}, "012"),
        ([MMLU[0] | {"answer": "tin"}], "not name the options", {"field_choices": None}, ["tin"]),
        (semicolons("1,250"), "--decimal-mark", {"decimal_mark": "comma"}, ["1.250"]),
    ]:  # fmt: skip
        with pytest.raises(InputError, match=message):
            loaded(tx, data)
        assert stored(tx, loaded(tx, data, **settled), "answer") == list(answers)
    dataset = loaded(tx, semicolons("2,5", "1.250", "1, 2"))
    assert stored(tx, dataset, "answer") == ["2.5", "1250", "1, 2"]
    Path("d.tsv").write_text("question\tanswer\nq\t2,5")
    assert "--decimal-mark comma" in loaded(tx, "d.tsv").notes[-1]


def test_a_few_unfit_rows_are_left_out_and_counted(tx):
    fine = [{"question": f"q{n}", "answer": n, "image": ""} for n in range(30)]
    others = [
        {"question": "q0", "answer": 99},
        {"question": "q1", "answer": "It is one.\n#### 1"},
        {"question": "Name this shape.", "answer": 1, "image": "a.png"},
    ]
    dataset = loaded(tx, fine + others)
    assert sorted(dataset.dropped.values()) == [1, 2]
    assert stored(tx, dataset, "row_index") == [*range(1, 30), 31]
    assert "repeated in 1 row" in dataset.notes[-1]
    assert loaded(tx, fine + others, keep_all_rows=True).n_rows == 33


def test_folders_and_globs_give_one_version_within_the_limits(tx, monkeypatch):
    problems = [{"question": f"q{n}", "answer": str(n)} for n in range(3)]
    Path("set/shards").mkdir(parents=True)
    Path("set/shards/dataset_info.json").write_text("{}")
    for problem, number in zip(problems, (1, 2, 10), strict=True):
        pl.DataFrame([problem]).write_parquet(f"set/shards/test-{number}.parquet")
        write_jsonl(f"each/topic/{number}.json", [problem])
    sources = [problems, "set", "set/*/*.parquet", "each", tuple(Path("each/topic").iterdir())]
    datasets = [loaded(tx, source) for source in sources]
    assert [each.name for each in datasets] == ["d", "set", "set", "each", "topic"]
    assert len({each.checksum for each in datasets}) == 1
    assert load_dataset(tx, Source(None, "set", sql="from source")).n_rows == 3
    write_jsonl("set/train.jsonl", problems)
    with pytest.raises(InputError, match="several splits"):
        loaded(tx, "set")
    for module, limit, message in ((files, "MAX_ROWS", "rows"), (locations, "MAX_FILES", "files")):
        monkeypatch.setattr(module, limit, 2)
        with pytest.raises(InputError, match=f"more {message} than the limit"):
            loaded(tx, "each", keep_all_rows=True)
