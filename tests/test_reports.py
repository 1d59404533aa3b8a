"""What the dashboard, the page, the figures and the tables say."""

import os
import re
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from command import irwh
from hypothesis import given
from hypothesis import strategies as st
from studies import run, store, table

from irwh.errors import InputError
from irwh.report.compare import compare_runs
from irwh.report.dashboard import dashboard, interim_table
from irwh.report.data import read_report
from irwh.report.design import design_text, power_text
from irwh.report.figures import save_figures
from irwh.report.item import item_text, read_item
from irwh.report.layout import Table, table_text
from irwh.report.page import MAX_FLIPPED, page_html
from irwh.report.tables import save_tables

MARKUP = '</pre><script>document.title="ran"</script><img src=x onerror="alert(1)">\x1b[2J'


def shown(db, *run_ids, **options):
    text = dashboard(db, read_report(db, run_ids), width=80, **options)
    assert max(map(len, text.splitlines())) <= 80
    return " ".join(text.split())


def write_page(db, run_ids, path):
    path.write_text(page_html(db, read_report(db, run_ids)), "utf-8")


def test_the_dashboard_opens_with_the_finding(warehouse):
    text = shown(store(warehouse, run("a", table(106, 95, 799))), "a", effect=0.05)
    finding = "Repeating the insight ({i,i,q} against {i,q}): +1.1 points [-1.7, +3.9], n = 1,000: "
    assert text.index(finding + "inconclusive") < text.index("Accuracy")
    assert "mean in mean visible mean reason mean out mean total" in text
    assert "Items needed to detect 5 points: 629 items" in text
    assert "Total cost: -" in text
    assert not re.search("Uneven|Mixed|mock|estimated|days apart|exact match", text)


def test_whatever_could_explain_a_finding_stands_beside_it(warehouse):
    def response(k, item):
        return {
            "reported_model": f"snapshot-{item % 2}",
            "upstream_provider": f"host-{item % 2}",
            "fetched_at": datetime(2026, 1, 5 * k),
            "is_usage_estimated": item < 3,
            "cost": 0.01 if item else None,
        }

    answers = table(40, 0, 60)
    answers[2][90:] = [None] * 10
    options = {"instructions": {1: "Be brief."}, "selection": {"answer leakage": 4}}
    db = store(warehouse, run("a", answers, response=response, provider="mock", **options))
    db.execute("""
        update computed.scores set is_exact_match = false where k = 2 and item_index < 40;
        update computed.scores set outcome = 'truncated' where k = 1 and item_index < 20
    """)
    text = shown(db, "a")
    for words in (
        "This is a mock run",
        "Uneven truncation: 0.0% against 20.0%",
        "Uneven missing answers: 10.0% against 0.0%",
        "Different instructions",
        "90 pairs fetched days apart",
        "Under exact match the verdict is inconclusive",
        "Mixed reported models: snapshot-0 (95), snapshot-1 (95)",
        "Mixed upstream providers",
        "Graded by the evaluator exact",
        "estimated for 6 of 190",
        "Items left out: 4 (answer leakage)",
        "Total cost: unknown. At least $1.88",
    ):
        assert words in text


def test_several_runs_show_the_pool_and_its_family(warehouse):
    db = store(
        warehouse,
        run("a", table(20, 5, 75), label="x" * 90),
        run("b", table(15, 5, 60), label="x" * 90),
        run("c", table(5, 5, 10), first_item=900),
    )
    text = shown(db, "a", "b", by=["topic"])
    assert "pooled: +15.6 points" in text
    assert "over the 80 items that each of 2 models completed" in text
    assert "families of 2 contrasts and 1 pooled contrast" in text
    assert "model by recipe" in text
    assert "geometry" in text
    assert "Nothing is pooled" in shown(db, "a", "c")


def test_an_unknown_field_or_item_names_the_nearest(warehouse):
    db = store(warehouse, run("a", table(2, 2)))
    with pytest.raises(InputError, match='Did you mean "grade level"'):
        shown(db, "a", by=["grade_level"])
    with pytest.raises(InputError, match='Did you mean "p1"'):
        read_item(db, "a", "p1x")


