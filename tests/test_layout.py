import ast
import subprocess
import sys

from command import REPO

ORDER = [
    *(
        "errors",
        "resources",
        "text",
        "env",
        "listener",
        "config",
        "store",
        "load",
        "plan",
        "fetch",
        "score",
    ),
    *("summarise", "report", "exchange", "workflow", "cli"),
]


def test_imports_run_one_way():
    for file in (REPO / "irwh").glob("*/**/*.py"):
        package = file.relative_to(REPO / "irwh").parts[0]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("irwh."):
                if node.module == "irwh.cli.progress":
                    continue
                assert ORDER.index(node.module.split(".")[1]) <= ORDER.index(package), file


def test_a_finished_run_imports_nothing_heavy():
    script = "import irwh, sys; irwh.run('mock_smoke'); print(*sys.modules)"
    for _ in ("fresh", "finished"):
        loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"aiohttp", "matplotlib", "polars", "pyarrow", "scipy", "sympy"} & set(loaded)
