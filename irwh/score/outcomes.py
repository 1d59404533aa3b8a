"""Checking and storing the outcomes that a config names."""

from collections.abc import Sequence
from pathlib import Path

from irwh.config.schema import RunConfig
from irwh.errors import InputError, suggest
from irwh.resources import SQL, sql_file
from irwh.score.evaluators import read_query, refusing, stem_of, version_name
from irwh.store.db import value
from irwh.store.evaluator_sql import outcome_query
from irwh.store.session import Session

BUILT_IN = {"echo": SQL / "queries/outcomes/echo.sql"}


def with_stored_outcomes(tx: Session, configs: Sequence[RunConfig]) -> list[RunConfig]:
    """The configs with each outcome's id for its file, so that an edited file is a new setting."""
    named = dict.fromkeys(name for config in configs for name in config.outcomes or ())
    ids = {name: _register(tx, name) for name in named}
    sources: dict[str, str] = {}
    for name, outcome_id in ids.items():
        first = sources.setdefault(stem_of(outcome_id), name)
        if ids[first] != outcome_id:
            raise InputError(
                f'outcomes: {first} and {name} would both be reported as "{stem_of(outcome_id)}". '
                "Rename one."
            )
    return [
        config.model_copy(update={"outcomes": list(dict.fromkeys(map(ids.get, config.outcomes)))})
        if config.outcomes
        else config
        for config in configs
    ]


def _register(tx: Session, name: str) -> str:
    """The outcome's id. A saved config has ids already, and they mean the stored versions."""
    if value(tx.db, "select count(*) from stored.outcomes where outcome_id = ?", [name]):
        return name
    path = Path(name).expanduser()
    if path.suffix.lower() != ".sql":
        path = _built_in(name)
    with refusing(path, "outcome", "select length(response) as value from cases"):
        text = read_query(path)
        # Grades are not given: the condition changes them, so a measure that used them would be
        # compared on unlike items.
        sample = f"(select * not like 'default_is_%' from ({sql_file('score/sample_cases')}))"
        tx.db.execute(outcome_query(tx.db, text, sample)).fetchall()
    outcome_id = version_name(path.stem, text)
    tx.append_rows("outcomes", [{"outcome_id": outcome_id, "query": text}])
    return outcome_id


def _built_in(name: str) -> Path:
    for stem, path in BUILT_IN.items():
        if name in (stem, version_name(stem, read_query(path))):
            return path
    raise InputError(
        f'outcomes: unknown outcome "{name}". {suggest(name, BUILT_IN)} '
        "Your own outcome is the path of a .sql file."
    )
