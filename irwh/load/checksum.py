"""A dataset's version. The recipe is a contract: see docs/datasets.md."""

import re
from array import array
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import orjson

from irwh.load.fields import FIELDS
from irwh.store.db import Connection, streamed

# The columns of `problems` that are hashed, in the recipe's order.
COLUMNS = ("row_index", *FIELDS, "metadata")
# These follow them in a row that has any of them, so that other rows hash as they always did.
LATER_COLUMNS = ("passage", "choices", "accepted_answers")

_HASH_CHARS = 64
_FETCH_ROWS = 64
# An escaped backslash is matched too, so that a "u" after it is not taken for an escape.
_ESCAPE = re.compile(rb"\\\\|\\u00[01][a-f]")


def encoded(problem: Sequence[Any]) -> bytes:
    r"""A row as compact JSON. The recipe spells a control character \u001B, and orjson \u001b."""
    if len(problem) > len(COLUMNS) and not any(problem[len(COLUMNS) :]):
        problem = problem[: len(COLUMNS)]
    line = orjson.dumps(problem)
    if b"\\" in line and b"\\u00" in line:
        return _ESCAPE.sub(lambda found: found[0][:-1] + found[0][-1:].upper(), line)
    return line


def row_hash(line: bytes) -> bytes:
    return sha256(line).hexdigest().encode()


def dataset_checksum(db: Connection, relation: str) -> str:
    """`relation` is a name or a bracketed query with the columns of `problems`."""
    import numpy as np

    later = [name for name in LATER_COLUMNS if name in db.sql(f"from {relation}").columns]
    texts = ", ".join([*(f"{column}::varchar" for column in COLUMNS[1:]), *later])
    result = db.execute(f"select row_index, {texts} from {relation}")
    # The hashes are sorted here, since `order by` would hold every text in memory.
    indexes, hashes = array("q"), bytearray()
    for problem in streamed(result, _FETCH_ROWS):
        indexes.append(problem[0])
        hashes += row_hash(encoded(problem))
    checksum = sha256()
    for position in np.argsort(indexes, kind="stable") * _HASH_CHARS:
        checksum.update(hashes[position : position + _HASH_CHARS])
    return checksum.hexdigest()
