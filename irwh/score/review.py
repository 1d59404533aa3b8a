"""Choosing the cases that a person or a judge should decide, and reading their texts.

All of this needs a session that was opened by `open_graded(..., with_cases=True)`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from irwh.errors import InputError
from irwh.load.posed import POSED
from irwh.resources import sql_file
from irwh.store.db import Connection
from irwh.store.session import Session
from irwh.store.texts import texts_in_order
from irwh.store.views import compute_once

DEFAULT_SAMPLE = 50
# Before a case's hash, so that no spreadsheet takes an id such as 1234e567 for a number.
ID_PREFIX = "case-"
_MAX_BIGINT = 2**63 - 1
_GOLD = "coalesce(array_to_string(accepted_answers, ' | '), answer)"


@dataclass(frozen=True)
class Case:
    """What is needed to decide a reply, and nothing of its condition, model or verdict."""

    id: str
    question: str
    # Any one of several golds, between bars, is right.
    gold: str
    # Without its reasoning, as the rules read it.
    reply: str


def case_hash(case_id: str) -> str:
    return case_id.strip().lower().removeprefix(ID_PREFIX)


def draft_sample(tx: Session, n_items: int, seed: int) -> None:
    """Draw this many of each run's graded items at random, for `queued_cases`."""
    for name, number in (("sample", n_items), ("seed", seed)):
        if not 0 <= number <= _MAX_BIGINT:
            raise InputError(f"--{name}: {number} should be from 0 to {_MAX_BIGINT:,}.")
    compute_once(tx.db, "item_scores")
    tx.db.execute(
        f"create table computed.drawn_sample as {sql_file('review/draw_sample')}",
        {"n_items": n_items, "seed": seed},
    )
    tx.append("review_samples", "from computed.drawn_sample")


def queued_cases(db: Connection, seed: int) -> Iterator[Case]:
    """The doubtful cases and those of the drafted sample that no person has labelled, shuffled."""
    return _cases(db, sql_file("review/queued_trials"), seed)


def doubtful_cases(db: Connection) -> Iterator[Case]:
    """The distinct cases that the rules cannot settle, and nobody has decided."""
    return _cases(db, "from reviewable_trials where is_doubtful", seed=0)


def _cases(db: Connection, trials: str, seed: int) -> Iterator[Case]:
    keys = sql_file("review/case_keys").format(trials=trials, seed=seed)
    db.execute(f"create or replace table computed.case_keys as {keys}")
    hashes = db.execute("select case_hash from computed.case_keys order by position").fetchall()
    problems = texts_in_order(db, "problems", f"{POSED}, {_GOLD}", "from computed.case_keys")
    replies = texts_in_order(
        db, "responses", "visible_text(response_text)", "from computed.case_keys"
    )
    for (hashed,), problem, reply in zip(hashes, problems, replies, strict=True):
        assert problem and reply, "a graded trial has its problem and its response"
        yield Case(ID_PREFIX + hashed, problem[0] or "", problem[1], reply[0].strip())
