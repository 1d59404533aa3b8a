"""The figures, tables and methods paragraph that go into a paper."""

import re
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from command import irwh, sums, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from studies import run, store, table

from irwh import Warehouse
from irwh.report import latex
from irwh.report.data import read_report
from irwh.report.figures import make_figures, sheet
from irwh.report.figures.lettering import text_width, wrapped
from irwh.report.figures.sheet import styled
from irwh.report.layout import Table
from irwh.report.methods import methods_text
from irwh.report.paging import evenly, packed
from irwh.report.tables import paper_tables, save_tables
from irwh.score.review import case_hash
from irwh.store.store import Store

# A dose series of 1, 2 and 4 copies, whose middle has no weight in the trend, and a 2x2.
RECIPES = {1: "{i,q}", 2: "{i,i,q}", 3: "{i,i,i,i,q}", 4: "{i,q,q}", 5: "{i,i,q,q}"}
NAMES = {1: "once", 2: "twice", 3: "four_times", 4: "two questions", 5: "both"}
MODELS = ['$x_1$ <b>|50%&#{}~^\\ "q" [a]--b', "通义 Модель Ω é", "vendor/" + "long" * 20]
STYLES = ["direct", "stepwise"]


def made(model, style, rng):
    """The first model's replies are often cut off under `once`, and one run has none at all."""
    gain = 0.3 if style == "direct" else 0
    answers = {
        k: (rng.random(40) < 0.3 + gain * np.log2(recipe.count("i"))).tolist()
        for k, recipe in RECIPES.items()
    }
    if (model, style) == (2, "stepwise"):
        answers = {k: [None] * 40 for k in RECIPES}
    rows = run(
        f"{model}-{style}",
        answers,
        RECIPES,
        response=lambda k, item: {
            "finish_reason": "length" if (model, k) == (0, 1) and item % 2 else "stop"
        },
        label=MODELS[model],
        model=MODELS[model],
        factors=[{"factor": "style", "level": style}],
        selection={"answer leakage": 4},
        config={"temperature": 0.7 if model else None},
    )
    for condition in rows["conditions"]:
        condition["name"] = NAMES[condition["k"]]
    return rows


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    rng = np.random.default_rng(0)
    runs = [made(model, style, rng) for model in range(3) for style in STYLES]
    db = store(Store(tmp_path_factory.mktemp("paper")), *runs)
    return db, read_report(db, [each["plans"][0]["run_id"] for each in runs])


@pytest.fixture(scope="module")
def figures(grid):
    return make_figures(*grid)


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def assert_printable(figure, width):
    """It fits the page, and its own texts are large enough, inside it and apart."""
    assert figure.get_figwidth() == width
    assert figure.get_figheight() <= 9
    assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 7
    with styled():
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [(text.get_window_extent(renderer), text.get_text()) for text in figure.texts]
    for box, text in boxes:
        assert figure.bbox.contains(*box.min), text
        assert figure.bbox.contains(*box.max), text
    for (first, text), (second, other) in combinations(boxes, 2):
        assert not first.padded(-1).overlaps(second.padded(-1)), (text, other)


def test_a_grid_s_figures_fit_a_page_and_account_for_every_run(figures):
    assert list(figures) == [
        *("forest", "heat_table", "dose_curve", "two_by_two"),
        *("accuracy_tokens", "token_distributions"),
    ]
    for name, figure in figures.items():
        assert_printable(figure, 7)
        assert "twice" in words(figure), name
        assert re.search("no data|Not shown: 1 run", words(figure)), name
    assert "the same, withheld" in words(figures["forest"])
    assert re.search(r"\d\? ", words(figures["heat_table"]))
    panels = figures["accuracy_tokens"].axes
    assert len(panels) == 6
    assert len({(axes.get_xlim(), axes.get_ylim()) for axes in panels}) == 1


