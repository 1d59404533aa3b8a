"""Running the real `irwh` command, and making small inputs for it."""

import json
import subprocess
import sys
from pathlib import Path

REPO = Path(__file__).parent.parent


def irwh(*words, code=0, stdin=None):
    """Run the command in the test's folder, and check its exit code."""
    done = subprocess.run(
        [sys.executable, "-m", "irwh", *map(str, words)],
        capture_output=True,
        encoding="utf-8",
        input=stdin,
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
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
