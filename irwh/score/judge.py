"""Filling the table of verdicts for the pairs of answers that SQL leaves open."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from irwh.store.db import Connection, Row, value
from irwh.store.focus import focus
from irwh.store.store import Store
from irwh.store.views import checker_version, rules_version

# Verdicts are stored a batch at a time, so an interrupted command loses little.
BATCH = 20_000


def open_scored(store: Store, run_ids: Sequence[str] | None = None) -> Connection:
    """A connection on which `scores` is computed once, with every pair judged."""
    db = store.connect(run_ids)
    if run_ids is not None:
        focus(db)
    db.execute("create temp table scores as from scores")
    if _judge(store, db):
        db.execute("""
            update scores
            set is_correct = fresh.is_correct, rule = fresh.rule,
                outcome = if(fresh.is_correct, 'correct', 'wrong')
            from fresh_verdicts as fresh
            where scores.pair_hash = fresh.pair_hash
        """)
    _mark_settled(store, db)
    return db


def judge_pending(store: Store) -> list[str]:
    """Judge what is open in the runs that may have something open, and give those runs."""
    with store.connect(through="plan") as db:
        runs = db.execute("select run_id, evaluator from runs").fetchall()
    unsettled = [run[0] for run in runs if not _marker(store, *run).exists()]
    if unsettled:
        open_scored(store, unsettled).close()
    return unsettled


def _marker(store: Store, run_id: str, evaluator: str) -> Path:
    facts = f"{run_id} {evaluator} {rules_version()}"
    return store.root / "judged" / hashlib.sha256(facts.encode()).hexdigest()[:32]


def _mark_settled(store: Store, db: Connection) -> None:
    """Note the runs that can never have an open pair, so that a query need not look for one."""
    query = """
        select run_id, evaluator from runs
        where origin = 'imported'
            or run_id not in (select run_id from scores where is_correct is null)
    """
    with suppress(OSError):
        for run in db.execute(query).fetchall():
            marker = _marker(store, *run)
            marker.parent.mkdir(exist_ok=True)
            marker.touch()


def _judge(store: Store, db: Connection) -> int:
    """Judge the open pairs of `scores`, into the warehouse and the temp table `fresh_verdicts`."""
    db.execute("""
        create temp table open_pairs as
        select distinct on (pair_hash)
            pair_hash, gold_normalized, predicted_normalized, dataset_checksum, row_index
        from scores
        where outcome = 'unjudged' and pair_hash is not null
    """)
    n_pairs: int = value(db, "select count(*) from open_pairs")
    if not n_pairs:
        return 0
    from irwh.score.workers import Workers

    db.execute("""
        create temp table fresh_verdicts (pair_hash text, is_correct boolean, rule text);
        create or replace temp table open_pairs as
        select pair_hash, gold_normalized, predicted_normalized, context
        from open_pairs left join golds using (dataset_checksum, row_index)
    """)
    with Workers(n_pairs) as workers:
        for start in range(0, n_pairs, BATCH):
            batch = db.execute(f"from open_pairs limit {BATCH} offset {start}").fetchall()
            found = workers.check([pair[1:] for pair in batch])
            verdicts = [
                {
                    "pair_hash": pair_hash,
                    "version": checker_version(),
                    "gold_normalized": gold,
                    "predicted_normalized": predicted,
                    "is_correct": is_correct,
                    "rule": rule,
                }
                for (pair_hash, gold, predicted, _), (is_correct, rule) in zip(
                    batch, found, strict=True
                )
            ]
            _store(store, db, verdicts)
    db.execute("drop table open_pairs")
    return n_pairs


def _store(store: Store, db: Connection, verdicts: list[Row]) -> None:
    shape = '[{"pair_hash": "text", "is_correct": "boolean", "rule": "text"}]'
    db.execute(
        f"insert into fresh_verdicts select unnest(from_json(?, '{shape}'), recursive := true)",
        [json.dumps(verdicts)],
    )
    # A read-only warehouse can still be reported on; its pairs are judged again next time.
    with suppress(OSError), store.transaction("load") as tx:
        tx.append_rows("verdicts", verdicts)
        tx.commit()
