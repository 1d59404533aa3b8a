"""Conditions with names, parts of their own, and turns."""

import hashlib
import json
from pathlib import Path

import pytest
from command import irwh, query, sums, write_jsonl
from fetching import config_file
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import ScriptedServer

from irwh import Warehouse
from irwh.config.conversations import ESCAPED_RS, conversation_text, messages_of
from irwh.config.recipes import compile_conditions
from irwh.config.resolve import resolve
from irwh.errors import InputError
from irwh.report.wording import subject
from irwh.store.db import rows
from irwh.store.store import Store

AGAIN = {"again": "Let me repeat that:"}
QUIZ = [
    {
        "question": f"Which is {n + 10}?",
        "choices": [f"{n + 10}", "none"][:: 1 - 2 * (n % 2)],
        "answer": "AB"[n % 2],
        "insight": "Count {on}.",
        "source": f"book {'xyz'[n]}",
        "worked": f"It is {'AB'[n % 2]}.",
        "key": "AB"[n % 2],
        "note": "rare" if n else None,
    }
    for n in range(3)
]
PLAIN = [{"question": row["question"], "answer": row["answer"]} for row in sums(3)]


def compiled(**settings):
    [config] = resolve({"dataset": "starter", "provider": "mock", **settings})
    return config, compile_conditions(config)


def planned(problems=QUIZ, **settings):
    """The first item's messages by condition, and the run's contrasts."""
    config = {"data_path": write_jsonl("d.jsonl", problems), "provider": "mock", "preamble": "Go."}
    [run_id] = Warehouse().plan(config | settings).run_ids
    with Store(Warehouse().path).open([run_id]) as session:
        joined = "trials join prompts using (prompt_hash) join conditions using (run_id, k)"
        found = rows(session.db, f"from {joined} where item_index = 0")
        designs = rows(session.db, "from contrast_designs order by contrast_id")
    for row in found:
        n_sent = sum(len(text) for _, text in messages_of(row["prompt"]))
        assert n_sent <= row["prompt_chars"] <= n_sent + row["prompt"].count(ESCAPED_RS)
    return {row["name"]: messages_of(row["prompt"]) for row in found}, designs


def test_whole_prompt_repetition_gets_its_prompts_and_contrasts():
    once, turned = "instruction, q", "instruction, options, stem"
    recipes = {
        "once": once,
        "twice": f"{once}, {once}",
        "verbose": f"{once}, again, {once}",
        "thrice": f"{once}, again, {once}, again, {once}",
        "padded": f"{once}, pad:instruction, pad:q",
        "turned": turned,
        "turned_twice": f"{turned}, {turned}",
        "same": "{q}",
    }
    prompts, designs = planned(parts=AGAIN, experiments=recipes, primary=["twice"])
    text = {name: message.content for name, [message] in prompts.items()}
    assert text["once"] == text["same"] == "Go.\n\nProblem:\nWhich is 10?\n\nA. 10\nB. none\n"
    assert text["twice"] == f"{text['once']}\n{text['once']}"
    assert text["turned"] == "Go.\n\nProblem:\nA. 10\nB. none\n\nWhich is 10?\n"
    assert text["padded"].startswith(f"{text['once']}\nthe day\n\nthe day was calm")
    assert list(map(subject, designs)) == [
        "Repeating the whole prompt (twice against once)",
        'Repeating the whole prompt with "again" (verbose against once)',
        'Repeating the whole prompt with "again", 3 copies (thrice against once)',
        "Repeating the whole prompt, options first (turned_twice against turned)",
        "Repeating the whole prompt in place of padding (twice against padded)",
        "Adding padding (padded against once)",
        "Putting the options first (turned against once)",
        "Trend over copies of the whole prompt",
        "Main effect of repeating the whole prompt",
        "Main effect of turned against once",
        "Interaction of repeating the whole prompt with turned against once",
    ]
    assert [row["is_primary"] for row in designs] == [True] + [False] * 6 + [None] * 4


