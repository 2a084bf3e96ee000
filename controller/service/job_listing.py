"""ListJobs: the controller filters and sorts, and sends only the columns that are asked for."""

from collections.abc import Iterator

from rowel.controller.service import views
from rowel.controller.service.job_columns import JobColumns, Row
from rowel.controller.state import selection
from rowel.controller.state.state import State
from rowel.model.arrays import TaskSet
from rowel.model.errors import Cause, NotFound
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_control import JobFilter
from rowel.model.ordering import SortKey, sort_rows
from rowel.model.record import replace
from rowel.proto import job_pb2
from rowel.proto.wire import from_wire

CHUNK_ROWS = 2000
_CHUNK_BYTES = 3 << 20  # under gRPC's default limit, whatever the client


def chunks(
    state: State, columns: JobColumns, request: job_pb2.ListJobsRequest, user: User, now: int
) -> Iterator[job_pb2.JobColumns]:
    """There is always one chunk at least. The rows are fixed before the first is made."""
    readers = {name: columns.reader(name) for name in request.columns}
    rows = sorted(_rows(state, request, user, now), key=lambda row: row.job.place)
    sort_rows(rows, [from_wire(key, SortKey) for key in request.order], columns.sort_reader)

    def packed(some: list[Row]) -> Iterator[job_pb2.JobColumns]:
        chunk = job_pb2.JobColumns(rows=len(some))
        for name, read in readers.items():
            getattr(chunk, name).extend(map(read, some))
        if len(some) > 1 and chunk.ByteSize() > _CHUNK_BYTES:
            yield from packed(some[: len(some) // 2])
            yield from packed(some[len(some) // 2 :])
        else:
            yield chunk

    for first in range(0, len(rows) or 1, CHUNK_ROWS):
        yield from packed(rows[first : first + CHUNK_ROWS])


def _rows(state: State, request: job_pb2.ListJobsRequest, user: User, now: int) -> Iterator[Row]:
    wanted = from_wire(request.filter, JobFilter)
    if request.ids_must_exist:
        for job_id in wanted.ids:
            if not selection.named(state, replace(job_id, tasks="")):
                raise NotFound(f"there is no job {job_id}", Cause.INVALID_JOB_ID)
    hidden = {p.name for p in state.partitions.values() if not views.is_visible(state, p, user)}
    for job, tasks in selection.selected(state, wanted, now):
        if hidden and not request.include_hidden and hidden.issuperset(job.partitions):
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
        for task in tasks or array.tasks:
            yield replace(job, array=replace(array, tasks=TaskSet.of([task]), single=True))
    else:
        yield replace(job, array=replace(array, tasks=tasks))


def _step_rows(job: Job, wanted: JobFilter) -> Iterator[Row]:
    own_ids = (job.id, job.array.id if job.array else 0)
    named = {job_id.step for job_id in wanted.ids if job_id.id in own_ids}
    for step in job.started.steps if job.active else ():
        if not named or named & {"", step.id}:
            yield Row(job, step)
