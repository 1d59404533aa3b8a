"""Arrow arrays from Python lists. `pa.array` would import pandas, wherever that is installed."""

from array import array
from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def integer_array(numbers: Sequence[int]) -> pa.Array:
    data = pa.py_buffer(array("q", numbers))
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, data])


def text_array(texts: Sequence[str | None]) -> pa.Array:
    """An empty text becomes null."""
    if not any(texts):
        return pa.nulls(len(texts), pa.string())
    return utf8_array([text.encode() if text else b"" for text in texts])


def utf8_array(pieces: Sequence[bytes]) -> pa.Array:
    """`text_array` for texts that are encoded already."""
    lengths = np.array([0, *map(len, pieces)], np.int32)
    is_valid = np.packbits(lengths[1:] > 0, bitorder="little")
    buffers = is_valid, lengths.cumsum(dtype=np.int32), b"".join(pieces)
    return pa.Array.from_buffers(pa.string(), len(pieces), list(map(pa.py_buffer, buffers)))


def equal_length_array(joined: bytes, n_texts: int) -> pa.Array:
    """Texts of one length, such as hashes, that are given end to end."""
    offsets = np.arange(n_texts + 1, dtype=np.int32) * (len(joined) // n_texts)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined)]
    return pa.Array.from_buffers(pa.string(), n_texts, buffers)


def text_list_array(lists: Sequence[list[str] | None]) -> pa.Array:
    """An empty list becomes null."""
    kind = pa.list_(pa.string())
    if not any(lists):
        return pa.nulls(len(lists), kind)
    lengths = np.array([0, *(len(each or ()) for each in lists)], np.int32)
    buffers = np.packbits(lengths[1:] > 0, bitorder="little"), lengths.cumsum(dtype=np.int32)
    members = text_array([text for each in lists for text in each or ()])
    return pa.Array.from_buffers(
        kind, len(lists), list(map(pa.py_buffer, buffers)), children=[members]
    )
