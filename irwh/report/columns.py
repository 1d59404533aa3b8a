"""What the columns of the tables and views mean, from `sql/columns/`."""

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
    glossaries = [tomllib.loads(file.read_text("utf-8")) for file in SQL.glob("columns/*.toml")]
    meanings: dict[str, str] = {}
    like = views()[name].columns_of if name in views() else None
    for section in ("any", like or name, name):
        for glossary in glossaries:
            meanings |= glossary.get(section, {})
    described = f"map({literals(meanings)}, {literals(meanings.values())})"
    return (
        f"select column_name, column_type, coalesce({described}[column_name], '') as description "
        f"from (describe {name})"
    )
