"""The interface of an operation log."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from rowel.model.errors import NotFound


def digest(blob: bytes) -> str:
    """A blob's name."""
    return hashlib.sha256(blob).hexdigest()


def missing_blob() -> NotFound:
    return NotFound("the job's script or environment is no longer stored")


class History(NamedTuple):
    """What must outlast the entries up to `position`. `export` gives what follows an entry."""

    position: int
    export: Callable[[int], Iterable[bytes]]


NO_HISTORY = History(0, lambda after: ())


class Log(Protocol):
    """Its methods block, and are called from one thread."""

    def read(self) -> Iterator[bytes]:
        """The latest snapshot if there is one, then each entry after it."""

    def append(self, entries: Sequence[bytes], blobs: Mapping[str, bytes]) -> None:
        """Return only once all of it is durable.

        After `Unavailable` the entries are all there or none, and this log takes no more.
        After any other error, none is there.
        """

    def compact(
        self, snapshot: bytes, blobs_in_use: set[str], history: History = NO_HISTORY
    ) -> None:
        """Replace all the entries so far with a snapshot, and drop the other blobs.

        A log that has readers on other hosts keeps the history for them.
        """

    def blob(self, name: str) -> bytes: ...

    def close(self) -> None: ...
