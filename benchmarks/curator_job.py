"""The benchmark's job as a Curator user would write it. Runs in Curator's own environment."""

import json
import sys

from bespokelabs import curator

data_path, base_url = sys.argv[1:]


class Solver(curator.LLM):
    def prompt(self, row):
        hints = "\n\nLet me repeat it:\n\n".join([row["skill_text"]] * row["k"])
        block = f"[Solving Hints]\n{hints}\n[/Solving Hints]\n\n" if hints else ""
        return f"Solve the problem.\n\n{block}Problem:\n{row['question']}\n"

    def parse(self, row, response):
        answer = response.rpartition("Final answer:")[2].strip().removeprefix("$\\boxed{")
        return {
            **row,
            "response": response,
            "is_correct": answer.removesuffix("}$") == row["answer"],
        }


with open(data_path) as lines:  # noqa: PTH123
    trials = [json.loads(line) | {"k": k} for line in lines for k in (0, 1, 2, 3, 5)]
solver = Solver(
    model_name="gpt-4o-mini",
    backend="openai",
    backend_params={
        "base_url": base_url,
        "max_concurrent_requests": 64,
        "max_requests_per_minute": 10**9,
        "max_tokens_per_minute": 10**12,
    },
)
results = solver(trials).dataset
results.to_json("results.jsonl")
assert len(results) == len(trials)
print(sum(results["is_correct"]) / len(results))
