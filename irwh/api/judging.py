"""Having a model decide a study's doubtful replies."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from irwh.api.fetching import fetch_each, fetch_job
from irwh.api.judge_choice import chosen_judge, refuse_shared_key
from irwh.api.judged import Judged
from irwh.config.identity import model_key
from irwh.config.judge import configured_judge, one_judge
from irwh.config.resolve import ConfigSource
from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.fetch.estimate import estimate
from irwh.fetch.outcome import FetchOutcome
from irwh.fetch.preflight import check_ready, check_sendable
from irwh.plan.runs import JUDGE, Run, stored_run
from irwh.providers.price_lists import PriceLists
from irwh.score.grading import open_graded, refresh_catalog
from irwh.score.judge import Verdicts, draft_judge_job, draft_verdicts
from irwh.store.db import Connection, rows, value
from irwh.store.store import Store
from irwh.store.texts import with_texts


def judge_study(
    store: Store,
    run_ids: Sequence[str],
    config: ConfigSource,
    keys: Mapping[str, Any],
    *,
    dry_run: bool,
    send: bool,
) -> Judged:
    """What `Study.judge` does."""
    with store.open(run_ids) as session:
        study = _only_study(session.db, run_ids)
        query = "select list(run_id) from runs where origin = 'planned'"
        configs = [stored_run(session.db, each).config for each in value(session.db, query) or ()]
        # Imported runs have no settings to pass on.
        judge = chosen_judge(session.db, [dict(each) for each in configs] or [{}], config, keys)
    refuse_shared_key(judge, configs)
    if dry_run:
        return _preview(store, study, run_ids, judge)
    store.require_writable()
    return _judge(store, study, run_ids, judge, send=send, reclaims=True)


def fetch_and_judge(
    store: Store, runs: Sequence[Run], unfinished: Sequence[Run], price_lists: PriceLists
) -> tuple[dict[str, FetchOutcome], tuple[Judged, ...]]:
    """`fetch_each`, and then the judges of the runs, which are checked before anything is sent.

    A judge's own job may be among the runs. It is fetched as they are, and its verdicts are stored.
    """
    with store.open([run.run_id for run in runs]) as session:
        studies = dict(session.db.execute("select run_id, study from runs").fetchall())
        jobs = {row["job_id"]: row for row in rows(session.db, "from jobs")}
    judged_runs: dict[str, list[Run]] = {}
    for run in runs:
        if run.config.judge:
            judged_runs.setdefault(studies[run.run_id], []).append(run)
    judges = {
        study: _checked_judge(members, unfinished, price_lists)
        for study, members in judged_runs.items()
    }
    fetched = fetch_each(store, unfinished, price_lists)
    judged = [
        _judge(store, job["study"], job["run_ids"], run.config, send=False, reclaims=False)
        for run in runs
        if run.purpose == JUDGE and (job := jobs[run.run_id])
    ]
    is_stopped = any(_ends_command(run.config, fetched.get(run.run_id)) for run in runs)
    for study, judge in judges.items():
        if not is_stopped:
            run_ids = [run.run_id for run in judged_runs[study]]
            judged.append(_judge(store, study, run_ids, judge, send=True, reclaims=False))
            is_stopped = judged[-1].exit_code == 130
    return fetched, tuple(judged)


def _ends_command(config: RunConfig, fetch: FetchOutcome | None) -> bool:
    if fetch is None:
        return False
    return fetch.is_interrupted or (bool(fetch.stop_reason) and not config.continue_on_error)


@contextmanager
def _naming_the_judge() -> Iterator[None]:
    """A run has the same keys, so an error must say whose they are."""
    try:
        yield
    except (ValueError, InputError) as error:
        raise InputError(f"judge: {error}") from None


def _checked_judge(
    runs: Sequence[Run], unfinished: Sequence[Run], price_lists: PriceLists
) -> RunConfig:
    with _naming_the_judge():
        judge = one_judge(configured_judge(dict(run.config)) for run in runs)
        # Finished runs may be judged already, and then need no key.
        if unfinished:
            check_sendable([Run(JUDGE, model_key(judge, ""), (), judge, JUDGE)], price_lists)
    refuse_shared_key(judge, [run.config for run in runs])
    return judge


def _only_study(db: Connection, run_ids: Sequence[str]) -> str:
    studies = dict(db.execute("select run_id, study from runs").fetchall())
    if job_ids := [each for each in run_ids if each not in studies]:
        raise InputError(f"{job_ids[0]} is a job. Name a study, or resume it with irwh fetch.")
    first, *others = sorted(set(studies.values()))
    if others:
        raise InputError(
            f'"{first}" and "{others[0]}" are two studies, each with its own max_cost. Judge one '
            "at a time."
        )
    return str(first)


def _judge(
    store: Store, study: str, run_ids: Sequence[str], judge: RunConfig, send: bool, reclaims: bool
) -> Judged:
    """Labels are made from stored responses, so a rerun after a kill loses none."""
    judged = Judged(judge.display_name)
    with open_graded(store, run_ids, with_cases=True) as tx:
        if not (drafted := draft_judge_job(tx, study, run_ids, judge)):
            return judged
        job, asked = drafted
        if send:
            tx.show([job.run_id])
            with _naming_the_judge():
                check_ready(tx.db, [job], PriceLists())
        tx.commit()
    tally = fetch_job(store, job) if send else None
    with store.open([job.run_id]) as tx:
        verdicts = draft_verdicts(tx, job, asked, reclaims)
        tx.commit()
    refresh_catalog(store)
    return replace(judged, job_id=job.run_id, verdicts=verdicts, tally=tally)


def _preview(store: Store, study: str, run_ids: Sequence[str], judge: RunConfig) -> Judged:
    name = judge.display_name
    read_only = Store(store.root, store.listener, read_only=True)
    with open_graded(read_only, run_ids, with_cases=True) as tx:
        if not (drafted := draft_judge_job(tx, study, run_ids, judge)):
            return Judged(name)
        job, asked = drafted
        tx.show(None)
        [costs] = estimate(tx.db, [job])
        [sample] = with_texts(tx.db, [{"prompt_hash": min(asked.values())}], "prompts", ["prompt"])
    return Judged(name, job.run_id, Verdicts(len(asked)), estimate=costs, prompt=sample["prompt"])
