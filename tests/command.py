"""Running the real `irwh` command, and making small inputs for it."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from irwh.cli import main

REPO = Path(__file__).parent.parent


def irwh(*words, code=0, stdin=""):
    """Run the command in this process and the test's folder, and check its exit code."""
    with (
        redirect_stdout(io.StringIO(newline=None)) as out,
        redirect_stderr(io.StringIO()) as err,
        patch.object(sys, "stdin", io.StringIO(stdin)),
        pytest.raises(SystemExit) as ended,
    ):
        main([str(word) for word in words])
    done = SimpleNamespace(stdout=out.getvalue(), stderr=err.getvalue())
    assert (ended.value.code or 0) == code, done.stdout + done.stderr
    return done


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
