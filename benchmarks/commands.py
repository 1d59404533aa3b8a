"""Times whole irwh commands, beside Curator in the same run.

python benchmarks/commands.py                  # peer, startup and plan: about 5 minutes
python benchmarks/commands.py long models large million crowded
"""

import argparse
import compileall
import gzip
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from instant_server import bodies

HERE = Path(__file__).resolve().parent
IRWH = [sys.executable, "-m", "irwh"]
LONG_STREAMED = ["--name", "long", "--max-tokens", 32_768]
# Plain requests, as Curator's are.
LONG = [*LONG_STREAMED, "--no-stream"]
CURATOR = "bespokelabs-curator==0.1.31"


def timed(command, folder, **environment):
    """Wall seconds and peak megabytes of a whole process."""
    with (folder / "log.txt").open("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            stdout=log,
            stderr=log,
            env=os.environ | environment,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read()[-3000:]}")
    return seconds, usage.ru_maxrss / 1024


def uncached(words, folder):
    """`timed` for an irwh command that finds no report in the cache."""
    shutil.rmtree(folder / "warehouse/cache/reports", ignore_errors=True)
    return timed(IRWH + words, folder)


def show(work, *times, peer=None):
    seconds, megabytes = map(statistics.median, zip(*times, strict=True))
    line = f"{work:<48}{seconds:>8.2f} s{megabytes:>7.0f} MB"
    if peer:
        theirs, their_megabytes = map(statistics.median, zip(*peer, strict=True))
        line += f"   Curator {theirs:.2f} s, {their_megabytes:.0f} MB: {theirs / seconds:.1f}x"
    print(line, flush=True)


def write_problems(path, count):
    """Seeded problems with a 200-character question and a 1,500-character insight."""
    draw = random.Random(count)
    # Real words, since Curator counts tokens and would be slowed by gibberish.
    words = re.findall(r" ([a-z]+) ", (HERE.parent / "data/starter.jsonl").read_text("utf-8"))
    with gzip.open(path, "wt", compresslevel=1) if path.suffix == ".gz" else path.open("w") as file:
        for n in range(count):
            row = {
                "question_id": f"q_{n}",
                "question": " ".join(draw.choices(words, k=60))[:200],
                "answer": str(draw.choice((42, n))),
                "skill_text": " ".join(draw.choices(words, k=400))[:1500],
            }
            file.write(json.dumps(row) + "\n")
    return path


@contextmanager
def endpoint(kind="short", tokens_per_s=0):
    command = [sys.executable, HERE / "instant_server.py", kind, str(tokens_per_s)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.kill()


def job(data, url, *flags):
    return [
        *(*IRWH, "run", "--data-path", data, "--provider", "openai-compatible"),
        *("--api-base-url", url, "--model", "gpt-4o-mini", "--parallel-workers", 64, *flags),
    ]


def curator_environment(venv):
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "--quiet", CURATOR], check=True)
    # These keep Curator and its dependencies on loopback.
    return {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "TELEMETRY_ENABLED": "false",
        "CURATOR_VIEWER": "false",
        "CURATOR_DISABLE_RICH_DISPLAY": "1",
        "HF_HUB_OFFLINE": "1",
        "HF_DATASETS_OFFLINE": "1",
        "OPENAI_API_KEY": "unused",
        "TIKTOKEN_CACHE_DIR": str(next(venv.glob("lib/*/site-packages/litellm/**/tokenizers"))),
    }


