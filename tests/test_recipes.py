import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irwh.config.parts import INSTRUCTION
from irwh.config.recipes import compile_conditions, parse_recipe, recipe_text
from irwh.config.resolve import resolve
from irwh.errors import InputError

H = "[Solving Hints]\n{}\n[/Solving Hints]".format
P = "Problem:\n{}".format
AGAIN = "\n\nLet me repeat it:\n\n"


def conditions(k_values, **prompt):
    [config] = resolve({"dataset": "d", "provider": "mock", "k_values": k_values, "prompt": prompt})
    return compile_conditions(config)


def prompt(k=0, **settings):
    return conditions([k], **settings)[0].layout.format("Q", "I", "PAD", "OTHER")


@pytest.mark.parametrize(
    ("settings", "recipes"),
    [
        ({}, ["{q}", "{i,q}", "{i,i,q}"]),
        (
            {"repeat_question": [1, 2, 2], "repeat_insight": [1, 0, 2]},
            ["{i,q}", "{q,q}", "{i,i,q,q}"],
        ),
        (
            {"conditions": {"1": {"q": 2, "i": 0}}, "repeat_insight": "k"},
            ["{q}", "{q,q}", "{i,i,q}"],
        ),
        ({"layout": "separate", "insight_repetitions": 0, "problem_repetitions": 2}, ["{q,q}"] * 3),
        (
            {"mode": "full_block", "repeat_problem": 2},
            ["{q,sep,q}", "{i,q,sep,q}", "{i,q,sep,i,q}"],
        ),
        ({"sequence": ["q"], "sequence_by_k": {"2": "q + i"}}, ["{q}", "{q}", "{q,i}"]),
    ],
)
def test_every_form_compiles_to_a_recipe(settings, recipes):
    assert [condition.recipe for condition in conditions([0, 1, 2], **settings)] == recipes


@pytest.mark.parametrize(
    ("settings", "body"),
    [
        ({"sequence": "{q}"}, P("Q")),
        ({"sequence": "{i, i, q}"}, f"{H(f'I{AGAIN}I')}\n\n{P('Q')}"),
        ({"sequence": "{i, pad, other, q}"}, f"{H(f'I{AGAIN}PAD{AGAIN}OTHER')}\n\n{P('Q')}"),
        ({"sequence": "{q, q, sep, i}"}, f"{P('Q')}\n\n{P('Q')}{AGAIN}{H('I')}"),
        ({"sequence": "{q, sep, pad}", "separator": " {A}: "}, f"{P('Q')}\n\n{{A}}:\n\n{H('PAD')}"),
        ({"repeat_question": 2, "separator": "Again:"}, P("Q\n\nAgain:\n\nQ")),
        ({"repeat_question": 2, "separator": "x", "problem_delimiter": "|"}, P("Q|Q")),
        ({"repeat_insight": 2, "hint_delimiter": "{}"}, f"{H('I{}I')}\n\n{P('Q')}"),
        (
            {
                "mode": "full_block",
                "repeat_insight": 3,
                "repeat_question": 2,
                "block_delimiter": "|",
            },
            f"{H(f'I{AGAIN}I')}\n\n{P('Q')}|{H('I')}\n\n{P('Q')}",
        ),
    ],
)
def test_layouts(settings, body):
    assert prompt(**settings) == f"{INSTRUCTION}\n\n{body}\n"


def test_preamble_suffix_and_templates():
    assert (
        prompt(preamble="Go {on}.", prompt_suffix="/no_think")
        == f"Go {{on}}.\n\n{P('Q')}\n\n/no_think\n"
    )
    assert prompt(1, hinted_template="{{{hints}}} {question}") == "{I} Q"
    assert prompt(sequence="q q", sequence_template="<{parts}>") == f"<{P('Q')}\n\n{P('Q')}>"
    assert prompt(mode="full_block", full_block_template="<{blocks}>") == f"<{P('Q')}>"


def test_conditions_share_one_instruction_unless_a_template_says_otherwise():
    recipes = {"0": "q", "1": "i q", "2": "q sep i"}
    assert len({c.instruction for c in conditions([0, 1, 2], sequence_by_k=recipes)}) == 1
    assert (
        len({c.instruction for c in conditions([0, 1], direct_template="Think. {question}")}) == 2
    )


RECIPES = st.lists(st.sampled_from(["q", "i", "sep", "pad", "other"]), max_size=8).map(
    lambda parts: (*parts, "q")
)


@given(RECIPES)
def test_a_recipe_survives_its_text_and_shows_each_part_as_often_as_it_says(parts):
    assert parse_recipe(recipe_text(parts)) == parts
    text = conditions([0], sequence=list(parts))[0].layout.format("<q>", "<i>", "<pad>", "<other>")
    assert all(text.count(f"<{part}>") == parts.count(part) for part in ("q", "i", "pad", "other"))


@given(st.integers(0, 9), st.integers(1, 9), st.sampled_from(["separate", "full_block"]))
def test_no_copy_is_dropped(n_insights, n_questions, mode):
    [condition] = conditions([0], mode=mode, repeat_insight=n_insights, repeat_question=n_questions)
    assert (condition.layout.count("{1}"), condition.layout.count("{0}")) == (
        n_insights,
        n_questions,
    )


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("qi{},sep 01k!:[]é"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.text("01qi", max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)
KEYS = ["sequence", "sequence_by_k", "conditions", "repeat_insight", "direct_template", "separator"]


@given(st.dictionaries(st.sampled_from(KEYS), JSON, max_size=2))
def test_any_prompt_config_compiles_or_is_refused(settings):
    with contextlib.suppress(InputError):
        for condition in conditions(None, **settings):
            assert "<q>" in condition.layout.format("<q>", "", "", "")
