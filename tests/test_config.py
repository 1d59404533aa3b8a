import json
from pathlib import Path

import pytest

from irwh.config.flags import parse_flags
from irwh.config.identity import model_key
from irwh.config.recipes import compile_conditions
from irwh.config.resolve import resolve
from irwh.errors import InputError
from irwh.resources import CONFIGS

BASE = {"dataset": "starter", "provider": "mock", "model": "mock"}
KEY = "sk-or-v1-0123456789abcdef0123456789abcdef"


def one(**settings):
    [config] = resolve(BASE | settings)
    return config


def refusal(source, flags=None):
    with pytest.raises(InputError) as caught:
        resolve(source, flags)
    return str(caught.value)


@pytest.mark.parametrize("file", sorted(CONFIGS.iterdir()), ids=lambda file: file.name)
def test_every_shipped_config_is_found_by_name_and_valid(file):
    assert resolve(file.stem) == resolve(f"configs/{file.name}") == resolve(file)


def test_a_local_config_hides_the_shipped_one():
    Path("configs").mkdir()
    Path("configs/mock_smoke.json").write_text(json.dumps(BASE | {"seed": 7}))
    assert resolve("mock_smoke")[0].seed == 7


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"temprature": 0}, ['"temprature"', '"temperature"']),
        ({"prompt_config": {"seperator": "x"}}, ["prompt_config.seperator", '"separator"']),
        ({"hint_delimiter": "x"}, ["inside", "prompt_config"]),
        ({"sample_size": 0}, ["sample_size", "0"]),
        ({"sample_size": True}, ["sample_size", "true"]),
        ({"temperature": "hot"}, ["temperature", '"hot"']),
        ({"temperature": float("nan")}, ["temperature"]),
        ({"provider": "gpt"}, ["provider", '"gpt"', "openrouter"]),
        ({"equivalence_margin": 3}, ["equivalence_margin", "0.03"]),
        ({"k_values": [0, 0]}, ["k_values", "twice"]),
        ({"k_values": "0,x"}, ["k_values", '"x"']),
        ({"k_values": []}, ["k_values"]),
        ({"k_values": [5000]}, ["5000 copies"]),
        ({"api_base_url": "localhost:8000"}, ["api_base_url", "http://"]),
        ({"experiments": {"0": "{q, x}"}}, ["k=0", '"x"']),
        ({"experiments": {"0": "{i}"}}, ["k=0", "question"]),
        ({"experiments": {"0": "{q}", "1": "{z,q}"}, "k_values": [0]}, ["k=1", '"z"']),
        ({"experiments": {"0": "{q}"}, "k_values": [0, 4]}, ["k=4", "no recipe"]),
        ({"experiments": ["{q}"]}, ["experiments", "entry 1"]),
        ({"experiments": [{}, {"max_tokens": -1}]}, ["experiment_2", "max_tokens", "-1"]),
        ({"prompt": {"repeat_insight": [0, 1]}, "k_values": [2]}, ["repeat_insight", "k=2"]),
        ({"prompt": {"conditions": {"0": {"q": 1}}}, "k_values": [1]}, ["k=1", "no recipe"]),
        ({"prompt": {"conditions": {"0": {"j": 1}}}}, ["conditions.0.j"]),
        ({"prompt": {"mode": "separate", "sequence": "{q}"}}, ["mode", "sequence"]),
        ({"prompt": {"direct_template": "{question} \\boxed{}"}}, ["direct_template", "{{"]),
        ({"prompt": {"direct_template": "{question.__class__}"}}, ["unknown placeholder"]),
        ({"prompt": {"hinted_template": "{question}"}}, ["hinted_template", "no {hints}"]),
        ({"name": "a", "experiment_name": "b"}, ["duplicate", '"name"']),
        ({"allow_answer_leakage": True, "skip_answer_leakage": True}, ["duplicate"]),
        ({"contrasts": {"x": {"1": 1, "2": 1}}}, ["contrasts.x", "sum to 0"]),
        ({"contrasts": {"x": {"1": 1, "9": -1}}}, ["contrasts.x", "k=9"]),
        ({"models": ["a", "a"]}, ["models", "label"]),
        ({"models": [{"model": "a", "seed": 1}]}, ["models", "seed"]),
    ],
)
def test_a_mistake_names_its_key_and_value(settings, words):
    message = refusal(BASE | settings)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.json", '{"seed": 1, "seed": 2}', 'duplicate key "seed"'),
        ("a.yaml", "seed: 1\nseed: 2", 'duplicate key "seed"'),
        ("a.yaml", "experiments:\n  1: q\n  '1': q", 'duplicate key "1"'),
        ("a.json", '{"seed": 1,\n}', "line 2"),
        ("a.json", "[1]", "an object"),
        ("a.json", "[" * 100_000, "deep"),
        ("a.json", '{"model": "\\ud800"}', "not text"),
        ("a.yaml", "a: &a [*a]", "a.yaml"),
        ("a.yaml", "a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (
            "a.yaml",
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
            "values",
        ),
        ("a.yaml", f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 20_000}]", "10,000,000 characters"),
        (
            "a.yaml",
            "a0: &a0 {x: 1}\n"
            + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 30}]}}\n" for n in range(8)),
            "values",
        ),
        ("a.json", json.dumps({"experiments": [{}] * 9000, "models": [*"abcdef"]}), "limit of 500"),
    ],
    ids=range(13),
)
def test_a_broken_file_is_refused_with_its_cause(name, text, words):
    Path(name).write_text(text)
    assert words in refusal(name)


