"""What a researcher reads when a grid, outcomes, labels and a cap are used together."""

import json
from pathlib import Path

import pytest
from command import irwh
from scripted_server import ScriptedServer
from studies import run, store

import irwh as library
from irwh.config.resolve import resolve
from irwh.report import factors
from irwh.report.brief_findings import brief_findings
from irwh.report.cautions import cautions
from irwh.report.dashboard import dashboard
from irwh.report.data import read_report
from irwh.report.labels import LabelReport
from irwh.report.layout import Table
from irwh.report.status import cost_line
from irwh.store.store import Store


@pytest.fixture(scope="module")
def opposed(tmp_path_factory):
    """One model gains and one loses. They lack 1 and 2 replies."""
    half = [True] * 20 + [False] * 20
    gains = run("gains", {1: half, 2: [None, *[True] * 39]})
    loses = run("loses", {1: half, 2: [None, None, *[False] * 38]})
    db = store(Store(tmp_path_factory.mktemp("opposed")), gains, loses)
    return db, read_report(db, ["gains", "loses"])


@pytest.mark.parametrize("most_lines", [5, 8, 50])
def test_however_short_a_report_says_that_the_models_differ(opposed, most_lines):
    assert brief_findings(opposed[1], most_lines, 80).count("The models differ") == 1


def test_a_mean_that_would_mislead_is_withheld_in_the_tables_by_model(opposed):
    [table] = factors.tables_by(*opposed, ["model"])
    assert table.rows[-1][table.header.index("verdict")] == "withheld"
    assert table.brief.rows[-1][-1].startswith("?")


def test_the_runs_share_one_caution_on_missing_answers(opposed):
    [caution] = [each for each in cautions(opposed[1]) if "missing" in each]
    assert caution.startswith("3 of 160 answers are missing in 2 runs.")


def test_all_findings_of_one_run_has_its_outcomes_if_any():
    house = library.Warehouse()
    assert "Other outcomes" not in house.run("mock_smoke").all_findings()
    study = house.run("mock_smoke", outcomes=["echo"])
    text = study.all_findings(by="topic")
    assert "echo, exploratory" in text
    assert "Effects by topic" in text
    study.save_tables("tables")
    assert "with exploratory tests of echo" in Path("tables/methods.md").read_text()


def test_one_cell_of_a_grid_is_the_same_run_as_in_the_whole():
    whole = resolve("repeat_the_prompt")
    assert resolve("repeat_the_prompt", {"factors": {"style": "stepwise"}}) == whole[1:]
    with pytest.raises(library.InputError, match='Did you mean "stepwise"'):
        resolve("repeat_the_prompt", {"factors": {"style": "stepwis"}})


@pytest.fixture
def server():
    with ScriptedServer() as started:
        yield started


def test_a_dry_run_says_when_the_cap_would_refuse_the_run(server):
    words = ["--config", "mock_smoke", "--models", "a,b", "--max-cost", "1", "--dry-run"]
    words += ["--provider", "openai-compatible", "--api-base-url", server.url]
    said = irwh(*words).stdout
    assert "would be refused" in said
    assert said.count("  Conditions  ") == 1
    prices = json.dumps({"input_per_million": 1, "output_per_million": 1})
    assert "would be refused" not in irwh(*words, "--prices", prices).stdout


def test_the_labels_of_many_runs_are_told_briefly():
    table = Table("Grades", ["k", "n"], [["1", "2"]] * 500)
    text = LabelReport("", ["A finding."] * 200, [table]).brief_text(80)
    assert len(text.splitlines()) < 90
    assert "Not shown: 160 more paragraphs; grades." in text


def test_an_unknown_cost_is_neither_a_dash_nor_nothing():
    assert cost_line(None, 0) == "Cost: unknown, as none was reported or priced"
    assert cost_line(0, None) == "Cost: $0.00 spent now, an unknown sum reused"


def test_a_long_tally_leaves_the_report_fewer_lines(opposed):
    whole = dashboard(*opposed, width=80)
    shorter = dashboard(*opposed, width=80, lines_above=60)
    assert len(shorter.splitlines()) <= 40 < len(whole.splitlines())
