"""Keeping `grades` and `outcome_values` up to date, and opening the warehouse with them so."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

import duckdb

from irwh.plan.history import draft_missing_history
from irwh.resources import sql_file
from irwh.store import catalog
from irwh.store.db import literal, parquet_scan, value
from irwh.store.evaluator_sql import UNFIT, outcome_query
from irwh.store.session import Session
from irwh.store.store import DISK_ERRORS, Store
from irwh.store.texts import files_holding
from irwh.store.views import checker_version, compute_once

# Verdicts are stored this many at a time, so that an interrupted command loses little.
VERDICTS_PER_COMMIT = 20_000


def open_graded(
    store: Store,
    run_ids: Collection[str] | None = None,
    with_cases: bool = False,
    with_scores: bool = True,
) -> Session:
    """The whole warehouse or a study, ready for queries on scores. Close it after use.

    `with_cases` fills `trial_cases` even if there is no label yet. `with_scores` computes a
    study's `scores` once.
    """
    with ExitStack() as on_error:
        session = on_error.enter_context(store.open(run_ids))
        grade(session, may_commit=store.can_update)
        if with_cases:
            _hash_cases(session, may_commit=store.can_update)
        if with_scores and run_ids is not None:
            compute_once(session.db, "scores")
        on_error.pop_all()
    return session


def refresh_catalog(store: Store) -> None:
    """Tidy the warehouse, and make `irwh.duckdb` show it.

    A client of that file cannot run the checker, so everything is graded first. If that is cut
    short, the file keeps showing the earlier state. It never shows a half-graded run.
    """
    store.tidy()
    if not store.can_update or catalog.shows(store.root, store.snapshot().parts):
        return
    # A damaged part fails the commands that need it, and `irwh verify` names it.
    with suppress(*DISK_ERRORS, duckdb.InvalidInputException), open_graded(store) as session:
        if draft_missing_history(session):
            session.commit()
        if not session.drafts:
            catalog.write_catalog(session)


def grade(session: Session, may_commit: bool) -> None:
    """Grade the answered trials that have no grade. Without a commit, only this session gains."""
    db = session.db
    if session.has_only_parts and catalog.shows(session.root, session.parts):
        return
    if session.files()["responses"] and value(db, "select count(*) from ungraded_trials"):
        with _reading_only_trials(session, "from ungraded_trials"):
            compute_once(db, "rule_grades", "leaking_items")
            _check_open_pairs(session, may_commit)
            session.append("grades", "from computed_grades")
        _commit(session, may_commit)
    if session.files()["labels"]:
        _hash_cases(session, may_commit)
    if session.files()["outcomes"]:
        _measure_outcomes(session, may_commit)


def _measure_outcomes(session: Session, may_commit: bool) -> None:
    """Add to `outcome_values` what it lacks. An outcome that cannot run is left without values."""
    db, unmeasured = session.db, sql_file("outcomes/unmeasured")
    wanted = f"select outcome_id, query from outcomes semi join ({unmeasured}) using (outcome_id)"
    for outcome_id, text in db.execute(wanted).fetchall():
        own = f"(from ({unmeasured}) where outcome_id = {literal(outcome_id)})"
        trials = f"from trials semi join {own} using (run_id, item_index, k, repeat_idx)"
        with _reading_only_trials(session, trials):
            try:
                query = sql_file("outcomes/new_values").format(
                    outcome_id=literal(outcome_id), measured=outcome_query(db, text, "cases")
                )
            except UNFIT as error:
                cause = str(error).partition("\n")[0]
                session.listener.notice(f"The stored outcome {outcome_id} cannot run: {cause}")
                continue
            session.append("outcome_values", query)
        _commit(session, may_commit)


def _hash_cases(session: Session, may_commit: bool) -> None:
    """Add to `trial_cases` the graded trials that it lacks."""
    unhashed = sql_file("score/unhashed_trials")
    if value(session.db, f"select count(*) from ({unhashed})"):
        with _reading_only_trials(session, unhashed):
            session.append("trial_cases", sql_file("score/trial_cases"))
        _commit(session, may_commit)


@contextmanager
def _reading_only_trials(session: Session, query: str) -> Iterator[None]:
    """Within the block `trials` has just these rows, and only parts with their texts are open."""
    db = session.db
    trials = session.space.new_file(".parquet")
    db.execute(f"copy ({query}) to {literal(trials)} (format parquet)")
    # A join would decompress the texts in every part, wanted or not.
    needed = {
        name: files_holding(db, name, files, f"from {parquet_scan([trials])}")
        for name in ("responses", "problems")
        if len(files := session.files()[name]) > 1
    }
    with session.reading_only(needed | {"trials": [trials]}):
        yield


def _check_open_pairs(session: Session, may_commit: bool) -> None:
    """Have the checker decide each distinct pair of answers that the SQL rules left open."""
    n_pairs = value(
        session.db, f"create table computed.open_pairs as {sql_file('score/open_pairs')}"
    )
    if not n_pairs:
        return
    from irwh.score.workers import Workers

    with Workers(n_pairs, session.listener) as workers:
        for start in range(0, n_pairs, VERDICTS_PER_COMMIT):
            page = f"from computed.open_pairs limit {VERDICTS_PER_COMMIT} offset {start}"
            pairs = session.db.execute(page).fetchall()
            found = workers.check([pair[1:] for pair in pairs])
            verdicts = [
                {
                    "pair_hash": pair_hash,
                    "version": checker_version(),
                    "gold_normalized": gold,
                    "predicted_normalized": predicted,
                    "is_correct": is_correct,
                    "rule": rule,
                    "is_doubtful": is_doubtful,
                }
                for (pair_hash, gold, predicted, *_), (is_correct, rule, is_doubtful) in zip(
                    pairs, found, strict=True
                )
            ]
            session.append_rows("verdicts", verdicts)
            if start + VERDICTS_PER_COMMIT < n_pairs:
                _commit(session, may_commit)


def _commit(session: Session, may_commit: bool) -> None:
    if may_commit:
        # On a full disk the rows stay drafts, which this session still reads.
        with suppress(*DISK_ERRORS):
            session.commit()
