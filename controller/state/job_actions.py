"""What users and administrators do to jobs: cancel, signal, hold, release, requeue, suspend."""

import signal
from collections.abc import Callable
from itertools import count

from rowel.controller.state import associations, lifecycle, selection, starts, steps
from rowel.controller.state.transaction import Transaction
from rowel.model.errors import (
    Cause,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    RowelError,
)
from rowel.model.job import Ending, Job, JobState
from rowel.model.job_control import Failure, JobAction, JobFilter, Receipt, Verb
from rowel.model.limits import MAX_DENIED_JOBS
from rowel.model.reasons import ADMINISTRATORS_HOLDS, Reason
from rowel.model.record import replace
from rowel.model.step import Reach

# An array's tasks are in many states. Those to which an action does not apply are passed over.
_NOT_APPLICABLE = (Cause.ALREADY_DONE, Cause.JOB_FINISHED, Cause.JOB_PENDING)


def act(tx: Transaction, wanted: JobFilter, action: JobAction) -> Receipt:
    if action.verb is Verb.SIGNAL and not 0 < action.signal < signal.NSIG:
        raise InvalidArgument(f"there is no signal {action.signal}")
    return for_each(tx, wanted, lambda job, step: _act(tx, job, step, action))


def for_each(tx: Transaction, wanted: JobFilter, change: Callable[[Job, str], None]) -> Receipt:
    """Change each chosen job on its own, and report those that refuse."""
    if wanted == JobFilter():
        raise InvalidArgument("no job is chosen")
    selection.check_repeats(tx.state, wanted.ids)
    passes = selection.predicate(tx.state, wanted, tx.now)
    failures: list[Failure] = []
    denials = count(1)

    def is_tried(job: Job) -> bool:
        """To be refused a whole queue job by job, anyone could hold the writer up for seconds."""
        return passes(job) and (tx.may_change(job) or next(denials) <= MAX_DENIED_JOBS)

    def attempt(label: str, matches: list[selection.Match], step: str = "") -> None:
        refusals: list[Failure] = []  # an error itself would hold this frame, in a cycle
        for job, tasks in matches:
            try:
                with tx.attempt():
                    change(lifecycle.carve(tx, tx.state.jobs[job.id], tasks), step)
            except RowelError as error:
                refusals.append(Failure(label, error.cause.name, error.detail))
        if len(refusals) < len(matches):
            refusals = [each for each in refusals if each.known_cause not in _NOT_APPLICABLE]
        failures.extend(refusals[:1])

    for job_id in wanted.ids:
        if matches := selection.named(tx.state, job_id):
            attempt(str(job_id), [match for match in matches if is_tried(match.job)], job_id.step)
        else:
            failures.append(
                Failure(str(job_id), Cause.INVALID_JOB_ID.name, f"there is no job {job_id}")
            )
    if not wanted.ids:
        for job in list(filter(is_tried, tx.state.jobs.values())):
            attempt(str(job.id), [selection.Match(job)])
    return Receipt(failures=tuple(failures))


def hold(tx: Transaction, job: Job, *, as_user: bool) -> Job:
    if tx.by_administrator:
        reason = Reason.HELD_BY_USER if as_user else Reason.HELD_BY_ADMIN
    else:
        reason = job.hold if job.hold in ADMINISTRATORS_HOLDS else Reason.HELD_BY_USER
    return replace(job, hold=reason)


def release(tx: Transaction, job: Job) -> Job:
    if job.hold in ADMINISTRATORS_HOLDS:
        tx.require_administrator(f"release a job held as {job.hold}", Cause.ACCESS_DENIED)
    if not job.hold:
        return job
    count = 0 if tx.by_administrator else job.system_requeues
    return replace(job, hold=None, special_exit=False, released_at=tx.now, system_requeues=count)


def check_changeable(tx: Transaction, job: Job) -> None:
    tx.require_owner(job, Cause.INVALID_USER)
    if job.finished:
        raise FailedPrecondition(f"job {job.id} has finished", Cause.JOB_FINISHED)


