"""Index plus top-1 search on synthetic Zipf text, against bm25s and rank-bm25's get_scores.

Usage: python benchmarks/retrieval.py [DOCUMENTS] [QUERIES]. Needs `pip install bm25s`.
The time of get_scores is scaled up from three queries.
"""

import resource
import sys
import time

import bm25s
import numpy as np

from irwh.plan.retrieval import Card, Statistics, document, retrieve, tokens


def cards(count):
    random = np.random.default_rng(0)
    odds = 1 / np.arange(1, 30_001) ** 1.15
    sizes = random.integers(15, 75, count)
    words = np.split(random.choice(len(odds), sizes.sum(), p=odds / odds.sum()), sizes.cumsum())
    texts = (" ".join(f"w{word}" for word in each.tolist()) for each in words[:-1])
    return [Card(row, str(row), text, f"topic{row % 40}", text) for row, text in enumerate(texts)]


def with_bm25s(library, queries):
    index = bm25s.BM25(method="lucene", k1=1.5, b=0.75)
    index.index([document(card) for card in library], show_progress=False)
    index.retrieve([tokens(card.question) for card in queries], k=1, show_progress=False)


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return np.array([time.perf_counter() - wall, time.process_time() - cpu])


def main(n_documents=93_020, n_queries=10_000):
    corpus = cards(n_documents + n_queries)
    library, queries = corpus[:n_documents], corpus[n_documents:]
    ours = timed(lambda: retrieve(library, queries))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"irwh: {ours[0]:.1f} s, {ours[1]:.1f} s of CPU, peak {peak:.0f} MB", flush=True)
    stats = Statistics([document(card) for card in library])
    three = timed(lambda: [stats.get_scores(tokens(card.question)) for card in queries[:3]])
    peers = {
        "get_scores": three * n_queries / 3,
        "bm25s": timed(lambda: with_bm25s(library, queries)),
    }
    for name, theirs in peers.items():
        wall, cpu = theirs / ours
        print(f"{name}: {theirs[0]:.1f} s, {wall:.1f}x irwh's wall time, {cpu:.1f}x its CPU time")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
