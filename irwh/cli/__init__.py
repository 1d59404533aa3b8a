"""The `irwh` command. Each subcommand parses, calls the library and prints."""

import errno
import gc
import io
import os
import sys
from typing import NoReturn

from irwh.cli import data, reading, running
from irwh.cli.app import app
from irwh.errors import InputError, IrwhError

__all__ = ["data", "main", "reading", "running"]


def _arranged(words: list[str]) -> list[str]:
    """Let `--warehouse` stand before the subcommand, and flags alone mean `irwh run`."""
    n_leading = 2 if words[:1] == ["--warehouse"] else 0
    if words and words[0].startswith("--warehouse="):
        n_leading = 1
    leading, rest = words[:n_leading], words[n_leading:]
    if not rest or rest[0] in ("-h", "--help", "--version"):
        return rest or ["--help"]
    return ["run", *leading, *rest] if rest[0].startswith("-") else [*rest, *leading]


def _fail(message: object, exit_code: int) -> NoReturn:
    from irwh.text import plain

    print(f"irwh: {plain(str(message))}", file=sys.stderr)
    sys.exit(exit_code)


def main(words: list[str] | None = None) -> None:
    """Run a command line, by default the process's own. It ends by raising `SystemExit`."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Most objects made during start-up live to the end, so collecting often is wasted time.
    gc.set_threshold(50_000)
    try:
        app(_arranged(sys.argv[1:] if words is None else words), prog_name="irwh")
    except IrwhError as error:
        _fail(error, error.exit_code)
    except UnicodeError:
        _fail("An argument is not valid UTF-8 text.", InputError.exit_code)
    except OSError as error:
        # A path that is missing, of the wrong kind or forbidden is a mistake; a full disk is not.
        is_mistake = type(error) is not OSError or error.errno in (errno.ENAMETOOLONG, errno.EROFS)
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        advice = "Check the path." if is_mistake else "What was stored is kept; fix this and rerun."
        _fail(f"{where}{error.strerror or error}. {advice}", 2 if is_mistake else 3)
    except Exception as error:
        import duckdb

        if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
            sys.exit(130)
        if not isinstance(error, duckdb.OperationalError | duckdb.InvalidInputException):
            raise
        _fail(f"{error}\nCheck the disk's free space, and run irwh verify.", IrwhError.exit_code)
