"""The operation log on etcd. Every controller reads it, and the one that has a term writes."""

import logging
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import msgspec

from rowel.controller.log.base import NO_HISTORY, History, missing_blob
from rowel.controller.log.etcd.client import Etcd, delete, end_of, put
from rowel.controller.log.etcd.parcels import PIECES_PER_PAGE, Kind, Parcel, Parcels, cut
from rowel.controller.log.etcd.store import Keys, damaged, read_head
from rowel.controller.log.etcd.term import Term
from rowel.model.errors import FailedPrecondition
from rowel.proto import etcd_pb2 as pb

logger = logging.getLogger(__name__)

_NO_END = 10**20 - 1
_PAGE_BYTES = 8 << 20


class Stretch(NamedTuple):
    """What takes a reader on to entry `last`: a snapshot, or else entries."""

    last: int
    entries: Sequence[bytes] = ()
    snapshot: bytes | None = None


class EtcdReader:
    def __init__(self, etcd: Etcd, keys: Keys) -> None:
        self._etcd, self._keys = etcd, keys
        self._batches = Parcels(etcd, keys, Kind.LOG)
        self._snapshots = Parcels(etcd, keys, Kind.SNAPSHOT)
        self._archive = Parcels(etcd, keys, Kind.ARCHIVE)

    def read(self) -> Iterator[bytes]:
        position, end = 0, read_head(self._etcd.get(self._keys.head)[0]).position
        while position < end:
            position, entries, snapshot = self.after(position)
            yield from entries if snapshot is None else [snapshot]

    def after(self, position: int) -> Stretch:
        """For a position short of the head's. Reads are polled: a watch can stall unnoticed."""
        if position == 0 and (stretch := self._snapshot_beyond(position)):
            return stretch
        last, size, entries = position, 0, []
        for batch in self._batches.page(position):
            if batch.after != last or size > _PAGE_BYTES:
                break
            body = _unpacked(self._batches, batch)
            entries += msgspec.msgpack.decode(body, type=list[bytes])
            last, size = batch.last, size + len(body)
        if stretch := Stretch(last, entries) if entries else self._snapshot_beyond(position):
            return stretch
        raise damaged(f"entry {position + 1}")

    def history(self, after: int, last: int) -> Iterator[bytes]:
        """The archive's pieces that take a ledger on to a snapshot."""
        for parcel in self._archive.beyond(after):
            if parcel.after > after or after >= last:
                break
            yield from self._archive.pieces(parcel)
            after = parcel.last
        if after < last:
            raise damaged(f"its archive after entry {after}")

    def blob(self, name: str) -> bytes:
        pairs = list(self._etcd.scan(self._keys.folder("blob", name), PIECES_PER_PAGE))
        if not pairs:
            raise missing_blob()
        return b"".join(pair.value for pair in pairs)

    def _snapshot_beyond(self, position: int) -> Stretch | None:
        for parcel in reversed(self._snapshots.page(position)):
            try:
                return Stretch(parcel.last, snapshot=_unpacked(self._snapshots, parcel))
            except FailedPrecondition as error:
                logger.error("%s; an older snapshot is tried", error.detail)
        return None


class EtcdLog(EtcdReader):
    def __init__(self, etcd: Etcd, keys: Keys, term: Term) -> None:
        super().__init__(etcd, keys)
        self._term = term
        # Most jobs of a user share one environment, which is sent once.
        self._stored_blobs: set[str] = set()

    def append(self, entries: Sequence[bytes], blobs: Mapping[str, bytes]) -> None:
        term, last = self._term, self._term.position + len(entries)
        steps = self._storing(blobs)
        if entries:
            pieces = _packed(msgspec.msgpack.encode(entries))
            steps = chain(steps, self._batches.storing(term.position, last, term.epoch, pieces))
        term.write(steps, last)
        self._stored_blobs.update(blobs)

    def compact(
        self, snapshot: bytes, blobs_in_use: set[str], history: History = NO_HISTORY
    ) -> None:
        term = self._term
        # A restored log has no entries, and begins where its history ends.
        last = max(term.position, history.position)
        if (archived := max(self._archive.last_numbers(), default=0)) < last:
            term.write(self._archive.removing(archived + 1, _NO_END))
            term.write(self._archive.storing(archived, last, term.epoch, history.export(archived)))
        # The snapshot before stays, and the entries since, in case this one is ever damaged.
        older = max((each for each in self._snapshots.last_numbers() if each < last), default=0)
        term.write(self._snapshots.storing(0, last, term.epoch, _packed(snapshot)), last)
        self._stored_blobs &= blobs_in_use
        term.write(
            chain(
                self._snapshots.removing(0, older),
                self._batches.removing(0, older + 1),
                self._removing_blobs(blobs_in_use),
            )
        )
        with suppress(FailedPrecondition):  # it has been compacted that far already
            self._etcd.compact(term.revision)

    def close(self) -> None:
        self._term.resign()

    def _storing(self, blobs: Mapping[str, bytes]) -> Iterator[pb.Step]:
        for name in blobs.keys() - self._stored_blobs:
            for index, piece in enumerate(cut(blobs[name])):
                yield put(self._keys.key("blob", name, index), piece)

    def _removing_blobs(self, in_use: set[str]) -> Iterator[pb.Step]:
        """One step takes a whole run of neighbours."""
        folder, start = self._keys.folder("blob"), None
        for pair in self._etcd.scan(folder, 10_000, keys_only=True):
            if pair.key.removeprefix(folder).partition(b"/")[0].decode() not in in_use:
                start = start or pair.key
            elif start:
                yield delete(start, pair.key)
                start = None
        if start:
            yield delete(start, end_of(folder))


def _packed(data: bytes) -> Iterator[bytes]:
    return cut(zlib.compress(data, 1))


def _unpacked(parcels: Parcels, parcel: Parcel) -> bytes:
    return zlib.decompress(b"".join(parcels.pieces(parcel)))
