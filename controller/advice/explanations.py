"""`rowel why`: where a job stands, what is in its way, and what would start it."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from rowel.controller.advice import estimates, obstacles, summaries
from rowel.controller.advice.edits import time_limit
from rowel.controller.advice.remedies import Remedies
from rowel.controller.advice.trial import Trial
from rowel.controller.scheduler.fences import cut_off
from rowel.controller.scheduler.membership import named
from rowel.controller.scheduler.plan import Wait
from rowel.controller.state import selection
from rowel.controller.state.selection import Match
from rowel.controller.state.state import State
from rowel.model.advice import Estimate, Explanation, Kind, Obstacle
from rowel.model.errors import Cause, InvalidArgument, NotFound
from rowel.model.identity import User
from rowel.model.job import Job, JobState
from rowel.model.job_ids import JobId
from rowel.model.limits import UNLIMITED
from rowel.model.reasons import Reason
from rowel.model.record import replace

MOST_LISTED = 100

_COMPETING = (Reason.RESOURCES, Reason.PRIORITY)
_LACKING_NODES = (
    *(Reason.RESERVED_MAINTENANCE, Reason.RESERVED_FOR_OTHERS),
    *(Reason.REQUIRED_NODES_UNAVAILABLE, Reason.NODES_UNAVAILABLE),
)


def explain(trial: Trial, job_id: JobId, asker: User) -> Explanation:
    """Of an array, the next pending task is explained, or else a running or a failed one."""
    matches = _matches(trial.state, job_id)
    job, tasks = min(matches, key=lambda match: _interest(match.job))
    target = JobId(job_id.id, str(tasks)) if tasks else obstacles.job_id_of(job)
    trial = trial.minding(job.id)
    known = Explanation(
        str(target), job.spec.name, job.user.name, job.listed_state, tasks=_census(matches)
    )
    known = _pending(trial, job, known) if job.pending else _started(trial, job, known)
    if job.state is JobState.SUSPENDED or (job.pending and known.reason != Reason.NONE):
        remedies = tuple(Remedies(trial, job, target, asker).find())
        return replace(known, remedies=remedies, complete=not trial.out_of_time())
    return known


def maintenance_ahead(trial: Trial, job_id: JobId) -> list[Obstacle]:
    """The maintenances that a job could not start before, even if no other job were waiting."""
    job = _matches(trial.state, job_id)[-1].job
    if not job.pending:
        return []
    trial = trial.keeping(lambda each: not each.pending).minding(job.id)
    wait, estimate = trial.plan.waits.get(job.id), estimates.expected(trial, job.id)
    if estimate:
        found = obstacles.fences(trial, job, set(estimate.nodes), estimate.start)
        found = [each for each in found if each.end <= estimate.start]
    elif wait and wait.reason is Reason.RESERVED_MAINTENANCE:
        found = obstacles.fences(trial, job, obstacles.candidates(trial.state, job))
    else:
        return []
    return [each for each in found if each.kind is Kind.MAINTENANCE]


def _matches(state: State, job_id: JobId) -> list[Match]:
    if job_id.step:
        raise InvalidArgument(f"{job_id} is a step: ask about its job", Cause.INVALID_JOB_ID)
    if matches := selection.named(state, job_id):
        return matches
    gone = not job_id.tasks and state.settings.first_job_id <= job_id.id < state.next_job_id
    advice = f" in the queue; sacct -j {job_id} shows one that has left it" if gone else ""
    raise NotFound(f"there is no job {job_id}{advice}", Cause.INVALID_JOB_ID)


def _interest(job: Job) -> tuple[object, ...]:
    return not job.pending, not job.active, job.state is JobState.COMPLETED, job.place


def _census(matches: list[Match]) -> str:
    counts: Counter[str] = Counter()
    for job, tasks in matches:
        counts[job.listed_state.lower()] += len(tasks) if tasks else job.size
    if counts.total() == 1:
        return ""
    return ", ".join(f"{count:,} {state}" for state, count in counts.most_common())


def _started(trial: Trial, job: Job, known: Explanation) -> Explanation:
    run, end, caveat = job.shown_run, job.end_time, ""
    if job.state is JobState.RUNNING:
        own, overrun = trial.state.reservation_of(job), trial.state.settings.reservation_overrun
        ends = {
            job.started.limit_end: "",
            cut_off(own, overrun): f"reservation {job.spec.reservation} ends before its time limit",
            job.started.grace_end or UNLIMITED: f"job {job.started.preempted_by} preempts it",
        }
        end, caveat = (0, "") if min(ends) == UNLIMITED else min(ends.items())
    return replace(
        known,
        reason=job.end_reason_text,
        summary=summaries.of_started(trial, job),
        start=run.start if run else 0,
        end=end,
        partition=run.partition if run else "",
        nodes=run.nodes if run else (),
        caveat=caveat,
    )


def _pending(trial: Trial, job: Job, known: Explanation) -> Explanation:
    starting = any(start.job.id == job.id for start in trial.plan.starts)
    wait = Wait(Reason.NONE) if starting else trial.plan.waits[job.id]
    estimate = None
    if not (job.hold or job.dependency):
        estimate = estimates.expected(estimates.from_begin_time(trial, job.id), job.id)
    found = _obstacles(trial, job, wait.reason, estimate)
    shown = tuple(islice(found, MOST_LISTED))
    known = replace(
        known,
        reason=wait.reason.text(wait.detail),
        summary=summaries.of_pending(trial, job, wait, shown),
        obstacles=shown,
        more_obstacles=sum(1 for _ in found),
    )
    if estimate is None:
        return known
    limit = time_limit(trial.state, job)
    return replace(
        known,
        expected=True,
        start=estimate.start,
        end=0 if limit == UNLIMITED else estimate.start + limit,
        partition=estimate.partition,
        nodes=estimate.nodes,
        caveat=estimate.hint,
    )


def _obstacles(
    trial: Trial, job: Job, reason: Reason, estimate: Estimate | None
) -> Iterator[Obstacle]:
    state = trial.state
    if job.dependency:
        yield from obstacles.awaited(trial, job)
    elif reason is Reason.RESERVATION:
        yield from (obstacles.of_reservation(r, trial.now) for r in named(state, job, trial.now))
    elif reason is Reason.LICENSES:
        yield from obstacles.license_holders(trial, job)
    elif reason is Reason.ARRAY_TASK_LIMIT and job.array:
        members = state.array_members(job.array.id)
        yield from (obstacles.of_job(trial, each) for each in members if each.held_shares)
    elif reason in (*_COMPETING, *_LACKING_NODES):
        nodes = obstacles.candidates(state, job)
        yield from obstacles.fences(trial, job, nodes, estimate.start if estimate else 0)
        yield from obstacles.outages(trial, nodes)
        if reason in _COMPETING:
            yield from obstacles.competitors(trial, job, nodes, estimate)
