"""Writes a released format's fixture, with the irwh of that release on PYTHONPATH:

    PYTHONPATH=CHECKOUT:tests python tests/released/write.py tests/released/format_N

The warehouse has a finished run, a user's evaluator, an imported run, a batch that is out, and the
journal of a fetch that was killed. `expected.json` holds what that release read from it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripted_server import ScriptedServer, chat

COMMAND = [sys.executable, "-m", "irwh"]
# The server is reached as a proxy, so that the model's URL, and so its key, never changes.
SERVED = {"provider": "openai-compatible", "api_base_url": "http://models.test/v1"}
CONFIGS = {
    "finished": SERVED | {"model": "a", "k_values": [0, 1, 2]},
    "own_rule": SERVED | {"model": "a", "k_values": [0, 1], "evaluator": "near.sql"},
    "batched": SERVED | {"model": "b", "k_values": [1]},
    "killed": SERVED | {"model": "c", "k_values": [1], "parallel_workers": 1},
}
NEAR = (
    "select abs(try_cast(regexp_extract(response, '\\d+$') as int) - gold::int) <= 1 as is_correct"
)
N_BEFORE_KILL = 4
FACTS = {
    "responses": "select prompt_hash, model_key, repeat_idx, response_text from responses",
    "scores": "select run_id, question_id, k, outcome, is_correct from results",
}


def reply(call):
    """Right, off by one, or right in a form that only the checker reads."""
    total = 100 + int(call.prompt.split("What is ")[1].split()[0])
    answers = [f"{total}", f"{total + 1}", f"\\sqrt{{{total**2}}}"]
    return chat(f"Adding up.\nFinal answer: {answers[len(call.prompt) % 3]}")


def irwh(*words):
    return subprocess.run([*COMMAND, *words], check=True, stdout=subprocess.PIPE).stdout


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_inputs():
    problems = [
        {"question": f"What is {n} plus 100?", "answer": n + 100, "skill_text": "Add" + "!" * n}
        for n in range(6)
    ]
    write_lines("sums.jsonl", problems)
    Path("near.sql").write_text(f"{NEAR} from cases\n")
    for name, config in CONFIGS.items():
        shared = {"name": name, "data_path": "sums.jsonl", "output_root": None}
        Path(f"{name}.json").write_text(json.dumps(shared | config) + "\n")
    row = {"run_id": "original", "dataset": "trs", "provider": "openrouter", "model": "lab/d"}
    row |= {"item_index": 0, "repeat_idx": 0, "question_id": "q", "question": "What is 1 over 4?"}
    row |= {"gold_answer": "1/4", "skill_text": "Divide.", "mode": "oracle"}
    Path("original").mkdir()
    texts = ["Final answer: 4", "Final answer: 1/4"]
    write_lines(
        "original/results.jsonl",
        [
            row | {"k": k, "response_text": text, "is_correct": k > 0}
            for k, text in enumerate(texts)
        ],
    )
    Path("original/config.json").write_text(json.dumps({"k_values": [0, 1]}))


def fill(server):
    irwh("--config", "finished.json")
    irwh("--config", "own_rule.json")
    irwh("import", "original")
    irwh("plan", "--config", "batched.json")
    irwh("batch", "write", "--config", "batched.json", "--out", "batches")
    last = len(server.calls) + N_BEFORE_KILL
    server.script = lambda call: reply(call) if call.number < last else chat(delay_s=600)
    fetch = subprocess.Popen([*COMMAND, "--config", "killed.json"])
    server.wait_for(last + 1)
    fetch.kill()
    fetch.wait()


def main(destination):
    with tempfile.TemporaryDirectory() as folder, ScriptedServer(reply) as server:
        os.chdir(folder)
        os.environ |= {"http_proxy": server.url, "INSIGHTS_API_KEY": "unchecked"}
        write_inputs()
        fill(server)
        # Any later command would roll the journal. The catalog and the locks hold no facts.
        left_out = shutil.ignore_patterns("irwh.duckdb*", "locks", "tmp", "original")
        shutil.copytree(folder, destination, ignore=left_out)
        irwh("export", str(destination / "export"), "--no-views")
        expected = {
            name: json.loads(irwh("sql", f"{query} order by all", "--format", "json"))
            for name, query in FACTS.items()
        }
        (destination / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
