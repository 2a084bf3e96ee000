"""A job's transitions once it is in the queue: ending, requeueing, suspending, preempting."""

import signal
from typing import Any

from rowel.controller.scheduler import membership
from rowel.controller.state.transaction import Transaction
from rowel.model.arrays import TaskSet
from rowel.model.job import Ending, Job, JobState
from rowel.model.partition import PreemptMode
from rowel.model.reasons import Reason
from rowel.model.record import replace
from rowel.model.reservation import Flag, Reservation
from rowel.model.step import BATCH_STEP, OUT_OF_MEMORY, ExitStatus, Reach, Signal

# An agent that falls further behind than this loses the oldest signals.
_SIGNALS_KEPT = 32


def with_run(job: Job, **changes: Any) -> Job:
    return replace(job, run=replace(job.started, **changes))


def carve(tx: Transaction, job: Job, tasks: TaskSet | None) -> Job:
    """Give some of an array's tasks a record of their own. The last keeps the array's id."""
    if tasks is None or job.array is None:
        return job
    part = replace(job.array, tasks=tasks, single=len(tasks) == 1)
    if rest := job.array.tasks.without(tasks):
        tx.put_job(replace(job, array=replace(job.array, tasks=rest)))
        job = replace(job, id=tx.new_job_id())
    return tx.put_job(replace(job, array=part))


def finish(
    tx: Transaction, job: Job, state: JobState, ending: Ending, reason: Reason = Reason.NONE
) -> None:
    job = _stop_run(tx, job, ending)
    reason = job.hold if job.hold and reason is Reason.NONE else reason
    tx.put_job(replace(job, state=state, end_time=tx.now, end_reason=reason, special_exit=False))


def time_out(tx: Transaction, job: Job) -> None:
    finish(tx, job, JobState.TIMEOUT, Ending.TIME_LIMIT, Reason.TIME_LIMIT)


def finish_with_status(tx: Transaction, job: Job, status: ExitStatus) -> None:
    job = replace(job, exit=status)
    if job.started.grace_end:  # it left when asked to, and is still a victim
        evict(tx, job)
    elif status == ExitStatus():
        finish(tx, job, JobState.COMPLETED, Ending.FINISHED)
    elif status.worse(job.worst_step_exit) == OUT_OF_MEMORY:  # a step's fate explains the failure
        job = replace(job, exit=OUT_OF_MEMORY)
        finish(tx, job, JobState.OUT_OF_MEMORY, Ending.FINISHED, Reason.OUT_OF_MEMORY)
    else:
        reason = Reason.RAISED_SIGNAL if status.signal else Reason.NON_ZERO_EXIT
        finish(tx, job, JobState.FAILED, Ending.FINISHED, reason)


def requeue(tx: Transaction, job: Job, ending: Ending, hold: Reason | None = None) -> Job:
    job = _stop_run(tx, job, ending)
    begin = tx.now + tx.state.settings.requeue_delay
    job = replace(
        job,
        spec=replace(job.spec, begin=max(job.spec.begin, begin)),
        state=JobState.PENDING,
        hold=job.hold or hold,
        restarts=job.restarts + 1,
        released_at=tx.now,
        end_time=0,
        end_reason=Reason.NONE,
        exit=ExitStatus(),
        worst_step_exit=ExitStatus(),
    )
    job = membership.as_asked(job)
    return tx.put_job(with_reservation_checked(tx, job) if job.spec.reservation else job)


def with_reservation_checked(tx: Transaction, job: Job, leaving: str = "") -> Job:
    """A pending job may find its reservation gone, or closed to it."""
    state = tx.state
    if membership.names_several(job):
        if left := [r for r in membership.named(state, job, tx.now) if r.name != leaving]:
            return membership.naming(job, left)
        known = filter(None, map(state.reservations.get, job.spec.reservations))
        going = [r for r in known if r.name == leaving or r.upcoming(tx.now) is None]
        return without_reservation(job, held=not going or any(map(holds_jobs, going)))
    own = state.reservation_of(job)
    if own is None:
        return without_reservation(job, held=bool(job.reservation_serial))
    if own.upcoming(tx.now) is None:
        return without_reservation(job, held=holds_jobs(own))
    admitted = membership.admits(state, own, job.user, job.spec)
    return job if admitted else without_reservation(job, held=True)


