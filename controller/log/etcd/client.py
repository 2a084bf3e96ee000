"""Calls to etcd, with short deadlines, at whichever member answers."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from rowel.model.conf.settings import Settings
from rowel.model.errors import Cause, FailedPrecondition, NotFound, ResourceExhausted, Unavailable
from rowel.model.limits import MAX_MESSAGE_BYTES
from rowel.proto import etcd_pb2 as pb

PATIENCE = 10.0
# A paused or cut-off member says nothing, so only a deadline finds it. The deadline doubles
# after each round of the members, in case it is the request that is slow.
_FIRST_DEADLINE = 0.5
# Sending much again too soon would only slow a busy etcd down.
_FIRST_BULK_DEADLINE = 2.0
_BULK_BYTES = 64 << 10
_RETRY_PAUSE = 0.05
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
]
# A member that has no leader then refuses at once.
_METADATA = (("hasleader", "true"),)
_REFUSALS = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.OUT_OF_RANGE,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.UNIMPLEMENTED,
)
# etcd gives a full quota and a busy member the same code.
_NO_SPACE = "database space exceeded"

Answer = TypeVar("Answer", bound=Message)


class QuotaFull(ResourceExhausted):
    def __init__(self, *, in_doubt: bool) -> None:
        super().__init__("etcd's quota is full: compact it, defragment it and disarm its alarm")
        self.in_doubt = in_doubt  # an earlier try got no answer, and may yet take effect


class Etcd:
    """Any thread may call. A call is sent again until it is answered, so it may arrive twice."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._switching = settings, threading.Lock()
        self._turn, self._closed = 0, False
        self._channel = self._open()

    def transact(
        self,
        conditions: Sequence[pb.Condition],
        then: Sequence[pb.Step],
        otherwise: Sequence[pb.Step] = (),
        *,
        patience: float = PATIENCE,
        abandon: Callable[[], bool] = lambda: False,
    ) -> pb.Outcome:
        request = pb.Transaction(conditions=conditions, then=then, otherwise=otherwise)
        return self._call("KV/Txn", request, pb.Outcome, patience, abandon)

    def get(self, *keys: bytes, patience: float = PATIENCE) -> list[pb.Pair]:
        """All as of one moment, which is never a stale one. An absent key's pair is empty."""
        return found(self.transact((), [get(key) for key in keys], patience=patience))

    def page(
        self, start: bytes, end: bytes, limit: int, *, keys_only: bool = False
    ) -> Sequence[pb.Pair]:
        request = pb.Range(key=start, end=end, limit=limit, keys_only=keys_only)
        return self._call("KV/Range", request, pb.Pairs, PATIENCE).pairs

    def scan(self, prefix: bytes, limit: int, *, keys_only: bool = False) -> Iterator[pb.Pair]:
        start = prefix
        while True:
            pairs = self.page(start, end_of(prefix), limit, keys_only=keys_only)
            yield from pairs
            if len(pairs) < limit:
                return
            start = pairs[-1].key + b"\0"

    def compact(self, revision: int) -> None:
        self._call("KV/Compact", pb.Compaction(revision=revision), pb.Done, PATIENCE)

    def grant(self, seconds: int) -> pb.Lease:
        return self._call("Lease/LeaseGrant", pb.LeaseWanted(seconds=seconds), pb.Lease, PATIENCE)

    def renew(self, lease: int, patience: float) -> bool:
        request = pb.LeaseId(id=lease)
        return self._call("Lease/LeaseKeepAlive", request, pb.Lease, patience).seconds > 0

    def revoke(self, lease: int, patience: float) -> None:
        self._call("Lease/LeaseRevoke", pb.LeaseId(id=lease), pb.Done, patience)

    def close(self) -> None:
        """Calls in other threads end too."""
        with self._switching:
            self._closed = True
        self._channel.close()

    @property
    def _endpoint(self) -> str:
        return self._settings.etcd[self._turn % len(self._settings.etcd)]

    def _call(
        self,
        method: str,
        request: Message,
        answer: type[Answer],
        patience: float,
        abandon: Callable[[], bool] = lambda: False,
    ) -> Answer:
        data, limit, tries = request.SerializeToString(), time.monotonic() + patience, 0
        bulky = answer is pb.Pairs or len(data) > _BULK_BYTES
        first = _FIRST_BULK_DEADLINE if bulky else _FIRST_DEADLINE
        seconds, timeouts, trouble = first, 0, "no answer"
        while (left := limit - time.monotonic()) > 0 and not (self._closed or abandon()):
            channel, endpoint = self._channel, self._endpoint
            try:
                return answer.FromString(_send(channel, method, data, min(seconds, left)))
            except ValueError:
                pass  # another thread has closed the channel
            except grpc.RpcError as error:
                trouble = f"{endpoint}: {error.details()}"
                if _NO_SPACE in trouble:
                    raise QuotaFull(in_doubt=tries > 0) from None
                if error.code() is grpc.StatusCode.NOT_FOUND:
                    raise NotFound(trouble) from None
                if error.code() in _REFUSALS:
                    raise FailedPrecondition(f"etcd refuses at {trouble}") from None
                if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                    timeouts += 1
                    seconds = first * 2 ** (timeouts // len(self._settings.etcd))
            tries += 1
            self._leave(channel)
            time.sleep(_RETRY_PAUSE)
        raise Unavailable(f"etcd cannot be reached ({trouble})", Cause.UNREACHABLE)

    def _leave(self, failed: grpc.Channel) -> None:
        """A new connection waits out no back-off, and has the certificates of today."""
        with self._switching:
            if self._channel is not failed or self._closed:
                return
            self._turn += 1
            self._channel = self._open()
        failed.close()

    def _open(self) -> grpc.Channel:
        scheme, _, address = self._endpoint.partition("://")
        if scheme == "http":
            return grpc.insecure_channel(f"dns:///{address}", _OPTIONS)
        settings = self._settings
        files = map(_read, (settings.etcd_ca, settings.etcd_key, settings.etcd_cert))
        return grpc.secure_channel(
            f"dns:///{address}", grpc.ssl_channel_credentials(*files), _OPTIONS
        )


def get(key: bytes) -> pb.Step:
    return pb.Step(range=pb.Range(key=key))


def put(key: bytes, value: bytes, lease: int = 0) -> pb.Step:
    return pb.Step(put=pb.Put(key=key, value=value, lease=lease))


def delete(start: bytes, end: bytes) -> pb.Step:
    return pb.Step(delete=pb.Delete(key=start, end=end))


def created_at(key: bytes, revision: int) -> pb.Condition:
    return pb.Condition(target=pb.Condition.CREATE, key=key, create_revision=revision)


def changed_at(key: bytes, revision: int) -> pb.Condition:
    return pb.Condition(target=pb.Condition.MOD, key=key, mod_revision=revision)


def found(outcome: pb.Outcome) -> list[pb.Pair]:
    """What each `get` of a transaction has found."""
    return [next(iter(result.range.pairs), pb.Pair()) for result in outcome.results]


def end_of(prefix: bytes) -> bytes:
    return prefix[:-1] + bytes([prefix[-1] + 1])


def _send(channel: grpc.Channel, method: str, data: bytes, seconds: float) -> bytes:
    path = f"/etcdserverpb.{method}"
    # Renewing is a stream in both directions, which on the wire may be one message each way.
    stub: Any = channel.unary_unary(path)
    return bytes(stub(data, timeout=seconds, metadata=_METADATA))


def _read(path: str) -> bytes | None:
    try:
        return Path(path).read_bytes() if path else None
    except OSError as error:
        raise FailedPrecondition(f"cannot read {path}: {error.strerror}") from None
