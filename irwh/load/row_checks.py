"""Signs that a part of each problem was missed, and the rows that cannot be graded fairly."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from irwh.load.choice_columns import HOW_TO_NAME
from irwh.load.problems import Batch, filtered
from irwh.load.records import Unreadable
from irwh.load.spool import Spool
from irwh.store.db import Connection, value

CONFLICT = "the same prompt as another row, and another answer"
# More rows in conflict than this share are no slips. One pair is, unless it is half the file.
_MOST_CONFLICTS = 0.1
# From this share of letters among the answers on, a file is multiple choice.
_LEAST_LETTERS = 0.8
_LETTERS = [form.format(letter) for letter in "ABCDEFGHIJabcde" for form in ("{}", "({})")]
_SHOWS_OPTIONS = re.compile(r"(?s)\bA\b.*\bB\b|\ba ?[).:].*\bb ?[).:]")


def check_options_are_shown(spool: Spool) -> None:
    is_letter = np.isin(spool.answer_hashes, list(map(hash, _LETTERS)))
    if spool.n_rows < 2 or is_letter.mean() < _LEAST_LETTERS:
        return
    n_bare = sum(
        not _SHOWS_OPTIONS.search(f"{passage or ''} {question}")
        for batch in spool.batches()
        for passage, question in zip(batch["passage"], batch["question"], strict=True)
    )
    if n_bare > spool.n_rows / 2:
        raise Unreadable(f"the answers are letters, and no options are shown. {HOW_TO_NAME}")


def n_repeats(spool: Spool) -> int:
    """How many rows have the prompt of an earlier one."""
    return spool.n_rows - len(np.unique(spool.prompt_hashes))


def without_conflicts(db: Connection, spool: Spool, dropped: Counter[str]) -> Spool:
    """Leave out the rows that share a prompt and not its answer, if they are few."""
    if not (groups := _conflicts(db, spool)):
        return spool
    is_kept = ~np.isin(spool.prompt_hashes, list(groups))
    n_rows = spool.n_rows - int(is_kept.sum())
    if n_rows > _MOST_CONFLICTS * spool.n_rows and (n_rows > 2 or 2 * n_rows >= spool.n_rows):
        first, second, *_ = next(iter(groups.values()))
        raise Unreadable(
            f"{n_rows:,} of {spool.n_rows:,} rows have {CONFLICT}, such as {first} and {second}. "
            "So a part of each problem is missing: name its column with --field-passage or "
            "--field-choices. If nothing is missing, use --keep-all-rows."
        )
    dropped[CONFLICT] += n_rows
    return spool.rewritten(filtered(batch, is_kept[rows]) for batch, rows in _with_rows(spool))


def _conflicts(db: Connection, spool: Spool) -> dict[int, list[str]]:
    """For the hash of each prompt with several answers, the place of a row with each answer."""
    prompts, answers = np.asarray(spool.prompt_hashes), np.asarray(spool.answer_hashes)
    order = np.argsort(prompts)
    differs = (np.diff(prompts[order]) == 0) & (np.diff(answers[order]) != 0)
    if not differs.any():
        return {}
    is_suspect = np.isin(prompts, prompts[order][1:][differs])
    places: dict[int, dict[str, str]] = defaultdict(dict)
    # Two worked solutions that end in the same value do not conflict.
    query = "select list_transform(?::varchar[], lambda answer: normalized(gold_value(answer)))"
    for batch, rows in _with_rows(spool):
        suspects = filtered(batch | {"prompt": prompts[rows].tolist()}, is_suspect[rows])
        golds = value(db, query, [suspects["answer"]])
        for prompt, gold, place in zip(suspects["prompt"], golds, suspects["place"], strict=True):
            places[prompt].setdefault(gold, place)
    return {prompt: list(found.values()) for prompt, found in places.items() if len(found) > 1}


def _with_rows(spool: Spool) -> Iterator[tuple[Batch, slice]]:
    start = 0
    for batch in spool.batches():
        yield batch, slice(start, start := start + len(batch["place"]))
