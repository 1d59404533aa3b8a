"""Review sheets, labels, and what the report makes of them."""

import csv
import hashlib
import shutil
from dataclasses import astuple
from pathlib import Path

import openpyxl
import pytest
from command import irwh, query, sums, write_jsonl
from graded import store_cases

import irwh as library
from irwh.errors import InputError
from irwh.report.sheets import read_sheet, write_sheet
from irwh.score.grading import open_graded
from irwh.score.labels import draft_labels
from irwh.score.review import Case, case_hash
from irwh.store.db import now

ID_A, ID_B = "case-" + "1" * 32, "case-" + "e" * 32
PARAPHRASE = {"question": "Who wrote it?", "gold": "Mark Twain", "response": "Samuel Clemens did."}


def case_id(case):
    """The hash's recipe, which stored labels depend on."""

    def md5(text):
        return hashlib.md5(text.encode()).hexdigest()

    return "case-" + md5(md5(case["question"]) + md5(case["gold"]) + md5(case["response"]))


def judge(warehouse, case, is_correct):
    with open_graded(warehouse) as tx:
        label = {"case_hash": case_hash(case_id(case)), "is_correct": is_correct}
        draft_labels(tx, "model", [label | {"judge_label": "a judge"}])
        tx.commit()


def decided(house):
    columns = "outcome, graded_by, is_doubtful, rule_is_correct"
    return house.sql(f"select {columns} from scores order by run_id, item_index").rows()


def test_a_person_outranks_the_judge_and_the_judge_the_rules_in_every_run(warehouse):
    store_cases(warehouse, [PARAPHRASE, PARAPHRASE | {"finish_reason": "length"}], "a")
    store_cases(warehouse, [PARAPHRASE], "b", "exact")
    house = library.Warehouse()
    cut_off, by_exact = ("truncated", "rule", False, False), ("wrong", "rule", False, False)
    assert decided(house) == [("wrong", "rule", True, False), cut_off, by_exact]
    [case] = house.study("a").doubtful_cases()
    assert astuple(case) == (case_id(PARAPHRASE), *PARAPHRASE.values())

    judge(warehouse, PARAPHRASE, True)
    assert decided(house) == [("correct", "model", False, False), cut_off, by_exact]
    assert list(house.study("a").doubtful_cases()) == []
    for is_correct, outcome in ((False, "wrong"), (True, "correct")):
        assert house.label({case.id: is_correct}).n_new == 1
        by_person = (outcome, "person", False, False)
        assert decided(house) == [by_person, cut_off, by_person]

    judge(warehouse, PARAPHRASE, False)
    store_cases(warehouse, [PARAPHRASE, PARAPHRASE | {"question": "Who else?"}], "c")
    shutil.rmtree(warehouse.root / "cache")
    assert [row[1] for row in decided(house)] == ["person", "rule", "person", "person", "rule"]
    with pytest.raises(InputError, match="no reply for 1 label"):
        house.label({case.id: False, ID_A: True})
    assert house.sql("from labels").height == 4


def test_a_new_label_outranks_one_from_a_clock_that_is_ahead(warehouse):
    store_cases(warehouse, [PARAPHRASE])
    with warehouse.open() as tx:
        label = {"case_hash": case_hash(case_id(PARAPHRASE)), "graded_by": "person"}
        ahead = {"labelled_at": now().replace(year=2999, day=1), "is_correct": False}
        tx.append_rows("labels", [label | ahead])
        tx.commit()
    house = library.Warehouse()
    house.label({case_id(PARAPHRASE): True})
    assert decided(house) == [("correct", "person", False, False)]


def fill(path, verdicts):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        header, *body = csv.reader(file)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        filled = [[*row[:-1], word] for row, word in zip(body, verdicts, strict=True)]
        csv.writer(file, delimiter=";").writerows([map(str.upper, header), *reversed(filled)])


def test_a_sheet_goes_out_and_back_and_its_labels_travel_with_their_study():
    for name, problems in (("mine", sums(6)), ("other", sums(9)[6:])):
        config = {"dataset": name, "data_path": write_jsonl(f"{name}.jsonl", problems)}
        config |= {"provider": "mock", "k_values": [0, 1], "output_root": None}
        library.Warehouse().run(config, experiment_name=name)
    other = library.Warehouse().study("other")
    other.label({next(other.review_queue(sample=1)).id: True})
    assert library.Warehouse().study("mine").label_report() is None

    assert "4 rows" in irwh("review", "mine", "--out", "s.csv", "--sample", 4).stdout
    first = Path("s.csv").read_bytes()
    irwh("review", "mine", "--out", "s.csv", "--sample", 4)
    assert Path("s.csv").read_bytes() == first
    fill("s.csv", ["Right", " WRONG ", "right", ""])
    said = " ".join(irwh("label", "s.csv").stdout.split())
    assert "3 labels: 3 new or changed. 1 row left blank" in said
    assert "People decided 6 trials, and changed the rules' grade of 2" in said
    assert "lacks 1 label" in said
    assert "error rate is" not in said
    assert "would be lost" in irwh("review", "mine", "--out", "s.csv", code=2).stderr
    assert "1 row" in irwh("review", "mine", "--out", "rest.csv", "--sample", 4).stdout
    fill("rest.csv", ["right"])
    assert "error rate is 25.0%" in " ".join(irwh("label", "rest.csv").stdout.split())
    assert library.Warehouse().read_labels("s.csv").n_new == 0

    irwh("export", "out", "mine", "--no-views")
    irwh("import", "out", "--warehouse", "copy")
    counts = (
        "select (select count(*) from labels) as labels, (select n_items from grader_errors) as n,"
        " count(*) filter (where not is_correct) as wrong from scores"
    )
    for place in ("out", "copy"):
        assert query(counts, "--warehouse", place) == [{"labels": 4, "n": 4, "wrong": 2}]
    irwh("verify", "--warehouse", "copy")


HOSTILE = ["=1+1", "-x", "1/2", "007", "-12", "a\x00\uffffb", "😀" * 40_000 + " the end"]


def test_a_spreadsheet_shows_each_text_as_text_within_a_cell():
    cases = [Case(ID_A, text, text, text) for text in HOSTILE]
    write_sheet(Path("s.csv"), cases)
    write_sheet(Path("s.xlsx"), cases)
    with Path("s.csv").open(encoding="utf-8-sig", newline="") as file:
        *shown, long = [row["reply"] for row in csv.DictReader(file)]
    assert shown == ["'=1+1", "'-x", "'1/2", "'007", "-12", "a\\x00\ufffdb"]
    assert len(long.encode("utf-16-le")) // 2 <= 32_767
    assert long.endswith("the end")
    book = openpyxl.load_workbook("s.xlsx")
    cells = book.active["D"][1:]
    assert [cell.value for cell in cells[:5]] == HOSTILE[:5]
    assert {cell.data_type for cell in cells} == {"s"}
    book.active["E3"] = "Wrong"
    book.save("s.xlsx")
    assert read_sheet(Path("s.xlsx")).labels == {ID_A: False}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"id,label\n{ID_A},maybe", 'line 2: the label "maybe" should be right, wrong or empty'),
        (f"id,label\n{ID_A},right\n{ID_B},right\n{ID_A},wrong", "line 4 contradicts"),
        ("id,label\n1.2E+31,right", "is not the id"),
        (f"id,reply\n{ID_A},right", 'no column "label"'),
    ],
)
def test_an_unclear_sheet_is_refused_with_its_line(text, message):
    Path("s.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_sheet(Path("s.csv"))
