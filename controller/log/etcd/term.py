"""One controller's time in the lead: winning it, keeping it, and the fence on its writes."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

import msgspec

from rowel.controller.log.etcd.client import (
    Etcd,
    QuotaFull,
    changed_at,
    created_at,
    found,
    get,
    put,
)
from rowel.controller.log.etcd.store import Head, Keys, read_head
from rowel.model.errors import Cause, NotFound, RowelError, Unavailable
from rowel.proto import etcd_pb2 as pb

# etcd takes 1.5 MiB in a request, and 128 steps in a transaction.
_MAX_BYTES = 1 << 20
_MAX_STEPS = 100
_RENEWALS_PER_LEASE = 6
# etcd prolongs every lease by this much when it has elected a leader of its own.
_ELECTION_SECONDS = 1.0
_RESIGN_SECONDS = 1.0


class Term:
    """Safety rests on no clock: each write and each `confirm` asks etcd about the leader's key.
    The lease only decides how soon another controller may try.
    """

    def __init__(
        self,
        etcd: Etcd,
        keys: Keys,
        lease: pb.Lease,
        epoch: int,
        head: pb.Pair,
        healthy: Callable[[], bool],
    ) -> None:
        self.epoch, self.revision = epoch, head.mod_revision
        self.position = read_head(head).position
        self.ending = ""  # why it is over
        self._etcd, self._keys, self._lease, self._healthy = etcd, keys, lease, healthy
        self._writes, self._renewed = 0, time.monotonic()
        self._over = threading.Event()
        # A thread of its own, since neither a commit nor the event loop may hold it up.
        self._keeper = threading.Thread(target=self._keep, name="lease", daemon=True)
        self._keeper.start()

    @property
    def holds(self) -> bool:
        """As far as is known without asking."""
        return not self.ending and time.monotonic() < self._limit

    def confirm(self) -> None:
        """Returns only if this controller has led at some moment since the call."""
        try:
            outcome = self._etcd.transact((), [get(self._keys.leader)], abandon=self._over.is_set)
        except RowelError as error:
            raise self._end(error.detail) from None
        if found(outcome)[0].create_revision != self.epoch:
            raise self._end("its lease has run out")

    def write(
        self,
        steps: Iterable[pb.Step],
        position: int | None = None,
        conditions: Sequence[pb.Condition] = (),
    ) -> None:
        """Takes as many transactions as it needs, in order. The last moves the head to `position`.

        Whatever leaves a transaction in doubt ends the term: the next one reads what is there.
        """
        lots = _lots(steps)
        lot = next(lots)
        for following in lots:
            self._commit(lot, self.position, conditions)
            lot = following
        self._commit(lot, self.position if position is None else position, conditions)

    def resign(self) -> None:
        self._end("it has resigned")
        with suppress(RowelError):  # the lease then runs out by itself
            self._etcd.revoke(self._lease.id, _RESIGN_SECONDS)
        self._keeper.join()

    def _fence(self) -> list[pb.Condition]:
        """The second condition stops a copy of a write that arrives late, or twice."""
        keys = self._keys
        return [created_at(keys.leader, self.epoch), changed_at(keys.head, self.revision)]

    def _commit(
        self, steps: list[pb.Step], position: int, conditions: Sequence[pb.Condition]
    ) -> None:
        self._writes += 1
        key, head = self._keys.head, msgspec.json.encode(Head(position, self.epoch, self._writes))
        try:
            outcome = self._etcd.transact(
                [*self._fence(), *conditions],
                [*steps, put(key, head)],
                [get(key)],
                abandon=self._over.is_set,
            )
        except QuotaFull as error:
            stored = self._after_full_quota(error, head)
        except RowelError as error:
            raise self._end(error.detail) from None
        else:
            written = pb.Pair(value=head, mod_revision=outcome.header.revision)
            stored = written if outcome.succeeded else found(outcome)[0]
        if stored.value != head:  # if it is ours, an earlier try had committed unanswered
            raise self._end("another controller has taken over")
        self.revision, self.position = stored.mod_revision, position

    def _after_full_quota(self, refusal: QuotaFull, head: bytes) -> pb.Pair:
        """etcd commits the write that fills its quota, and refuses it all the same."""
        try:
            (stored,) = self._etcd.get(self._keys.head)
        except RowelError as error:
            raise self._end(error.detail) from None
        if stored.value == head:
            return stored
        raise self._end(refusal.detail) if refusal.in_doubt else refusal

    def _keep(self) -> None:
        while not self._over.wait(self._lease.seconds / _RENEWALS_PER_LEASE):
            began, limit = time.monotonic(), self._limit
            try:
                if began > limit or not self._healthy():
                    raise self._end("it has stalled")
                # A member that is cut off can go on renewing a lease that the others have ended.
                renewed = self._etcd.renew(self._lease.id, limit - time.monotonic())
                (held,) = self._etcd.get(self._keys.leader, patience=limit - time.monotonic())
                if not renewed or held.create_revision != self.epoch:
                    raise self._end("its lease has run out")
                self._renewed = began
            except RowelError as error:
                self._end(error.detail)

    @property
    def _limit(self) -> float:
        return self._renewed + self._lease.seconds + _ELECTION_SECONDS

    def _end(self, why: str) -> Unavailable:
        self.ending = self.ending or why
        self._over.set()
        return Unavailable(f"this controller leads no more: {self.ending}", Cause.UNREACHABLE)


def campaign(
    etcd: Etcd,
    keys: Keys,
    name: str,
    seconds: int,
    conditions: Sequence[pb.Condition] = (),
    healthy: Callable[[], bool] = lambda: True,
) -> Term | None:
    """Take the lead if nobody has it. It is kept until `resign`, or until `healthy` is false."""
    lease = etcd.grant(seconds)
    look = [get(keys.leader), get(keys.head)]
    try:
        outcome = etcd.transact(
            [created_at(keys.leader, 0), *conditions],
            [put(keys.leader, name.encode(), lease.id), *look],
            look,
            patience=seconds,
        )
    except NotFound:  # the lease has run out already
        return None
    leader, head = found(outcome)[-2:]
    if leader.lease != lease.id:
        return None
    return Term(etcd, keys, lease, leader.create_revision, head, healthy)


def _lots(steps: Iterable[pb.Step]) -> Iterator[list[pb.Step]]:
    lot: list[pb.Step] = []
    size = 0
    for step in steps:
        if len(lot) == _MAX_STEPS or size + step.ByteSize() > _MAX_BYTES:
            yield lot
            lot, size = [], 0
        lot.append(step)
        size += step.ByteSize()
    yield lot