def test_the_dose_curve_draws_each_cell_s_own_pool(grid, figures):
    _, report = grid
    for axes, style in zip(figures["dose_curve"].axes, STYLES, strict=True):
        pooled = {
            row["name"]: 100 * row["accuracy_delta"]
            for row in report.pooled
            if row["cell"][0]["level"] == style
        }
        [curve] = [line for line in axes.lines if line.get_marker() == "D"]
        expected = [0, pooled["twice against once"], pooled["four_times against once"]]
        assert list(curve.get_ydata()) == expected
        assert [label.get_text() for label in axes.get_xticklabels()] == ["1", "2", "4"]


def test_the_two_by_two_puts_each_condition_in_its_corner(grid, figures):
    accuracy = {row["name"]: 100 * row["accuracy"] for row in grid[1].runs[0].conditions}
    lines = {line.get_marker(): line.get_ydata() for line in figures["two_by_two"].axes[0].lines}
    assert list(lines["o"]) == [accuracy["once"], accuracy["twice"]]
    assert list(lines["s"]) == [accuracy["two questions"], accuracy["both"]]
    assert "Repeating the question: yes (two questions, both)" in words(figures["two_by_two"])


def test_the_forest_says_why_a_verdict_is_withheld(grid):
    db, report = grid
    forest = make_figures(db, replace(report, runs=report.runs[:1], pooled=[]))["forest"]
    assert "withheld: truncated replies" in words(forest)


