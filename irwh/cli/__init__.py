"""The `irwh` command. Each subcommand parses, calls the library and prints."""

import atexit
import gc
import io
import os
import sys

from irwh.cli import data, distilling, judging, reading, reviewing, running, viewing
from irwh.cli.app import app
from irwh.cli.failures import explain
from irwh.errors import InputError
from irwh.text import plain

__all__ = ["data", "distilling", "judging", "main", "reading", "reviewing", "running", "viewing"]

_NEED_NO_WAREHOUSE = {"-h", "--help", "--version"}


def _arranged(words: list[str]) -> list[str]:
    """Let `--warehouse` stand before the subcommand, and flags alone mean `irwh run`."""
    n_leading = 2 if words[:1] == ["--warehouse"] else 0
    if words and words[0].startswith("--warehouse="):
        n_leading = 1
    leading, rest = words[:n_leading], words[n_leading:]
    if not rest or rest[0] in _NEED_NO_WAREHOUSE:
        return rest or ["--help"]
    return ["run", *leading, *rest] if rest[0].startswith("-") else [*rest, *leading]


def _require_utf8(words: list[str]) -> None:
    try:
        "".join(words).encode()
    except UnicodeEncodeError:
        raise InputError("An argument is not valid UTF-8 text.") from None


def main(words: list[str] | None = None) -> None:
    """Run a command line, by default the process's own. It ends by raising `SystemExit`."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Most objects made during start-up live to the end, so collecting often is wasted time.
    gc.set_threshold(50_000)
    # A thread that comes back from DuckDB or OpenSSL would wait 5 ms for the interpreter's lock.
    sys.setswitchinterval(0.0002)
    # Skip the last collection at exit too.
    atexit.register(gc.freeze)
    if words is None:
        words = sys.argv[1:]
        # NumPy would start a thread for each core, and they spin although irwh gives them no work.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if words and _NEED_NO_WAREHOUSE.isdisjoint(words):
            from irwh.store.connection import ConnectionPool

            ConnectionPool.warm_up_first()
    try:
        _require_utf8(words)
        app(_arranged(words), prog_name="irwh")
    except Exception as error:
        explained = explain(error)
        if explained is None:
            raise
        if message := str(explained):
            print(f"irwh: {plain(message)}", file=sys.stderr)
        sys.exit(explained.exit_code)