def requeue_or_finish(
    tx: Transaction,
    job: Job,
    ending: Ending,
    state: JobState,
    reason: Reason = Reason.NONE,
    hold: Reason | None = None,
) -> None:
    """The system takes a job off its nodes, at most MaxBatchRequeue times."""
    if not (job.spec.batch and job.spec.requeue):
        finish(tx, job, state, ending, reason)
        return
    count = job.system_requeues + 1
    hold = Reason.MAX_REQUEUE if count >= tx.state.settings.max_batch_requeue else hold
    requeue(tx, replace(job, system_requeues=count), ending, hold)


def holds_jobs(reservation: Reservation) -> bool:
    return Flag.NO_HOLD_JOBS not in reservation.flags


def without_reservation(job: Job, *, held: bool) -> Job:
    """An earlier hold stays as it is."""
    hold = job.hold or (Reason.RESERVATION_DELETED if held else None)
    return replace(job, spec=replace(job.spec, reservation=""), reservation_serial=0, hold=hold)


def release_node(tx: Transaction, job: Job, node: str) -> None:
    """The run has no process left on the node."""
    left = tuple(name for name in job.started.completing if name != node)
    job = with_run(job, completing=left)
    tx.put_job(job if left else with_run(job, steps=(), signals=(), cleared_at=tx.now))
    tx.put_node(replace(tx.state.nodes[node], last_busy=tx.now))


def suspend(tx: Transaction, job: Job, *, resume_wanted: bool) -> None:
    job = with_run(job, suspended_at=tx.now, resume_wanted=resume_wanted)
    tx.put_job(replace(job, state=JobState.SUSPENDED))


def preempt(tx: Transaction, victim: Job, preemptor: Job) -> None:
    partition = tx.state.partitions[victim.started.partition]
    victim = with_run(victim, preempted_at=tx.now, preempted_by=preemptor.id)
    if tx.state.preempt_mode(partition) is PreemptMode.SUSPEND:
        suspend(tx, victim, resume_wanted=True)
    elif partition.grace_time:
        victim = with_run(victim, grace_end=tx.now + partition.grace_time)
        send_signal(tx, victim, signal.SIGTERM, Reach.STEPS)
    else:
        evict(tx, victim)


def give_notice(tx: Transaction, guest: Job, preemptor: Job) -> None:
    """To a job that ran into a reservation with `--signal=R:`. Its signal is now due."""
    assert guest.spec.warning
    grace_end = tx.now + guest.spec.warning.seconds
    tx.put_job(with_run(guest, preempted_at=tx.now, preempted_by=preemptor.id, grace_end=grace_end))


def evict(tx: Transaction, victim: Job) -> None:
    partition = tx.state.partitions[victim.started.partition]
    if tx.state.preempt_mode(partition) is PreemptMode.REQUEUE:
        requeue_or_finish(tx, victim, Ending.PREEMPTION, JobState.PREEMPTED)
    else:
        finish(tx, victim, JobState.PREEMPTED, Ending.PREEMPTION)


def send_signal(tx: Transaction, job: Job, number: int, reach: Reach, step: str = "") -> None:
    run = job.started
    reached = {Reach.STEPS: (False,), Reach.BATCH_SHELL: (True,), Reach.ALL: (False, True)}[reach]
    steps = (step,) if step else tuple(s.id for s in run.steps if (s.id == BATCH_STEP) in reached)
    serial = run.signals[-1].serial + 1 if run.signals else 1
    sent = Signal(serial, int(number), steps, shell_only=reach is Reach.BATCH_SHELL)
    tx.put_job(with_run(job, signals=(*run.signals[1 - _SIGNALS_KEPT :], sent)))


def _stop_run(tx: Transaction, job: Job, ending: Ending) -> Job:
    """The job keeps its shares until each node reports that its processes have gone."""
    if not job.active:
        return job
    run = job.started
    paused = tx.now - run.suspended_at if job.state is JobState.SUSPENDED else 0
    waiting = tuple(name for name in run.nodes if not tx.state.nodes[name].lost)
    return with_run(
        job, ending=ending, completing=waiting, suspended_seconds=run.suspended_seconds + paused
    )