def _act(tx: Transaction, job: Job, step: str, action: JobAction) -> None:
    match action.verb:
        case Verb.CANCEL | Verb.SIGNAL:
            _signal(tx, job, step, action)
        case _ if step:
            raise InvalidArgument(f"{action.verb} applies to no step", Cause.INVALID_JOB_ID)
        case Verb.HOLD | Verb.USER_HOLD:
            check_changeable(tx, job)
            tx.put_job(hold(tx, job, as_user=action.verb is Verb.USER_HOLD))
        case Verb.RELEASE:
            check_changeable(tx, job)
            tx.put_job(release(tx, job))
        case Verb.REQUEUE | Verb.REQUEUE_HOLD | Verb.SPECIAL_EXIT:
            _requeue(tx, job, action.verb)
        case Verb.SUSPEND | Verb.RESUME:
            _suspend_or_resume(tx, job, action.verb)


def _signal(tx: Transaction, job: Job, step: str, action: JobAction) -> None:
    tx.require_owner(job, Cause.ACCESS_DENIED)
    _check_unfinished(job)
    if step and not (job.active and steps.find(job, step)):
        raise NotFound(f"job {job.id} has no step {step}", Cause.INVALID_JOB_ID)
    kills_job = action.signal == signal.SIGKILL and action.reach is not Reach.BATCH_SHELL
    if step and action.verb is Verb.CANCEL:
        steps.cancel(tx, job, step)
    elif not step and (action.verb is Verb.CANCEL or kills_job):
        lifecycle.finish(tx, job, JobState.CANCELLED, Ending.CANCELLED)
    elif job.pending:
        raise FailedPrecondition(f"job {job.id} has not started", Cause.TRY_LATER)
    elif not step and action.signal in (signal.SIGSTOP, signal.SIGCONT):
        job = lifecycle.with_run(job, stopped=action.signal == signal.SIGSTOP)
        lifecycle.send_signal(tx, job, action.signal, action.reach)
    else:
        lifecycle.send_signal(tx, job, action.signal, action.reach, step)


def _requeue(tx: Transaction, job: Job, verb: Verb) -> None:
    tx.require_owner(job, Cause.ACCESS_DENIED)
    if not job.spec.batch:
        raise FailedPrecondition(f"job {job.id} has no script to run again", Cause.BATCH_ONLY)
    if not job.spec.requeue:
        raise FailedPrecondition(f"job {job.id} was submitted with --no-requeue", Cause.DISABLED)
    _check_started(job)
    partitions = tuple(name for name in job.spec.partitions if name in tx.state.partitions)
    if not partitions:
        raise FailedPrecondition(f"the partition of job {job.id} has gone", Cause.INVALID_PARTITION)
    # Only an unfinished job keeps its user on its account.
    spec = associations.charged(tx.state, job.spec, job.user) if job.finished else job.spec
    job = replace(job, spec=replace(spec, partitions=partitions))
    held = None if verb is Verb.REQUEUE else Reason.REQUEUED_HELD
    job = lifecycle.requeue(tx, job, Ending.REQUEUE, held)
    tx.put_job(replace(job, special_exit=verb is Verb.SPECIAL_EXIT))


def _suspend_or_resume(tx: Transaction, job: Job, verb: Verb) -> None:
    tx.require_administrator("suspend or resume a job", Cause.ACCESS_DENIED)
    _check_started(job)
    _check_unfinished(job)
    if job.state is JobState.RUNNING and verb is Verb.RESUME:
        raise FailedPrecondition(f"job {job.id} is not suspended", Cause.JOB_NOT_SUSPENDED)
    if job.state is JobState.RUNNING:
        lifecycle.suspend(tx, job, resume_wanted=False)
    elif verb is Verb.SUSPEND or not starts.resume_if_free(tx, job):
        # Its CPUs were given away, or a reservation is in its way: it resumes when it can.
        tx.put_job(lifecycle.with_run(job, resume_wanted=verb is Verb.RESUME))


def _check_started(job: Job) -> None:
    if job.pending:
        raise FailedPrecondition(f"job {job.id} has not started", Cause.JOB_PENDING)


def _check_unfinished(job: Job) -> None:
    if job.finished:
        raise FailedPrecondition(f"job {job.id} has finished", Cause.ALREADY_DONE)