def race(scratch, options, n_requests, kind, ways):
    """Both tools on the same job, fresh and then again. Gives the folder of irwh's last round.

    `ways` has irwh's flags for each way of fetching, by name.
    """
    venv = options.curator.resolve()
    environment = curator_environment(venv)
    data = write_problems(scratch / "problems.jsonl", n_requests // 5)
    ours, theirs = {name: [] for name in ways}, []
    with endpoint(kind) as url:
        for _ in range(options.rounds):
            for name, flags in ways.items():
                folder = Path(tempfile.mkdtemp(dir=scratch))
                ours[name] += [timed(job(data, url, *flags), folder) for _ in ("fresh", "again")]
            peers = Path(tempfile.mkdtemp(dir=scratch))
            cache = {"CURATOR_CACHE_DIR": str(peers / "cache"), "HF_HOME": str(peers / "hf")}
            curator = [venv / "bin/python", HERE / "curator_job.py", data, url]
            theirs += [timed(curator, peers, **environment, **cache) for _ in ("fresh", "again")]
            shutil.rmtree(peers)
    for name, times in ours.items():
        show(f"{n_requests:,} replies ({kind}, {name})", *times[::2], peer=theirs[::2])
    again = [each for times in ours.values() for each in times[1::2]]
    show(f"The finished {n_requests:,} again", *again, peer=theirs[1::2])
    return folder


def peer(scratch, options):
    """Curator does not stream, so irwh is timed both streamed, its default, and plain."""
    for n_requests in (5000, 25_000):
        race(scratch, options, n_requests, "short", {"streamed": [], "plain": ["--no-stream"]})


def long(scratch, options):
    """10,000 replies of 20 to 100 KB beside Curator, then reading them."""
    ways = {"streamed": LONG_STREAMED, "plain": LONG}
    show_reads("10,000", race(scratch, options, 10_000, "think", ways))


def show_reads(size, folder):
    for words in (["report"], ["show", "long", "q_7"], ["sql", "from contrasts"]):
        times = [uncached(words, folder) for _ in range(3)]
        show(f"{size} long replies: {' '.join(words)}", *times)


def large(scratch, options):
    """Every command that moves long replies, on 10,000 of them and on 100,000."""
    for n_requests in (10_000, 100_000):
        size, folder = f"{n_requests:,}", Path(tempfile.mkdtemp(dir=scratch))
        data = write_problems(scratch / "problems.jsonl", n_requests // 5)
        with endpoint("think") as url:
            show(f"{size} long replies: run", timed(job(data, url, *LONG), folder))
        shutil.rmtree(folder / "results")
        show_reads(size, folder)
        for words in (["export", "export"], ["import", "export", "--warehouse", "copy"]):
            show(f"{size} long replies: {words[0]}", timed(IRWH + words, folder))
        for done in ("export", "copy", "warehouse"):
            shutil.rmtree(folder / done)
        timed([*IRWH, "plan", *job(data, url, *LONG)[len(IRWH) + 1 :]], folder)
        timed([*IRWH, "batch", "write"], folder)
        answer_batches(folder / "batches", folder / "answers.jsonl")
        reading = timed([*IRWH, "batch", "read", "answers.jsonl"], folder)
        show(f"{size} long replies: batch read", reading)
        shutil.rmtree(folder)


def answer_batches(requests, answers):
    """What a batch engine would write for these files."""
    replies = bodies("think")
    line = b'{"custom_id": "%b", "response": {"status_code": 200, "body": %b}}\n'
    with answers.open("wb") as out:
        for file in requests.iterdir():
            with file.open() as lines:
                out.writelines(
                    line % (json.loads(each)["custom_id"].encode(), next(replies)) for each in lines
                )


def models(scratch, options):
    """A config of 20 runs and one of 200, each of 100 requests."""
    data = write_problems(scratch / "problems.jsonl", 20)
    with endpoint() as url:
        for n_runs in (20, 200):
            folder = Path(tempfile.mkdtemp(dir=scratch))
            names = ",".join(f"model-{n}" for n in range(n_runs))
            command = [word for word in job(data, url) if word not in ("--model", "gpt-4o-mini")]
            for work in ("fresh", "again"):
                show(f"{n_runs} runs, {work}", timed([*command, "--models", names], folder))


def startup(scratch, options):
    timed([*IRWH, "--config", "mock_smoke"], scratch)
    for words in (
        ["--help"],
        ["sql", "select 1"],
        ["sql", "from contrasts"],
        ["status"],
        ["report"],
        ["report", "--html", "report.html"],
        ["show", "mock_smoke", "starter_001"],
        ["--config", "mock_smoke", "--dry-run"],
        ["export", "export"],
        ["verify"],
    ):
        show(f"irwh {' '.join(words)}", *(uncached(words, scratch) for _ in range(5)))
    for call in ("connect()", "run('mock_smoke')"):
        command = [sys.executable, "-c", f"import irwh; irwh.{call}"]
        show(f"Python: irwh.{call}", *(timed(command, scratch) for _ in range(5)))


def plan(scratch, options):
    data = write_problems(scratch / "corpus.jsonl.gz", 103_020)
    command = [*IRWH, "plan", "--data-path", data, "--provider", "mock"]
    show("Load 103,020 problems, plan 515,100 prompts", timed(command, scratch))


def million(scratch, options):
    data = write_problems(scratch / "problems.jsonl", 200_000)
    with endpoint() as url:
        show("1,000,000 requests", timed(job(data, url), scratch))


def crowded(scratch, options):
    """One 10,000-trial run among 200, with 1,000,000 responses of 2 KB from the same model."""
    data = write_problems(scratch / "problems.jsonl", 200_000)
    runs = [{"name": "ours", "sample_size": 2000}]
    runs += [{"eval_offset": 2000 + 995 * n, "sample_size": 995} for n in range(199)]
    (scratch / "all.json").write_text(json.dumps({"experiments": runs}))
    flags = ["--data-path", data, "--provider", "mock", "--answer-leakage", "keep"]
    show("Plan 200 runs", timed([*IRWH, "plan", "--config", "all.json", *flags], scratch))
    timed([sys.executable, HERE / "fill_responses.py"], scratch)
    resume = ["run", *flags, "--name", "ours", "--sample-size", 2000]
    for name, words in (("resume", resume), ("status", ["status"]), ("report", ["report", "ours"])):
        times = [uncached(words, scratch) for _ in range(3)]
        show(f"Among 1,000,000 responses: {name}", *times)
    summary = [*IRWH, "sql", "from condition_summary"]
    show("Summary of all 1,000,000", *(timed(summary, scratch) for _ in range(3)))


if __name__ == "__main__":
    suites = {
        suite.__name__: suite
        for suite in (peer, long, large, models, startup, plan, million, crowded)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "suites", nargs="*", default=["peer", "startup", "plan"], help=", ".join(suites)
    )
    parser.add_argument(
        "--rounds", type=int, default=3, help="runs of each tool; the median counts"
    )
    parser.add_argument(
        "--curator", type=Path, default=HERE / ".venv", help="made if it is not there"
    )
    options = parser.parse_args()
    # As pip does for Curator, and for an irwh that is not installed from a clone.
    compileall.compile_dir(HERE.parent / "irwh", quiet=1)
    for name in options.suites:
        with tempfile.TemporaryDirectory(prefix="irwh-benchmark-") as scratch:
            suites[name](Path(scratch), options)
