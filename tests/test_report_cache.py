"""A rerun reads its report from the cache only while nothing that it rests on has changed."""

from pathlib import Path

import pytest
from command import irwh

from irwh import Warehouse

pytestmark = pytest.mark.usefixtures("after_smoke")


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
    monkeypatch.setattr("irwh.report.cache._installation", lambda: "upgraded")
    assert irwh("report").stdout == report


def test_other_options_and_new_facts_give_a_new_report():
    warehouse = Warehouse()
    with warehouse.study() as study:
        first = study.dashboard()
        assert "Items needed to detect 7 points" in study.dashboard(effect=0.07)
        case = next(study.review_queue(sample=1))
        study.label({case.id: False})
        assert study.dashboard() != first


def test_a_study_whose_views_were_changed_stores_no_report():
    before = entries()
    with Warehouse().study() as study:
        study.sql("create temp view run_labels as select 1; select 1")
        study.dashboard()
    assert entries() == before
