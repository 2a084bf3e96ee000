"""Where a cluster's keys are in etcd, and which generation of them is in force.

    /rowel/CLUSTER/current            the format, and the name of the generation in force
    /rowel/CLUSTER/data/GENERATION/
        leader                        who leads, on a lease; its creation revision is the epoch
        head                          the last write, and the number of the last entry
        log/N  snapshot/N  archive/N  a parcel each, which ends with entry N
        part/KIND/N/LOT/I             the pieces of a parcel that is too large for its own key
        blob/NAME/I

A restore fills a new generation, and then puts it in force in one step.
"""

import secrets
from collections.abc import Sequence
from urllib.parse import quote

import msgspec

from rowel.controller.log.etcd.client import Etcd, created_at, delete, end_of, found, get, put
from rowel.model.errors import FailedPrecondition, newer_format
from rowel.model.record import Record
from rowel.proto import etcd_pb2 as pb

FORMAT_VERSION = 1


class Head(Record, frozen=True):
    position: int = 0
    epoch: int = 0
    write: int = 0  # counts within the epoch, so that no two writes leave the same head


class _Current(Record, frozen=True):
    version: int
    generation: str = ""


class Keys(Record, frozen=True):
    root: bytes
    generation: str

    @property
    def prefix(self) -> bytes:
        return self.root + f"data/{self.generation}/".encode()

    @property
    def leader(self) -> bytes:
        return self.key("leader")

    @property
    def head(self) -> bytes:
        return self.key("head")

    def folder(self, *names: str | int) -> bytes:
        return self.key(*names) + b"/"

    def key(self, *names: str | int) -> bytes:
        """Numbers are padded, so that keys sort as they do."""
        words = (f"{name:020}" if isinstance(name, int) else name for name in names)
        return self.prefix + "/".join(words).encode()


class Store:
    def __init__(self, etcd: Etcd, cluster: str) -> None:
        self.etcd, self.cluster = etcd, cluster
        self._root = f"/rowel/{quote(cluster, safe='')}/".encode()
        self.current_key = self._root + b"current"

    def current(self, patience: float) -> Keys | None:
        (pair,) = self.etcd.get(self.current_key, patience=patience)
        return self.named_by(pair)

    def named_by(self, current: pb.Pair) -> Keys | None:
        if not current.key:
            return None
        try:
            named = msgspec.json.decode(current.value, type=_Current)
        except msgspec.DecodeError:
            raise FailedPrecondition(f"etcd's {current.key.decode()} is not Rowel's") from None
        if named.version > FORMAT_VERSION:
            raise newer_format("the log in etcd", named.version, FORMAT_VERSION)
        return Keys(self._root, named.generation)

    def new_generation(self) -> Keys:
        return Keys(self._root, secrets.token_hex(8))

    def found(self) -> Keys:
        """Begin an empty cluster, unless another controller just has."""
        keys, key = self.new_generation(), self.current_key
        outcome = self.etcd.transact([created_at(key, 0)], [self._naming(keys)], [get(key)])
        return self.named_by(found(outcome)[0]) or keys

    def enforcing(self, keys: Keys) -> Sequence[pb.Step]:
        """Every other generation goes, and with it the key by which its leader writes."""
        data = self._root + b"data/"
        others = delete(data, keys.prefix), delete(end_of(keys.prefix), end_of(data))
        return *others, self._naming(keys)

    def _naming(self, keys: Keys) -> pb.Step:
        return put(self.current_key, msgspec.json.encode(_Current(FORMAT_VERSION, keys.generation)))


def read_head(pair: pb.Pair) -> Head:
    try:
        return msgspec.json.decode(pair.value, type=Head) if pair.key else Head()
    except msgspec.DecodeError:
        raise damaged("its head") from None


def damaged(what: str) -> FailedPrecondition:
    return FailedPrecondition(f"the log in etcd is damaged at {what}; restore it from a backup")
