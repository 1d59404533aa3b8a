"""The software that a run was planned or fetched with, for its manifest."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from irwh.resources import PACKAGE

_PACKAGES = ("irwh", "duckdb", "mpmath", "rank-bm25", "numpy", "aiohttp")


def _git_state(folder: Path) -> dict[str, Any]:
    """The commit and dirty state of the repository around a folder; nulls outside of one."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        status = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return {"commit": None, "is_dirty": None}
    lines = status.splitlines()
    commit = lines[0].split()[-1].decode()
    return {
        "commit": None if commit == "(initial)" else commit,
        "is_dirty": any(not line.startswith(b"#") for line in lines),
    }


@cache
def _software() -> dict[str, Any]:
    is_checkout = (PACKAGE.parent / ".git").exists()
    return {
        "irwh_git": _git_state(PACKAGE) if is_checkout else None,
        "python": platform.python_version(),
        "packages": {name: version(name) for name in _PACKAGES},
    }


def environment() -> dict[str, Any]:
    # Not cached: a notebook outlives a commit, and can change its folder.
    return {"git": _git_state(Path.cwd())} | _software()
