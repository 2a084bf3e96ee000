"""Watch: the stream behind `rowel wait` and `rowel watch`."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import partial

from rowel.controller.service.context import Context
from rowel.controller.service.handlers import views
from rowel.controller.service.handlers.chunking import halved
from rowel.controller.service.handlers.feed import Key
from rowel.controller.service.handlers.job_columns import Batch, JobColumns
from rowel.controller.state import selection
from rowel.model.errors import InvalidArgument
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_control import JobFilter
from rowel.model.record import replace
from rowel.proto import watch_pb2
from rowel.proto.wire import from_wire, to_wire

_CHUNK_ROWS = 250
_ROUND_SECONDS = 0.02


async def watch(
    context: Context, request: watch_pb2.WatchRequest, user: User
) -> AsyncIterator[watch_pb2.Changes]:
    if not request.seconds >= 0:
        raise InvalidArgument(f"{request.seconds} is not a number of seconds")
    watcher, allowance = _Watcher(context, request, user), context.allowances[user.uid]
    end = time.monotonic() + request.seconds if request.HasField("seconds") else None
    ids = () if request.with_cluster else (each.id for each in watcher.wanted.ids)
    with context.feed.following(ids) as changed:
        while True:
            changed.clear()
            messages = watcher.next_round()
            while True:
                async with allowance.watching():
                    message = next(messages, None)
                if message:
                    yield message
                if not message or message.last:
                    break
            await asyncio.sleep(_ROUND_SECONDS)
            if end is not None and time.monotonic() >= end:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(end and end - time.monotonic()):
                    await changed.wait()


class _Watcher:
    def __init__(self, context: Context, request: watch_pb2.WatchRequest, user: User) -> None:
        self.wanted = from_wire(request.filter, JobFilter)
        self._context, self._request, self._user = context, request, user
        self._position: int | None = None
        self._shown: set[int] = set()
        self._reservations: object = None

    def next_round(self) -> Iterator[watch_pb2.Changes]:
        """Its records are fixed before the first message is made."""
        context, now = self._context, self._context.clock()
        changed = None if self._position is None else context.feed.since(self._position)
        self._position = context.feed.position
        jobs = sorted(self._jobs(changed, now), key=lambda job: job.place)
        present = {job.id for job in jobs}
        gone = set() if changed is None else (self._shown & changed) - present
        self._shown = present if changed is None else (self._shown - gone) | present
        rest = self._cluster(changed, now) if self._request.with_cluster else watch_pb2.Changes()
        rest.gone_jobs.extend(sorted(gone))
        if changed is not None and not jobs and not rest.ListFields():
            return

        columns = JobColumns(context.state, context.scheduling, now)
        readers = {name: columns.batch_reader(name) for name in self._request.columns}
        pack = partial(Batch(jobs).packed, readers)
        for first in range(0, len(jobs) or 1, _CHUNK_ROWS):
            for chunk, rows in halved(pack, first, min(first + _CHUNK_ROWS, len(jobs))):
                message = rest if rows.stop == len(jobs) else watch_pb2.Changes()
                message.afresh, message.last = changed is None and not rows.start, message is rest
                message.jobs.CopyFrom(chunk)
                yield message

    def _jobs(self, changed: set[Key] | None, now: int) -> Iterator[Job]:
        state, wanted = self._context.state, self.wanted
        if wanted.ids:
            for job, tasks in selection.selected(state, wanted, now):
                if changed is None or job.id in changed:
                    array = job.array and replace(job.array, tasks=tasks or job.array.tasks)
                    yield replace(job, array=array)
            return
        shown = selection.visible(state, wanted, self._user, now)
        ids = state.jobs if changed is None else (key for key in changed if isinstance(key, int))
        yield from filter(shown, filter(None, map(state.jobs.get, ids)))

    def _cluster(self, changed: set[Key] | None, now: int) -> watch_pb2.Changes:
        state = self._context.state
        names = state.nodes if changed is None else (k for k in changed if isinstance(k, str))
        fields: dict[str, object] = {"nodes": list(filter(None, map(state.nodes.get, names)))}
        # A reservation begins without an entry, but never without a pass that wakes us.
        reservations = [(each, each.is_active(now)) for each in state.reservations.values()]
        if reservations != self._reservations:
            self._reservations = reservations
            listed = [views.reservation_view(state, each, now) for each, _ in reservations]
            fields["reservations"] = {"reservations": listed}
        return to_wire(watch_pb2.Changes, None, **fields)