def test_narrow_figures_go_on_in_numbered_parts(grid, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_HEIGHT", 4.25)
    narrow = make_figures(*grid, width=3)
    for figure in narrow.values():
        assert_printable(figure, 3)
        assert figure.get_figheight() <= 4.25
    for name in ("forest", "heat_table", "two_by_two", "accuracy_tokens"):
        assert "Part 2 of" in words(narrow[f"{name}_2"])
    assert sum(len(each.axes) for name, each in narrow.items() if "two_by_two" in name) == 6


def test_named_contrasts_leave_a_dose_curve_of_accuracies(warehouse):
    answers = {1: [True, False, False, False], 2: [True, True, False, False], 3: [True] * 4}
    db = store(warehouse, run("a", answers, RECIPES, contrasts={"most": {3: 1, 1: -1}}))
    figures = make_figures(db, read_report(db, ["a"]))
    assert not {"heat_table", "two_by_two"} & set(figures)
    assert list(figures["dose_curve"].axes[0].lines[-1].get_ydata()) == [25, 50, 100]


def test_several_runs_share_a_few_tables(grid):
    _, report = grid
    tables = paper_tables(report)
    assert not any(re.search(r"\d", name) for name in tables)
    for name in ("contrasts", "token_contrasts", "accuracy", "tokens", "cost", "transitions"):
        for each in report.runs:
            assert any(row[0].startswith(each.label) for row in tables[name].rows), name
    assert "withheld (1)" in [row[-1] for row in tables["contrasts"].rows]
    assert tables["contrasts"].note.startswith("Withheld for (1) truncated replies")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_the_tables_compile_inside_the_margins(grid):
    saved = [path.stem for path in save_tables(*grid, Path()) if path.suffix == ".tex"]
    letters = "".join(map(chr, [*range(33, 127), *range(161, 0x250), *range(0x391, 0x3CA)]))
    rows = [[f"[{n}] {letters[n * 9 :][:9]} WWW", *["-12.5 [-20.0, +3.0]"] * 7] for n in range(70)]
    large = Table(letters[:90], ["", *MODELS, *MODELS, "W" * 40], [["%" * 99], *rows], letters[:94])
    Path("large.tex").write_text(latex.table_latex(large, "large"), "utf-8")
    inputs = "".join(rf"\input{{{name}}}" for name in [*saved, "large"])
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-interaction=batchmode", "paper.tex"], capture_output=True)
    log = Path("paper.log").read_text("latin-1")
    assert not re.findall("^!.*|Overfull.*|Float too large.*|Missing character.*", log, re.M)
    assert done.returncode == 0
    assert r"\unicodetext{通义}{U+901A U+4E49}" in Path("accuracy.tex").read_text("utf-8")


def test_the_methods_of_a_grid(grid):
    text = methods_text(*grid)
    for phrase in (
        "We tested 3 models",
        "6 runs in 2 cells, which differ in 1 factor (style: direct, stepwise)",
        "5 conditions on the same items: once {i,q}, twice {i,i,q}",
        f"In the runs with {MODELS[0]}, we asked for 1 response to each prompt, with no temp",
        "Of 1,000 answered trials, 40 had a reply that was cut off",
        "left out 4 rows per run (answer leakage)",
        "200 trials had not been fetched",
        "Within each cell, effects were pooled",
        "(style=stepwise): barely started",
        "(truncated replies)",
    ):
        assert phrase in text
    assert not re.search("early|retrieved|repeats|judge|People|mock|failed|primary", text)


def test_the_methods_name_whoever_decided_replies(warehouse):
    store(warehouse, run("a", table(3, 1, 4), evaluator="math"))
    study = Warehouse(warehouse.root).study("a")
    first, second = (case.id for case in list(study.review_queue())[:2])
    study.label({first: True})
    with warehouse.open() as session:
        label = {"graded_by": "model", "judge_label": "big-judge", "is_correct": False}
        session.append_rows(
            "labels", [label | {"case_hash": case_hash(second), "labelled_at": "2026-01-03"}]
        )
        session.commit()
    study.close()
    study.save_tables("out")
    text = Path("out/methods.md").read_text("utf-8")
    assert re.search(r"A model as judge \(big-judge\) decided \d trial.*People's labels", text)


def test_the_command_writes_for_a_paper():
    config = [
        *("--provider", "mock", "--dataset", "sums", "--k-values", "1,2"),
        *("--data-path", write_jsonl("sums.jsonl", sums(30)), "--mode", "retrieved"),
        *("--library-size", 10, "--repeats", 2, "--shuffle-records", "--seed", 7),
    ]
    irwh("run", *config, "--stop-when-decided")
    assert "from 3 to 20" in irwh("report", "--figures", "f", "--figure-width", 0, code=2).stderr
    assert "--figures DIR" in irwh("report", "--figure-width", 4, code=2).stderr
    irwh("report", "--figures", "f", "--figure-width", 3.5, "--tables", "t")
    forest = Path("f/forest.svg").read_text("utf-8")
    assert 'width="252pt"' in forest
    assert "This is a mock run" in forest
    text = Path("t/methods.md").read_text("utf-8")
    for phrase in (
        "This is a mock run",
        "retrieved by BM25, as the best match in a library of up to 10 rows",
        "20 items of sums",
        "shuffled with seed 7",
        "2 responses to each prompt",
        "after averaging its repeats",
        "Fetching could stop early",
    ):
        assert phrase in text
    assert not re.search("pooled|left out|unadjusted", text)


@given(st.text("aW-/_ ,é通", max_size=80), st.floats(0.4, 3))
def test_a_wrapped_label_fits_and_loses_nothing(text, width):
    with styled():
        whole, cut = wrapped(text, width, None), wrapped(text, width, 2)
        assert max(text_width(whole), text_width(cut)) <= width + 1e-5
    assert "".join(whole.split()) == "".join(text.split())
    assert cut == whole or "…" in cut


@given(st.lists(st.integers(1, 9), min_size=1), st.integers(1, 12))
def test_paging_keeps_every_part_in_order(sizes, room):
    pages, rows = packed(sizes, float, room), evenly(sizes, room)
    assert [size for page in pages for size in page] == sizes
    assert [size for row in rows for size in row] == sizes
    assert all(sum(page) <= room or len(page) == 1 for page in pages)
    assert max(map(len, rows)) <= room
