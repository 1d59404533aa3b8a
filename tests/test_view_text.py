"""How the viewer sets a model's text: maths, folds and the marked answer."""

import time
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from irwh.providers.request import Message
from irwh.view.markup import Typesetter, printable
from irwh.view.maths import MAX_FORMULA_CHARS, formulas
from irwh.view.passages import INLINE_CHARS, prompt_passages, reply_passages


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(str(markup))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.text += text


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (r"$a$, $ b + 1 $, \(c\), \[d\] and $$e$$", ["a", " b + 1 ", "c", "d", "e"]),
        (r"so \boxed{\frac{1}{2}}.", [r"\boxed{\frac{1}{2}}"]),
        (r"\begin{align} a \\ b \end{align}", [r"\begin{align} a \\ b \end{align}"]),
        (r"\[a \\[2pt] b\]", [r"a \\[2pt] b"]),
        (r"It costs $\$5$.", [r"\$5"]),
        ("From $5 to $10, or $5-$10.", []),
        ("He has $5 and then $x$ more.", ["x"]),
        (r"\$5 and \$6", []),
        ("`$a$` and\n```\n$b$\n```\n$c$", ["c"]),
    ],
)
def test_formulas_are_told_from_money_and_code(text, found):
    assert [each.latex for each in formulas(text)] == found


def test_maths_is_rendered_and_loses_nothing_after_a_per_cent_sign():
    assert "<mfrac>" in Typesetter()(r"$\frac{1}{2}$")
    assert Parsed(Typesetter()(r"$50% + 7 < \alpha$")).text == "50%+7<α"


@pytest.mark.parametrize(
    "latex",
    [
        r"\frac{1}{",
        "a} + b",
        r"\def\a{\a\a}\a",
        r"\newcommand{\a}{xx}\a",
        "{" * 900 + "x" + "}" * 900,
        r"\sqrt{" * 60 + "x" + "}" * 60,
        "x" * (MAX_FORMULA_CHARS + 1),
    ],
    ids=lambda latex: latex[:12],
)
def test_latex_that_is_broken_or_boundless_is_shown_as_written(latex):
    parsed = Parsed(Typesetter()(f"${latex}$"))
    assert (parsed.text, parsed.tags) == (f"${latex}$", set())


PIECES = [
    *("$", "$$", r"\(", r"\)", "{", "}", "^", "_", "&", r"\\", "x", " ", '"', "<", "\n", "\x1b"),
    *(r"\text{<script>1</script>}", r"\href{javascript:1}{x}", r"\style{color:red}{x}"),
    *(r"\color{red}", r"\class{a}{b}", r"\unicode{x3c}", r"\text{&#x3C;img&#x3E;}"),
    *(r'\hspace{1em" onclick="1}', r"\rule{999em}{999em}", r"\frac", r"\boxed", "</math>"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@settings(max_examples=200)
@given(TEXTS)
@example(r"\text{<script>1</script>}\href{javascript:1}{x}\style{color:red}{x}")
def test_no_text_gives_more_than_maths(text):
    parsed = Parsed(Typesetter()(f"\\[{text}\\] {text}", marked=(1, 9)))
    assert all(tag == "span" or tag.startswith("m") for tag in parsed.tags)
    assert not [each for each in parsed.attributes if each.startswith(("on", "href", "style"))]
    assert "\x1b" not in parsed.text


@given(TEXTS, st.integers(0, 30), st.integers(0, 30))
def test_the_source_is_shown_whole_wherever_the_mark_is(text, start, end):
    assert Parsed(Typesetter(is_raw=True)(text, (start, end))).text == printable(text)


@pytest.mark.parametrize(
    "unit",
    [r"\[ ", r"\( ", "$ abc ", "$$ x$ ", r"\begin{align}", r"\boxed{", "` ``", r"$a\$", "$x$"],
)
def test_a_runaway_reply_takes_bounded_time(unit):
    started = time.thread_time()
    Typesetter(seconds=0.02)(unit * 30_000)
    assert time.thread_time() - started < 1


def test_once_the_time_is_spent_formulas_are_shown_as_written():
    typeset = Typesetter(seconds=-1)
    assert (typeset("$x$ <"), typeset.ran_out_of_time) == ("$x$ &lt;", True)


def test_reasoning_is_folded_and_the_extracted_answer_marked(warehouse):
    def shown(text, answer, reasoning=None):
        reply = {"response_text": text, "reasoning_text": reasoning, "predicted_answer": answer}
        [passages] = reply_passages(db, [reply])
        return [(each.is_folded, Typesetter(True)(each.text, each.marked)) for each in passages]

    db = warehouse.open().db
    assert shown("Final answer: 4\nChecked with 4 and 14.", "4", "hm") == [
        (True, "hm"),
        (False, "Final answer: <mark>4</mark>\nChecked with 4 and 14."),
    ]
    assert shown("[THINK]4?[/THINK] It is 4, not 44.", "4") == [
        (True, "[THINK]4?[/THINK]"),
        (False, "It is <mark>4</mark>, not 44."),
    ]
    assert shown("<think>cut o", None) == [(True, "&lt;think&gt;cut o"), (False, "")]
    whole, graded = shown("a <think>b</think> c", None)
    assert (whole, graded) == ((True, "a &lt;think&gt;b&lt;/think&gt; c"), (False, "a \n c"))
    long = "Step.\n\n" * INLINE_CHARS + "Final answer: 4"
    (is_folded, start), (_, end) = shown(long, "4")
    assert is_folded and len(end) < INLINE_CHARS + 20
    assert str(start) + str(end) == long[:-1] + "<mark>4</mark>"


def test_a_formula_that_holds_the_answer_is_marked_whole():
    assert Typesetter()(r"$1$ $\boxed{7}$", (12, 13)).count('<mark class="inline"><math') == 1


def test_each_turn_of_a_conversation_has_its_role():
    turns = [Message("system", "Be brief."), Message("user", "x" * (INLINE_CHARS + 1))]
    shown = [(each.title, each.is_inline) for each in prompt_passages(turns)]
    assert shown == [("Prompt: system", True), ("Prompt: user", False)]
