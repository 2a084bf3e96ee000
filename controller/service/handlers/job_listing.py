"""ListJobs: the controller filters and sorts, and sends only the columns that are asked for."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import Any, TypeVar

from rowel.controller.service.handlers.chunking import halved
from rowel.controller.service.handlers.job_columns import Batch, JobColumns, Row
from rowel.controller.service.handlers.queue_order import USUAL_ORDER, QueueOrder
from rowel.controller.state import selection
from rowel.controller.state.selection import Match
from rowel.controller.state.state import State
from rowel.model.arrays import TaskSet
from rowel.model.errors import Cause, InvalidArgument, NotFound
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_control import JobFilter
from rowel.model.limits import MAX_TASK_ROWS
from rowel.model.ordering import SortKey, sort_rows
from rowel.model.record import replace
from rowel.proto import job_pb2
from rowel.proto.wire import from_wire

CHUNK_ROWS = 2000
# Other calls get a turn after about this many values, and after this many jobs have been judged.
_CHUNK_CELLS = 12_000
_SLICE = 1000
_PLACE = ""  # the last key of every order

Item = TypeVar("Item")


async def chunks(
    state: State,
    queue: QueueOrder,
    columns: JobColumns,
    request: job_pb2.ListJobsRequest,
    user: User,
    now: int,
) -> AsyncIterator[job_pb2.JobColumns]:
    """There is always one chunk at least. The jobs are fixed before the first is made."""
    readers = {name: columns.batch_reader(name) for name in request.columns}
    order = [from_wire(key, SortKey) for key in request.order]
    wanted = from_wire(request.filter, JobFilter)
    if request.ids_must_exist:
        for job_id in wanted.ids:
            if job_id.id not in state.jobs and not state.has_array(job_id.id):
                raise NotFound(f"there is no job {job_id}", Cause.INVALID_JOB_ID)
    shown = (
        selection.predicate(state, wanted, now)
        if request.include_hidden
        else selection.visible(state, wanted, user, now)
    )
    size = min(CHUNK_ROWS, _CHUNK_CELLS // max(len(readers), 1))

    reshaped = request.row_per_task or request.row_per_partition or request.row_per_step
    if order == USUAL_ORDER and not (wanted.ids or reshaped):
        batches = _as_they_come(queue.candidates(wanted), shown, size)
    else:
        matches: Iterable[Match] = (
            list(selection.selected(state, wanted, now))
            if wanted.ids
            else map(Match, queue.candidates(wanted))
        )
        if request.row_per_task:
            _check_task_rows(matches := list(matches), shown)
        batches = _sorted(_rows(matches, shown, wanted, request), order, columns, size)
    async for batch in batches:
        for chunk, _ in halved(partial(batch.packed, readers), 0, len(batch.jobs)):
            yield chunk


def _check_task_rows(matches: list[Match], shown: Callable[[Job], bool]) -> None:
    """Each row is a record in memory until the listing has been sorted and sent."""
    shared = ((job, tasks) for job, tasks in matches if job.array and not job.array.single)
    if (
        sum(len(tasks) if tasks else job.size for job, tasks in shared if shown(job))
        > MAX_TASK_ROWS
    ):
        raise InvalidArgument(f"at most {MAX_TASK_ROWS} waiting tasks can have a row each")


async def _as_they_come(
    jobs: Iterator[Job], shown: Callable[[Job], bool], size: int
) -> AsyncIterator[Batch]:
    found: list[Job] = []
    async for some in _slices(jobs, size):
        found += filter(shown, some)
        if len(found) > size:
            yield Batch(found[:size])
            del found[:size]
    yield Batch(found)


async def _sorted(
    candidates: Iterator[Row | None], order: list[SortKey], columns: JobColumns, size: int
) -> AsyncIterator[Batch]:
    keys = {key.column: columns.sort_reader(key.column) for key in order}
    keys[_PLACE] = attrgetter("job.place")
    rows: list[Row] = []
    values: dict[str, list[Any]] = {name: [] for name in keys}
    async for some in _slices(candidates, _SLICE):
        rows += (found := list(filter(None, some)))
        for name, read in keys.items():
            values[name] += map(read, found)
    places = list(range(len(rows)))
    for key in reversed([*order, SortKey(_PLACE)]):
        sort_rows(places, [key], lambda name: values[name].__getitem__)
        await asyncio.sleep(0)
    for first in range(0, len(rows) or 1, size):
        chosen = [rows[place] for place in places[first : first + size]]
        yield Batch([row.job for row in chosen], [row.step for row in chosen])


async def _slices(items: Iterator[Item], size: int) -> AsyncIterator[list[Item]]:
    while some := list(islice(items, size)):
        yield some
        if len(some) == size:
            await asyncio.sleep(0)


def _rows(
    matches: Iterable[Match],
    shown: Callable[[Job], bool],
    wanted: JobFilter,
    request: job_pb2.ListJobsRequest,
) -> Iterator[Row | None]:
    """With a None for each job, so that a long search that finds nothing is cut into slices too."""
    for job, tasks in matches:
        yield None
        if not shown(job):
            continue
        if request.row_per_step:
            yield from _step_rows(job, wanted)
            continue
        for each in _by_task(job, tasks, request.row_per_task):
            if request.row_per_partition and each.pending:
                names = (p for p in each.partitions if p in (wanted.partitions or each.partitions))
                yield from (
                    Row(replace(each, spec=replace(each.spec, partitions=(p,)))) for p in names
                )
            else:
                yield Row(each)


def _by_task(job: Job, tasks: TaskSet | None, row_per_task: bool) -> Iterator[Job]:
    array = job.array
    if array is None or array.single or not (tasks or row_per_task):
        yield job
    elif row_per_task or len(tasks or ()) == 1:
        for task in tasks or array.tasks.as_squeue_expands():
            yield replace(job, array=replace(array, tasks=TaskSet.of([task]), single=True))
    else:
        yield replace(job, array=replace(array, tasks=tasks))


def _step_rows(job: Job, wanted: JobFilter) -> Iterator[Row]:
    own_ids = (job.id, job.array.id if job.array else 0)
    named = {job_id.step for job_id in wanted.ids if job_id.id in own_ids}
    for step in job.started.steps if job.active else ():
        if not named or named & {"", step.id}:
            yield Row(job, step)
