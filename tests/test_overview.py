"""The terminal's report on several runs is short, and accounts for all that it leaves out."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import run, store

from irwh.fetch.outcome import FetchOutcome
from irwh.report import overview, study_tally
from irwh.report.cautions import cautions
from irwh.report.dashboard import dashboard
from irwh.report.data import read_report
from irwh.report.findings import findings
from irwh.report.page import page_html
from irwh.report.status import Tally
from irwh.store.store import Store

RECIPES = dict(enumerate("{" + "i," * copies + "q}" for copies in range(1, 31)))


def made(name, model, level, n_recipes, rng):
    """Effects of either sign, a caution of its own, and a remark."""
    chances = [0.5, *rng.choice([0, 0.5, 1], n_recipes - 1)]
    answers = {k: (rng.random(40) < chance).tolist() for k, chance in enumerate(chances)}
    return run(
        f"{name}-{model}-{level}",
        answers,
        RECIPES,
        study=name,
        model=f"vendor/a-model-with-a-long-name-{model}",
        label=f"vendor/a-model-with-a-long-name-{model}",
        factors=[{"factor": name, "level": f"level {level}"}],
        instructions={0: "Be brief."},
        selection={"no insight": 1 + level + 100 * model},
    )


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    rng = np.random.default_rng(0)
    shapes = {"two": (2, 1, 2), "wide": (8, 1, 10), "grid": (3, 10, 3), "long": (1, 2, 30)}
    runs = {
        name: [made(name, m, level, k, rng) for m in range(n_models) for level in range(n_levels)]
        for name, (n_models, n_levels, k) in shapes.items()
    }
    folder = tmp_path_factory.mktemp("overview")
    db = store(Store(folder), *(each for own in runs.values() for each in own))
    ids = {name: [each["plans"][0]["run_id"] for each in own] for name, own in runs.items()}
    return db, {name: read_report(db, own) for name, own in ids.items()}


@settings(max_examples=30)
@given(st.sampled_from(["two", "wide", "grid", "long"]), st.integers(20, 200), st.booleans())
def test_it_fits_and_shows_or_counts_every_finding_and_caution(studies, name, width, is_sized):
    db, reports = studies
    report = reports[name]
    text = dashboard(db, report, effect=0.05 if is_sized else None, width=width)
    assert len(text.splitlines()) <= overview.MAX_LINES
    above, found, last = (
        " ".join(part.split()) for part in re.split("\n(?:Findings|Next)\n", text)
    )
    for verdict in ("better", "worse"):
        n_counted = sum(map(int, re.findall(rf"(\d+) {verdict}", found)))
        n_shown = len(re.findall(rf"n = \d+: {verdict}", found))
        assert n_shown + n_counted == sum(each.verdict == verdict for each in findings(report))
    hidden = re.search(r"! Not shown: (\d+) caution", above)
    assert above.count("! ") + (int(hidden[1]) - 1 if hidden else 0) == len(cautions(report))
    assert f"irwh report {name} --all" in last


@pytest.mark.parametrize("width", [40, 80])
def test_the_tables_of_by_are_cut_to_fit(studies, width):
    db, reports = studies
    text = dashboard(db, reports["grid"], by=["grid", "model"], width=width)
    assert len(text.splitlines()) <= overview.MAX_LINES
    assert "add --all" in " ".join(text.split())
    assert "\nFindings\n" in text


def test_the_page_has_the_factors_tables(studies):
    db, reports = studies
    page = page_html(db, reports["long"])
    for words in ("by model and cell", "Wins, ties and losses", "Effects by level", "By long: "):
        assert words in page
    assert page.count('<details class="tally">') == len(reports["long"].by_signature())


def test_the_tally_of_many_runs_is_short_and_says_what_went_wrong():
    done = Tally("a", FetchOutcome(), n_reused=10, reused_cost=0.5)
    causes = [{"n_trials": 1, "state": "failed", "kind": "server", "status": 500, "message": "No"}]
    failed = replace(done, run_id="b", n_missing=20, causes=causes * 20)
    text = study_tally.study_tally_text([done] * 150 + [failed] * 50, [Path("results/a")])
    assert len(text.splitlines()) <= study_tally.MAX_LINES == 100 - overview.MAX_LINES - 1
    for words in ("2,000 reused, 1,000 missing", "$100.00 reused", "50 runs", "HTTP 500"):
        assert words in text
