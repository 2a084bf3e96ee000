"""`scontrol update` of a job."""

from rowel.controller.scheduler import membership
from rowel.controller.scheduler.fences import is_inside, newly_in_the_way
from rowel.controller.state import admission, associations, job_actions, lifecycle
from rowel.controller.state.dependencies import Dependencies
from rowel.controller.state.starts import leaves_allotments
from rowel.controller.state.transaction import Transaction
from rowel.model.durations import planned_length
from rowel.model.errors import Cause, FailedPrecondition, InvalidArgument
from rowel.model.job import MAX_PRIORITY, Job
from rowel.model.job_control import JobFilter, Receipt
from rowel.model.job_spec import JobChanges, Shape
from rowel.model.limits import UNLIMITED
from rowel.model.record import replace

_ANY_TIME = {
    *("name", "comment", "admin_comment", "wckey", "mail_user", "mail_types"),
    *("time_limit", "nice", "priority", "requeue", "reservation"),
}
_WHILE_PENDING = {
    *(name for name in Shape.__struct_fields__ if name != "gpus"),
    *("partitions", "account", "qos", "time_min", "begin", "deadline", "dependency"),
    *("work_dir", "stdin", "stdout", "stderr", "oversubscribe"),
}


def update(tx: Transaction, wanted: JobFilter, changes: JobChanges) -> Receipt:
    if unknown := set(changes.fields) - _ANY_TIME - _WHILE_PENDING:
        raise InvalidArgument(f"a job's {min(unknown)} cannot be changed")
    return job_actions.for_each(tx, wanted, lambda job, _: _update(tx, job, changes))


def _update(tx: Transaction, old: Job, changes: JobChanges) -> None:
    job_actions.check_changeable(tx, old)
    fields = set(changes.fields)
    if not old.pending and (late := fields & _WHILE_PENDING):
        detail = f"job {old.id} has started, so its {min(late)} cannot change"
        raise FailedPrecondition(detail, Cause.JOB_NOT_PENDING)
    if "admin_comment" in fields:
        tx.require_administrator("set AdminComment", Cause.ACCESS_DENIED)
    if "deadline" in fields and 0 < changes.spec.deadline < tx.now:
        raise InvalidArgument("the deadline is in the past", Cause.INVALID_TIME)

    job = with_fields(old, changes)
    if fields & {"account", "qos"}:
        job = replace(job, spec=associations.charged(tx.state, job.spec, job.user))
    if "partitions" in fields:
        partitions = admission.open_partitions(tx.state, job.spec, job.user)
        job = replace(job, spec=replace(job.spec, partitions=partitions))
    elif "reservation" in fields:
        for name in job.partitions:
            if refusal := admission.missing_reservation(tx.state.partitions[name], job.spec):
                raise refusal
    if fields & {"reservation", "account", "partitions"}:
        job = _in_reservation(tx, job)
    if "time_limit" in fields or changes.time_limit_change or changes.end_time:
        job = _with_time_limit(tx, old, job, changes)
    admission.check_values(job.spec)
    if job.pending:
        admission.check_names(tx.state, job.spec)
    else:
        _check_clear_of_reservations(tx, old, job)
    if fields & {"nice", "priority"}:
        job = _with_priority(tx, old, job, "priority" in fields)
    if "dependency" in fields:
        judge = Dependencies(tx.state, tx.now)
        dependency = judge.admitted(job.spec.dependency, job, tx.state.counters.job_id)
        job = replace(job, dependency=dependency, released_at=tx.now)
    if changes.array_throttle is not None:
        if job.array is None:
            raise InvalidArgument(f"job {job.id} is not an array", Cause.INVALID_ARRAY)
        job = replace(job, array=replace(job.array, throttle=changes.array_throttle))
    tx.put_job(job)


