"""The value of each column of a job listing."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import repeat, zip_longest
from operator import attrgetter
from typing import Any, NamedTuple

from rowel.controller.service.handlers.queue_order import STATE_RANKS
from rowel.controller.service.scheduling import Scheduling
from rowel.controller.state.requested import Size, requested_size
from rowel.controller.state.state import State
from rowel.model import hostlist
from rowel.model.errors import InvalidArgument
from rowel.model.gpus import as_gres
from rowel.model.job import Job, gres_of
from rowel.model.job_spec import JobSpec, Shape
from rowel.model.limits import UNLIMITED
from rowel.model.reasons import Reason
from rowel.model.resources import format_counted
from rowel.model.step import BATCH_STEP, Step
from rowel.proto import job_pb2

_fold = lru_cache(4096)(hostlist.fold)
_reason_text = lru_cache(4096)(Reason.text)


class Row(NamedTuple):
    job: Job
    step: Step | None = None


class Batch(NamedTuple):
    jobs: Sequence[Job]
    steps: Sequence[Step | None] = ()  # one for each job, in a listing of steps

    def packed(
        self, readers: Mapping[str, Callable[["Batch"], Iterable[Any]]], rows: slice
    ) -> job_pb2.JobColumns:
        part = Batch(self.jobs[rows], self.steps[rows])
        chunk = job_pb2.JobColumns(rows=len(part.jobs))
        for name, read in readers.items() if part.jobs else ():
            getattr(chunk, name).extend(read(part))
        return chunk


class JobColumns:
    """A column is a method of this class, or else the field of the job that has its name."""

    def __init__(self, state: State, scheduling: Scheduling, now: int) -> None:
        self._state, self._scheduling, self._now = state, scheduling, now
        self._estimate = lru_cache(None)(partial(requested_size, state.demands))

    def reader(self, name: str) -> Callable[[Row], Any]:
        if name == "rows" or name not in job_pb2.JobColumns.DESCRIPTOR.fields_by_name:
            raise InvalidArgument(f"a job has no column {name}")
        if name in _STEP_COLUMNS:
            read = _STEP_COLUMNS[name]
            return lambda row: read(row.step, self._now) if row.step else _no_step(name)
        compute = self._of_job(name)
        return lambda row: compute(row.job)

    def batch_reader(self, name: str) -> Callable[[Batch], Iterable[Any]]:
        read, compute = self.reader(name), self._of_job(name)
        if name in _STEP_COLUMNS:
            return lambda batch: (read(Row(*row)) for row in zip_longest(*batch))
        if name in _PART_READ:
            return partial(_alike_without, attrgetter(_PART_READ[name]), compute)
        return lambda batch: map(compute, batch.jobs)

    def _of_job(self, name: str) -> Callable[[Job], Any]:
        return getattr(self, name, None) or attrgetter(_PATHS.get(name) or _path(name))

    def sort_reader(self, name: str) -> Callable[[Row], Any]:
        """Two orders are of no column: `time_left`, and `least_memory` by the node or CPU."""
        if name == "time_left":
            return lambda row: self.time_limit(row.job) - self.time_used(row.job)
        if name == "least_memory":
            return lambda row: max(self.memory_per_node(row.job), self.memory_per_cpu(row.job))
        read = self.reader(name)
        if name == "shares":
            raise InvalidArgument("jobs cannot be sorted by their shares")
        if name in ("state", "base_state"):
            return lambda row: STATE_RANKS[read(row)]
        if name in ("nodes", "step_nodes", "batch_host"):
            return lambda row: hostlist.sort_key(next(iter(hostlist.expand(read(row))), ""))
        if name == "start_time":  # a job with no expected start comes last
            return lambda row: read(row) or UNLIMITED
        if name == "step":
            return lambda row: UNLIMITED if read(row) in (BATCH_STEP, "") else int(read(row))
        return read

    def array_id(self, job: Job) -> int:
        return job.array.id if job.array else job.id

    def array_task(self, job: Job) -> int:
        return job.array.tasks.first if job.array and job.array.single else -1

    def array_tasks(self, job: Job) -> str:
        return str(job.array.tasks) if job.array and not job.array.single else ""

    def array_throttle(self, job: Job) -> int:
        return job.array.throttle if job.array else 0

    def cluster(self, job: Job) -> str:
        return self._state.settings.cluster_name

    def reason(self, job: Job) -> str:
        if job.pending:
            reason, detail = self._scheduling.wait_of(job, self._now)
            return _reason_text(reason, detail)
        return job.hold.text() if job.active and job.hold else job.end_reason_text

    def dependency(self, job: Job) -> str:
        return str(job.dependency or "")

    def partition(self, job: Job) -> str:
        return ",".join(job.partitions)

    def nodes(self, job: Job) -> str:
        return _fold(job.shown_nodes)

    def batch_host(self, job: Job) -> str:
        run = job.shown_run
        return (run.shares[0].node if job.spec.batch else job.spec.submit_host) if run else ""

    def planned_nodes(self, job: Job) -> str:
        forecast = self._scheduling.forecasts.get(job.id) if job.pending else None
        return _fold(forecast.nodes) if forecast else ""

    def shares(self, job: Job) -> job_pb2.Shares:
        shares = job_pb2.Shares()
        for each in job.shown_run.shares if job.shown_run else ():
            share = shares.shares.add(node=each.node, tasks=each.tasks, cpus=each.cpus)
            share.memory, share.cpu_ids = each.memory, str(each.cpu_ids)
            node = self._state.nodes.get(each.node)
            for item in each.gres:  # as in Slurm, only the devices of gres.conf show their numbers
                in_file = node and any(i.ids for i in node.spec.gres if i.name == item.name)
                share.gres.add(name=item.name, count=item.count, ids=item.ids if in_file else ())
        return shares

    def allocated(self, job: Job) -> bool:
        return job.shown_run is not None

    def node_count(self, job: Job) -> int:
        return (len(job.shown_nodes) if job.run else 0) or self._requested(job).nodes

    def max_node_count(self, job: Job) -> int:
        return (
            self.node_count(job)
            if job.shown_run
            else max(job.spec.shape.max_nodes, self.node_count(job))
        )

    def cpus(self, job: Job) -> int:
        run = job.shown_run
        return sum(share.cpus for share in run.shares) if run else self._requested(job).cpus

    def memory(self, job: Job) -> int:
        run = job.shown_run
        return sum(share.memory for share in run.shares) if run else self._requested(job).memory

    def tasks(self, job: Job) -> int:
        run = job.shown_run
        return sum(share.tasks for share in run.shares) if run else self._requested(job).tasks

    def requested_node_count(self, job: Job) -> int:
        return self._requested(job).nodes

    def requested_cpus(self, job: Job) -> int:
        return self._requested(job).cpus

    def requested_memory(self, job: Job) -> int:
        return self._requested(job).memory

    def gres(self, job: Job) -> str:
        shape = job.spec.shape
        return ",".join(filter(None, (as_gres(shape.gpus.per_node), shape.gres)))

    def requested_gres(self, job: Job) -> str:
        return format_counted(self._requested(job).gres)

    def held_gres(self, job: Job) -> str:
        if run := job.shown_run:
            return format_counted(gres_of(run.shares))
        return self.requested_gres(job)

    def memory_per_node(self, job: Job) -> int:
        return -1 if job.spec.shape.memory_per_node is None else job.spec.shape.memory_per_node

    def memory_per_cpu(self, job: Job) -> int:
        return -1 if job.spec.shape.memory_per_cpu is None else job.spec.shape.memory_per_cpu

    def time_limit(self, job: Job) -> int:
        if job.shown_run and not job.pending:
            return job.shown_run.time_limit
        partition = self._state.partitions.get(job.spec.partitions[0])
        return partition.time_limit_for(job.spec.time_limit) if partition else job.spec.time_limit

    def time_used(self, job: Job) -> int:
        return job.time_used(self._now)

    def time_pending(self, job: Job) -> int:
        return max(0, (self._now if job.pending else self.start_time(job)) - job.submit_time)

    def time_before_suspend(self, job: Job) -> int:
        return job.time_used(self.suspend_time(job)) if self.suspend_time(job) else 0

    def eligible_time(self, job: Job) -> int:
        if job.spec.begin > job.released_at:
            return job.spec.begin
        return 0 if not job.shown_run and (job.hold or job.dependency) else job.released_at

    def start_time(self, job: Job) -> int:
        if not job.pending:
            return job.shown_run.start if job.shown_run else job.end_time
        if job.spec.begin > self._now:
            return job.spec.begin
        forecast = self._scheduling.forecasts.get(job.id)
        return max(forecast.start, self._now) if forecast else 0

    def end_time(self, job: Job) -> int:
        if job.finished:
            return job.end_time
        if job.active:
            return job.started.limit_end
        start = self.start_time(job)
        return min(start + self.time_limit(job), UNLIMITED) if start else 0

    def suspend_time(self, job: Job) -> int:
        return job.shown_run.suspended_at if job.shown_run else 0

    def preempt_time(self, job: Job) -> int:
        return job.shown_run.preempted_at if job.shown_run else 0

    def evaluated_time(self, job: Job) -> int:
        latest = self._scheduling.last_pass_time if job.pending else self.start_time(job)
        return max(latest, job.submit_time)

    def backfilled(self, job: Job) -> bool:
        return job.shown_run is not None and job.shown_run.backfilled

    def mail_types(self, job: Job) -> str:
        return ",".join(job.spec.mail_types)

    def _requested(self, job: Job) -> Size:
        return self._estimate(job.spec.shape, job.partitions[0])


_PATHS = {
    "user": "user.name",
    "uid": "user.uid",
    "group": "user.group",
    "gid": "user.gid",
    "state": "listed_state",
    "base_state": "state",
    "priority": "priority",
    "gpus": "spec.shape.gpus.total",
    "gpus_per_socket": "spec.shape.gpus.per_socket",
    "gpus_per_task": "spec.shape.gpus.per_task",
    "cpus_per_gpu": "spec.shape.gpus.cpus_each",
    "memory_per_gpu": "spec.shape.gpus.memory_each",
    "tasks_per_gpu": "spec.shape.gpus.tasks_each",
    "gpu_binding": "spec.shape.gpus.effective_binding",
    "exit_code": "exit.code",
    "exit_signal": "exit.signal",
    "step_exit_code": "worst_step_exit.code",
    "step_exit_signal": "worst_step_exit.signal",
}

# These columns read nothing but a part that most jobs of a long queue lack.
_PART_READ = {
    **dict.fromkeys(("array_task", "array_tasks", "array_throttle"), "array"),
    **dict.fromkeys(("nodes", "time_used", "allocated", "suspend_time", "preempt_time"), "run"),
}

_STEP_COLUMNS: dict[str, Callable[[Step, int], Any]] = {
    "step": lambda step, now: step.id,
    "step_name": lambda step, now: step.spec.name,
    "step_nodes": lambda step, now: _fold(step.nodes),
    "step_node_count": lambda step, now: len(step.shares),
    "step_tasks": lambda step, now: step.tasks,
    "step_cpus": lambda step, now: sum(share.cpus for share in step.shares),
    "step_held_gres": lambda step, now: format_counted(gres_of(step.shares)),
    "step_gres": lambda step, now: step.spec.gres,
    "step_gpus": lambda step, now: step.spec.gpus.total,
    "step_gpus_per_task": lambda step, now: step.spec.gpus.per_task,
    "step_start_time": lambda step, now: step.start,
    "step_time_limit": lambda step, now: step.spec.time_limit or UNLIMITED,
    "step_time_used": lambda step, now: max(0, now - step.start),
}


def _alike_without(
    part: Callable[[Job], object], compute: Callable[[Job], Any], batch: Batch
) -> Iterable[Any]:
    jobs = batch.jobs
    return map(compute, jobs) if any(map(part, jobs)) else repeat(compute(jobs[0]), len(jobs))


def _path(name: str) -> str:
    if hasattr(JobSpec, name):
        return f"spec.{name}"
    return f"spec.shape.{name}" if hasattr(Shape, name) else name


def _no_step(name: str) -> str | int:
    field = job_pb2.JobColumns.DESCRIPTOR.fields_by_name[name]
    return "" if field.type == field.TYPE_STRING else 0
