"""Times the pages of irwh view, on the latest study of a warehouse.

python benchmarks/viewer.py FOLDER

If FOLDER has no warehouse, one of 100,000 replies of 20 to 100 KB is made there first.
"""

import html
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

from commands import IRWH, LONG, endpoint, job, timed, write_problems

LATER_VISITS = 7
# By then the viewer has prepared the latest study.
WARM_UP_S = 15


def make_warehouse(folder):
    folder.mkdir(parents=True, exist_ok=True)
    data = write_problems(folder / "problems.jsonl", 20_000)
    with endpoint("think") as url:
        timed(job(data, url, *LONG), folder)
    shutil.rmtree(folder / "results")


@contextmanager
def viewer(folder):
    command = [*IRWH, "view", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://[\d.:]+", process.stdout.readline())[0]
            status = Path(f"/proc/{process.pid}/status").read_text()
            print(f"Peak memory: {int(re.search(r'VmHWM:(.*)kB', status)[1]) // 1024} MB\n")
        finally:
            process.send_signal(signal.SIGINT)


def visit(url):
    started = time.perf_counter()
    with urlopen(url) as answer:
        page = answer.read().decode()
    return time.perf_counter() - started, page


def links(page, path):
    return [html.unescape(each) for each in re.findall(rf'href="({path}\?[^"]+)"', page)]


def tour(origin):
    def measure(name, addresses):
        """Later visits go to the other addresses, if there are any. Gives the first page."""
        first, page = visit(origin + addresses[0])
        others = ((addresses[1:] or addresses) * LATER_VISITS)[:LATER_VISITS]
        later = statistics.median(visit(origin + each)[0] for each in others)
        print(f"{name:<16}first {first:>6.2f} s   later {later:>6.2f} s", flush=True)
        return page

    findings = measure("findings", links(measure("studies", ["/"]), "/findings")[:1])
    items = links(findings, "/items")[0]
    listed = measure("items", [f"{items}&page={page}" for page in range(1, 400, 50)])
    measure("fixed items", [f"{items}&show=fixed"])
    measure("text filter", [f"{items}&text={word}" for word in ("add", "the", "42", "sum")])
    item = measure("item", links(listed, "/item"))
    measure("reasoning", links(item, "/passage"))
    measure("report", links(findings, "/report")[:1])


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    if not (folder / "warehouse").exists():
        make_warehouse(folder)
    for wait_s in (0, WARM_UP_S):
        with viewer(folder) as origin:
            print(f"From {wait_s} s after it starts to listen")
            time.sleep(wait_s)
            tour(origin)
