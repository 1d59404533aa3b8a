"""A version of a dataset whose insights are the cards that a model wrote."""

import json
from collections.abc import Iterator, Mapping

from irwh.errors import InputError
from irwh.hashing import digest
from irwh.load.catalog import entries
from irwh.load.conversion import add_rows
from irwh.load.dataset import Dataset, add_load
from irwh.load.stored_rows import stored_rows
from irwh.store.db import Connection, Row, now, rows, streamed
from irwh.store.session import Session

_NOTE = "the insights were written by"
_FETCH_ROWS = 256


def check_name(db: Connection, name: str, source: Dataset) -> None:
    """Refuse a name that would make other configs turn to the cards, or that could not be used."""
    if not name.strip() or "@" in name or name == "generic-jsonl":
        raise InputError(f'--name: "{name}" cannot be the name of a dataset.')
    query = "from datasets where name = ? and is_latest and (reading -> 'distilled') is null"
    if name == source.name or name in entries() or rows(db, query, [name]):
        raise InputError(
            f'--name: "{name}" is another dataset already. Choose a new name, such as '
            f'"{name}-cards".'
        )


def add_distilled(tx: Session, name: str, source: Dataset, origin: Mapping[str, object]) -> Dataset:
    """Draft the problems in `computed.cards`. One whose card is not kept has no insight.

    `origin` says how the cards were written, and has the model's `label`.
    """
    query = "from datasets where name = ? and checksum = ?"
    [loaded] = rows(tx.db, query, [source.name, source.checksum])
    account, fields = (json.loads(loaded[key] or "{}") for key in ("reading", "fields"))
    fields.pop("skill_text", None)
    notes = [note for note in account.get("notes", ()) if not note.startswith(_NOTE)]
    note = f"{_NOTE} {origin['label']}, which was shown the answers"
    version = f"{source.name}@{source.checksum[:12]}"
    distilled = {**origin, "dataset": source.name, "dataset_checksum": source.checksum}
    account |= {"notes": [*notes, note], "warnings": [], "distilled": distilled}
    load = add_rows(tx, _problems(tx.db, source.checksum)) | {
        "name": name,
        "source": f"distilled from {version} by {origin['label']}",
        "source_key": digest(distilled),
        "n_dropped": 0,
        "dropped": "{}",
        "fields": json.dumps(fields),
        "loaded_at": now(),
        "reading": json.dumps(account),
        "revision": loaded["revision"],
    }
    return add_load(tx, load)


def _problems(db: Connection, checksum: str) -> Iterator[Row]:
    query = "select if(state = 'kept', skill_text, null) from computed.cards order by row_index"
    with db.cursor() as cursor:
        cards = streamed(cursor.execute(query), _FETCH_ROWS)
        for row, (card,) in zip(stored_rows(db, checksum, "computed.cards"), cards, strict=True):
            yield row | {"skill_text": card}
