"""Where the SQL, configs and data that ship with irwh are."""

import time
from pathlib import Path

IMPORTED_AT_NS = time.time_ns()
PACKAGE = Path(__file__).parent
# A wheel holds them inside the package; a checkout holds them beside it.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
SQL = BUNDLED / "sql"
CONFIGS = BUNDLED / "configs"
DATA = BUNDLED / "data"


def sql_file(name: str) -> str:
    """The query in `sql/queries/NAME.sql`, ready to nest in another."""
    return (SQL / "queries" / f"{name}.sql").read_text(encoding="utf-8").rstrip().removesuffix(";")
