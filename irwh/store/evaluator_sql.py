"""Turning users' evaluators and outcomes into queries, such as the view `custom_scores`.

Each is a list of expressions over one row of `cases`. So it cannot drop or repeat a trial, read a
file or change anything, which matters because it may come from someone else's warehouse.
"""

import json
import re
from contextlib import suppress
from typing import Any

import duckdb

from irwh.resources import sql_file
from irwh.store.db import Connection, literal, value

_TRIAL = "run_id, item_index, k, repeat_idx"
# In a join, DuckDB would hold the replies in its hash table. With `in` it holds these keys.
_DEFAULTS = "".join(
    f", row({_TRIAL}) in (select row({_TRIAL}) from built_in_grades where {name}) as {name}"
    for name in ("default_is_correct", "default_is_doubtful")
)
_OPTIONAL = ("predicted_answer", "predicted_normalized", "gold_normalized", "rule")
_NUMBER_TYPE = re.compile(r"BOOLEAN|FLOAT|DOUBLE|DECIMAL\(.*\)|U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?")
# What a stored query raises if it does not compile.
UNFIT = (ValueError, duckdb.ProgrammingError, duckdb.DataError)


def custom_scores(db: Connection, has_evaluators: bool) -> str:
    """The query that scores the runs' cases. A broken evaluator leaves its own runs unjudged."""
    queries = [sql_file("score/no_custom_scores")]
    in_use = "select evaluator, query from stored.evaluators semi join runs using (evaluator)"
    for name, text in db.execute(in_use).fetchall() if has_evaluators else ():
        with suppress(*UNFIT):
            # These rules are slow to bind and to run, so only an evaluator that uses them does.
            defaults = _DEFAULTS if "default_is_" in text.lower() else ""
            cases = f"(select *{defaults} from cases where evaluator = {literal(name)})"
            queries.append(evaluator_query(db, text, cases))
    return " union all ".join(f"({query}\n)" for query in queries)


def evaluator_query(db: Connection, text: str, cases: str) -> str:
    """The evaluator as a query over `cases`. Raises ValueError or duckdb.Error if it is unfit."""
    expressions = _expressions(db, text, "is_correct")
    staged = _staged(expressions, cases)
    answer, form, gold, rule = (
        f"({name}::varchar)" if name in expressions else "(null::varchar)" for name in _OPTIONAL
    )
    is_blank = f"nullif({answer}, '') is null" if "predicted_answer" in expressions else "false"
    flags = [name for name in ("is_correct", "is_doubtful") if name in expressions]
    kinds = db.sql(f"select {', '.join(flags)} from ({staged})").types
    for name, kind in zip(flags, kinds, strict=True):
        if str(kind) != "BOOLEAN":
            raise ValueError(f"{name} is {kind}, not true or false")
    is_doubtful = "is_doubtful" if "is_doubtful" in flags else "false"
    return sql_file("score/custom_scores").format(
        staged=staged,
        is_blank=is_blank,
        is_doubtful=is_doubtful,
        rule=rule,
        answer=answer,
        form=form,
        gold=gold,
    )


def outcome_query(db: Connection, text: str, cases: str) -> str:
    """The outcome as a query of each trial's key and `value`. Raises as `evaluator_query` does."""
    staged = _staged(_expressions(db, text, "value"), cases)
    [kind] = db.sql(f"select value from ({staged})").types
    if not _NUMBER_TYPE.fullmatch(str(kind)):
        raise ValueError(f"value is {kind}, not a number")
    return f"select irwh_trial.*, value::double as value from ({staged})"


def _staged(expressions: dict[str, str], cases: str) -> str:
    """One stage for each column, so that later ones can use it. An error in one is a null."""
    staged = f"select *, struct_pack({_TRIAL}) as irwh_trial from {cases}"
    for name, expression in expressions.items():
        others = f"columns(lambda c: c <> '{name}')"
        staged = f'select {others}, try({expression}) as "{name}" from ({staged})'
    return staged


def _expressions(db: Connection, text: str, required: str) -> dict[str, str]:
    """The select's columns by name, written out again by DuckDB's own parser."""

    def parsed(query: str) -> Any:
        return json.loads(value(db, "select json_serialize_sql(?)", [query]))

    tree = parsed(text)
    if tree["error"] or len(tree["statements"]) != 1:
        raise ValueError(tree.get("error_message", "it must hold exactly one select"))
    node = tree["statements"][0]["node"]
    source = node.get("from_table", {})
    clauses = ("modifiers", "where_clause", "group_expressions", "having", "qualify", "sample")
    if (
        not (source.get("type") == "EMPTY" or source.get("table_name") == "cases")
        or any(node.get(clause) for clause in clauses)
        or node["cte_map"]["map"]
        or '"class": "SUBQUERY"' in json.dumps(node)
    ):
        raise ValueError("it must be one select from cases, with no other clause or subquery")
    expressions = {}
    for column in node["select_list"]:
        name = column.get("alias", "").lower()
        if not name.isidentifier() or name == "irwh_trial":
            raise ValueError(f'each column needs a plain name, as in "... as {required}"')
        single = parsed("select 1")
        single["statements"][0]["node"]["select_list"] = [column | {"alias": ""}]
        written = value(db, "select json_deserialize_sql(?)", [json.dumps(single)])
        expressions[name] = written.removeprefix("SELECT ")
    if required not in expressions:
        raise ValueError(f"it has no column named {required}")
    return expressions
