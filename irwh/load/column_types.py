"""SQL that spells and measures the values of each DuckDB type."""

from typing import Any

from irwh.store.db import literal

_NESTED = {"list", "array", "struct", "map"}
# Inside a list or struct, values of these types reach Python just as they would through JSON.
_EXACT_TYPES = {"VARCHAR", "BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT"}
# What a number, a date or a member of a list counts as.
_SCALAR_BYTES = 4


def spelled(column: str, kind: Any) -> str:
    """SQL for a column's values, spelled as the checksum has them."""
    if needs_json(kind):
        return f"to_json({column})::varchar"
    if kind.id in _NESTED:
        return column
    if kind.id in ("float", "double"):
        # A data frame holds whole numbers as floats once one of them is missing.
        return rf"nullif(regexp_replace({column}::varchar, '\.0$', ''), 'nan')"
    return f"{column}::varchar"


def needs_json(kind: Any) -> bool:
    """Nested floats, dates and the like enter the checksum in DuckDB's JSON spelling."""
    return str(kind) == "JSON" or (kind.id in _NESTED and not _is_exact(kind))


def _is_exact(kind: Any) -> bool:
    if kind.id in ("list", "struct"):
        return all(name and _is_exact(member) for name, member in kind.children)
    return str(kind) in _EXACT_TYPES


def row_size(kinds: list[Any]) -> str:
    """SQL for about how many bytes a row holds. It copies no value, as a cast to text would."""
    return _total([_size(f"#{number}", kind, 0) for number, kind in enumerate(kinds, 1)])


def _size(value: str, kind: Any, depth: int) -> str:
    if kind.id == "varchar":
        return f"strlen({value})"
    if kind.id == "blob":
        return f"octet_length({value})"
    if kind.id in ("list", "array"):
        return _members_size(value, kind.children[0][1], depth)
    if kind.id == "map":
        (_, keys), (_, values) = kind.children
        sizes = (f"map_keys({value})", keys), (f"map_values({value})", values)
        return _total([_members_size(*each, depth) for each in sizes])
    if kind.id == "struct":
        members = [(name, member) for name, member in kind.children if name]
        return _total([_size(f"{value}[{literal(name)}]", each, depth) for name, each in members])
    return str(_SCALAR_BYTES)


def _members_size(values: str, kind: Any, depth: int) -> str:
    member = f"member_{depth}"
    size = f"greatest({_size(member, kind, depth + 1)}, {_SCALAR_BYTES})"
    return f"list_sum(list_transform({values}, lambda {member}: {size}))"


def _total(sizes: list[str]) -> str:
    # A list, since a long chain of + would pass DuckDB's limit on the depth of an expression.
    return f"list_sum([{', '.join(['0', *sizes])}])::bigint"