def test_every_report_works_before_any_response_and_without_contrasts(warehouse):
    db = store(warehouse, run("a", {1: [None] * 100, 2: [None] * 100}), run("b", {1: [True]}))
    assert "13.1 points" in design_text(db, "a")
    assert "689 items" in power_text(db, "a", 0.05, is_planned=True)
    assert "n = 0: inconclusive" in shown(db, "a")
    assert "No contrasts" in shown(db, "b")
    assert "share no contrast" in compare_runs(db, "a", "b").text(80)
    assert "pending" in item_text(read_item(db, "a", "p0"), 80)
    write_page(db, ["a", "b"], Path("page.html"))
    assert "No item changed" in Path("page.html").read_text("utf-8")


def test_the_interim_table_claims_nothing(warehouse):
    text = interim_table(store(warehouse, run("a", table(90, 0, 10))), "a")
    assert "100.0%" in text
    assert not re.search(r"better|Holm|\[", text)


def test_comparison_shows_both_effects_and_their_difference(warehouse):
    db = store(
        warehouse,
        run("a", table(30, 0, 70)),
        run("b", table(0, 0, 70, 30)),
        run("c", table(0, 0, 100), first_item=500),
    )
    text = " ".join(compare_runs(db, "a", "b").text(80).split())
    assert re.search(r"A \+30.0 points.*B \+0.0 points.*B - A -30.0 points \[.*lower in B", text)
    assert "independent samples" in str(compare_runs(db, "a", "c"))


def test_text_stays_text_in_the_terminal_figures_and_tables(warehouse):
    label = "$x_1$ <b>|50%&\x1b[2J"
    db = store(warehouse, run("a", {1: [MARKUP, True], 2: [True, True]}, label=label))
    assert "\x1b" not in shown(db, "a") + item_text(read_item(db, "a", "p0"), 80)
    report = read_report(db, ["a"])
    saved = save_figures(db, report, Path("out")) + save_tables(db, report, Path("out"))
    assert {path.suffix for path in saved} == {".svg", ".pdf", ".md", ".tex"}
    assert Path("out/forest.pdf").read_bytes().startswith(b"%PDF")
    assert "$x_1$ &lt;b&gt;" in Path("out/forest.svg").read_text("utf-8")
    assert r"\$x\_1\$ \<b\>\|50%\&" in Path("out/contrasts.md").read_text("utf-8")
    tex = Path("out/contrasts.tex").read_text("utf-8")
    assert r"\$x\_1\$ \textless{}b\textgreater{}\textbar{}50\%\&" in tex


def test_the_page_is_self_contained_and_bounded(warehouse):
    answers = {1: ["no " * 50_000 + "Final answer: 8"] * 100, 2: [True] * 100}
    write_page(store(warehouse, run("a", answers)), ["a"], Path("page.html"))
    page = Path("page.html").read_text("utf-8")
    assert page.count("<svg") == 3
    assert page.count("<b>Fixed</b>") == MAX_FLIPPED
    assert not re.search(r'(src|href)="(?!#)|<script|<link', page)
    assert len(page) < 500_000


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_markup_in_a_response_stays_text_in_a_browser(warehouse, tmp_path):
    db = store(warehouse, run("a", {1: [MARKUP], 2: [True]}, label=MARKUP))
    write_page(db, ["a"], tmp_path / "page.html")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    words = [f"--{flag}" for flag in (*flags.split(), f"user-data-dir={tmp_path / 'profile'}")]
    dom = subprocess.run(
        ["chromium", *words, (tmp_path / "page.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=True,
    ).stdout
    assert '<pre>&lt;/pre&gt;&lt;script&gt;document.title="ran"' in dom
    assert "<title>a - irwh</title>" in dom
    assert not re.search("<script|<img", dom)


@given(st.data(), st.integers(2, 9), st.integers(40, 120))
def test_a_table_fits_its_width_and_loses_no_digit(data, n_columns, width):
    row = st.lists(st.text("1 x", max_size=70), min_size=n_columns, max_size=n_columns)
    body = data.draw(st.lists(row, max_size=4))
    text = table_text(Table("Title", ["h"] * n_columns, body), width)
    assert max(map(len, text.splitlines())) <= width
    assert text.count("1") >= str(body).count("1")


def test_the_command_saves_a_mock_run_s_report():
    irwh("--config", "mock_smoke")
    done = irwh("report", "--html", "out/report.html", "--by", "topic")
    assert "This is a mock run" in done.stdout
    assert "This is a mock run" in Path("out/report.html").read_text("utf-8")
