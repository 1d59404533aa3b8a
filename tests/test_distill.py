"""`irwh distill`, against a scripted writer."""

import os
import re
import shlex
import signal
from pathlib import Path

import pytest
from batch_server import BatchServer
from command import REPO, irwh, query, write_jsonl
from scripted_server import ScriptedServer, chat, error
from word_problems import THINGS, word_problems

from irwh import InputError, Warehouse
from irwh.plan.card_prompt import card_prompt


def size(call):
    return int(re.search(r"boxes with (\d+)", call.prompt)[1])


def card_for(n):
    return f"Multiply the boxes by the {THINGS[n % 6]} in each."


def writer(server):
    return {
        "provider": "openai-compatible",
        "api_base_url": f"{server.url}/v1",
        "model": "scribe",
        "max_retries": 0,
        "show_progress": False,
    }


def flags(settings):
    return [f"--{key}={given}" for key, given in settings.items()]


def insights(dataset):
    found = Warehouse().sql(
        f"select skill_text from problems where dataset_checksum = '{dataset.checksum}' "
        "order by row_index"
    )
    return found["skill_text"].to_list()


def test_the_page_leads_from_raw_problems_to_a_finding_that_can_be_shared():
    def script(call):
        if "Write a hint" in call.prompt:
            return chat(card_for(size(call)))
        return chat(f"Final answer: {3 * size(call) if 'Multiply' in call.prompt else 1}")

    write_jsonl("train.jsonl", word_problems(6))
    write_jsonl("test.jsonl", word_problems(18, "Olaf"))
    [block] = re.findall(r"(?s)```sh\n(.*?)```", (REPO / "docs/insights.md").read_text("utf-8"))
    distill, run, report = (shlex.split(line)[1:] for line in block.splitlines())
    with ScriptedServer(script) as server:
        model = flags(writer(server))
        said = irwh(*distill, *model).stdout
        assert "6 kept" in said
        assert card_for(11) in said
        assert "Worked solution:\nMira has 3 * " in server.calls[0].prompt
        assert re.search(r"\nCorrect answer: \d+\n", server.calls[0].prompt)
        assert "distill-job-" in irwh("status", "gsm8k-cards").stdout
        irwh(*run, *model)
        said = " ".join(irwh(*report).stdout.split())
        assert "+100.0" in said
        assert "A model (scribe) wrote the insights with the answer known" in said

        irwh("export", "shared", "gsm8k", "--no-views")
        irwh("verify", "--warehouse", "shared")
        irwh("import", "shared", "--warehouse", "other")
        assert "0 fresh, 54 reused" in irwh(*run, *model, "--warehouse", "other").stdout
    assert len(server.calls) == 6 + 54
    recorded = (
        "select reading -> 'distilled' ->> 'prompt' as text from datasets where name like 'g%'"
    )
    assert query(recorded, "--warehouse", "shared") == [{"text": card_prompt(None, False).text}]


def test_only_sound_cards_become_insights_and_only_new_cards_make_a_version():
    replies = {
        11: chat(f"<think>It is 33.</think>\n {card_for(11)}<|im_end|>\n"),
        12: chat("Multiply the boxes by", finish="length"),
        13: chat("<think>Nothing comes to mind.</think>"),
        14: chat("Multiply, which makes 42 of them."),
        15: error(400),
        16: chat("Take 2 + 3 = $5, and stop."),
    }
    problems = [each | {"hint": "An old hint."} for each in word_problems(6)]
    problems[5]["answer"] = "5"
    with ScriptedServer(lambda call: replies[size(call)]) as server:
        config = writer(server) | {"data_path": write_jsonl("train.jsonl", problems)}
        dry = Warehouse().distill(config, name="cards", dry_run=True)
        assert "Calls: 6 needed, 0 stored" in str(dry)
        assert not Path("warehouse").exists()

        first = Warehouse().distill(config, name="cards")
        assert first.counts == {
            "kept": 1, "cut off": 1, "empty": 1, "states the answer": 2, "failed": 1
        }  # fmt: skip
        assert (first.exit_code, first.is_new) == (3, True)
        assert insights(first.dataset) == [card_for(11), *[None] * 5]

        replies[15] = chat(card_for(15))
        second = Warehouse().distill(config, name="cards")
        assert (second.exit_code, second.is_new) == (0, True)
        assert insights(second.dataset) == [card_for(11), None, None, None, card_for(15), None]
        third = Warehouse().distill(config, name="cards")
    assert (third.dataset, third.is_new, len(server.calls)) == (second.dataset, False, 7)
    assert len(query("from loads where name = 'cards'")) == 2
    assert "Worked solution" not in next(call.prompt for call in server.calls if size(call) == 16)
    said = " ".join(
        irwh("run", "--dataset=cards", "--provider=mock", "--k-values=1").stdout.split()
    )
    assert "wrote the insights with the answer known. They may give away" in said
    assert "4 (no insight)" in said