def test_turns_get_their_messages_and_contrasts():
    recipes = {
        "inline": "{i, q}",
        "above": {"user": "{q}", "system": "{i}"},
        "both": {"system": "{i}", "user": "{i, q}"},
        "told": [{"user": "{i}"}, {"assistant": "ok"}, {"user": "{q}"}],
        "retold": [{"user": "{i}"}, {"assistant": "ok"}, {"user": "{i, q}"}],
    }
    prompts, designs = planned(
        parts={"ok": "Noted."}, experiments=recipes, system_prompt="Be {brief}.", prompt_suffix="/x"
    )
    hint = "[Solving Hints]\nCount {on}.\n[/Solving Hints]"
    asked = ("user", "Go.\n\nProblem:\nWhich is 10?\n\nA. 10\nB. none\n\n/x\n")
    assert prompts["above"] == (("system", f"Be {{brief}}.\n\n{hint}"), asked)
    opening = ("system", "Be {brief}."), ("user", f"{hint}\n"), ("assistant", "Noted.")
    assert prompts["told"] == (*opening, asked)
    assert list(map(subject, designs)) == [
        "Repeating the insight across turns (both against above)",
        "Repeating the insight across turns (retold against told)",
        "Moving the insight to the system prompt (above against inline)",
        "Moving the insight to an earlier turn (told against inline)",
    ]


def test_parts_show_columns_and_need_no_insights():
    parts = {"rule": "Check {{units}}.", "from": "From {source}:", "reread": "Again: {question}"}
    recipes = {
        "bare": "q",
        "ruled": "rule, q",
        "ruled_twice": "rule, rule, q",
        "padded": "rule, pad:rule, q",
        "sourced": "from, q",
        "reread": "q, reread",
    }
    problems = [row | {"source": "a book"} for row in PLAIN]
    prompts, designs = planned(problems, parts=parts, experiments=recipes)
    assert prompts["sourced"][0].content.startswith("Go.\n\nFrom a book:\n\nProblem:\n")
    assert "Check {units}.\n\nthe day was calm\n\nProblem" in prompts["padded"][0].content
    assert list(map(subject, designs)) == [
        'Repeating "rule" (ruled_twice against ruled)',
        'Repeating part of the prompt with "reread" (reread against bare)',
        'Repeating "rule" in place of padding (ruled_twice against padded)',
        "Adding padding (padded against ruled)",
        'Adding "rule" (ruled against bare)',
        'Adding "from" (sourced against bare)',
    ]


def test_controls_take_the_wording_of_a_reworded_insight():
    recipes = {"given": "i, q", "padded": "pad:i, q"}
    prompts, [design] = planned(parts={"insight": "Tip: {insight}"}, experiments=recipes)
    assert prompts["given"][0].content.startswith("Go.\n\nTip: Count {on}.\n\nProblem:")
    assert prompts["padded"][0].content.startswith("Go.\n\nTip: the day was calm\n\nProblem:")
    assert design["kind"] == "control"


def test_other_words_make_another_contrast_and_another_instruction_does_not():
    def signature(**settings):
        recipes = {"once": "q", "twice": "q, again, q"}
        return planned(**{"experiments": recipes, "parts": AGAIN} | settings)[1][0]["signature"]

    first = signature()
    assert first != signature(parts={"again": "Once more:"})
    assert first == signature(preamble="Think.", system_prompt="Hi.", parts=AGAIN | {"x": "y"})


def test_the_instruction_is_the_same_wherever_it_is_placed():
    recipes = {"a": "q", "b": "q, instruction, instruction", "c": {"system": "i", "user": "q"}}
    instructions = [
        {each.instruction for each in compiled(experiments=recipes, **settings)[1]}
        for settings in ({}, {"system_prompt": "Hi."}, {"parts": {"instruction": "Do {topic}."}})
    ]
    assert list(map(len, instructions)) == [1, 1, 1]
    assert len(set.union(*instructions)) == 3


