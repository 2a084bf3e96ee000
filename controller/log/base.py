"""The interface of an operation log."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol


def digest(blob: bytes) -> str:
    """A blob's name."""
    return hashlib.sha256(blob).hexdigest()


class Log(Protocol):
    """Its methods block, and are called from one thread."""

    def read(self) -> Iterator[bytes]:
        """The latest snapshot if there is one, then each entry after it."""

    def append(self, entries: Sequence[bytes], blobs: Mapping[str, bytes]) -> None:
        """Return only once all of it is durable. After an error, none of it is there."""

    def compact(self, snapshot: bytes, blobs_in_use: set[str]) -> None:
        """Replace all the entries so far with a snapshot, and drop the other blobs."""

    def blob(self, name: str) -> bytes: ...

    def close(self) -> None: ...
