"""What the Python client returns. These are public: fields are added, and never changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from typing import Any

from rowel.model import hostlist
from rowel.model.arrays import TaskSet
from rowel.model.job import UNFINISHED_STATES
from rowel.model.job_ids import JobId
from rowel.model.limits import UNLIMITED
from rowel.model.node_view import NodeView
from rowel.model.reasons import Reason
from rowel.model.reservation import ReservationView
from rowel.model.step import ExitStatus
from rowel.model.values import split_list
from rowel.proto import job_pb2

JOB_COLUMNS = (
    *("id", "array_id", "array_task", "array_tasks", "name", "user", "state", "base_state"),
    *("reason", "partition", "reservation", "nodes", "allocated", "cpus", "memory", "time_limit"),
    *("submit_time", "start_time", "end_time", "exit_code", "exit_signal"),
)
PAST_JOB_COLUMNS = (
    *("job_id", "array_id", "array_task", "array_tasks", "name", "user_name", "state", "reason"),
    *("partitions", "reservation", "nodes", "cpus", "memory", "time_limit", "submit_time"),
    *("start_time", "end_time", "exit_code", "exit_signal"),
)


@dataclass(frozen=True, kw_only=True, slots=True)
class Job:
    """A job, a task of an array, or several tasks that have not started and so share a record."""

    id: int
    label: str  # as squeue prints it: 12, 12_3 or 12_[4-9]
    count: int  # how many jobs the record stands for
    array_id: int | None
    array_task: int | None
    name: str
    user: str
    state: str
    reason: str
    partition: str
    reservation: str
    nodes: tuple[str, ...]
    cpus: int
    memory_mb: int
    time_limit: timedelta | None
    submitted: datetime
    started: datetime | None
    ended: datetime | None
    exit_code: int
    exit_signal: int

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED_STATES

    @property
    def succeeded(self) -> bool:
        return self.state == "COMPLETED"

    @property
    def exit_status(self) -> int:
        """For a shell: the script's exit code, or 1 if the job has failed in another way."""
        return ExitStatus(self.exit_code, self.exit_signal).of_job(self.state)


@dataclass(frozen=True, kw_only=True, slots=True)
class Node:
    name: str
    state: str  # as `sinfo -o %T` prints it
    healthy: bool
    reason: str
    partitions: tuple[str, ...]
    features: tuple[str, ...]
    cpus: int
    allocated_cpus: int
    memory_mb: int
    allocated_memory_mb: int
    reservation: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Reservation:
    name: str
    active: bool
    start: datetime
    end: datetime
    nodes: tuple[str, ...]
    flags: tuple[str, ...]
    users: tuple[str, ...]
    accounts: tuple[str, ...]


def jobs_of(chunk: job_pb2.JobColumns) -> Iterator[Job]:
    for values in zip(*(getattr(chunk, name) for name in JOB_COLUMNS), strict=True):
        yield job_of(SimpleNamespace(**dict(zip(JOB_COLUMNS, values, strict=True))))


def job_of(row: Any) -> Job:
    """From an object that has the attributes in JOB_COLUMNS."""
    tasks = row.array_tasks or (str(row.array_task) if row.array_task >= 0 else "")
    started = row.allocated and row.base_state != "PENDING"
    return Job(
        id=row.id,
        label=str(JobId(row.array_id, tasks)),
        count=len(TaskSet.parse(row.array_tasks)) if row.array_tasks else 1,
        array_id=row.array_id if tasks else None,
        array_task=int(tasks) if tasks.isdigit() else None,
        name=row.name,
        user=row.user,
        state=row.state if row.state == "COMPLETING" else row.base_state,
        reason="" if row.reason == Reason.NONE else row.reason,
        partition=row.partition,
        reservation=row.reservation,
        nodes=tuple(hostlist.expand(row.nodes)),
        cpus=row.cpus,
        memory_mb=row.memory,
        time_limit=None if row.time_limit == UNLIMITED else timedelta(seconds=row.time_limit),
        submitted=_time(row.submit_time),
        started=_time(row.start_time) if started else None,
        ended=None if row.base_state in UNFINISHED_STATES else _time(row.end_time),
        exit_code=row.exit_code,
        exit_signal=row.exit_signal,
    )


def past_job_of(row: Any) -> Job:
    """From an object that has accounting's attributes, those in PAST_JOB_COLUMNS."""
    renamed = {"id": row.job_id, "user": row.user_name, "partition": row.partitions}
    derived = {"array_id": row.array_id or row.job_id, "allocated": bool(row.nodes)}
    return job_of(SimpleNamespace(**vars(row) | renamed | derived, base_state=row.state))


def node_of(view: NodeView) -> Node:
    spec, outage = view.record.spec, view.record.outage
    return Node(
        name=view.name,
        state=view.label(),
        healthy=view.healthy,
        reason=outage.reason if outage else "",
        partitions=view.partitions,
        features=spec.features,
        cpus=spec.cpus,
        allocated_cpus=view.allocated_cpus,
        memory_mb=spec.memory,
        allocated_memory_mb=view.allocated_memory,
        reservation=view.active_reservation,
    )


def reservation_of(view: ReservationView) -> Reservation:
    return Reservation(
        name=view.name,
        active=view.state == "ACTIVE",
        start=_time(view.start),
        end=_time(view.end),
        nodes=view.nodes,
        flags=view.flags,
        users=split_list(view.users),
        accounts=split_list(view.accounts),
    )


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
