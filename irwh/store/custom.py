"""Turning users' stored evaluators into the view `custom_scores`.

An evaluator is a list of expressions over one row of `cases`. So it cannot drop or repeat a trial,
read a file or change anything, which matters because it may come from someone else's warehouse.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import duckdb

from irwh.store.db import Connection, literal, value

_TRIAL = "run_id, item_index, k, repeat_idx"
_OPTIONAL = ("predicted_answer", "predicted_normalized", "gold_normalized", "rule")
_NO_SCORES = """
    select null::varchar as run_id, null::bigint as item_index, null::int as k,
        null::int as repeat_idx, null::struct(rule varchar, is_match boolean) as custom_decision,
        null::varchar as custom_answer, null::varchar as custom_form, null::varchar as custom_gold
    where false"""


def custom_scores(db: Connection, run_ids: Collection[str] | None) -> str:
    """The query that scores these runs' cases. A broken evaluator leaves its own runs unjudged."""
    queries = [_NO_SCORES]
    stored = db.execute("select evaluator, query from evaluators").fetchall()
    if stored:
        in_use = "select list(evaluator) from runs where $ids::varchar[] is null or run_id in $ids"
        used = value(db, in_use, {"ids": None if run_ids is None else list(run_ids)}) or []
        for name, text in stored:
            if name in used:
                with suppress(ValueError, duckdb.Error):
                    cases = f"(from cases where evaluator = {literal(name)})"
                    queries.append(evaluator_query(db, text, cases))
    return " union all ".join(f"({query})" for query in queries)


def evaluator_query(db: Connection, text: str, cases: str) -> str:
    """The evaluator as a query over `cases`. Raises ValueError or duckdb.Error if it is unfit."""
    expressions = _expressions(db, text)
    if "is_correct" not in expressions:
        raise ValueError("it has no column named is_correct")
    # One stage for each column, so that later ones can use it. An error in one is a null.
    staged = f"select *, struct_pack({_TRIAL}) as irwh_trial from {cases}"
    for name, expression in expressions.items():
        others = f"columns(lambda c: c <> '{name}')"
        staged = f'select {others}, try({expression}) as "{name}" from ({staged})'
    answer, form, gold, rule = (
        f"({name}::varchar)" if name in expressions else "(null::varchar)" for name in _OPTIONAL
    )
    is_blank = f"nullif({answer}, '') is null" if "predicted_answer" in expressions else "false"
    [kind] = db.sql(f"select is_correct from ({staged})").types
    if str(kind) != "BOOLEAN":
        raise ValueError(f"is_correct is {kind}, not true or false")
    return f"""
        select irwh_trial.*,
            {{
                rule: case when is_correct is not true and {is_blank} then 'no_answer'
                    else coalesce({rule}, 'custom') end,
                is_match: is_correct is true
            }} as custom_decision,
            {answer}[:5000] as custom_answer,
            coalesce({form}, {answer})[:5000] as custom_form,
            coalesce({gold}, gold::varchar)[:5000] as custom_gold
        from ({staged})"""


def _expressions(db: Connection, text: str) -> dict[str, str]:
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
            raise ValueError('each column needs a plain name, as in "... as is_correct"')
        single = parsed("select 1")
        single["statements"][0]["node"]["select_list"] = [column | {"alias": ""}]
        written = value(db, "select json_deserialize_sql(?)", [json.dumps(single)])
        expressions[name] = written.removeprefix("SELECT ")
    return expressions
