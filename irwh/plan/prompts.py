"""Rendering the prompts of some items under some conditions, in batches that are sized by bytes."""

from binascii import hexlify
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from hashlib import sha256
from itertools import pairwise
from operator import mul

import pyarrow as pa

from irwh.config.conversations import ESCAPED_RS, MARK, RS, conversation_text, messages_of
from irwh.config.parts import SLOTS, split_layout, with_slots
from irwh.config.recipes import Condition
from irwh.errors import InputError
from irwh.plan.item import Item, LibraryItem, as_json_lines
from irwh.plan.slots import text_sql
from irwh.resources import sql_file
from irwh.store.arrays import equal_length_array, integer_array, utf8_array
from irwh.store.db import Connection, literal, value
from irwh.store.session import Session
from irwh.store.texts import texts_in_order

MAX_PROMPT_CHARS = 4_000_000
BATCH_BYTES = 64_000_000
# DuckDB renders a batch on one thread, so this many are rendered side by side.
BATCHES_AHEAD = 2
_BATCH_ROWS = 1024

# The slots that each column of `computed.chosen_items` finds a row for: a row of `problems` or,
# by a hash, of `retrieved_insights`.
SlotsByRow = dict[str, list[str]]
# An item's text for each slot, in UTF-8.
Texts = tuple[bytes, ...]


def add_prompts(
    tx: Session, checksum: str, items: list[Item], conditions: Sequence[Condition]
) -> None:
    """Draft the prompts, and describe them in `computed.chosen_items` and `computed.rendered`."""
    db = tx.db
    db.execute(
        f"create or replace table computed.chosen_items as {sql_file('plan/chosen_items')}",
        {"checksum": checksum, "items": as_json_lines(items)},
    )
    db.execute(
        "create or replace table computed.rendered "
        "(item_index bigint, k integer, prompt_hash varchar, prompt_chars bigint)"
    )
    tx.append_batches("prompts", _rendered(db, conditions, _slots_by_row(items, conditions)))


def _slots_by_row(items: list[Item], conditions: Sequence[Condition]) -> SlotsByRow:
    row_of = {SLOTS["other"]: "other_row_index"}
    if isinstance(items[0], LibraryItem):
        row_of = {SLOTS["i"]: "insight_hash", SLOTS["other"]: "other_hash"}
    # An item's own insight is read in the same pass as its question.
    elif any(item.skill_row_index != item.row_index for item in items):
        row_of[SLOTS["i"]] = "skill_row_index"
    by_row: SlotsByRow = {}
    for slot in dict.fromkeys(slot for each in conditions for slot in each.slots):
        by_row.setdefault(row_of.get(slot, "row_index"), []).append(slot)
    return by_row


def _rendered(
    db: Connection, conditions: Sequence[Condition], by_row: SlotsByRow
) -> Iterator[pa.RecordBatch]:
    slots = [slot for own in by_row.values() for slot in own]
    renderer = _Renderer(conditions, slots)
    started: deque[Future[list[pa.RecordBatch]]] = deque()
    with ThreadPoolExecutor(BATCHES_AHEAD) as pool:
        for batch in _batches(db, conditions, slots, _texts(db, by_row)):
            started.append(pool.submit(renderer.render, db.cursor(), batch))
            if len(started) > BATCHES_AHEAD:
                yield from started.popleft().result()
        for future in started:
            yield from future.result()


class _Renderer:
    """Fills the layouts in DuckDB, whose `format` takes slots by number: texts, then filler."""

    def __init__(self, conditions: Sequence[Condition], slots: list[str]) -> None:
        pads = dict(pad for each in conditions for pad in each.pads)
        numbers = {slot: f"{{{n}}}" for n, slot in enumerate([*slots, *pads])}
        texts = [f"coalesce(text_{n}, '')" for n in range(len(slots))]
        fillers = [
            f"filler_for(format({literal(with_slots(layout, numbers))}, {', '.join(texts)}))"
            for layout in pads.values()
        ]
        columns = ", ".join(f"{text} as slot_{n}" for n, text in enumerate(texts + fillers))
        self._slots_query = f"select item_index, {columns} from item_texts"
        self._parameters = {
            "ks": [each.k for each in conditions],
            "layouts": [with_slots(each.layout, numbers) for each in conditions],
            "framing_chars": list(map(_framing_chars, conditions)),
            "rs": RS,
            "escaped_rs": ESCAPED_RS,
            "mark": MARK,
            "user_header": conversation_text([("user", "")]),
        }

    def render(self, db: Connection, items: pa.Table) -> list[pa.RecordBatch]:
        with db:
            db.register("item_texts", items)
            db.execute(f"create temp view item_slots as {self._slots_query}")
            prompts = db.sql(sql_file("plan/render"), params=self._parameters)
            made = [
                batch.append_column("prompt_hash", _hashes(batch["prompt"]))
                for batch in prompts.to_arrow_reader(_BATCH_ROWS)
            ]
            db.register("made", pa.Table.from_batches(made).drop_columns("prompt"))
            db.execute("insert into computed.rendered by name from made")
        return [batch.select(["prompt_hash", "prompt"]) for batch in made]


