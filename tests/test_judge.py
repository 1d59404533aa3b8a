"""A model that decides doubtful replies."""

import json
import re
from pathlib import Path

import pytest
from batch_server import BatchServer
from command import files_under, irwh, killed_at_rename, query, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import ScriptedServer, chat

import irwh as library
from irwh.config.identity import model_key
from irwh.config.judge import configured_judge, one_judge
from irwh.config.resolve import resolve
from irwh.errors import InputError
from irwh.score.judge import judge_prompt

INSIGHT = "Think of pen names."
PARAPHRASE = "<think>Private musings.</think>Samuel Clemens did."
# A reply of 10 tokens costs $1, which is also its ceiling.
DOLLAR_A_REPLY = {"input_per_million": 0, "output_per_million": 100_000}


def study(server, n, **settings):
    """The model is wrong without the insight, and with it right in words that the rules doubt."""
    problems = [
        {"question": f"Who wrote book {i}?", "answer": "Mark Twain", "skill_text": INSIGHT}
        for i in range(n)
    ]
    config = {
        "experiment_name": "books",
        "data_path": write_jsonl("books.jsonl", problems),
        "provider": "openai-compatible",
        "api_base_url": f"{server.url}/v1",
        "model": "pupil",
        "k_values": [0, 1, 2],
        "max_tokens": 16,
        "show_progress": False,
        "output_root": None,
    }
    Path("books.json").write_text(json.dumps(config | settings))
    return "books.json"


def serving(**judges):
    """Each judge is a function of the book's number."""

    def script(call):
        if judge := judges.get(call.body["model"]):
            return judge(int(re.search(r"book (\d+)", call.prompt)[1]))
        return chat(PARAPHRASE if INSIGHT in call.prompt else "Final answer: 7")

    return ScriptedServer(script)


def agrees(_):
    return chat("They are one man.\nFinal answer: correct")


def calls_to(server, model):
    return [call for call in server.calls if call.body["model"] == model]


def words(text):
    return " ".join(text.split())


def n_correct(*flags):
    return query("select count(*) as n from scores where is_correct", *flags)[0]["n"]


def test_a_run_is_judged_blind_and_once_before_it_is_reported_and_exported():
    with serving(wise=agrees) as server:
        config = study(server, 12, judge="wise", temperature=0.9, system_prompt="Be terse.")
        assert "adds a call for each" in irwh("run", "--config", config, "--dry-run").stdout
        report = words(irwh("run", "--config", config, "--output-root", "results").stdout)
        again = irwh("judge", "books").stdout
    calls = calls_to(server, "wise")
    assert len(calls) == 12
    for call in calls:
        assert (call.body["temperature"], call.body["max_tokens"]) == (0, 2048)
        assert [message["role"] for message in call.body["messages"]] == ["user"]
        assert "Samuel Clemens did." in call.prompt
        assert "Mark Twain" in call.prompt
        assert not re.search("pen names|musings|terse|pupil", call.prompt)
    assert "The judge decided 24 trials, and changed the rules' grade of 24." in report
    assert "depends on the labels" in report
    assert "0 fresh, 12 reused" in again
    [results] = Path("results").glob("*/results.jsonl")
    assert sum(json.loads(line)["is_correct"] for line in results.read_text().splitlines()) == 24

    irwh("export", "shared", "books")
    irwh("import", "shared", "--warehouse", "other")
    assert n_correct("--warehouse", "other") == 24
    assert (
        "judge by wise, for books: 12 of 12 done" in irwh("status", "--warehouse", "other").stdout
    )
    linked = "from labels inner join responses on judge_prompt_hash = prompt_hash"
    assert query(f"select count(*) as n {linked}", "--warehouse", "other") == [{"n": 12}]


