import ast
import re
import subprocess
import sys
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

from command import REPO

from irwh import Warehouse

ORDER = [
    *("errors", "resources", "text", "hashing", "env", "listener", "lines"),
    *("providers", "config", "store", "load", "plan", "fetch", "score"),
    *("summarise", "report", "exchange", "api", "view", "cli"),
]
MODULES = {
    ".".join(file.relative_to(REPO).with_suffix("").parts).removesuffix(".__init__"): file
    for file in (REPO / "irwh").rglob("*.py")
}


def imported_by(module):
    return every_import(module) & set(MODULES)


@cache
def every_import(module):
    """The modules that it imports anywhere: in functions and under TYPE_CHECKING too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                found.add(submodule if submodule in MODULES else node.module)
    return found


def test_imports_run_one_way():
    def rank(module):
        return ORDER.index(module.split(".")[1])

    for module in set(MODULES) - {"irwh", "irwh.__main__"}:
        for other in imported_by(module) - {"irwh"}:
            assert rank(other) <= rank(module), f"{module} imports {other}"


def test_every_library_that_is_imported_is_a_dependency():
    def name(text):
        return re.match(r"[\w-]+", text)[0].lower().replace("_", "-")

    project = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]
    declared = set(map(name, project["dependencies"]))
    imported = {each.partition(".")[0] for module in MODULES for each in every_import(module)}
    providers = packages_distributions()
    for library in imported - sys.stdlib_module_names - {"irwh"}:
        assert declared & set(map(name, providers[library])), library


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: imported_by(module) for module in MODULES}
    # A circle raises CycleError, which lists its modules.
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


def test_a_finished_run_imports_nothing_heavy():
    script = "import irwh, sys; irwh.run('mock_smoke'); print(*sys.modules)"
    Warehouse().run("mock_smoke")
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {
        "aiohttp",
        "huggingface_hub",
        "matplotlib",
        "polars",
        "pyarrow",
        "scipy",
        "sympy",
    } & set(loaded)
