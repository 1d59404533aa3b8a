"""What the columns of the tables and views mean, from `sql/columns.toml`."""

import tomllib

from irwh.errors import InputError, suggest
from irwh.resources import SQL
from irwh.store.db import literals
from irwh.store.schema import tables
from irwh.store.views import views


def column_query(name: str) -> str:
    """A query for each column of a table or view: its name, type and description."""
    known = [*tables(), *views()]
    if name not in known:
        raise InputError(f'No table or view "{name}". {suggest(name, known)}')
    glossary = tomllib.loads((SQL / "columns.toml").read_text("utf-8"))
    meanings = glossary["any"] | glossary.get(name, {})
    described = f"map({literals(meanings)}, {literals(meanings.values())})"
    return (
        f"select column_name, column_type, coalesce({described}[column_name], '') as description "
        f"from (describe {name})"
    )
