"""The viewer in Chromium, driven by keys."""

import shutil

import pytest
from studies import run, store
from viewing import chromium, serving

import irwh
from irwh.view.pages import Pages

MARKUP = '</div><script>document.title="ran"</script><img src=x onerror="document.title=1">'
THOUGHT = "<think>" + r"So $\sqrt{2}$. " * 500 + "</think>"
REPLY = THOUGHT + MARKUP + r" $\text{<img src=x>}$ \[\frac{14}{2} = \boxed{7}\]"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_study_is_read_and_labelled_by_keyboard(warehouse, tmp_path, monkeypatch):
    monkeypatch.setattr(Pages, "warm_up", lambda _: [])
    answers = {1: [False, False], 2: [True, REPLY]}
    store(warehouse, run("a", answers, label=MARKUP, evaluator="math"))
    with serving(warehouse.root) as viewer, chromium(tmp_path / "profile") as browser:

        def follow(key):
            with browser.navigating():
                browser.press(key)

        def count(selector):
            return browser.value(f"document.querySelectorAll('{selector}').length")

        def assert_fits_and_is_text():
            assert browser.value("document.documentElement.scrollWidth <= innerWidth")
            assert (count("img"), count("script")) == (0, 1)

        browser.resize(360, 700)
        browser.visit(viewer.origin)
        assert_fits_and_is_text()
        browser.press("Tab")
        browser.press("Tab")
        store(warehouse, run("later", answers))
        browser.wait("document.body.innerText.includes('later')")
        assert browser.value("document.activeElement.innerText") == "a"
        follow("Enter")
        assert browser.value("document.title") == "a - irwh"
        assert_fits_and_is_text()

        browser.visit(f"{viewer.origin}/items?study=a")
        assert_fits_and_is_text()
        for key in "/p0":
            browser.press(key)
        follow("Enter")
        assert count(".items a") == 1

        browser.visit(f"{viewer.origin}/item?study=a&id=p0")
        follow("n")
        assert MARKUP in browser.value("document.body.innerText")
        assert_fits_and_is_text()
        assert (count("mark mfrac"), count("msqrt")) == (1, 0)
        browser.value("document.querySelector('details:not([open]) summary').focus()")
        browser.press("Enter")
        browser.wait("document.querySelector('msqrt')?.getBoundingClientRect().height > 0")
        follow("s")
        assert count("math") == 0

        browser.visit(f"{viewer.origin}/label?study=a")
        browser.wait("document.activeElement.matches('button')")
        for key in ("Enter", "r", "p"):
            follow(key)
        assert "You labelled this one right" in browser.value("document.body.innerText")
        assert_fits_and_is_text()
        for key in "wnr":
            follow(key)
        assert browser.complaints == []
    labels = irwh.Warehouse().sql("select case_hash, is_correct from labels order by labelled_at")
    assert labels["is_correct"].to_list() == [True, False, True]
    assert labels["case_hash"].n_unique() == 2
