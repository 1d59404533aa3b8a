"""`grid` crosses the keys of a run."""

from itertools import product
from pathlib import Path

import pytest
from command import irwh, query, sums, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from irwh.config.resolve import resolve
from irwh.errors import InputError

BASE = {"experiment_name": "s", "dataset": "starter", "provider": "mock", "models": ["a", "b"]}
PREAMBLES = {"direct": "Answer at once.", "stepwise": "Think step by step."}


def cells(flags=None, **config):
    return [(each.factors, each.model) for each in resolve(BASE | config, flags)]


@given(
    st.lists(st.integers(0, 9), min_size=1, max_size=3, unique=True),
    st.lists(st.text("ab ", max_size=40), min_size=1, max_size=3, unique=True),
)
def test_every_combination_is_one_run_with_its_settings_and_its_own_levels(seeds, preambles):
    runs = resolve(BASE | {"grid": {"seed": seeds, "preamble": preambles}})
    settings = [(run.seed, run.prompt_config.preamble, run.model) for run in runs]
    assert settings == list(product(seeds, preambles, "ab"))
    assert len({(*run.factors.values(), run.model) for run in runs}) == len(runs)


def test_levels_are_named_by_the_config_or_by_their_values():
    grid = {"temperature": [0.0, 0.7], "reasoning": [None, {"effort": "low"}]}
    runs = resolve(BASE | {"grid": grid | {"preamble": PREAMBLES}})
    assert runs[0].factors == {"temperature": "0", "reasoning": "null", "preamble": "direct"}
    assert runs[-1].experiment_name == "s_0.7_effort=low_stepwise"


def test_a_factor_of_ones_own_sets_several_keys_and_yaml_keeps_its_names():
    Path("c.yaml").write_text(
        "dataset: starter\nprovider: mock\n"
        "grid:\n  thinking: {off: {max_tokens: 9, preamble: Answer.}, on: {}}\n"
    )
    off, on = resolve("c.yaml")
    assert (off.factors, off.max_tokens) == ({"thinking": "off"}, 9)
    assert (on.factors, on.max_tokens, on.prompt_config.preamble) == (
        {"thinking": "on"},
        2048,
        None,
    )


@pytest.mark.parametrize(
    ("flags", "levels"),
    [
        ({"preamble": "stepwise"}, [("stepwise", "0"), ("stepwise", "0.7")]),
        ({"temperature": "0.7"}, [("direct", "0.7"), ("stepwise", "0.7")]),
        ({"temperature": "1", "preamble": "Answer at once."}, [("direct", "1")]),
    ],
)
def test_a_flag_picks_a_level_or_replaces_them_all(flags, levels):
    found = cells(flags | {"model": "b"}, grid={"preamble": PREAMBLES, "temperature": [0, 0.7]})
    assert [tuple(factors.values()) for factors, _ in found] == levels


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"grid": ["temperature"]}, "should give each key its values"),
        ({"grid": {"temperature": 0.7}}, "should be a list of values"),
        ({"grid": {"temprature": [0, 1]}}, '"temperature"'),
        ({"grid": {"resoning": {"low": {"effort": "low"}}}}, '"reasoning"'),
        ({"grid": {"temperature": [0, "hot"]}}, "in s_hot, temperature"),
        ({"grid": {"temperature": [1, 1]}}, "are the same"),
        ({"grid": {"model": ["a", "b"]}}, "under `models`"),
        ({"grid": {"x": {"a": {"max_cost": 1}, "b": {}}}}, "one cap"),
        ({"grid": {"seed": [1, 2], "x": {"a": {"seed": 3}}}}, 'two factors set "seed"'),
        ({"grid": {"top_k": [1, 2]}, "models": [{"model": "a", "top_k": 3}]}, "entry of models"),
        ({"grid": {"dataset": ["a", "b"]}, "data_path": "c.csv"}, "grid.data_path"),
        ({"grid": {key: list(range(1, 999)) for key in ("seed", "top_k", "repeats")}}, "500"),
    ],
)
def test_a_grid_that_would_mislead_is_refused(config, message):
    with pytest.raises(InputError, match=message):
        cells(**config)


def test_a_flag_may_not_make_two_levels_the_same():
    with pytest.raises(InputError, match="are the same"):
        cells({"max_tokens": "5"}, grid={"x": {"a": {"max_tokens": 1}, "b": {"max_tokens": 2}}})


def test_files_and_graders_are_crossed_and_a_cell_can_be_named():
    files = [write_jsonl("few.jsonl", sums(2)), write_jsonl("more.jsonl", sums(3))]
    Path("c.yaml").write_text(
        "experiment_name: s\nprovider: mock\nk_values: [1]\noutput_root: null\n"
        f"grid: {{data_path: {files}, evaluator: [math, exact]}}\n"
    )
    irwh("plan", "--config", "c.yaml")
    listed = "select dataset, n_items, factor, level from runs join run_factors using (run_id)"
    assert query(f"{listed} order by factor", "--run", "s_more_exact") == [
        {"dataset": "more", "n_items": 3, "factor": "dataset", "level": "more"},
        {"dataset": "more", "n_items": 3, "factor": "evaluator", "level": "exact"},
    ]
    assert query("select study, len(run_ids) as n from studies") == [{"study": "s", "n": 4}]
