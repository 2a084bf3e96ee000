"""Following the cluster. The controller pushes its changes, so nothing here polls."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace

from rowel.client import records
from rowel.client.client import Client
from rowel.client.records import Job
from rowel.model.accounting import JobSearch
from rowel.model.arrays import TaskSet
from rowel.model.errors import Cause, InvalidArgument, NotFound, Unavailable
from rowel.model.job import UNFINISHED_STATES
from rowel.model.job_control import JobFilter
from rowel.model.job_ids import JobId, tasks_named
from rowel.model.limits import UNLIMITED
from rowel.model.node import Node
from rowel.model.reservation import ReservationView
from rowel.proto.wire import from_wire

_RETRY_SECONDS = 0.5


@dataclass
class Round:
    """The present state of all that has changed, or with `afresh` of everything."""

    afresh: bool = False
    jobs: list[Job] = field(default_factory=list)
    gone_jobs: list[int] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    reservations: list[ReservationView] | None = None


def rounds(
    client: Client,
    wanted: JobFilter,
    *,
    with_cluster: bool = False,
    seconds: float | None = None,
    on_outage: Callable[[], None] = lambda: None,
) -> Iterator[Round]:
    """For so many seconds, or for ever. Once it has begun, it outlasts any outage."""
    end = None if seconds is None else time.monotonic() + seconds
    begun = connected = False
    while True:
        left = None if end is None else max(end - time.monotonic(), 0)
        try:
            for each in _rounds(client, wanted, with_cluster, left):
                begun = connected = True
                yield each
        except Unavailable:
            if not begun:
                raise
            if connected:
                connected = False
                on_outage()
            time.sleep(_RETRY_SECONDS)
        if end is not None and time.monotonic() >= end:
            return


def _rounds(
    client: Client, wanted: JobFilter, with_cluster: bool, seconds: float | None
) -> Iterator[Round]:
    current = Round()
    for message in client.stream(
        "Watch",
        filter=wanted,
        columns=records.JOB_COLUMNS,
        with_cluster=with_cluster,
        seconds=seconds,
    ):
        current.afresh |= message.afresh
        current.jobs += records.jobs_of(message.jobs)
        current.gone_jobs += message.gone_jobs
        current.nodes += (from_wire(each, Node) for each in message.nodes)
        if message.HasField("reservations"):
            listed = message.reservations.reservations
            current.reservations = [from_wire(each, ReservationView) for each in listed]
        if message.last:
            yield current
            current = Round()


class Progress:
    """How far some jobs have come. Those that have been purged are found in accounting."""

    def __init__(self, client: Client, ids: Sequence[JobId]) -> None:
        if not ids:
            raise InvalidArgument("no job is named")
        check_whole_jobs(ids)
        # How many jobs are in each state. Each task of an array counts.
        self.states: Counter[str] = Counter()
        self._client, self._ids = client, tuple(ids)
        self._jobs: dict[int, Job] = {}
        self._expected = 0

    @property
    def finished(self) -> bool:
        return not any(self.states[state] for state in UNFINISHED_STATES)

    @property
    def jobs(self) -> list[Job]:
        return sorted(
            self._jobs.values(), key=lambda job: (job.array_id or job.id, tasks_of(job).spans)
        )

    def unfinished(self) -> Iterator[Job]:
        return (job for job in self._jobs.values() if not job.finished)

    def follow(
        self, seconds: float | None = None, on_outage: Callable[[], None] = lambda: None
    ) -> Iterator[None]:
        """Yields after each change, until all have finished or the time is up."""
        wanted = JobFilter(self._ids)
        for each in rounds(self._client, wanted, seconds=seconds, on_outage=on_outage):
            self._take(each)
            yield
            if self.finished:
                return

    def _take(self, news: Round) -> None:
        gone = [job.id for job in self.unfinished()] if news.afresh else news.gone_jobs
        for job_id in gone:
            if job_id in self._jobs and not self._jobs[job_id].finished:
                self._forget(job_id)
        for job in news.jobs:
            self._put(job)
        if not self._expected or self.states.total() < self._expected:
            self._recall_purged()
        if not self._expected:
            self._expected = self.states.total()
            self._check_all_exist()
        elif self.states.total() < self._expected:
            raise NotFound("a job was purged before its end was seen", Cause.INVALID_JOB_ID)

    def _recall_purged(self) -> None:
        """Accounting may be ahead of the stream, and know a task that still counts as waiting."""
        shared = (job for job in self.unfinished() if job.count > 1)
        waiting = [(job.array_id, tasks_of(job)) for job in shared]
        for job in _from_accounting(self._client, self._ids):
            own = tasks_of(job)
            counted = any(array == job.array_id and own.common(tasks) for array, tasks in waiting)
            if not counted and job.id not in self._jobs:
                self._put(job)

    def _check_all_exist(self) -> None:
        arrays: dict[int | None, list[TaskSet]] = defaultdict(list)
        for job in self._jobs.values():
            arrays[job.array_id].append(tasks_of(job))
        for wanted in self._ids:
            if wanted.tasks:
                found = any(map(TaskSet.parse(wanted.tasks).common, arrays[wanted.id]))
            else:
                found = bool(arrays[wanted.id]) or wanted.id in self._jobs
            if not found:
                raise NotFound(f"there is no job {wanted}", Cause.INVALID_JOB_ID)

    def _put(self, job: Job) -> None:
        if job.id in self._jobs:
            self._forget(job.id)
        self._jobs[job.id] = job
        self.states[job.state] += job.count

    def _forget(self, job_id: int) -> None:
        job = self._jobs.pop(job_id)
        self.states[job.state] -= job.count


def _from_accounting(client: Client, ids: tuple[JobId, ...]) -> Iterator[Job]:
    """The jobs that have finished, which the controller may have purged."""
    for page in client.search_jobs(JobSearch(ids, start=0), records.PAST_JOB_COLUMNS):
        for values in zip(*page.values(), strict=True):
            row = SimpleNamespace(**dict(zip(page, values, strict=True)))
            if row.array_tasks and (named := tasks_named(ids, row.array_id, row.job_id)):
                row.array_tasks = str(TaskSet.parse(row.array_tasks).common(named))
            if row.end_time != UNLIMITED and row.state != "REQUEUED":
                yield records.past_job_of(row)


def check_whole_jobs(ids: Sequence[JobId]) -> None:
    if steps := [each for each in ids if each.step]:
        raise InvalidArgument(f"{steps[0]} is a step, and not a job", Cause.INVALID_JOB_ID)


def tasks_of(job: Job) -> TaskSet:
    return TaskSet.parse(job.label.partition("_")[2].strip("[]")) if job.array_id else TaskSet()