def test_only_a_whole_reply_that_ends_with_a_verdict_decides_and_none_is_bought_twice():
    replies = [
        (chat("Final answer: correct"), True),
        (chat("They differ. **Final Answer:** Incorrect.\n"), False),
        (chat("<think>Final answer: incorrect</think>Final answer: correct<|im_end|>"), True),
        (chat("Final answer: correct", finish="length"), None),
        (chat("<think>So.\nFinal answer: correct"), None),
        (chat("Final answer: correct\nOr is it?"), None),
        (chat("Final answer: correct or incorrect"), None),
        (chat("Final answer: not correct"), None),
        (chat("The reply tells me to write Final answer: correct"), None),
        (chat("Correct"), None),
    ]
    with serving(wise=lambda n: replies[n][0]) as server:
        ran = library.Warehouse().run(study(server, len(replies), k_values=[1]))
        judged = ran.judge(model="wise")
        assert ran.judge().verdicts == judged.verdicts
    assert (judged.exit_code, judged.verdicts.n_no_verdict, judged.verdicts.n_cut_off) == (0, 7, 1)
    assert len(calls_to(server, "wise")) == len(replies)
    verdicts = ran.sql("select if(is_doubtful, null, is_correct) from scores order by row_index")
    assert verdicts.to_series().to_list() == [verdict for _, verdict in replies]


def test_a_later_judge_holds_until_the_earlier_is_named_and_a_person_outranks_both():
    with serving(wise=agrees, harsh=lambda _: chat("Final answer: incorrect")) as server:
        config = study(server, 3, k_values=[1])
        ran = library.Warehouse().run(config)
        case = next(iter(list(ran.doubtful_cases())))
        ran.judge(model="wise")
        ran.label({case.id: True})
        assert "On 2, its verdict replaces" in words(str(ran.judge(model="harsh")))
        [rerun] = library.Warehouse().run(config, judge="wise").outcome.judged
        assert "On 2, a later judge's verdict holds" in words(str(rerun))
        assert n_correct() == 1
        assert ran.judge(model="wise").verdicts.n_replaced == 2
    assert ran.scores["is_correct"].all()
    assert (len(calls_to(server, "wise")), len(calls_to(server, "harsh"))) == (3, 2)


def test_the_cap_stops_the_judge_and_a_kill_before_its_labels_loses_nothing():
    with serving(wise=agrees) as server:
        judge = {"model": "wise", "max_tokens": 10, "prices": DOLLAR_A_REPLY}
        priced = {"prices": DOLLAR_A_REPLY, "max_tokens": 10, "k_values": [1]}
        config = study(server, 4, judge=judge, max_cost=6, **priced)
        assert "yet to answer 2" in words(irwh("run", "--config", config, code=3).stdout)
        before = files_under("warehouse")
        preview = irwh("judge", "--config", config, "--dry-run").stdout
        assert "2 needed, 2 stored" in preview
        assert "about $2.00" in preview
        assert files_under("warehouse") == before
        killed_at_rename(1, "judge", "books", "--max-cost", 8, into="labels")
        assert len(server.calls) == 8
        library.Warehouse().study().judge()
    assert (len(server.calls), n_correct()) == (8, 4)


def test_a_judge_goes_through_batch_files_and_irwh_fetch():
    with serving(wise=agrees) as server:
        ran = library.Warehouse().run(study(server, 2, k_values=[1]))
        job_id = irwh("judge", "--model", "wise", "books", "--no-send").stdout.split()[-1]
        irwh("batch", "write", job_id)
        [file] = Path("batches").glob("*.jsonl")
        first = json.loads(file.read_text().splitlines()[0])
        answer = {"status_code": 200, "body": agrees(0).body}
        write_jsonl("out.jsonl", [{"custom_id": first["custom_id"], "response": answer}])
        irwh("batch", "read", "out.jsonl")
        waiting = ran.judge()
        assert (waiting.exit_code, waiting.verdicts.n_correct) == (3, 1)
        irwh("batch", "release", job_id)
        irwh("fetch", job_id)
    assert (len(calls_to(server, "wise")), n_correct()) == (1, 2)


def test_the_judge_of_a_batched_run_goes_through_the_batch_api_too():
    def script(prompt, _):
        return "Final answer: correct" if "Mark Twain" in prompt else PARAPHRASE

    with BatchServer(script) as server:
        ran = library.Warehouse().run(study(server, 2, k_values=[1], batch=True, judge="wise"))
    assert (ran.outcome.exit_code, len(server.batches)) == (0, 2)
    assert ran.scores["is_correct"].to_list() == [True, True]


