"""BM25 retrieval of other rows' cards.

rank-bm25 gives the corpus statistics. Its `get_scores` walks every document for every token, so
queries are scored here in batches: frequent terms by a matrix product, the rest by postings.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from sys import intern
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi

_TOKEN = re.compile(r"[a-z0-9_]+")
_BATCH_CELLS = 24_000_000
_DENSE_CELLS = 32_000_000
# A posting costs about this many cells of a matrix product.
_POSTING_COST = 150
# Single precision finds the contenders, and double precision decides among them.
_CONTENDER, _TIE = 1 - 1e-4, 1 - 1e-12


class Card(NamedTuple):
    row_index: int
    # None for a query whose id means nothing in the library.
    question_id: str | None
    # In a library, the text that is searched.
    question: str
    topic: str | None
    # Equal for cards of the same question.
    question_key: Hashable
    # Equal for cards with the same insight.
    insight_key: Hashable = None


class Hit(NamedTuple):
    row_index: int
    score: float


class Statistics(BM25Okapi):  # type: ignore[misc]
    """k1 1.5 and b 0.75, with Lucene's idf, which is never negative, as in the original tool."""

    def _calc_idf(self, nd: dict[str, int]) -> None:
        for term, df in nd.items():
            self.idf[term] = math.log(1 + (self.corpus_size - df + 0.5) / (df + 0.5))


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def document(card: Card) -> list[str]:
    return tokens(f"{card.question} {card.topic or ''}")


def retrieve(library: Sequence[Card], queries: Sequence[Card]) -> list[Hit | None]:
    """Each query's best card, if it has one."""
    return [hits[0] if hits else None for hits in ranked(library, queries, 1)]


def ranked(library: Sequence[Card], queries: Sequence[Card], n_cards: int) -> list[list[Hit]]:
    """Each query's best cards with a score above 0; on a tie, the earlier in `library`.

    A card with the query's id, or its question apart from case and spacing, is never taken. Nor
    is one insight taken twice, which would be a repetition that no recipe asked for.
    """
    if not queries or not any(map(document, library)):
        return [[] for _ in queries]
    index = _Index(library)
    by_id, by_question, by_insight = defaultdict(list), defaultdict(list), defaultdict(list)
    for place, card in enumerate(library):
        by_id[card.question_id].append(place)
        by_question[card.question_key].append(place)
        by_insight[card.insight_key].append(place)
    counted = [index.count(query.question) for query in queries]
    found = []
    for query, counts, scores in zip(queries, counted, index.rough_scores(counted), strict=True):
        scores[by_id[query.question_id] + by_question[query.question_key]] = 0
        hits: list[Hit] = []
        while (top := scores.max()) > 0:
            contenders = np.flatnonzero(scores >= top * _CONTENDER)
            exact = index.exact_scores(counts, contenders)
            best = np.argmax(exact >= exact.max() * _TIE)
            card = library[contenders[best]]
            hits.append(Hit(card.row_index, float(exact[best])))
            if len(hits) == n_cards:
                break
            scores[by_insight[card.insight_key]] = 0
        found.append(hits)
    return found


class _Index:
    """The weight of each term in each document, in order of document."""

    def __init__(self, library: Sequence[Card]) -> None:
        stats = Statistics(list(map(intern, document(card))) for card in library)
        self.n_documents = len(library)
        self.vocabulary = {term: number for number, term in enumerate(stats.idf)}
        self.sizes = np.fromiter(map(len, stats.doc_freqs), np.intp)
        self.starts = self.sizes.cumsum() - self.sizes
        terms = map(self.vocabulary.__getitem__, chain.from_iterable(stats.doc_freqs))
        self.terms = np.fromiter(terms, np.intp)
        tf = np.fromiter(chain.from_iterable(map(dict.values, stats.doc_freqs)), float)
        idf = np.fromiter(stats.idf.values(), float)[self.terms]
        lengths = np.repeat(stats.doc_len, self.sizes) / stats.avgdl
        saturation = tf + stats.k1 * (1 - stats.b + stats.b * lengths)
        self.weights = idf * tf * (stats.k1 + 1) / saturation
        self._query = np.zeros(len(self.vocabulary))

    def count(self, question: str) -> Counter[int]:
        return Counter(
            self.vocabulary[term] for term in tokens(question) if term in self.vocabulary
        )

    def rough_scores(self, queries: Sequence[Counter[int]]) -> Iterator[NDArray[np.float32]]:
        """Each query's score for every document. A row is overwritten by the next batch."""
        order = np.argsort(self.terms, kind="stable")
        documents = np.repeat(np.arange(self.n_documents), self.sizes)[order]
        weights = self.weights.astype(np.float32)[order]
        df = np.bincount(self.terms)
        ends = [0, *df.cumsum().tolist()]
        uses = np.bincount(np.fromiter(chain.from_iterable(queries), np.intp), minlength=len(df))
        work = df * uses
        busiest = np.argsort(-work)[: _DENSE_CELLS // self.n_documents]
        frequent = busiest[work[busiest] * _POSTING_COST > self.n_documents * len(queries)].tolist()
        dense = np.zeros((len(frequent), self.n_documents), np.float32)
        for row, term in zip(dense, frequent, strict=True):
            span = slice(ends[term], ends[term + 1])
            row[documents[span]] = weights[span]
        slots = {term: slot for slot, term in enumerate(frequent)}
        size = min(len(queries), max(1, _BATCH_CELLS // self.n_documents))
        buffer = np.empty((size, self.n_documents), np.float32)
        for start in range(0, len(queries), size):
            batch = queries[start : start + size]
            counts = np.zeros((len(batch), len(frequent)), np.float32)
            for row, query in zip(counts, batch, strict=True):
                for term in query.keys() & slots.keys():
                    row[slots[term]] = query[term]
            scores = np.matmul(counts, dense, out=buffer[: len(batch)])
            for row, query in zip(scores, batch, strict=True):
                for term, count in query.items():
                    if term not in slots:
                        span = slice(ends[term], ends[term + 1])
                        added = weights[span] if count == 1 else weights[span] * count
                        np.add.at(row, documents[span], added)
                yield row

    def exact_scores(self, query: Counter[int], documents: NDArray[np.intp]) -> NDArray[np.float64]:
        sizes = self.sizes[documents]
        offsets = sizes.cumsum() - sizes
        cells = np.repeat(self.starts[documents] - offsets, sizes) + np.arange(sizes.sum())
        self._query[list(query)] = list(query.values())
        products = self.weights[cells] * self._query[self.terms[cells]]
        self._query[list(query)] = 0
        return np.add.reduceat(products, offsets)
