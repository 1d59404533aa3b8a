"""A dataset's version. The recipe is a contract: see docs/datasets.md."""

from irwh.store.db import Connection, value

_CHECKSUM = """
    select sha256(coalesce(string_agg(row_hash, '' order by row_index), ''))
    from (
        select
            row_index,
            sha256(json_array(
                row_index, question_id, question, answer, skill_text, topic, difficulty,
                metadata::varchar
            )::varchar) as row_hash
        from {}
    )
"""


def dataset_checksum(db: Connection, relation: str) -> str:
    """`relation` is a name or a bracketed query with the columns of `problems`."""
    return str(value(db, _CHECKSUM.format(relation)))