def _framing_chars(condition: Condition) -> int:
    """The characters of a stored prompt that mark its turns, and are not sent."""
    if not condition.is_conversation:
        return 0
    return len(conversation_text((role, "") for role, _ in messages_of(condition.layout)))


def _hashes(texts: pa.StringArray) -> pa.StringArray:
    """The SHA-256 of each text, in hex. OpenSSL's is several times as fast as DuckDB's."""
    _, offsets, data = texts.buffers()
    ends, utf8 = memoryview(offsets).cast("i")[: len(texts) + 1], memoryview(data)
    digits = hexlify(b"".join([sha256(utf8[a:b]).digest() for a, b in pairwise(ends)]))
    return equal_length_array(digits, len(texts))


def _batches(
    db: Connection, conditions: Sequence[Condition], slots: list[str], items: Iterator[Texts]
) -> Iterator[pa.Table]:
    """The items with their texts, as many at a time as have prompts that fit in memory."""
    terms = [_size_terms(each, slots) for each in conditions]
    n_fixed, *n_copies = map(sum, zip(*terms, strict=True))
    batch: list[Texts] = []
    first = n_bytes = 0
    for index, texts in enumerate(items):
        item_bytes = n_fixed + sum(map(mul, n_copies, map(len, texts)))
        if item_bytes > MAX_PROMPT_CHARS:
            lengths = [1, *(len(text.decode()) for text in texts)]
            for condition, own in zip(conditions, terms, strict=True):
                if (size := sum(map(mul, own, lengths))) > MAX_PROMPT_CHARS:
                    raise _too_long(db, index, condition, size)
        n_bytes += item_bytes
        batch.append(texts)
        if n_bytes >= BATCH_BYTES:
            yield _as_table(first, batch)
            batch, first, n_bytes = [], index + 1, 0
    if batch:
        yield _as_table(first, batch)


def _as_table(first: int, items: list[Texts]) -> pa.Table:
    texts = {f"text_{n}": utf8_array(each) for n, each in enumerate(zip(*items, strict=True))}
    indexes = integer_array(range(first, first + len(items)))
    return pa.Table.from_arrays([indexes, *texts.values()], ["item_index", *texts])


def _size_terms(condition: Condition, slots: list[str]) -> list[int]:
    """A layout's own characters, and then its copies of each slot."""
    # Filler is about as long as the text that it stands for.
    pieces = split_layout(with_slots(condition.layout, dict(condition.pads)))
    copies = Counter(slot for _, slot in pieces)
    return [sum(len(text) for text, _ in pieces), *(copies[slot] for slot in slots)]


def _texts(db: Connection, by_row: SlotsByRow) -> Iterator[Texts]:
    def read(row: str, slots: list[str]) -> Iterator[Texts]:
        table, key = "problems", f"dataset_checksum, {row} as row_index"
        if row.endswith("_hash"):
            table, key = "retrieved_insights", f"{row} as insight_hash"
        keys = f"select item_index as position, {key} from computed.chosen_items"
        columns = ", ".join(f"encode(coalesce({text_sql(slot)}, ''))" for slot in slots)
        found = texts_in_order(db, table, columns, keys)
        return (texts or (b"",) * len(slots) for texts in found)

    for found in zip(*(read(*each) for each in by_row.items()), strict=True):
        yield sum(found, ())


def _too_long(db: Connection, item_index: int, condition: Condition, size: int) -> InputError:
    query = "select question_id from computed.chosen_items where item_index = ?"
    return InputError(
        f'k_values: under {condition.label} the prompt for "{value(db, query, [item_index])}" has '
        f"{size:,} characters, past the limit of {MAX_PROMPT_CHARS:,}. Use fewer copies, or leave "
        "the item out."
    )
