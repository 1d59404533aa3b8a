"""What the files under sql/ declare is what DuckDB finds in them."""

import json
import re

import duckdb
import pytest
from command import irwh, query

from irwh.report.columns import column_query
from irwh.resources import SQL
from irwh.store.declarations import read_declaration
from irwh.store.schema import tables
from irwh.store.views import views


def test_each_tables_columns_are_read_as_duckdb_parses_them():
    db = duckdb.connect()
    for name, table in tables().items():
        declared = read_declaration(SQL / "tables" / f"{name}.sql")
        if "columns of" not in declared.settings:
            db.execute(declared.sql.partition("-- In a study")[0])
            parsed = db.sql(f"select column_name, column_type from (describe {name})").fetchall()
            read = db.sql(table.no_rows)
            assert parsed == list(zip(read.columns, map(str, read.types), strict=True))


def test_a_summary_declares_the_views_that_it_should_compute_first():
    summaries = {file.stem for file in SQL.glob("views/summarise/*.sql")}
    costly = {"scores"} | {n for n in summaries if views()[n].is_computed_once or views()[n].needs}
    for name in summaries:
        tree = duckdb.execute("select json_serialize_sql(?)", [views()[name].query]).fetchall()
        text = json.dumps(json.loads(tree[0][0]))
        read = set(re.findall(r'"table_name": "(\w+)"', text)) - set(
            re.findall(r'"key": "(\w+)"', text)
        )
        assert set(views()[name].needs) == read & costly, name


def test_every_column_that_is_meant_for_users_has_a_description(warehouse):
    db = warehouse.open().db
    listed = [
        name for (name,) in db.sql("select name from descriptions where stage > ''").fetchall()
    ]
    assert 15 <= len(listed) <= 30
    bare = [
        f"{name}.{column}"
        for name in listed
        for column, _, description in db.sql(column_query(name)).fetchall()
        if not description
    ]
    assert bare == []


def test_the_command_lists_by_stage_and_explains_columns():
    listing = irwh("sql").stdout
    assert listing.index("\nplan\n") < listing.index("\ntrials ") < listing.index("\ncontrasts ")
    assert "rule_grades" not in listing
    assert "rule_grades" in irwh("sql", "--all").stdout
    assert "better, worse" in irwh("sql", "--describe", "contrasts").stdout
    assert '"contrasts"' in irwh("sql", "--describe", "contrast", code=2).stderr
    assert {"name": "scores", "stage": "score"} in query("select name, stage from descriptions")


def test_a_row_with_an_unknown_column_is_refused(warehouse):
    with warehouse.open() as tx:
        with pytest.raises(ValueError, match="promt"):
            tx.append_rows("prompts", [{"prompt_hash": "a", "promt": "lost"}])
        with pytest.raises(ValueError, match="promt"):
            tx.append("prompts", "select 'a' as prompt_hash, 'lost' as promt")