@pytest.mark.parametrize(
    "settings",
    [
        {"api_key": "hunter2hunter2"},
        {"OPENROUTER_API_KEY": "hunter2hunter2"},
        {"api_key_env": KEY},
        {"api_key_env": "hunter2hunter2"},
        {"model": KEY},
        {"model": "sk-proj-aB3_dE6-gH9jK_2mN5-pQ8sT_1vW4"},
        {"preamble": "Bearer eyJhbGciOiJub25lIn0.e30."},
        {"data_path": "hf_" + "abcdeFGHIJ" * 3 + "klmn"},
        {KEY: 1},
        {"extra_body": {"headers": {"Authorization": "hunter2hunter2"}}},
        {"api_base_url": "https://example.com/v1?key=hunter2hunter2"},
        {"models": [{"model": "m", "key": "hunter2hunter2"}]},
    ],
)
def test_a_key_is_refused_and_never_echoed(settings):
    message = refusal(BASE | settings)
    assert "API key" in message
    assert KEY not in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    "text",
    [
        "sk-learn-questions.jsonl",
        "data/sk-SK-Maturita-2024-v2.csv",
        "sk-telecom/model-70b-instruct",
        "hf_OpenMathInstructSubset.parquet",
        "Bearer certificates pay 5%",
    ],
)
def test_words_that_begin_like_a_key_are_accepted(text, monkeypatch):
    assert one(data_path=text, preamble=text).data_path == text
    monkeypatch.setenv("SOME_API_KEY", text)
    assert "API key" in refusal(BASE | {"data_path": text})


def test_the_name_of_an_existing_file_is_not_a_key():
    file = Path("sk-learn-9894088f48c60b3a.jsonl")
    file.touch()
    assert one(data_path=file).data_path == str(file)


def test_a_yaml_error_does_not_quote_a_line_that_may_hold_a_key():
    Path("a.yaml").write_text(f'api_key: "{KEY}\n  : [')
    assert "0123456789" not in refusal("a.yaml")


def test_url_credentials_are_used_but_not_stored():
    config = one(provider="openai-compatible", api_base_url="http://ann:pw@localhost:1/v1")
    assert "ann:pw@" in config.api_base_url
    assert "pw" not in config.model_dump_json()


def test_yaml_keeps_names_as_typed_and_reads_numbers_in_base_ten():
    Path("a.yaml").write_text(
        "dataset: starter\nprovider: mock\nname: 007\nfetch_tag: 1.10\nlabel: off\nseed: 010\n"
        "items_from: 12345e678901\nextra_body: {min_p: 1e-3, top_p: 0.90, until: 1:30}\n"
    )
    [config] = resolve("a")
    assert (config.experiment_name, config.fetch_tag, config.label) == ("007", "1.10", "off")
    assert (config.seed, config.items_from) == (10, "12345e678901")
    assert config.extra_body == {"min_p": 0.001, "top_p": 0.9, "until": "1:30"}


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
@pytest.mark.parametrize("command", [r"\boxed", r"\frac", r"\text"])
def test_latex_with_one_backslash_never_reaches_a_prompt(name, command):
    text = json.dumps(BASE | {"preamble": f"Use {command}{{}}."})
    Path(name).write_text(text)
    assert resolve(name)[0].prompt_config.preamble == f"Use {command}{{}}."
    Path(name).write_text(text.replace("\\\\", "\\"))
    assert f"twice: \\{command}." in refusal(name)


def test_yaml_as_people_type_it():
    Path("a.yml").write_text(
        "\ufeffdataset: starter\r\nprovider: stub\r\nfetch_tag: 2027-01-02\r\nmax_cost: 1e-1\r\n"
        "experiments:\r\n  0: {q}\r\n  2: {i, i, q}\r\n  3: [Q, sep, Q]\r\n",
        encoding="utf-8",
    )
    [config] = resolve("a")
    assert (config.provider, config.fetch_tag, config.max_cost) == ("mock", "2027-01-02", 0.1)
    assert [c.recipe for c in compile_conditions(config)] == ["{q}", "{i,i,q}", "{q,sep,q}"]


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({}, "drop"),
        ({"allow_answer_leakage": False}, "drop"),
        ({"allow_answer_leakage": True}, "keep"),
        ({"skip_answer_leakage": True}, "substring"),
        ({"skip_answer_leakage": False}, "keep"),
        ({"skip_answer_leakage": True, "allow_answer_leakage": False}, "substring"),
    ],
)
def test_the_older_leakage_switches(settings, rule):
    assert one(**settings).answer_leakage == rule


