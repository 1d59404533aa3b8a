"""The CPU cost of streaming: whole `irwh run` commands, 256 requests at once, streamed and plain.

python benchmarks/streams.py [short | long | paced ...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import endpoint, job, write_problems

AT_ONCE = 256
# The server's kind of reply, its tokens a second (0 is no limit), the requests, and their tokens.
CASES = {
    "short": ("short", 0, 10_000, 50),
    "long": ("think", 0, 500, 15_250),
    "paced": ("medium", 50, 510, 1000),
}


def cpu_and_megabytes(command, scratch):
    folder = tempfile.mkdtemp(dir=scratch)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(name, scratch):
    kind, tokens_per_s, n_requests, n_tokens = CASES[name]
    data = write_problems(scratch / f"{name}.jsonl", n_requests // 5)
    with endpoint(kind, tokens_per_s) as url:
        command = job(data, url, "--parallel-workers", AT_ONCE, "--max-tokens", 32_768, "--quiet")
        plain_s, plain_mb = cpu_and_megabytes([*command, "--no-stream"], scratch)
        streamed_s, streamed_mb = cpu_and_megabytes(command, scratch)
    print(
        f"{name}: {n_requests:,} replies of {n_tokens:,} tokens. CPU: plain {plain_s:.1f} s, "
        f"streamed {streamed_s:.1f} s, {streamed_s / plain_s:.1f}x; "
        f"{(streamed_s - plain_s) / n_requests / n_tokens * 1e6:.2f} s more for a million tokens. "
        f"Memory: {plain_mb:.0f} MB and {streamed_mb:.0f} MB.",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for case in sys.argv[1:] or CASES:
            compare(case, Path(folder))
