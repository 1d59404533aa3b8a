"""What planning remembers and what fetching spares, through the real command."""

import re
from datetime import datetime

import pytest
from command import files_under, irwh, query, write_jsonl
from scripted_server import ScriptedServer, chat
from studies import run, store, table

from irwh import Warehouse
from irwh.errors import InputError

TWICE = "{i,i,q} against {i,q}"


def config(server, n_rows, problem=lambda n: {}, **settings):
    problems = [
        {"question": f"Riddle {n}?", "answer": "4", "skill_text": "Count on."} | problem(n)
        for n in range(n_rows)
    ]
    return {
        "dataset": "riddles",
        "data_path": write_jsonl("riddles.jsonl", problems),
        "provider": "openai-compatible",
        "model": "scripted",
        "api_base_url": f"{server.url}/v1",
        "k_values": [1, 2],
        "show_progress": False,
        "output_root": None,
    } | settings


def asked(call):
    """The item and the copies of the insight."""
    return int(re.search(r"Riddle (\d+)", call.prompt)[1]), call.prompt.count("Count on.")


def answering(is_right, **options):
    return lambda call: chat(f"Final answer: {4 if is_right(*asked(call)) else 5}", **options)


def counted(study, *keys):
    return study.contrasts.select(keys).rows()


def test_dropping_recipes_or_naming_contrasts_afterwards_shrinks_no_family():
    # Two copies fix 5 items and break none: p is 0.03.
    with ScriptedServer(answering(lambda item, copies: copies == 2 and item < 5)) as server:
        base, warehouse = config(server, 30), Warehouse()
        whole = warehouse.run(base, k_values=[1, 2, 3, 4])
        assert counted(whole, "family_size", "verdict")[0] == (3, "inconclusive")
        pair = warehouse.plan(base, primary=[TWICE])
        keys = ("p_holm", "family_size", "is_primary", "verdict")
        assert counted(pair, *keys) == counted(whole, *keys)[:1]
        assert len(server.calls) == 120
    before = files_under("warehouse")
    text = irwh("report", whole.run_ids[0], "--contrasts", '{"late": {"2": 1, "3": -1}}').stdout
    assert "late ({i,i,q} against {i,i,i,q}), exploratory" in text
    assert "family of 4 contrasts, at 5%. That counts 3 compared" in " ".join(text.split())
    assert files_under("warehouse") == before
    pair.export("alone", views=False)
    assert query("select family_size from contrasts", "--warehouse", "alone") == [
        {"family_size": 3}
    ]


def test_a_primary_contrast_stands_alone_and_each_larger_sample_is_a_look():
    with ScriptedServer(answering(lambda item, copies: copies == 2 and item < 5)) as server:
        base, warehouse = config(server, 60, k_values=[1, 2, 3], primary=[TWICE]), Warehouse()
        with pytest.raises(InputError, match="no contrast"):
            warehouse.plan(base, primary=["twice"])
        keys = ("is_primary", "family_size", "n_samples", "verdict", "withheld")
        warehouse.run(base, sample_size=2)
        first = counted(warehouse.run(base, sample_size=30), *keys)
        assert first[0] == (True, 1, 1, "better", None)
        grown = warehouse.run(base, sample_size=60)
        assert counted(grown, *keys)[0] == (True, 1, 2, "inconclusive", "repeated looks")
        assert "look 2 at a growing sample" in " ".join(grown.dashboard().split())
        assert counted(warehouse.plan(base, sample_size=30), *keys) == first
        assert counted(warehouse.plan(base, fetch_tag="again"), "n_samples")[0] == (1,)


def test_the_first_rows_of_a_sorted_file_give_no_verdict_unless_they_are_meant():
    with ScriptedServer(answering(lambda item, copies: copies == 2)) as server:
        base = config(server, 150, lambda n: {"topic": f"t{n // 50}"}, sample_size=30)
        warehouse = Warehouse()
        preview = " ".join(str(warehouse.preview(base, repeats=2)).split())
        assert "unlike the whole file in topic" in preview
        assert "temperature 0 buys nothing" in preview
        unset = warehouse.run(base)
        assert counted(unset, "verdict", "withheld") == [
            ("inconclusive", "unrepresentative sample")
        ]
        meant = warehouse.plan(base, shuffle_records=False)
        assert (meant.run_ids, counted(meant, "verdict")) == (unset.run_ids, [("better",)])


def test_a_bill_counts_once_and_conditions_take_turns_to_go_first():
    with ScriptedServer(answering(lambda item, copies: True, usage={"cost": 1})) as server:
        base = config(server, 12, lambda n: {"question": f"Riddle {n % 4}?"}, parallel_workers=1)
        study = Warehouse().run(base)
        assert [asked(call)[1] for call in server.calls] == [1, 2, 2, 1, 1, 2, 2, 1]
    assert study.condition_summary.select("n", "n_items", "total_cost").rows() == [(12, 4, 4)] * 2


def test_a_run_whose_replies_are_cut_off_stops_and_names_max_tokens():
    with ScriptedServer(answering(lambda item, copies: True, finish="length")) as server:
        base, warehouse = config(server, 50, parallel_workers=2), Warehouse()
        for _ in range(2):
            outcome = warehouse.run(base).outcome
            assert outcome.exit_code == 3
            assert "Raise max_tokens" in outcome.tallies[0].fetch.stop_reason
            assert len(server.calls) <= 22
        assert warehouse.run(base, truncated_replies="wrong").outcome.exit_code == 0


def test_a_condition_is_fetched_only_until_its_contrasts_are_decided():
    # Two copies are plainly better, while three change a few items either way.
    def is_right(item, copies):
        return copies == 2 or item % 10 == copies

    with ScriptedServer(answering(is_right)) as server:
        base = config(server, 100, k_values=[1, 2, 3], stop_when_decided=True)
        study = Warehouse().run(base)
        copies = [asked(call)[1] for call in server.calls]
    assert [copies.count(each) for each in (1, 2, 3)] == [100, 20, 100]
    assert counted(study, "look", "verdict") == [(1, "better"), (5, "inconclusive")]
    assert (study.outcome.exit_code, study.outcome.tallies[0].n_fresh) == (0, 220)
    assert study.status()[0]["state"] == "decided"


def test_runs_from_format_1_get_the_history_that_they_would_have_had(warehouse):
    answers = table(5, 0, 25) | {3: [False] * 30}
    recipes = {1: "{i,q}", 2: "{i,i,q}", 3: "{i,i,i,q}"}
    whole = run("whole", answers, recipes, truncated_replies=None)
    pair = {
        name: [row | {"run_id": "pair"} for row in whole[name] if row.get("k") != 3]
        for name in ("plans", "conditions", "trials")
    }
    pair["plans"][0]["planned_at"] = datetime(2026, 2, 1)
    store(warehouse, whole, pair)
    found = query("select family_size, verdict from contrasts where run_id = 'pair'")
    assert found == [{"family_size": 2, "verdict": "inconclusive"}]
