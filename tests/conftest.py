import gc
import os
import shutil
import socket
from collections import defaultdict
from contextlib import chdir, suppress
from ipaddress import ip_address

import duckdb
import pytest
from command import irwh
from hypothesis import settings

from irwh.errors import InputError
from irwh.store.connection import ConnectionPool
from irwh.store.db import value
from irwh.store.session import Session
from irwh.store.store import Store

settings.register_profile("irwh", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("irwh")

# By the memory limit that their connections have.
POOLS = defaultdict(ConnectionPool)
TEMPORARY_VIEWS = "select count(*) from (show tables from temp.main)"

# Idle BLAS threads spin in each process that imports NumPy, and no test has work for them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_finish():
    # What the tests imported lives to the end, so the garbage collector need not visit it.
    gc.freeze()


def _is_loopback(host):
    try:
        return host in (None, "localhost") or ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False


@pytest.fixture(autouse=True)
def offline(request, monkeypatch, tmp_path):
    """Each test runs in an empty folder; unless marked live_api, with no key and no network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IRWH_WAREHOUSE", raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    if request.node.get_closest_marker("live_api"):
        return
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_TOKEN", "_PROXY")) or name.startswith("HF_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path / ".huggingface"))
    # The patches below miss child processes, so their requests go to a proxy that is not there.
    monkeypatch.setenv("ALL_PROXY", "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", "localhost,127.0.0.1,::1")
    connect, resolve = socket.socket.connect, socket.getaddrinfo

    def refuse(host):
        if not _is_loopback(host):
            pytest.fail(f"a test reached for {host}; mark it live_api if that is meant")

    def guarded_connect(self, address):
        if self.family in (socket.AF_INET, socket.AF_INET6):
            refuse(address[0])
        return connect(self, address)

    def guarded_resolve(host, *args, **kwargs):
        refuse(host)
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    monkeypatch.setattr(socket, "getaddrinfo", guarded_resolve)


@pytest.fixture(autouse=True)
def shared_connections(monkeypatch):
    """Defining the views takes a third of a small test, so warehouses share idle connections.

    Sessions that a test leaves open are closed after it, and their connections are used again.
    So a test that defines anything outside the schema `computed` calls `keep_connection`.
    """
    left_open = set()

    class SharedSession(Session):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            left_open.add(self)

        def __exit__(self, error_type, *_):
            # After any error irwh drops the connection. Most refusals leave nothing on it.
            is_clean = error_type is InputError and not value(self.db, TEMPORARY_VIEWS)
            super().__exit__(None if is_clean else error_type)

        def close(self):
            if self in left_open:
                left_open.remove(self)
                super().close()

    def new_session(root, listener, pool):
        # A wider fixture's warehouse has a pool of its own, and its sessions outlive the test.
        return (SharedSession if pool in POOLS.values() else Session)(root, listener, pool)

    monkeypatch.setattr("irwh.store.store.Session", new_session)
    monkeypatch.setattr(
        "irwh.store.store.ConnectionPool", lambda: POOLS[os.environ.get("IRWH_MEMORY_LIMIT")]
    )
    yield
    for session in list(left_open):
        # The test may have closed the connection itself.
        with suppress(duckdb.ConnectionException):
            session.close()


@pytest.fixture
def warehouse(tmp_path):
    """The warehouse that a command uses by default in this test."""
    return Store(tmp_path / "warehouse")


@pytest.fixture(scope="session")
def _smoke_folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("smoke")):
        irwh("--config", "mock_smoke", "--warehouse", "warehouse")
    return folder


@pytest.fixture
def after_smoke(_smoke_folder, tmp_path):
    """The test's folder as `irwh --config mock_smoke` leaves it: a warehouse and results."""
    shutil.copytree(_smoke_folder, tmp_path, dirs_exist_ok=True)
