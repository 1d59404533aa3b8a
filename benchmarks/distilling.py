"""CPU time and peak memory of docs/insights.md's commands, against a scripted server.

Usage: python benchmarks/distilling.py TRAIN TEST, with GSM8K's files or any others.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from scripted_server import ScriptedServer, chat


def script(call):
    if "Write a hint" not in call.prompt:
        return chat("We add the terms.\nFinal answer: 42")
    words = [word for word in call.prompt.split() if word.isalpha()]
    return chat(f"Think about {' '.join(words[:40])}.")


def timed(title, folder, *words):
    start = time.perf_counter()
    command = [sys.executable, "-m", "irwh", *map(str, words)]
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, title
    print(
        f"{title}: {time.perf_counter() - start:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of "
        f"CPU, peak {usage.ru_maxrss / 1024:.0f} MB",
        flush=True,
    )


def main(train, test):
    with ScriptedServer(script) as server, tempfile.TemporaryDirectory() as folder:
        model = ["--provider", "openai-compatible", "--api-base-url", server.url + "/v1"]
        model += ["--model", "scripted", "--quiet", "--warehouse", "warehouse"]
        distill = ["distill", "--data-path", train, "--name", "cards", *model]
        study = ["--data-path", test, "--library", "cards", "--k-values", "0,1,2", *model]
        timed("distill", folder, *distill)
        timed("distill again", folder, *distill)
        timed("plan, 5 cards", folder, "plan", *study, "--cards-per-item", 5)
        timed("plan", folder, "plan", *study)
        timed("run", folder, "run", *study)
        timed("run again", folder, "run", *study)
        timed("report", folder, "report")


if __name__ == "__main__":
    main(*(Path(name).resolve() for name in sys.argv[1:]))