def test_the_cap_holds_and_another_prompt_buys_nothing_for_the_one_before():
    Path("mine.txt").write_bytes(b"\xef\xbb\xbfTip {{}} for {question}\r\n\r\nIn {grade}\r\n")
    problems = word_problems(4)
    problems[0]["grade"] = "third"
    with ScriptedServer(lambda call: chat(card_for(size(call)))) as server:
        config = writer(server) | {
            "data_path": write_jsonl("train.jsonl", problems),
            "prices": {"input_per_million": 0, "output_per_million": 100_000},
            "max_tokens": 10,
        }
        capped = Warehouse().distill(config, name="cards", max_cost=1.5)
        assert (capped.counts, capped.exit_code) == ({"kept": 1, "pending": 3}, 3)
        Warehouse().distill(config, name="cards", prompt="mine.txt", sample_size=2)
    assert sorted(call.prompt for call in server.calls[1:]) == [
        f"Tip {{}} for {problems[0]['question']}\n\nIn third",
        f"Tip {{}} for {problems[1]['question']}",
    ]


def test_cards_are_collected_from_a_batch_that_the_user_left():
    def press_ctrl_c(batch):
        server.may_end = lambda batch: True
        os.kill(os.getpid(), signal.SIGINT)

    with BatchServer(lambda prompt, attempt: "Multiply.") as server:
        config = writer(server) | {"data_path": write_jsonl("train.jsonl", word_problems(2))}
        server.may_end = press_ctrl_c
        left = Warehouse().distill(config, name="cards", batch=True)
        assert (left.exit_code, left.dataset) == (130, None)
        done = Warehouse().distill(config, name="cards", batch=True)
    assert insights(done.dataset) == ["Multiply."] * 2
    assert [len(batch.entries) for batch in server.batches.values()] == [2]


def test_a_card_from_a_run_is_written_from_its_first_attempt_without_an_insight():
    def script(call):
        if "Write a hint" in call.prompt:
            return chat(card_for(size(call)))
        if "Hints" in call.prompt:
            return chat("Helped. Final answer: 0")
        return {
            11: chat("Final answer: 33", message={"reasoning_content": "Thrice eleven."}),
            12: chat("Final answer: 15"),
            13: chat("Let me", finish="length"),
            14: error(400),
        }[size(call)]

    problems = [each | {"hint": "Count."} for each in word_problems(4)]
    with ScriptedServer(script) as server:
        Warehouse().run(
            writer(server),
            data_path=write_jsonl("train.jsonl", problems),
            experiments={"0": "{i, q}", "1": "{q}"},
            experiment_name="pilot",
            output_root=None,
        )
        words = ["distill", "--from-run=pilot", "--name=lessons", *flags(writer(server))]
        said = irwh(*words, code=3).stdout
    assert "3 kept\n  1 not asked for" in said
    asked = {size(call): call.prompt for call in server.calls if "Write a hint" in call.prompt}
    assert sorted(asked) == [11, 12, 13]
    assert "Thrice eleven.\n\nFinal answer: 33\n\nThe attempt was right." in asked[11]
    assert "Final answer: 15\n\nThe attempt was wrong.\n\nCorrect answer: 36" in asked[12]
    assert "Let me\n\nThe attempt was cut off" in asked[13]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (r"{question} in \frac{a}{b}", {}, r"no field \{a\}"),
        (r"{question} in \boxed{}", {}, "names no field"),
        ("{question} }", {}, "plain brace"),
        ("{answer}", {}, "never shows the problem"),
        ("{question} {attempt}", {}, "--from-run"),
        ("{question}", {"name": "train"}, "another dataset already"),
        ("{question}", {"name": "starter"}, "another dataset already"),
        ("{question}", {"models": ["a", "b"]}, "several models"),
        ("{question}", {"provider": "mock"}, "real model"),
        ("{question}", {"from_run": "pilot"}, 'No run "pilot"'),
    ],
)
def test_bad_input_is_refused_with_nothing_stored(text, settings, message):
    Path("mine.txt").write_text(text)
    settings = {"name": "cards", "prompt": "mine.txt"} | settings
    with ScriptedServer() as server, pytest.raises(InputError, match=message):
        Warehouse().distill(
            writer(server), data_path=write_jsonl("train.jsonl", word_problems(2)), **settings
        )
    assert not server.calls
    assert not Path("warehouse").exists()
