"""The viewer's pages and guards, over HTTP."""

import html
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from command import files_under, irwh, sums, write_jsonl
from scripted_server import ScriptedServer, chat
from studies import run, store, table
from viewing import Client, eventually, serving

import irwh as library
import irwh.cli.viewing as _command  # noqa: F401
from irwh.view import labelling
from irwh.view.changes import Reading, State
from irwh.view.items import PAGE_ITEMS
from irwh.view.pages import Pages
from irwh.view.studies import MAX_OPEN_STUDIES

NAME = "a/../<b> & c?"
DOUBTFUL = "Samuel Clemens did."
LAUNCH = [sys.executable, "-c", "import irwh.cli.viewing; irwh.cli.main()"]


@pytest.fixture(autouse=True)
def no_warm_up(monkeypatch):
    """It would draw every study's figures. The test of the command has it."""
    monkeypatch.setattr(Pages, "warm_up", lambda _: [])


def listed(page):
    return re.findall(r'href="/item\?id=(\w+)', page)


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())


def test_a_study_is_read_from_findings_to_replies_and_nothing_changes(warehouse):
    answers = table(fixed=3, broken=2, right=PAGE_ITEMS)
    answers[1][5] = "<think>" + "Hm, $x^2$. " * 1000 + "</think>Final answer: 7"
    answers[1][6] = answers[2][6] = "Final answer: Zebra"

    def cut_off(k, item):
        return {"finish_reason": "length"} if (k, item) == (2, 4) else {}

    settings = {"study": NAME, "config_run_ids": ["a", "b"]}
    store(
        warehouse,
        run("a", answers, response=cut_off, **settings),
        run("b", table(1, 0, 54), **settings),
    )
    study = library.Warehouse().study(NAME)
    findings, before = study.findings, files_under(warehouse.root)
    with serving(warehouse.root) as viewer:

        def items(**fields):
            return listed(viewer.get("/items", study=NAME, **({"run": "a"} | fields)))

        assert f"{NAME} Model State Responses Spent a on sevens" in words(viewer.get("/"))
        page = viewer.get("/findings", study=NAME)
        assert findings and all(found.outcome in words(page) for found in findings)
        assert all(caution in words(page) for caution in study.cautions)
        assert "show=fixed&amp;study=a%2F..%2F%3Cb%3E+%26+c%3F&amp;run=b&amp;contrast=1" in page

        assert items(show="fixed", contrast=1) == ["p0", "p1", "p2"]
        assert items(show="fixed", run="b") == ["p0"]
        assert items(show="broken") == ["p3", "p4"]
        assert items(show="truncated") == ["p4"]
        assert items(text="IS 19 minus") == ["p12"]
        assert items(text="zebra") == ["p6"]
        assert items(text="%") == items(text="p3", show="fixed") == []
        assert items() + items(page=2) == [f"p{n}" for n in range(PAGE_ITEMS + 5)]
        assert items(page=99) == items(page=2)

        page = viewer.get("/item", study=NAME, run="a", id="p1", show="fixed")
        assert re.findall("<mark>(.)</mark>", page) == ["8", "7"]
        assert re.findall(r'id=(\w+)" aria-keyshortcuts="[pn]"', page) == ["p0", "p2"]
        page = viewer.get("/item", study=NAME, run="a", id="p5")
        assert "<msup>" not in page
        [folded] = re.findall('class="unloaded" href="([^"]+)"', page)
        assert viewer.get(html.unescape(folded)).count("Hm, ") == 1000

        viewer.get("/label", study=NAME)
        assert ".finding {" in viewer.get("/viewer.css")
        for status, path, fields in [
            (404, "/../pyproject.toml", {}),
            (404, "/findings", {"study": "<script>"}),
            (404, "/items", {"study": NAME, "run": "c"}),
            (404, "/items", {"study": NAME, "contrast": 9}),
            (404, "/item", {"study": NAME, "id": "p1' or true"}),
            (404, "/item", {"study": NAME, "id": "p1", "repeat": 3}),
            (404, "/passage", {"study": NAME, "id": "p1", "k": 1, "repeat": 0, "place": 9}),
            (400, "/items", {"study": NAME, "show": "fixed or true"}),
            (400, "/items", {"study": NAME, "page": "9" * 30}),
            (400, "/items", {}),
        ]:
            assert "<script>" not in viewer.get(path, status, **fields)
    assert files_under(warehouse.root) == before


