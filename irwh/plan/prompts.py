"""Rendering the prompts of some items under some conditions, in batches that are sized by bytes."""

import hashlib
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise, repeat
from string import Formatter
from typing import Any

import pyarrow as pa

from irwh.config.recipes import Condition
from irwh.errors import InputError
from irwh.load.posed import POSED
from irwh.plan.items import Item, as_json
from irwh.resources import sql_file
from irwh.store.arrays import integer_array, text_array
from irwh.store.db import Connection, value
from irwh.store.session import Session
from irwh.store.texts import texts_in_order

MAX_PROMPT_CHARS = 4_000_000
BATCH_CHARS = 32_000_000
# DuckDB renders a batch on one thread, so this many are rendered side by side.
BATCHES_AHEAD = 2
_BATCH_ROWS = 1024
# Common words that are one token each, and that say nothing about any problem.
_FILLER = (
    "the day was calm and the sky was clear as the old road ran past the green hills down to "
    "the sea where"
)


def add_prompts(
    tx: Session, checksum: str, items: list[Item], conditions: Sequence[Condition]
) -> None:
    """Draft the prompts, and describe them in `computed.chosen_items` and `computed.rendered`."""
    db = tx.db
    db.execute(
        f"create or replace table computed.chosen_items as {sql_file('plan/chosen_items')}",
        {"checksum": checksum, "items": as_json(items)},
    )
    db.execute(
        "create or replace table computed.rendered "
        "(item_index bigint, k integer, prompt_hash varchar, prompt_chars bigint)"
    )
    tx.append_batches("prompts", _rendered(db, conditions))


def _rendered(db: Connection, conditions: Sequence[Condition]) -> Iterator[pa.RecordBatch]:
    started: deque[Future[list[pa.RecordBatch]]] = deque()
    with ThreadPoolExecutor(BATCHES_AHEAD) as pool:
        for batch in _batches(db, conditions):
            started.append(pool.submit(_render, db.cursor(), batch, conditions))
            if len(started) > BATCHES_AHEAD:
                yield from started.popleft().result()
        for future in started:
            yield from future.result()


def _render(
    db: Connection, items: pa.Table, conditions: Sequence[Condition]
) -> list[pa.RecordBatch]:
    parameters = {
        "ks": [each.k for each in conditions],
        "layouts": [each.layout for each in conditions],
        "has_pad": any("pad" in condition.parts for condition in conditions),
        "filler": _FILLER.split(),
    }
    with db:
        db.register("item_texts", items)
        rendered = db.sql(sql_file("plan/render"), params=parameters).to_arrow_reader(_BATCH_ROWS)
        made = [batch.append_column("prompt_hash", _hashes(batch["prompt"])) for batch in rendered]
        db.register("made", pa.Table.from_batches(made).drop_columns("prompt"))
        db.execute("insert into computed.rendered by name from made")
    return [batch.select(["prompt_hash", "prompt"]) for batch in made]


def _hashes(texts: pa.StringArray) -> pa.StringArray:
    """The SHA-256 of each text, in hex. OpenSSL's is several times as fast as DuckDB's."""
    _, offsets, data = texts.buffers()
    ends, utf8 = memoryview(offsets).cast("i")[: len(texts) + 1], memoryview(data)
    return text_array([hashlib.sha256(utf8[a:b]).hexdigest() for a, b in pairwise(ends)])


def _batches(db: Connection, conditions: Sequence[Condition]) -> Iterator[pa.Table]:
    """The items with their texts, as many at a time as have prompts that fit in memory."""
    sizes = [(each.k, *_size_terms(each.layout)) for each in conditions]
    batch: list[tuple[int, str, str, str]] = []
    n_chars = 0
    for index, (question, insight, other) in enumerate(_texts(db, conditions)):
        for k, n_fixed, n_questions, n_insights, n_others in sizes:
            size = (
                n_fixed
                + n_questions * len(question)
                + n_insights * len(insight)
                + n_others * len(other)
            )
            if size > MAX_PROMPT_CHARS:
                raise _too_long(db, index, k, size)
            n_chars += size
        batch.append((index, question, insight, other))
        if n_chars >= BATCH_CHARS:
            yield _as_table(batch)
            batch, n_chars = [], 0
    if batch:
        yield _as_table(batch)


def _as_table(items: list[tuple[int, str, str, str]]) -> pa.Table:
    indexes, *texts = zip(*items, strict=True)
    columns = [integer_array(indexes), *map(text_array, texts)]
    return pa.Table.from_arrays(columns, ["item_index", "question", "insight", "other"])


def _size_terms(layout: str) -> tuple[int, int, int, int]:
    """A layout's own characters, and its copies of the question, the insight and the other one."""
    pieces = list(Formatter().parse(layout))
    slots = Counter(slot for _, slot, _, _ in pieces)
    # Padding is about as long as the insight that it stands for.
    return sum(len(text) for text, *_ in pieces), slots["0"], slots["1"] + slots["2"], slots["3"]


def _texts(db: Connection, conditions: Sequence[Condition]) -> Iterator[tuple[str, str, str]]:
    def column(name: str, row: str) -> Iterator[str]:
        keys = f"select item_index as position, dataset_checksum, {row} as row_index"
        found = texts_in_order(db, "problems", name, f"{keys} from computed.chosen_items")
        return (texts[0] or "" if texts else "" for texts in found)

    has_other = any("other" in condition.parts for condition in conditions)
    others: Any = column("skill_text", "other_row_index") if has_other else repeat("")
    questions, insights = column(POSED, "row_index"), column("skill_text", "skill_row_index")
    return zip(questions, insights, others, strict=False)


def _too_long(db: Connection, item_index: int, k: int, size: int) -> InputError:
    query = "select question_id from computed.chosen_items where item_index = ?"
    return InputError(
        f'k_values: under k={k} the prompt for "{value(db, query, [item_index])}" has {size:,} '
        f"characters, past the limit of {MAX_PROMPT_CHARS:,}. Use fewer copies, or leave the item "
        "out."
    )
