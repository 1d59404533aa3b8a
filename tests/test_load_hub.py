"""Hugging Face, played by a loopback server."""

import hashlib
import io
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl
import pytest

from irwh.errors import InputError
from irwh.load import catalog
from irwh.load.dataset import load_dataset
from irwh.load.source import Source

COMMIT = "c0" * 20
TOKEN = "not-a-real-token"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.tokens.append(self.headers["Authorization"])
        if "/gated/" in self.path:
            return self.reply(403, b"", {"X-Error-Code": "GatedRepo"})
        if "/revision/" in self.path:
            return self.reply(200, json.dumps({"id": "o/n", "sha": COMMIT}).encode())
        if "/tree/" in self.path:
            return self.reply(200, json.dumps(list(map(listed, hub.files.items()))).encode())
        name = self.path.partition("/resolve/")[2].partition("/")[2]
        body = hub.files[name]
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        fault = hub.faults.pop(0) if hub.faults and self.command == "GET" else None
        if fault == "busy":
            return self.reply(429, b"", {"Retry-After": "0", "RateLimit": '"resolvers";r=0;t=0'})
        return self.reply(200, body[::-1] if fault == "changed" else body, headers)

    def do_HEAD(self):
        self.do_GET()

    def reply(self, status, body, headers=None):
        self.send_response(status)
        for name, text in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


def listed(file):
    name, body = file
    lfs = {"oid": hashlib.sha256(body).hexdigest(), "size": len(body), "pointerSize": 1}
    return {"type": "file", "path": name, "size": len(body), "oid": "0" * 40, "lfs": lfs}


def shard(number):
    out = io.BytesIO()
    pl.DataFrame([{"question": f"q{number}", "answer": number}]).write_parquet(out)
    return out.getvalue()


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.faults, server.tokens = {}, [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        Path(".env").write_text(f"HF_ENDPOINT={address}\nHF_TOKEN={TOKEN}\nHF_HUB_DISABLE_XET=1")
        yield server
        server.shutdown()


def test_a_split_is_checked_recorded_and_then_never_asked_for_again(hub, warehouse, capfd):
    hub.files = {f"main/test/000{n}.parquet": shard(n) for n in (1, 0)}
    hub.files["main/train/0000.parquet"] = shard(2)
    source = Source(None, "hf://o/n/main/test")
    with warehouse.open() as tx:
        with pytest.raises(InputError, match=r"gated.*HF_TOKEN"):
            load_dataset(tx, Source(None, "hf://o/gated/main/test"))
        hub.faults = ["changed"]
        with pytest.raises(InputError, match="SHA-256"):
            load_dataset(tx, source)
        dataset = load_dataset(tx, source)
        assert (dataset.name, dataset.revision) == ("n-main-test", COMMIT)
        assert tx.db.sql("select question from problems").fetchall() == [("q0",), ("q1",)]
        assert set(hub.tokens) == {f"Bearer {TOKEN}"}
        hub.tokens.clear()
        assert load_dataset(tx, source) == dataset
    assert not hub.tokens
    assert capfd.readouterr() == ("", "")


def test_a_catalog_file_outlasts_a_busy_server_and_has_its_insight(hub, warehouse, monkeypatch):
    line = b'{"question": "q", "answer": 1, "heuristic": "Count."}'
    digest = hashlib.sha256(line).hexdigest()
    entry = replace(catalog.entries()["trs-mixed"], file="served.jsonl", sha256=digest)
    monkeypatch.setitem(catalog.entries(), entry.name, entry)
    hub.files, hub.faults = {"data/served.jsonl": line}, ["busy"]
    with warehouse.open() as tx:
        dataset = load_dataset(tx, Source(entry.name))
        assert (dataset.n_with_insight, dataset.revision) == (1, COMMIT)
        assert entry.path.read_bytes() == line
        entry.path.unlink()
        assert load_dataset(tx, Source(entry.name)) == dataset
        assert not entry.path.exists()
