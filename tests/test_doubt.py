"""What the rules leave in doubt, and what a user's evaluator sees of their verdict."""

from pathlib import Path

from graded import graded

RIGHT, WRONG, DOUBTFUL = (True, False), (False, False), (False, True)
CHOICES = "Which gas? A. Neon B. Argon"
# A question, its gold, a reply and the verdict. A reply that starts with = is a marked answer.
CASES = [
    ("", "12", "=13", WRONG),
    ("", "12", "=12 or 13", WRONG),
    ("", "12", "=at least 12", WRONG),
    ("", "12", "There are 13 kites.", WRONG),
    ("", "12", "I cannot solve this.", WRONG),
    ("", "12", "", WRONG),
    ("", "12", "Tom has 12, Ann has 15 and Bo has 9.", DOUBTFUL),
    ("", "2100", "=2.100", DOUBTFUL),
    ("", "2000", "=2.000", DOUBTFUL),
    ("", "1.234", "=1,234", DOUBTFUL),
    ("", "2100", "=2,100", RIGHT),
    ("", "2100", "=2.1", WRONG),
    ("Which city?", "Paris", "=Lyon", WRONG),
    ("Who?", "Albert Einstein", "=Isaac Newton", WRONG),
    ("Who?", "David Gahan", "=Dave Gahan", DOUBTFUL),
    ("Where?", "United Kingdom", "=UK", DOUBTFUL),
    ("Why?", "lack of water", "=a long drought", DOUBTFUL),
    ("Is it the red box or the blue box?", "red box", "=blue box", WRONG),
    ("Who?", "Mark Twain", "Samuel Clemens wrote it.", DOUBTFUL),
    ("Does it alias?", "Yes", "=No", WRONG),
    ("Does it alias?", "Yes", "=The high tones fold back", DOUBTFUL),
    (CHOICES, "A", "=B", WRONG),
    (CHOICES, "A", "=Argon", WRONG),
    (CHOICES, "A", "=None of the above", WRONG),
    (CHOICES, "A", "It is the one in red signs.", DOUBTFUL),
    (CHOICES, "A", "It could be A, though I lean to B.", DOUBTFUL),
    (CHOICES, "B", "It could be A, though I lean to B.", DOUBTFUL),
    (CHOICES, "A", "It is A, because B does not glow red.", RIGHT),
    ("Which? A. Iron B. Vitamin A", "B", "It is B, vitamin A.", RIGHT),
    ("When?", "March 5, 2024", "=April 5, 2024", WRONG),
    ("When?", "March 5, 2024", "=05/03/2024", DOUBTFUL),
    ("Name them.", "ash, elm, fir, oak", "=oak, elm, fir, ash", DOUBTFUL),
    ("Name them.", "ash, elm, fir, oak", "They are oak, elm, fir and ash.", DOUBTFUL),
    ("Sort them.", "ash, elm, fir, oak", "=oak, elm, fir, ash", WRONG),
    ("List the roots in increasing order.", "1, 2, 3", "=3, 2, 1", DOUBTFUL),
    ("Find the roots.", "1, 2, 3", "=3, 2, 1", RIGHT),
    ("Factor x^2 - 1.", "(x-1)(x+1)", "=x^2 - 1", DOUBTFUL),
    ("Factor x^2 - 1.", "(x-1)(x+1)", "=(x+1)(x-1)", RIGHT),
    ("Give the prime factorization of 333.", "3 × 3 × 37", "=3 × 111", DOUBTFUL),
    ("Give the prime factorization of 333.", "3 × 3 × 37", "=3^2 × 37", RIGHT),
    ("Expand (x+1)^2.", "x^2+2x+1", "=(x+1)^2", DOUBTFUL),
    ("Expand (x+1)^2.", "x^2+2x+1", "=1+2x+x^2", RIGHT),
    ("Simplify (x^2-1)/(x-1).", "x+1", "=(x^2-1)/(x-1)", DOUBTFUL),
    ("Simplify 8/12.", "2/3", "=4/6", DOUBTFUL),
    ("Write 0.5 as a fraction.", "1/2", "=0.5", DOUBTFUL),
    ("Write 1/2 as a decimal.", "0.5", "=1/2", DOUBTFUL),
    ("Write 3/2 as a mixed number.", "1 1/2", "=3/2", DOUBTFUL),
    ("Write 1200 in scientific notation.", "1.2 \\times 10^3", "=1200", DOUBTFUL),
    ("Write 1200 in scientific notation.", "1.2 \\times 10^3", "=1.2e3", RIGHT),
]


def test_only_what_the_rules_cannot_settle_is_doubtful(warehouse):
    cases = [
        {"question": question, "gold": gold, "response": reply.replace("=", "Final answer: ", 1)}
        for question, gold, reply, _ in CASES
    ]
    cut_off = [case | {"finish_reason": "length"} for case in cases]
    found = [(row["is_correct"], row["is_doubtful"]) for row in graded(warehouse, cases + cut_off)]
    assert [case for case, verdict in zip(CASES, found, strict=False) if verdict != case[3]] == []
    assert set(found[len(cases) :]) == {WRONG}


def test_an_evaluator_sees_the_id_the_insight_and_the_default_verdict(warehouse):
    Path("mine.sql").write_text(
        "select default_is_correct and not contains(response, skill_text) or question_id = 'free' "
        "as is_correct, default_is_doubtful as is_doubtful from cases"
    )
    problem = {"question": "Which?", "gold": "x^2 - 1", "skill_text": "Multiply."}
    cases = [
        problem | {"question_id": "a", "response": "Final answer: (x-1)(x+1)"},
        problem | {"question_id": "b", "response": "Multiply.\nFinal answer: (x-1)(x+1)"},
        problem | {"question_id": "free", "response": "Final answer: x"},
        problem | {"question_id": "c", "response": "Final answer: 2.100", "gold": "2100"},
    ]
    found = graded(warehouse, cases, evaluator="mine.sql")
    verdicts = [(row["is_correct"], row["is_doubtful"]) for row in found]
    assert verdicts == [RIGHT, WRONG, RIGHT, DOUBTFUL]
