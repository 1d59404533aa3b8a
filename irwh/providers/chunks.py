"""Joining the HTTP chunks of a streamed reply before aiohttp parses them.

Servers send a chunk for each token, and aiohttp makes six Python calls for each chunk. When tokens
come faster than they are read, that is most of the cost of a fetch.
"""

import re
from itertools import repeat

from aiohttp.client_proto import ResponseHandler

# The end of one chunk, and the size of the next.
_BOUNDARY = re.compile(rb"\r\n([0-9a-fA-F]{1,8})\r\n")
_SIZE_LINE = re.compile(rb"[0-9a-fA-F]+(?:[\r;\t ]|\Z)")
# A smaller read has too few chunks to be worth joining.
LEAST_BYTES = 1000


class ChunkJoiner(ResponseHandler):
    def data_received(self, data: bytes) -> None:
        super().data_received(join_chunks(data) if len(data) >= LEAST_BYTES else data)


def join_chunks(data: bytes) -> bytes:
    """The bytes of one socket read, with the complete chunks among them merged into one.

    A model's text cannot pass for chunks, since JSON escapes its line ends.
    """
    parts = _BOUNDARY.split(data)
    # The first and the last payload may be parts of chunks, and so stay as they are.
    sizes, payloads = parts[1:-2:2], parts[2:-2:2]
    # A chunk that ends in a line of hex digits, such as the "da" of "data", looks like a boundary,
    # but then a real size line follows. After one real boundary, the sizes confirm the others.
    if not payloads or not all(payloads) or _SIZE_LINE.match(payloads[0]):
        return data
    if list(map(int, sizes, repeat(16))) != list(map(len, payloads)):
        return data
    joined = b"".join(payloads)
    return b"\r\n".join([parts[0], b"%x" % len(joined), joined, *parts[-2:]])
