import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irwh.plan.retrieval import Card, Statistics, document, ranked, retrieve, tokens

WORDS = st.sampled_from(["a", "A", "b", "?", *(f"w{number}" for number in range(20))])
TEXTS = st.lists(st.lists(WORDS, min_size=1, max_size=8).map(" ".join), min_size=2, max_size=40)


@settings(max_examples=150)
@given(TEXTS, st.sampled_from([0, 400]))
def test_hits_equal_those_of_get_scores(texts, n_fillers):
    # Fillers make the words rare, so that they are scored by postings.
    queries = [Card(row, str(row), text, "b", text.lower()) for row, text in enumerate(texts)]
    library = queries[::2] + [Card(99 + row, "x", "filler", None, "") for row in range(n_fillers)]
    stats = Statistics([document(card) for card in library])
    for query, hit in zip(queries, retrieve(library, queries), strict=True):
        scores = stats.get_scores(tokens(query.question)).round(10)
        scores[[card.question.lower() == query.question.lower() for card in library]] = 0
        best = (library[scores.argmax()].row_index, pytest.approx(scores.max()))
        assert hit == (best if scores.max() > 0 else None)


def test_the_same_question_or_id_is_never_a_hit():
    library = [
        Card(0, "a", "Add  TWO", None, 0),
        Card(1, "q", "add", None, 1),
        Card(2, "c", "?", None, 2),
    ]
    assert retrieve(library, [Card(3, "q", "add two", None, 0)]) == [None]
    assert retrieve(library[2:], library) == [None] * 3


@given(TEXTS, st.integers(2, 5))
def test_ranked_hits_are_the_best_of_each_insight_in_order(texts, n_cards):
    library = [Card(row, str(row), text, None, row, row // 2) for row, text in enumerate(texts)]
    query = Card(-1, None, texts[0], None, -1)
    [hits] = ranked(library, [query], n_cards)
    best = {}
    if tokens(query.question):
        scores = Statistics(list(map(document, library))).get_scores(tokens(query.question))
        for row in sorted(scores.nonzero()[0], key=lambda row: -round(scores[row], 10)):
            best.setdefault(row // 2, (row, pytest.approx(scores[row])))
    assert hits == list(best.values())[:n_cards]