def test_null_means_the_default_as_in_saved_configs():
    assert one(prompt_config=None, evaluator=None, k_values=None, max_tokens=None) == one()
    assert one(output_root=None).output_root is None


def test_reasoning_models_get_no_temperature_by_default():
    assert one(provider="openai-compatible", model="o4-mini").temperature is None
    assert one(provider="openrouter", model="openai/gpt-5.5").temperature is None
    assert one(provider="openai-compatible", model="gpt-4o").temperature == 0
    assert one(provider="openai-compatible", model="o3", temperature=1).temperature == 1


def test_a_list_of_experiments_merges_shallowly():
    first, second = resolve(
        BASE
        | {
            "prompt_config": {"separator": "Again:"},
            "experiments": [
                {"experiments": {"4": "{q, sep, q}"}},
                {"name": "own", "prompt_config": {"repeat_question": 2}},
            ],
        }
    )
    assert (first.experiment_name, first.k_values) == ("experiment_1", [4])
    assert first.prompt_config.separator == "Again:"
    assert (second.experiment_name, second.prompt_config.separator) == ("own", "Let me repeat it:")


def test_models_give_a_run_each_and_keep_their_addresses_apart():
    config = BASE | {
        "provider": "openai-compatible",
        "api_base_url": "http://localhost:1/v1",
        "models": [
            "a",
            {"model": "b", "label": "B", "provider": "openrouter", "prompt_suffix": "!"},
        ],
    }
    first, second = resolve(config)
    assert (first.model, first.api_base_url) == ("a", "http://localhost:1/v1")
    assert (second.label, second.api_base_url, second.prompt_config.prompt_suffix) == (
        "B",
        None,
        "!",
    )
    assert resolve(config, {"model": "B"}) == [second]
    assert [run.model for run in resolve(config, {"model": "c"})] == ["c"]


def test_flags_override_every_level_of_the_config():
    flags = parse_flags(
        [
            *(
                "--k-values",
                "0,1",
                "--sample-size=3",
                "--shuffle-records",
                "--quiet",
                "--fail-fast",
            ),
            *("--reasoning", '{"effort": "none"}', "--output-root", "null", "--seed", "-1"),
            *("--prompt-config", '{"repeat_insight": "k"}', "--allow-answer-leakage"),
        ]
    )
    for config in resolve("prompt_experiments_template", flags):
        assert (config.k_values, config.sample_size, config.seed) == ([0, 1], 3, -1)
        assert config.shuffle_records
        assert not (config.show_progress or config.continue_on_error or config.output_root)
        assert (config.reasoning, config.answer_leakage) == ({"effort": "none"}, "keep")
        assert config.prompt_config.mode == "separate"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--samplesize", "3"], "--sample-size"),
        (["--model"], "needs a value"),
        (["--reasoning", "{low"], "not valid JSON"),
        (["--api-key", KEY], "environment"),
        ([KEY], "--config"),
    ],
)
def test_a_wrong_flag_is_named(words, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_flags(words)
    assert KEY not in str(caught.value)


def key_of(**settings):
    return model_key(one(**{"provider": "openai-compatible", "model": "m"} | settings), "data")


def test_model_keys_are_pinned():
    assert key_of() == "9894088f48c60b3a"
    assert key_of(provider="ollama", temperature=0.7, fetch_tag="again") == "6a41b30ad13e0519"
    assert key_of(provider="mock") == "afa3390a5214d7eb"


def test_only_what_can_change_an_answer_changes_the_model_key():
    same = [
        {"temperature": 0},
        {"api_base_url": "https://user:pw@API.openai.com:443/v1/chat/completions/"},
        {"parallel_workers": 9, "requests_per_minute": 9, "request_timeout_s": 9, "max_retries": 9},
        {"api_key_env": "OTHER", "label": "x", "max_cost": 1, "reasoning": {}, "seed": 9},
    ]
    different = [
        {"temperature": None},
        {"temperature": 0.7},
        {"model": "n"},
        {"max_tokens": 9},
        {"top_k": 9},
        {"fetch_tag": "b"},
        {"sampling_seed": 0},
        {"reasoning": {"effort": "low"}},
        {"extra_body": {"num_ctx": 9}},
        {"api_base_url": "http://localhost:1/v1"},
        {"provider": "openrouter"},
    ]
    assert {key_of(**settings) for settings in same} == {key_of()}
    assert len({key_of(), *(key_of(**settings) for settings in different)}) == len(different) + 1
    assert model_key(one(), "one dataset") != model_key(one(), "another")
