"""A rerun reads its report from the cache only while nothing that it rests on has changed."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from command import irwh

from irwh import Warehouse
from irwh.report import cache


@pytest.fixture(autouse=True)
def unedited(after_smoke, monkeypatch):
    """So that saving a source file while the tests run does not turn the cache off."""
    monkeypatch.setattr(cache, "IMPORTED_AT_NS", math.inf)
    cache._installation.cache_clear()
    Path("warehouse/cache/reports/texts").mkdir(parents=True, exist_ok=True)


def entries():
    return set(Path("warehouse/cache/reports/texts").iterdir())


def test_an_entry_is_used_until_it_is_cut_short_or_irwh_changes(monkeypatch):
    before = entries()
    report = irwh("report").stdout
    [entry] = entries() - before

    entry.write_text('"from the cache"')
    assert irwh("report").stdout == "from the cache\n"
    entry.write_text('"from the ca')
    assert irwh("report").stdout == report

    entry.write_text('"from the cache"')
    monkeypatch.setattr(cache, "_installation", lambda: "upgraded")
    assert irwh("report").stdout == report


def test_code_that_was_edited_since_its_import_stores_no_report(monkeypatch):
    monkeypatch.setattr(cache, "_installation", cache._installation.__wrapped__)
    monkeypatch.setattr(cache, "IMPORTED_AT_NS", 0)
    before = entries()
    irwh("report")
    assert entries() == before


def test_a_part_that_is_replaced_or_lost_ends_its_entries():
    report = irwh("report").stdout
    for entry in entries():
        entry.write_text('"from a damaged part"')
    [part] = Path("warehouse/tables/responses").iterdir()
    shutil.copy2(shutil.copy2(part, "backup"), part)
    assert irwh("report").stdout == report
    part.unlink()
    assert "irwh verify" in irwh("report", code=3).stderr


def test_other_options_and_new_facts_give_a_new_report():
    warehouse = Warehouse()
    with warehouse.study() as study:
        first = study.dashboard()
        assert "Items needed to detect 7 points" in study.dashboard(
            by={"topic"}, effect=0.07, width=np.int64(80)
        )
        case = next(study.review_queue(sample=1))
        study.label({case.id: False})
        assert study.dashboard() != first


def test_a_study_whose_views_were_changed_stores_no_report():
    before = entries()
    with Warehouse().study() as study:
        study.sql("create temp view run_labels as select 1; select 1")
        study.dashboard()
    assert entries() == before
