"""The one point at which changes are serialized, made durable and then shown."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from rowel.controller.log.base import History, Log
from rowel.controller.service.pace import STRETCH_SECONDS, rest_after
from rowel.controller.service.storage.replica import Replica, blobs_named
from rowel.controller.state.entry import Entry, encode
from rowel.controller.state.transaction import Operation, decide
from rowel.model.errors import Cause, RowelError, Unavailable
from rowel.model.job_control import Receipt

logger = logging.getLogger(__name__)

# The log is compacted once it outweighs the last snapshot, so replay never takes much longer
# than loading that does, and the cost of snapshots stays a fixed share of all writing.
COMPACT_AFTER_BYTES = 8 << 20

Result = TypeVar("Result")


class _Proposal(NamedTuple):
    operation: Operation
    blobs: Mapping[str, bytes]
    answer: asyncio.Future[Receipt]


class Writer:
    """Operations are decided against a working state, and those that wait meanwhile share one
    commit. `state`, which readers see, changes only by applying entries that are on disk.
    """

    def __init__(
        self,
        log: Log,
        replica: Replica,
        clock: Callable[[], int],
        compact_after: int = COMPACT_AFTER_BYTES,
    ) -> None:
        self.state, self.ledger = replica.state, replica.ledger
        self.listeners: list[Callable[[Entry], None]] = []
        self.on_commit: Callable[[float], None] = lambda seconds: None
        # Whoever holds this sees the state and the ledger stand at one entry.
        self.turn = asyncio.Lock()
        self._log, self._replica = log, replica
        self._clock, self._compact_after = clock, compact_after
        self._working = self.state.copy()
        self._lines: dict[int | None, deque[_Proposal]] = {}  # by uid, in the order of their turns
        self._proposed, self._closed = asyncio.Event(), False
        self._complaint = ""
        self._kept_blobs: list[set[str]] = []
        self._commit_thread = ThreadPoolExecutor(1, "commit")

    async def execute(
        self, operation: Operation, blobs: Mapping[str, bytes] | None = None
    ) -> Receipt:
        self.check_open()
        answer: asyncio.Future[Receipt] = asyncio.Future()
        uid = operation.user.uid if operation.user else None
        self._lines.setdefault(uid, deque()).append(_Proposal(operation, blobs or {}, answer))
        self._proposed.set()
        return await answer

    async def blob(self, name: str) -> bytes:
        self.check_open()
        return await self._in_commit_thread(lambda: self._log.blob(name))

    @contextmanager
    def keeping(self, blobs: set[str]) -> Iterator[None]:
        """No snapshot drops these meanwhile, though their jobs be purged."""
        self._kept_blobs.append(blobs)
        try:
            yield
        finally:
            self._kept_blobs.remove(blobs)

    def check_open(self) -> None:
        if self._closed:
            raise Unavailable("the controller is stopping", Cause.UNREACHABLE)

    def close(self) -> None:
        """Take no more. `run` returns once all that was proposed before has its answer."""
        self._closed = True
        self._proposed.set()

    async def run(self) -> None:
        replica = self._replica
        try:
            while self._lines or not self._closed:
                if not self._lines:
                    await self._proposed.wait()
                async with self.turn:
                    self._proposed.clear()
                    await self._commit()
                    due = replica.log_bytes > max(self._compact_after, replica.snapshot_bytes)
                    if due and not self._closed:
                        await self._compact()
        finally:
            self._commit_thread.shutdown()

    async def _in_commit_thread(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._commit_thread.submit(work))

    def _next_proposal(self) -> _Proposal:
        line = self._lines.pop(uid := next(iter(self._lines)))
        if len(line) > 1:
            self._lines[uid] = line
        return line.popleft()

    async def _commit(self) -> None:
        """As many proposals as one stretch can decide. If more are waiting, a rest follows."""
        batch: list[_Proposal] = []
        outcomes: list[Receipt | Exception] = []
        entries: list[Entry] = []
        blobs: dict[str, bytes] = {}
        began = time.monotonic()
        while self._lines and not (batch and time.monotonic() - began > STRETCH_SECONDS):
            if (proposal := self._next_proposal()).answer.cancelled():  # its caller has gone
                continue
            batch.append(proposal)
            try:
                receipt, entry = decide(self._working, proposal.operation, self._clock())
            except Exception as error:
                outcomes.append(error)
                continue
            outcomes.append(receipt)
            if entry:
                entries.append(entry)
                blobs |= proposal.blobs
        rest = rest_after(time.monotonic() - began) if self._lines else 0
        try:
            await self._append(entries, blobs)
        except RowelError as error:
            # Even the refusals may rest on changes that were never made.
            if error.detail != self._complaint:
                logger.error("%s", error.detail)
            self._complaint = error.detail
            outcomes, self._working = [error] * len(batch), self.state.copy()
        for proposal, outcome in zip(batch, outcomes, strict=True):
            if proposal.answer.cancelled():  # it was made all the same
                continue
            if isinstance(outcome, Exception):
                proposal.answer.set_exception(outcome)
            else:
                proposal.answer.set_result(outcome)
        if rest:
            await asyncio.sleep(rest)

    async def _append(self, entries: list[Entry], blobs: dict[str, bytes]) -> None:
        if not entries:
            return
        began, bodies = time.monotonic(), [encode(entry) for entry in entries]
        await self._in_commit_thread(lambda: self._log.append(bodies, blobs))
        self.on_commit(time.monotonic() - began)
        if self._complaint:
            logger.info("changes are written again")
            self._complaint = ""
        self._replica.log_bytes += sum(map(len, bodies)) + sum(map(len, blobs.values()))
        for entry in entries:
            self._replica.apply(entry)
            for listener in self.listeners:
                listener(entry)

    async def _compact(self) -> None:
        whole, kept = self.state.as_entry(), tuple(self._kept_blobs)

        def compact() -> int:
            snapshot, in_use = encode(whole), blobs_named(whole).union(*kept)
            self.ledger.sync()  # the entries from which it could be rebuilt are about to go
            self._log.compact(snapshot, in_use, History(whole.number, self.ledger.export))
            return len(snapshot)

        logger.info("taking a snapshot at entry %d", whole.number)
        try:
            self._replica.snapshot_bytes = await self._in_commit_thread(compact)
            logger.info("the snapshot is taken, of %d bytes", self._replica.snapshot_bytes)
        except RowelError as error:
            logger.error("no snapshot was taken: %s", error.detail)
        self._replica.log_bytes = 0
