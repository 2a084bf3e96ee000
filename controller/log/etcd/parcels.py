"""A batch of entries, a snapshot or a stretch of the archive, of any size, as keys."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain, islice

import msgspec

from rowel.controller.log.etcd.client import Etcd, delete, end_of, put
from rowel.controller.log.etcd.store import Keys, damaged
from rowel.model.errors import Cause, Unavailable
from rowel.model.record import Record
from rowel.proto import etcd_pb2 as pb

PIECE_BYTES = 512 << 10
# A page of either kind is at most 8 MiB.
PIECES_PER_PAGE = 8
_INLINE_BYTES = 32 << 10
_PARCELS_PER_PAGE = 256


class Kind(StrEnum):
    LOG = "log"
    SNAPSHOT = "snapshot"
    ARCHIVE = "archive"


class Parcel(Record, frozen=True):
    """It covers the entries from `after` + 1 to `last`, and is written after its pieces."""

    after: int
    last: int
    epoch: int
    checksum: bytes
    inline: bytes = b""
    lot: str = ""  # keeps its pieces apart from those of a write that was cut short


class Parcels:
    def __init__(self, etcd: Etcd, keys: Keys, kind: Kind) -> None:
        self._etcd, self._keys, self._kind = etcd, keys, kind

    def storing(
        self, after: int, last: int, epoch: int, pieces: Iterable[bytes]
    ) -> Iterator[pb.Step]:
        rest, checksum, inline, lot = iter(pieces), hashlib.sha256(), b"", ""
        first = list(islice(rest, 2))
        if len(first) == 1 and len(first[0]) <= _INLINE_BYTES:
            checksum.update(inline := first[0])
        elif first:
            lot = secrets.token_hex(8)
            for index, piece in enumerate(chain(first, rest)):
                checksum.update(piece)
                yield put(self._keys.key("part", self._kind, last, lot, index), piece)
        parcel = Parcel(after, last, epoch, checksum.digest(), inline, lot)
        yield put(self._keys.key(self._kind, last), msgspec.msgpack.encode(parcel))

    def removing(self, first: int, end: int) -> Iterator[pb.Step]:
        """Those that end with an entry from `first` to before `end`, whole or not."""
        for folder in ((self._kind,), ("part", self._kind)):
            yield delete(self._keys.key(*folder, first), self._keys.key(*folder, end))

    def page(self, after: int) -> list[Parcel]:
        """The first few that reach beyond an entry."""
        start, end = self._keys.key(self._kind, after + 1), end_of(self._keys.folder(self._kind))
        try:
            pairs = self._etcd.page(start, end, _PARCELS_PER_PAGE)
            return [msgspec.msgpack.decode(pair.value, type=Parcel) for pair in pairs]
        except msgspec.DecodeError:
            raise damaged(f"its {self._kind} after entry {after}") from None

    def beyond(self, after: int) -> Iterator[Parcel]:
        while parcels := self.page(after):
            yield from parcels
            after = parcels[-1].last

    def last_numbers(self) -> list[int]:
        pairs = self._etcd.scan(self._keys.folder(self._kind), 10_000, keys_only=True)
        return [int(pair.key.rpartition(b"/")[2]) for pair in pairs]

    def pieces(self, parcel: Parcel) -> Iterator[bytes]:
        """Raises at the end if they are not what was stored."""
        stored: Iterable[bytes] = [parcel.inline] if parcel.inline else []
        if parcel.lot:
            folder = self._keys.folder("part", self._kind, parcel.last, parcel.lot)
            stored = (pair.value for pair in self._etcd.scan(folder, PIECES_PER_PAGE))
        checksum = hashlib.sha256()
        for piece in stored:
            checksum.update(piece)
            yield piece
        if checksum.digest() != parcel.checksum:
            if not self._etcd.get(self._keys.key(self._kind, parcel.last))[0].key:
                raise Unavailable("the log was trimmed while it was read", Cause.UNREACHABLE)
            raise damaged(f"its {self._kind} {parcel.last}")


def cut(data: bytes) -> Iterator[bytes]:
    return (data[at : at + PIECE_BYTES] for at in range(0, len(data) or 1, PIECE_BYTES))