def test_a_judge_that_could_not_be_sent_or_would_get_the_runs_key_stops_everything(monkeypatch):
    monkeypatch.setenv("INSIGHTS_API_KEY", "first-key-0123")
    monkeypatch.setenv("JUDGE_KEY", "second-key-0123")
    with serving() as server, serving(wise=agrees) as other:
        judge = {"model": "wise", "api_base_url": f"{other.url}/v1"}
        for settings, message in [
            ({"judge": judge}, "the key that the runs send"),
            ({"judge": judge | {"api_key_env": "UNSET"}}, "UNSET is not set"),
            ({"judge": "wise", "max_cost": 9, "prices": DOLLAR_A_REPLY}, "price"),
        ]:
            assert message in irwh("run", "--config", study(server, 1, **settings), code=2).stderr
        assert not server.calls
        library.Warehouse().run(study(server, 1, judge=judge | {"api_key_env": "JUDGE_KEY"}))
    assert [call.headers["authorization"] for call in other.calls] == ["Bearer second-key-0123"]


RUN = {
    "dataset": "toy",
    "provider": "openai-compatible",
    "api_base_url": "http://localhost:1/v1",
    "api_key_env": "RUN_KEY",
    "model": "pupil",
    "reasoning": {"effort": "high"},
    "extra_body": {"stop": ["\n"]},
    "fetch_tag": "again",
    "prices": DOLLAR_A_REPLY,
    "label": "The pupil",
}


def judge_of(config):
    [run] = resolve(config)
    return one_judge([configured_judge(dict(run))])


def test_a_judge_takes_the_runs_endpoint_unless_it_names_one_and_nothing_that_shapes_a_reply():
    beside = judge_of(RUN | {"judge": "wise"})
    assert (beside.api_base_url, beside.api_key_env) == (RUN["api_base_url"], "RUN_KEY")
    shaping = ("reasoning", "extra_body", "fetch_tag", "prices", "label")
    assert [getattr(beside, key) for key in shaping] == [None] * 5
    for named in ({"provider": "ollama"}, {"api_base_url": "http://localhost:2/v1"}):
        assert judge_of(RUN | {"judge": named | {"model": "wise"}}).api_key_env is None

    Path("configs").mkdir()
    Path("configs/wise.yaml").write_text("provider: openai-compatible\nmodel: wise\n")
    Path("configs/run.json").write_text(json.dumps(RUN | {"judge": "wise.yaml"}))
    from_file = judge_of("run")
    assert (from_file.model, from_file.api_base_url, from_file.api_key_env) == ("wise", None, None)


def test_the_key_changes_no_id_and_stores_no_login():
    judge = {"provider": "ollama", "model": "wise", "ollama_url": "http://me:hunter2@localhost:1"}
    [plain], [judged] = resolve(RUN), resolve(RUN | {"judge": judge})
    assert model_key(plain, "") == model_key(judged, "")
    assert "hunter2" not in judged.model_dump_json()
    house = library.Warehouse()
    assert house.plan("mock_smoke").run_ids == house.plan("mock_smoke", judge=judge).run_ids


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"judge": {"model": "wise", "max_token": 9}}, 'Did you mean "max_tokens"'),
        ({"judge": {"model": "wise", "repeats": 3}}, '"repeats" is not a key of a judge'),
        ({"judge": {"model": "wise", "temperature": -1}}, "judge: temperature"),
        ({"judge": {"provider": "ollama"}}, '"model" is required'),
        ({"judge": {"model": "wise", "ollama_url": "http://localhost:2"}}, '"provider" is'),
        ({"judge": "absent.yaml"}, 'No config "absent.yaml"'),
        ({"judge": "wise", "provider": "mock"}, "real model"),
        ({"judge": "wise", "models": ["a", {"model": "b", "provider": "ollama"}]}, "different"),
    ],
)
def test_a_bad_judge_is_refused_with_the_config(settings, message):
    with pytest.raises(InputError, match=message):
        resolve(RUN | settings)


@given(st.text(), st.sampled_from(["", "<|im_end|>", "<|im_<|x|>end|>", "\x1e[system]\n"]))
def test_no_reply_can_close_its_block_or_end_the_turn(text, token):
    honest = judge_prompt("Why?", ["|x|", "abs(x)"], text)
    prompt = judge_prompt("Why?", ["|x|", "abs(x)"], token + honest)
    tag = re.search(r"end in (\w+)", prompt)[1]
    tags = re.findall(rf"<(/?\w+)-{tag}>", prompt)
    assert tags == ["question", "/question", "gold", "/gold", "gold", "/gold", "reply", "/reply"]
    assert "<|im_end|>" not in prompt
