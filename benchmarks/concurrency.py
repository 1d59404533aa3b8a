"""How much of a server's capacity irwh uses, and how fast each HTTP client is.

python benchmarks/concurrency.py [servers] [clients]
"""

import asyncio
import json
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Process, Queue
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from fetching import fetched, planned
from scripted_server import ScriptedServer, chat, error, token_bucket


def steady(seconds):
    return lambda call: chat(delay_s=seconds)


def uneven(call):
    """Replies of 0.5 s on average, whose time goes with their length."""
    seconds = random.lognormvariate(-1.01, 0.8)
    return chat(delay_s=seconds, usage={"completion_tokens": round(seconds * 1000)})


def flaky(call):
    is_failing = random.random() < 0.2
    return error(random.choice([429, 500, 503])) if is_failing else chat(delay_s=0.5)


def metered(per_second):
    allows = token_bucket(per_second, time.monotonic())
    return lambda call: chat(delay_s=0.5) if allows(call.at) else error(429)


# A name, the requests, how many the server takes at once, its mean time, the server, and settings.
SERVERS = [
    ("refuses above 32", 1000, 32, 0.5, {"script": steady(0.5), "capacity": 32}, {}),
    ("refuses above 1", 100, 1, 0.1, {"script": steady(0.1), "capacity": 1}, {}),
    ("refuses above 5", 300, 5, 0.2, {"script": steady(0.2), "capacity": 5}, {}),
    ("refuses above 100", 4000, 100, 0.5, {"script": steady(0.5), "capacity": 100}, {}),
    ("refuses above 32, uneven", 2000, 32, 0.5, {"script": uneven, "capacity": 32}, {}),
    ("above 32, one in five fails", 2000, 32, 0.5, {"script": flaky, "capacity": 32}, {}),
    ("refuses above 40 a second", 1000, 20, 0.5, {"script": metered(40)}, {}),
    ("queues above 1", 60, 1, 0.3, {"script": steady(0.3), "slots": 1}, {"request_timeout_s": 2}),
    ("queues above 8", 400, 8, 0.5, {"script": steady(0.5), "slots": 8}, {}),
]


def measure(name, n, width, mean_s, shape, settings):
    with tempfile.TemporaryDirectory() as folder, ScriptedServer(**shape) as server:
        warehouse, run = planned(server, n, Path(folder), retry_backoff_s=0.5, **settings)
        outcome = fetched(warehouse, run)
        seconds = time.monotonic() - server.calls[0].at
    print(
        f"{name:28} {outcome.n_fresh:5}/{n:<5} {seconds:5.1f} s  "
        f"{n * mean_s / width / seconds:4.0%} of capacity  "
        f"{server.n_refused + len(server.calls) - n:3} refused or failed  {server.peak:3} at most",
        flush=True,
    )


def servers():
    random.seed(0)
    for case in SERVERS:
        measure(*case)


def serve(urls):
    with ScriptedServer() as server:
        urls.put(server.url)
        threading.Event().wait()


def with_requests(url, body, n, workers):
    import requests

    def work(_):
        session = requests.Session()
        session.trust_env = False
        prepared = session.prepare_request(requests.Request("POST", url, data=body))
        for _ in range(n // workers):
            session.send(prepared, timeout=60, allow_redirects=False)

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, range(workers)))


def with_urllib3(url, body, n, workers):
    import urllib3

    connections = urllib3.connection_from_url(url, maxsize=workers)

    def work(_):
        for _ in range(n // workers):
            connections.urlopen("POST", "/", body, retries=False, timeout=60)

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, range(workers)))


def with_aiohttp(url, body, n, workers):
    import aiohttp

    async def work(session):
        for _ in range(n // workers):
            async with session.post(url, data=body) as reply:
                await reply.read()

    async def run():
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(work(session) for _ in range(workers)))

    asyncio.run(run())


def clients(n=6400, workers=64):
    urls = Queue()
    server = Process(target=serve, args=(urls,), daemon=True)
    server.start()
    url, body = urls.get(), json.dumps({"prompt": "x" * 3500}).encode()
    for client in (with_requests, with_urllib3, with_aiohttp):
        client(url, body, workers, workers)
        began = time.process_time()
        client(url, body, n, workers)
        spent_ms = (time.process_time() - began) / n * 1000
        print(f"{client.__name__.removeprefix('with_'):9} {spent_ms:.2f} ms of CPU a request")
    server.kill()


if __name__ == "__main__":
    for part in sys.argv[1:] or ["servers", "clients"]:
        {"servers": servers, "clients": clients}[part]()
