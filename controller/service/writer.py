"""The one point at which changes are serialized, made durable and then shown."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from rowel.controller.accounting.ledger import Ledger
from rowel.controller.log.base import Log
from rowel.controller.state.entry import Entry, decode, encode
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Operation, decide
from rowel.model.errors import RowelError
from rowel.model.job_control import Receipt
from rowel.model.record import replace

logger = logging.getLogger(__name__)

# The log is compacted once it outweighs the last snapshot, so replay never takes much longer
# than loading that does, and the cost of snapshots stays a fixed share of all writing.
COMPACT_AFTER_BYTES = 8 << 20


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
        ledger: Ledger,
        clock: Callable[[], int],
        compact_after: int = COMPACT_AFTER_BYTES,
    ) -> None:
        self.state, self.ledger = State(), ledger
        self.listeners: list[Callable[[Entry], None]] = []
        self._log, self._clock, self._compact_after = log, clock, compact_after
        self._snapshot_bytes = self._log_bytes = 0
        for data in log.read():
            entry = decode(data)
            self._apply(replace(entry, number=entry.number or self.state.position + 1))
            if entry.action == "snapshot":
                self._snapshot_bytes = len(data)
            else:
                self._log_bytes += len(data)
        self._working = self.state.copy()
        self._proposals: asyncio.Queue[_Proposal] = asyncio.Queue()
        self._commit_thread = ThreadPoolExecutor(1, "commit")

    async def execute(
        self, operation: Operation, blobs: Mapping[str, bytes] | None = None
    ) -> Receipt:
        answer: asyncio.Future[Receipt] = asyncio.Future()
        self._proposals.put_nowait(_Proposal(operation, blobs or {}, answer))
        return await asyncio.shield(answer)

    async def blob(self, name: str) -> bytes:
        return await asyncio.wrap_future(self._commit_thread.submit(self._log.blob, name))

    async def run(self) -> None:
        try:
            while True:
                batch = [await self._proposals.get()]
                batch += (self._proposals.get_nowait() for _ in range(self._proposals.qsize()))
                await self._commit(batch)
                if self._log_bytes > max(self._compact_after, self._snapshot_bytes):
                    await self._compact()
        finally:
            self._commit_thread.shutdown()
            self._log.close()
            self.ledger.close()

    async def _commit(self, batch: list[_Proposal]) -> None:
        outcomes: list[Receipt | Exception] = []
        entries: list[Entry] = []
        blobs: dict[str, bytes] = {}
        for proposal in batch:
            try:
                receipt, entry = decide(self._working, proposal.operation, self._clock())
            except Exception as error:
                outcomes.append(error)
                continue
            outcomes.append(receipt)
            if entry:
                entries.append(entry)
                blobs |= proposal.blobs
        try:
            await self._append(entries, blobs)
        except RowelError as error:
            # Even the refusals may rest on changes that were never made.
            logger.error("%s", error.detail)
            outcomes, self._working = [error] * len(batch), self.state.copy()
        for proposal, outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Exception):
                proposal.answer.set_exception(outcome)
            else:
                proposal.answer.set_result(outcome)

    async def _append(self, entries: list[Entry], blobs: dict[str, bytes]) -> None:
        if not entries:
            return
        bodies = [encode(entry) for entry in entries]
        await asyncio.wrap_future(self._commit_thread.submit(self._log.append, bodies, blobs))
        self._log_bytes += sum(map(len, bodies)) + sum(map(len, blobs.values()))
        for entry in entries:
            self._apply(entry)

    def _apply(self, entry: Entry) -> None:
        self.ledger.note(entry, self.state)
        self.state.apply(entry)
        for listener in self.listeners:
            listener(entry)

    async def _compact(self) -> None:
        whole = self.state.as_entry()

        def compact() -> int:
            steps = (step for job in whole.jobs if job.run for step in job.run.steps)
            in_use = {name for job in whole.jobs for name in (job.script, job.payload)}
            snapshot = encode(whole)
            self.ledger.sync()  # the entries from which it could be rebuilt are about to go
            self._log.compact(snapshot, in_use | {step.payload for step in steps})
            return len(snapshot)

        try:
            self._snapshot_bytes = await asyncio.wrap_future(self._commit_thread.submit(compact))
        except RowelError as error:
            logger.error("no snapshot was taken: %s", error.detail)
        self._log_bytes = 0