def test_an_item_opens_at_the_repeat_that_shows_the_change(warehouse):
    store(warehouse, run("a", {1: [[True, False]], 2: [[True, True]]}))
    with serving(warehouse.root) as viewer:
        assert "repeat 1 wrong" in words(viewer.get("/item", study="a", id="p0", show="fixed"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says who is connecting")
@pytest.mark.parametrize("host", ["127.0.0.1", "::ffff:127.0.0.1"])
def test_other_users_are_refused_unless_the_viewer_is_shared(warehouse, monkeypatch, host):
    family, me = socket.AF_INET6 if ":" in host else socket.AF_INET, os.geteuid()

    def status(port):
        # Root can make a socket as another user. Anyone else makes the viewer another user's.
        with suppress(PermissionError):
            os.seteuid(me + 1)
        try:
            near = socket.socket(family)
        except OSError:
            pytest.skip("no IPv6")
        finally:
            os.seteuid(me)
        with near, near.makefile("rb") as answer:
            near.connect((host, port))
            near.sendall(b"GET /viewer.css HTTP/1.0\r\nHost: localhost\r\n\r\n")
            return int(answer.read().split()[1])

    if me:
        monkeypatch.setattr(os, "geteuid", lambda: me + 1)
    with serving(warehouse.root) as client:
        assert status(client.port) == 403
        client.viewer.is_shared = True
        assert status(client.port) == 200


def test_other_hosts_and_origins_are_refused(warehouse):
    with serving(warehouse.root.parent) as viewer:
        assert viewer.viewer.server_address[0] == "127.0.0.1"
        for status, headers in [
            (200, {"Host": "localhost:9000", "Origin": "http://localhost:9000"}),
            (200, {"Host": "[::1]:9000"}),
            (200, {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}),
            (403, {"Host": "example.test"}),
            (403, {"Host": "localhost.example.test"}),
            (403, {"Host": "localhost:80@example.test"}),
            (403, {"Origin": "http://example.test"}),
            (403, {"Origin": "http://127.0.0.1:1"}),
            (403, {"Origin": "null"}),
            (403, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}),
        ]:
            answer = viewer.ask("GET", "/", headers)
            assert answer.status == status, headers
            assert ("No runs yet" in answer.text) == (status == 200)
            policy = answer.headers["Content-Security-Policy"]
            assert "default-src 'none'" in policy and "unsafe" not in policy


def test_labels_are_blind_guarded_and_stored(warehouse, monkeypatch):
    monkeypatch.setattr(labelling, "ROUND_CASES", 1)
    answers = {1: [DOUBTFUL, "Clemens, I think."], 2: ["Final answer: Mark Twain"] * 2}
    twain = run(
        "a", answers, problem=lambda _: {"answer": "Mark Twain"}, evaluator="math", label="llama"
    )
    store(warehouse, twain)
    with serving(warehouse.root) as viewer:

        def post(path, status=303, headers=(("Origin", viewer.origin),), **form):
            answer = viewer.ask("POST", path, headers, {"token": token, "study": "a"} | form)
            assert answer.status == status, answer.text
            return answer.headers["Location"]

        def doubtful():
            return listed(viewer.get("/items", study="a", show="doubtful"))

        assert doubtful() == ["p0", "p1"]
        [token] = re.findall('name="token" value="([^"]+)"', viewer.get("/label", study="a"))
        address = post("/review", sample=0, seed=0)
        assert not re.search(r"llama|\{i,|doubtful|<mark", viewer.get(address))
        given = {"case": address.rpartition("=")[2], "label": "right"}
        before = files_under(warehouse.root)
        post("/label", 403, **given, token="é")
        post("/label", 403, {}, **given)
        post("/label", 403, {"Origin": "http://example.test"}, **given)
        post("/label", 400, **given | {"label": "maybe"})
        post("/label", 400, **given | {"case": "case-0"})
        post("/label", 400, **given | {"case": "x" * 10_000})
        viewer.get("/label", study="a", token=token, **given)
        assert files_under(warehouse.root) == before

        assert "more replies await" in viewer.get(post("/label", **given))
        assert len(doubtful()) == 1
        pages = [viewer.get("/item", study="a", id=item) for item in ("p0", "p1")]
        assert "".join(pages).count("Labelled by a person") == 1
        last = post("/review", sample=0, seed=0).rpartition("=")[2]
        assert "All done" in viewer.get(post("/label", case=last, label="wrong"))
    stored = library.Warehouse().sql(
        "select graded_by, is_correct from labels order by labelled_at"
    )
    assert stored.rows() == [("person", True), ("person", False)]


def test_pages_follow_a_fetch_in_another_process():
    released = 3
    script = lambda call: chat(until=lambda: call.number < released)  # noqa: E731
    Path("warehouse").mkdir()
    with ScriptedServer(script) as model, serving(Path("warehouse")) as viewer:
        flags = [
            "--data-path",
            write_jsonl("sums.jsonl", sums(2)),
            "--name",
            "live",
            "--model",
            "m",
        ]
        flags += ["--provider", "openai-compatible", "--api-base-url", f"{model.url}/v1"]
        with subprocess.Popen([*LAUNCH, "run", *flags], stdout=subprocess.DEVNULL) as fetch:
            try:
                eventually(lambda: "fetching 3 of 10" in words(viewer.get("/")))
                page = viewer.get("/items", study="live")
                assert "A fetch is running" in page and page.count(">pending<") == 7
            finally:
                released = 10
        assert fetch.returncode == 0
        assert "complete 10 of 10" in words(viewer.get("/"))
        assert not re.search("A fetch is running|>pending<", viewer.get("/items", study="live"))
        assert "What is 1 plus one hundred?" in viewer.get(
            "/passage", study="live", id="p1", k=2, repeat=0, place=0
        )


def test_beside_a_fetch_a_costly_reading_is_kept_for_a_while():
    def state(size, *fetching):
        return State(frozenset([("journal", size)]), frozenset(fetching))

    reading = Reading(state(1, "model"), time.time() - 100, cost_s=20)
    assert not reading.is_due(state(2, "model"))
    assert reading.is_due(state(2))
    reading.cost_s = 1
    assert reading.is_due(state(2, "model"))
    assert not reading.is_due(state(1, "model"))


def test_only_a_few_studies_stay_open(warehouse):
    names = [f"s{n}" for n in range(MAX_OPEN_STUDIES + 1)]
    store(warehouse, *(run(name, table(1, 1)) for name in names))
    pages = Pages(warehouse.root)

    def opened(name):
        return pages.studies.get(pages.overview.listing().runs_of(name))

    first = [opened(name) for name in names]
    assert opened(names[-1]) is first[-1]
    assert opened(names[0]) is not first[0]


def test_the_command_serves_an_export_refuses_a_taken_port_and_ends_on_ctrl_c(warehouse):
    store(warehouse, run("a", table(2, 1), label="llama"))
    library.Warehouse().export(export := "export", views=False)
    before = files_under(export)
    command = [*LAUNCH, "view", "--port", "0", "--warehouse", export]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            viewer = Client(int(re.search(r"127.0.0.1:(\d+)/", process.stdout.readline())[1]))
            assert "llama" in viewer.get("/")
            page = viewer.get("/report", study="a")
            assert "<svg" in page and 'href="/items?study=a"' in page
            assert "read-only" in viewer.get("/label", study="a")
            assert "already in use" in irwh("view", "--port", viewer.port, code=2).stderr
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (0, "")
    assert files_under(export) == before
    assert "no warehouse" in irwh("view", "--port", 0, "--warehouse", "absent", code=2).stderr
