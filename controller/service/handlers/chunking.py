"""Keeping each message of a stream under gRPC's default limit, whatever the client."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from google.protobuf.message import Message

CHUNK_BYTES = 3 << 20

Chunk = TypeVar("Chunk", bound=Message)


def halved(pack: Callable[[slice], Chunk], first: int, end: int) -> Iterator[tuple[Chunk, slice]]:
    """These rows in one message, or in more if they hold long texts. Each comes with its rows."""
    chunk = pack(rows := slice(first, end))
    if end - first > 1 and chunk.ByteSize() > CHUNK_BYTES:
        del chunk
        yield from halved(pack, first, middle := (first + end) // 2)
        yield from halved(pack, middle, end)
    else:
        yield chunk, rows