def with_fields(job: Job, changes: JobChanges) -> Job:
    of_shape = [name for name in changes.fields if name in Shape.__struct_fields__]
    shape = job.spec.shape
    if {"memory_per_node", "memory_per_cpu"}.intersection(of_shape):
        gpus = replace(shape.gpus, memory_each=0)
        shape = replace(shape, memory_per_node=None, memory_per_cpu=None, gpus=gpus)
    if "gres" in of_shape:  # --gpus-per-node is another spelling of it
        shape = replace(shape, gpus=replace(shape.gpus, per_node=""))
    shape = replace(shape, **{name: getattr(changes.spec.shape, name) for name in of_shape})
    rest = {name: getattr(changes.spec, name) for name in changes.fields if name not in of_shape}
    return replace(job, spec=replace(job.spec, shape=shape, **rest))


def _in_reservation(tx: Transaction, job: Job) -> Job:
    named = admission.usable_reservations(tx.state, job.spec, job.user, tx.now)
    if named and job.active and not (len(named) == 1 and is_inside(named[0], job.started, tx.now)):
        detail = f"job {job.id} runs outside reservation {job.spec.reservation}"
        raise FailedPrecondition(detail, Cause.JOB_NOT_PENDING)
    return membership.naming(job, named)


def _with_time_limit(tx: Transaction, old: Job, job: Job, changes: JobChanges) -> Job:
    partitions = [tx.state.partitions[name] for name in job.partitions]
    asked = partitions[0].time_limit_for(old.spec.time_limit)
    before = old.started.time_limit if old.active else asked
    if changes.end_time:
        if not job.active:
            raise FailedPrecondition(f"job {job.id} has no end yet", Cause.JOB_NOT_RUNNING)
        limit = job.time_used(tx.now) + changes.end_time - tx.now
    elif changes.time_limit_change:
        limit = before + changes.time_limit_change if before != UNLIMITED else 0
    else:
        limit = job.spec.time_limit
    if limit <= 0 or (changes.end_time and changes.end_time < tx.now):
        raise InvalidArgument("the time limit would not be positive", Cause.INVALID_TIME_LIMIT)
    if limit > (before if job.active else max(before, *(p.max_time for p in partitions))):
        tx.require_administrator("raise this time limit", Cause.ACCESS_DENIED)
    spec = replace(job.spec, time_limit=limit, time_min=min(job.spec.time_min, limit))
    job = replace(job, spec=spec)
    if job.active:
        warned = job.started.warned and limit <= before
        job = lifecycle.with_run(job, time_limit=limit, warned=warned)
    return job


def _check_clear_of_reservations(tx: Transaction, old: Job, job: Job) -> None:
    """A running job is never extended, or moved, into a window that is not its own."""
    since = old.expected_end(tx.now) if job.reservation_serial == old.reservation_serial else tx.now
    until = tx.now + planned_length(job.started.time_limit) - job.time_used(tx.now)
    if crossed := newly_in_the_way(tx.state, job, tx.now, since, until):
        detail = f"job {job.id} would reach into reservation {crossed[0].name}"
        raise FailedPrecondition(detail, Cause.NODES_BUSY)
    if not leaves_allotments(tx, job, job.held_shares, since, until):
        detail = f"job {job.id} would take cores or licenses that are reserved"
        raise FailedPrecondition(detail, Cause.NODES_BUSY)


def _with_priority(tx: Transaction, old: Job, job: Job, explicit: bool) -> Job:
    spec = job.spec
    if explicit and not spec.priority:
        job = replace(job, spec=replace(spec, priority=old.spec.priority))
        return job_actions.hold(tx, job, as_user=False)
    if explicit and job.hold:
        raise FailedPrecondition(f"job {job.id} is held: release it first", Cause.JOB_HELD)
    if not explicit and spec.priority:
        priority = max(1, min(spec.priority + old.spec.nice - spec.nice, MAX_PRIORITY))
        job = replace(job, spec=replace(spec, priority=priority))
    if job.unheld_priority > old.unheld_priority or spec.nice < old.spec.nice:
        tx.require_administrator("raise a job's priority", Cause.ACCESS_DENIED)
    return job
