"""A chosen item, and where its insights come from."""

from collections.abc import Sequence
from dataclasses import dataclass

import orjson


@dataclass(frozen=True)
class Item:
    """Rows of `problems`: the item's own, and those whose insights it is shown."""

    row_index: int
    skill_row_index: int | None
    retrieval_score: float | None = None
    other_row_index: int | None = None


@dataclass(frozen=True, kw_only=True)
class LibraryItem(Item):
    """An item whose insights are rows of `retrieved_insights`, each made of a library's cards."""

    insight_hash: str
    # The cards' rows and ids in the library, and their scores. The best comes first.
    card_rows: list[int]
    skill_source_ids: list[str]
    retrieval_scores: list[float]
    other_hash: str | None = None
    other_source_ids: list[str] | None = None


def as_json_lines(items: Sequence[Item]) -> str:
    """DuckDB reads many small documents several times as fast as one long list."""
    # Each is decoded at once, since orjson's bytes keep kilobytes of spare room.
    return "\n".join(orjson.dumps(item).decode() for item in items)
