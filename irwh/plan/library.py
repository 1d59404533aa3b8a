"""Retrieved mode with `library`, `cards_per_item` or `index_fields`.

What an item is shown is then no row of its own dataset, so it is stored in `retrieved_insights`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from irwh.config.parts import COLUMN, FIELD_NAMES, FIELD_SLOTS, SLOTS
from irwh.config.schema import RunConfig
from irwh.errors import InputError, suggest
from irwh.load.dataset import Dataset, load_dataset
from irwh.load.hub import SCHEME
from irwh.load.posed import POSED
from irwh.load.source import Source
from irwh.plan.item import LibraryItem
from irwh.plan.other_cards import other_rows
from irwh.plan.slots import COLUMNS, text_sql
from irwh.resources import sql_file
from irwh.store.db import value
from irwh.store.session import Session

KEYED_PROBLEMS = "with_question_keys('problems') where dataset_checksum = ?"
_DEFAULT_FIELDS = ("question", "topic")
# To search by "question" is to search all of it, and not just its stem as in a part.
_INDEX_SLOTS = FIELD_SLOTS | {"question": SLOTS["q"]}


def library_keys(config: RunConfig) -> list[str]:
    """Those of the three keys that the config uses."""
    keys = ("library", "cards_per_item", "index_fields")
    return [key for key in keys if getattr(config, key) != RunConfig.model_fields[key].default]


def with_settled_mode(tx: Session, config: RunConfig) -> RunConfig:
    """The keys mean retrieved mode. In a grid, the cells in oracle mode go without them."""
    if not (keys := library_keys(config)):
        return config
    defaults = {key: RunConfig.model_fields[key].default for key in (*keys, "library_size")}
    if config.mode == "oracle" and "mode" in config.model_fields_set:
        if not config.factors:
            raise InputError(f"{keys[0]} is for retrieved mode. Set mode: retrieved, or drop it.")
        return config.model_copy(update={key: defaults[key] for key in keys})
    if config.library and config.library_size != defaults["library_size"]:
        tx.listener.notice(f'library_size: not used, since all of "{config.library}" is searched.')
    return config.model_copy(update={"mode": "retrieved"})


def load_library(tx: Session, name: str) -> Dataset:
    is_data = name.startswith(SCHEME) or Path(name).expanduser().is_file()
    try:
        library = load_dataset(tx, Source(data=name) if is_data else Source(name))
    except InputError as error:
        advice = "A library is a file, or a dataset that irwh load or irwh distill made."
        raise InputError(f"library: {error}\n{advice}") from None
    if not library.n_with_insight:
        raise InputError(
            f'library: "{library.name}" has no insights. Have a model write them with irwh '
            "distill, or name their column with irwh load --field-skill-text."
        )
    return library


def retrieved_items(
    tx: Session,
    config: RunConfig,
    dataset: Dataset,
    rows: list[int],
    library: Dataset,
    library_rows: list[int] | None,
) -> tuple[list[LibraryItem], Counter[str]]:
    """The rows with their cards, and how many are left out. Without `library_rows`, all serve."""
    from irwh.plan.retrieval import Card, ranked

    query = f"select row_index, question_id, {POSED}, null, question_key from {KEYED_PROBLEMS}"
    asked = {row[0]: Card(*row) for row in tx.db.execute(query, [dataset.checksum]).fetchall()}
    if library.checksum != dataset.checksum:
        # An id such as row_0 means another question in each dataset.
        asked = {row: card._replace(question_id=None) for row, card in asked.items()}
    query = (
        f"select row_index, question_id, {_indexed_text(tx, config, library)}, null, question_key, "
        f"md5_number(skill_text) from {KEYED_PROBLEMS} and skill_text is not null order by 1"
    )
    cards = {row[0]: Card(*row) for row in tx.db.execute(query, [library.checksum]).fetchall()}
    searched = [cards[row] for row in (cards if library_rows is None else library_rows)]
    found = ranked(searched, [asked[row] for row in rows], config.cards_per_item)
    hits = {row: own for row, own in zip(rows, found, strict=True) if own}
    card_rows = {row: [hit.row_index for hit in own] for row, own in hits.items()}
    hashes = _add_insights(tx, library, card_rows)
    parameters = {"checksum": dataset.checksum, "leakage": config.answer_leakage}
    leaks = dict(tx.db.execute(sql_file("plan/leaking_cards"), parameters).fetchall())
    items = [
        LibraryItem(
            row,
            None,
            own[0].score,
            insight_hash=hashes[row],
            card_rows=card_rows[row],
            skill_source_ids=[str(cards[hit.row_index].question_id) for hit in own],
            retrieval_scores=[hit.score for hit in own],
        )
        for row, own in hits.items()
        if row not in leaks
    ]
    return items, Counter({"no retrieval hit": len(rows) - len(hits)}) + Counter(leaks.values())


def with_other_insights(
    tx: Session, config: RunConfig, dataset: Dataset, library: Dataset, items: Sequence[LibraryItem]
) -> list[LibraryItem]:
    """Each item gets as many other cards as it was given, none of them for its own question."""
    query = f"select row_index, question_id, question_key from {KEYED_PROBLEMS}"
    keys = {row: key for row, _, key in tx.db.execute(query, [dataset.checksum]).fetchall()}
    ids, same_question = {}, defaultdict(list)
    for row, question_id, key in tx.db.execute(query, [library.checksum]).fetchall():
        ids[row] = question_id
        same_question[key].append(row)
    wanted = [
        (item.row_index, len(item.card_rows), item.card_rows + same_question[keys[item.row_index]])
        for item in items
    ]
    drawn = other_rows(tx.db, config.seed, dataset, library, wanted)
    hashes = _add_insights(tx, library, drawn)
    return [
        replace(
            item,
            other_hash=hashes[item.row_index],
            other_source_ids=[ids[row] for row in drawn[item.row_index]],
        )
        for item in items
    ]


def _indexed_text(tx: Session, config: RunConfig, library: Dataset) -> str:
    """SQL over `problems` for the text that is searched."""
    texts = {
        name: text_sql(_INDEX_SLOTS.get(name, f"{{{COLUMN}{name}}}"))
        for name in config.index_fields or _DEFAULT_FIELDS
    }
    cards = "problems where dataset_checksum = ? and skill_text is not null"
    for name in config.index_fields or ():
        if not value(tx.db, f"select count({texts[name]}) from {cards}", [library.checksum]):
            columns = value(tx.db, sql_file("plan/column_names"), [library.checksum])
            known = {*columns, *FIELD_NAMES, *COLUMNS} - {name, "q", "i"}
            raise InputError(
                f'index_fields: no card of "{library.name}" has "{name}". '
                + suggest(name, known, most=30)
            )
    return f"concat_ws(' ', {', '.join(dict.fromkeys(texts.values()))})"


def _add_insights(
    tx: Session, library: Dataset, card_rows: Mapping[int, list[int]]
) -> dict[int, str]:
    """Draft each row's cards as one text, kept in `computed.joined_cards`. Gives the hashes."""
    listed = [{"row_index": row, "card_rows": own} for row, own in card_rows.items()]
    tx.db.execute(
        f"create or replace table computed.joined_cards as {sql_file('plan/joined_cards')}",
        {"checksum": library.checksum, "items": json.dumps(listed)},
    )
    tx.append("retrieved_insights", "select insight_hash, skill_text from computed.joined_cards")
    query = "select row_index, insight_hash from computed.joined_cards"
    return dict(tx.db.execute(query).fetchall())