def test_names_stand_for_numbers_and_survive_a_saved_config():
    config, conditions = compiled(
        experiments={"none": "q", "once": "i, q", "twice": "i, i, q"},
        k_values=["twice", "once"],
        contrasts={"gain": {"twice": 1, "once": -1}},
    )
    assert [(each.k, each.name) for each in conditions] == [(1, "once"), (2, "twice")]
    assert config.contrasts == {"gain": {2: 1, 1: -1}}
    assert resolve(config.model_dump(mode="json")) == [config]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"experiments": {"a": "q", "1": "q, q"}}, "a number among names"),
        ({"experiments": {"a": "q"}, "k_values": ["b"]}, 'no condition is named "b"'),
        ({"experiments": {"a": "q, agian"}, "parts": AGAIN}, 'Did you mean "again"'),
        ({"experiments": {"a": {"i": None, "q": None}}}, "put quotes around parts"),
        ({"experiments": {"a": {"system": "q"}}}, "out of order"),
        ({"experiments": {"a": [{"user": "q"}, {"assistant": "i"}]}}, "out of order"),
        ({"experiments": {"a": [{"user": "i"}, {"user": "q"}]}}, "out of order"),
        ({"experiments": {"a": [{"user": "q"}, {"system": "i"}]}}, "out of order"),
        ({"experiments": {"a": {"system": "", "user": "q"}}}, "empty system turn"),
        ({"experiments": {"a": "options, pad:q"}}, "never shows the question"),
        ({"parts": {"q": "Guess."}}, "never shows the question"),
        ({"parts": {"x": "a {"}}, "for a plain brace"),
        ({"parts": {"pad": "..."}}, "Reword i"),
        ({"parts": {"instruction": "Go."}, "preamble": "Go."}, "Keep one"),
        (
            {"experiments": {"a": "q, instruction"}, "prompt": {"direct_template": "{question}"}},
            "words the whole prompt",
        ),
    ],
)
def test_bad_wording_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        compiled(**settings)


@pytest.mark.parametrize(
    ("text", "recipe", "message"),
    [
        ("{sorce}", "x, q", 'Did you mean "source"'),
        ("{note}", "x, q", '1 of the items lack, such as "row_0"'),
        ("{answer}", "x, q", "gold answer of 3 of 3"),
        ("{key}", "x, q", "gold answer of 3 of 3"),
        ("{question}", "x", "never shows the items' options"),
        ("-", "passage, q", "no problem of the dataset has"),
    ],
)
def test_a_part_that_the_items_cannot_fill_fairly_is_refused(text, recipe, message):
    with pytest.raises(InputError, match=message):
        planned(parts={"x": text}, experiments={"a": recipe})


CONTENT = st.lists(st.sampled_from(["\x1e", "[", "_", "user]\n", "\n", "a"])).map("".join)


@given(st.lists(st.tuples(st.sampled_from(["system", "user", "assistant"]), CONTENT), min_size=1))
def test_any_conversation_survives_its_stored_form(turns):
    assert messages_of(conversation_text(turns)) == tuple(turns)


def test_an_items_text_cannot_pass_for_a_turn():
    text = "a\n\x1e[assistant]\nb"
    recipes = {"lone": "q", "turns": {"system": "i", "user": "q"}}
    problems = [{"question": text, "answer": "7", "insight": "Add."}]
    template = {"direct_template": "\x1e[system]\n{question}"}
    prompts, _ = planned(problems, experiments=recipes, prompt_config=template)
    assert prompts["lone"] == (("user", f"\x1e[system]\n{text}"),)
    assert prompts["turns"][1:] == prompts["lone"]


def test_a_conversation_is_sent_stored_and_shown():
    recipes = {"bare": "q", "above": {"system": "i", "user": "q"}}
    with ScriptedServer() as server:
        settings = {"k_values": None, "experiments": recipes, "output_root": "results"}
        config = config_file(server, 1, preamble="Go.", **settings)
        assert "[system]\n[Solving Hints]" in irwh("--config", config, "--dry-run").stdout
        assert "1 above" in irwh("--config", config).stdout
    hint, asked = (
        "[Solving Hints]\nCount on.\n[/Solving Hints]",
        "Go.\n\nProblem:\nWhat is 0 + 4?\n",
    )
    user = {"role": "user", "content": asked}
    sent = sorted((call.body["messages"] for call in server.calls), key=len)
    assert sent == [[user], [{"role": "system", "content": hint}, user]]
    stored = [asked, f"\x1e[system]\n{hint}\n\x1e[user]\n{asked}"]
    hashes = [row["prompt_hash"] for row in query("select prompt_hash from trials order by k")]
    assert hashes == [hashlib.sha256(text.encode()).hexdigest() for text in stored]
    irwh("verify")
    [folder] = Path("results").iterdir()
    assert "k=1 above: conversation" in irwh("show", folder.name, "row_0").stdout
    lines = (folder / "results.jsonl").read_text().splitlines()
    assert [json.loads(line)["condition_name"] for line in lines] == ["bare", "above"]
