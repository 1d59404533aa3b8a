"""Running the real `irwh` command, and making small inputs for it."""

import io
import json
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import typer.main

from irwh.cli import main

REPO = Path(__file__).parent.parent
# Typer would build the parser of every command again for each call.
_build_once = cache(typer.main.get_command)


def irwh(*words, code=0, stdin=""):
    """Run the command in this process and the test's folder, and check its exit code, if given."""
    with (
        redirect_stdout(io.StringIO(newline=None)) as out,
        redirect_stderr(io.StringIO()) as err,
        patch.object(sys, "stdin", io.StringIO(stdin)),
        patch.object(typer.main, "get_command", _build_once),
        pytest.raises(SystemExit) as ended,
    ):
        main([str(word) for word in words])
    done = SimpleNamespace(stdout=out.getvalue(), stderr=err.getvalue())
    assert code in (None, ended.value.code or 0), done.stdout + done.stderr
    return done


def killed_at_rename(number, *words, into=""):
    """Run the command in a process that is killed just before a rename, counted from 1.

    Only renames whose destination holds the text `into` count.
    """
    script = f"""
import itertools, os, signal, sys
from irwh.cli import main
renames = itertools.count(1)
def kill(event, arguments):
    if event == "os.rename" and {into!r} in str(arguments[1]) and next(renames) == {number}:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)
main(sys.argv[1:])
"""
    done = subprocess.run([sys.executable, "-c", script, *map(str, words)], capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr


def query(text, *words):
    return json.loads(irwh("sql", text, "--format", "json", *words).stdout)


def write_jsonl(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def sums(count):
    """Problems whose answers are 100 and up, each with an insight of its own."""
    return [
        {
            "question_id": f"p{n}",
            "question": f"What is {n} plus one hundred?",
            "answer": str(n + 100),
            "skill_text": f"Add the hundreds last ({'abcdefghij'[n % 10] * (1 + n // 10)}).",
        }
        for n in range(count)
    ]


def files_under(folder):
    """Every file's bytes, to show that a command changed nothing."""
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
