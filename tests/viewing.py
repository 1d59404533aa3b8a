"""A viewer on loopback, and a Chromium that is driven through its DevTools protocol."""

import asyncio
import http.client
import itertools
import os
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace
from urllib.parse import urlencode

import aiohttp

from irwh import Warehouse
from irwh.cli.failures import explain
from irwh.view.address import link
from irwh.view.server import Viewer

TIMEOUT_S = 60


class Client:
    def __init__(self, port):
        self.port = port
        self.origin = f"http://127.0.0.1:{port}"

    def ask(self, method, address, headers=(), form=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_S)) as near:
            near.request(method, address, form and urlencode(form), dict(headers))
            answer = near.getresponse()
            text = answer.read().decode()
        return SimpleNamespace(status=answer.status, headers=answer.headers, text=text)

    def get(self, path, status=200, **fields):
        answer = self.ask("GET", link(path, **fields))
        assert answer.status == status, answer.text
        return answer.text


@contextmanager
def serving(root):
    with Viewer(Warehouse(root), 0, explain) as viewer:
        thread = threading.Thread(target=viewer.serve)
        thread.start()
        client = Client(viewer.server_address[1])
        client.viewer = viewer
        try:
            yield client
        finally:
            viewer.stop()
            thread.join()


def eventually(check):
    deadline = time.monotonic() + TIMEOUT_S
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Browser:
    """One tab. `complaints` has what the browser logged, such as a breach of the page's policy."""

    def __init__(self, socket, run):
        self._socket, self._run, self._ids = socket, run, itertools.count()
        self.complaints = []
        self.call("Log.enable")
        self.call("Runtime.enable")

    def call(self, method, **params):
        number = next(self._ids)
        self._run(self._socket.send_json({"id": number, "method": method, "params": params}))
        while True:
            message = self._run(self._socket.receive_json(timeout=TIMEOUT_S))
            if message.get("id") == number:
                return message.get("result", {})
            if message.get("method") in ("Log.entryAdded", "Runtime.exceptionThrown"):
                self.complaints.append(message["params"])

    def value(self, expression):
        found = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return found.get("result", {}).get("value")

    def wait(self, expression):
        return eventually(
            lambda: self.value(f"document.readyState == 'complete' && ({expression})")
        )

    @contextmanager
    def navigating(self):
        self.value("window.isLeft = true")
        yield
        self.wait("!window.isLeft")

    def visit(self, url):
        with self.navigating():
            self.call("Page.navigate", url=url)

    def press(self, key):
        named = {"Enter": ("\r", 13), "Tab": ("", 9)}
        text, code = named.get(key, (key, 0))
        self.call(
            "Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=code
        )
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)


@contextmanager
def chromium(profile):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync remote-debugging-port=0"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    words = [f"--{flag}" for flag in (*flags.split(), f"user-data-dir={profile}")]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def debugging_port():
        with suppress(FileNotFoundError):
            return (profile / "DevToolsActivePort").read_text().partition("\n")[0]

    async def new_tab(port):
        session = aiohttp.ClientSession()
        tab = await (await session.put(f"http://127.0.0.1:{port}/json/new")).json()
        return session, await session.ws_connect(tab["webSocketDebuggerUrl"], max_msg_size=0)

    with subprocess.Popen(["chromium", *words], **quiet) as process, asyncio.Runner() as runner:
        try:
            session, socket = runner.run(new_tab(eventually(debugging_port)))
            try:
                yield Browser(socket, runner.run)
            finally:
                runner.run(session.close())
        finally:
            process.terminate()
