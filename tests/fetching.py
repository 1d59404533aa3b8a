"""Small runs against a scripted server."""

import json
import subprocess
import sys
from pathlib import Path

from command import write_jsonl

from irwh.cli.progress import StderrListener
from irwh.config.resolve import resolve
from irwh.fetch.preflight import check_ready
from irwh.fetch.run import fetch_run
from irwh.plan.planner import plan_runs
from irwh.providers.price_lists import PriceLists
from irwh.store.db import rows
from irwh.store.store import Store


def settings_for(server, n, folder=Path(), **settings):
    """A config of `n` problems under one condition, with short waits between retries."""
    problems = [
        {"question": f"What is {i} + 4?", "answer": i + 4, "skill_text": "Count on."}
        for i in range(n)
    ]
    is_ollama = settings.get("provider") == "ollama"
    return {
        "dataset": "sums",
        "data_path": write_jsonl(folder / f"sums{n}.jsonl", problems),
        "provider": "openai-compatible",
        "model": "scripted",
        "ollama_url" if is_ollama else "api_base_url": server.url + ("" if is_ollama else "/v1"),
        "k_values": [1],
        "retry_backoff_s": 0.002,
        "show_progress": False,
        "output_root": None,
    } | settings


def planned(server, n, folder=Path(), **settings):
    """The warehouse and the run; or, with `models`, the list of runs."""
    warehouse = Store(folder / "warehouse", StderrListener())
    configs = resolve(settings_for(server, n, folder, **settings))
    with warehouse.open() as tx:
        runs = plan_runs(tx, configs, ["exact"] * len(configs), settings.get("experiment_name"))
        tx.commit()
    return warehouse, runs if "models" in settings else runs[0]


def fetched(warehouse, run, **hooks):
    price_lists = PriceLists()
    with warehouse.open([run.run_id]) as session:
        check_ready(session.db, [run], price_lists)
    return fetch_run(warehouse, run, price_lists=price_lists, **hooks)


def stored(warehouse, query):
    with warehouse.open() as session:
        return rows(session.db, query)


def config_file(server, n, folder=Path(), name="config.json", **settings):
    (folder / name).write_text(json.dumps(settings_for(server, n, folder, **settings)))
    return folder / name


def started(*words, **options):
    """The real command, left running."""
    command = [sys.executable, "-m", "irwh", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, **pipes, **options)
