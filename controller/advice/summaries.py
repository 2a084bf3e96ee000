"""One plain sentence on where a job stands."""

from collections.abc import Sequence

from rowel.controller.advice.edits import time_limit
from rowel.controller.advice.trial import Trial
from rowel.controller.scheduler.eligibility import standing_reason
from rowel.controller.scheduler.fences import is_open, opening
from rowel.controller.scheduler.membership import named
from rowel.controller.scheduler.plan import Wait
from rowel.controller.state.state import State
from rowel.model import hostlist
from rowel.model.advice import Kind, Obstacle
from rowel.model.durations import planned_length, short_duration
from rowel.model.job import Job, JobState
from rowel.model.limits import UNLIMITED
from rowel.model.reasons import Reason
from rowel.model.signals import signal_description
from rowel.model.words import counted, listed

# A name in braces is filled in by `_facts`.
WAITS = {
    Reason.NONE: "It is about to start.",
    Reason.HELD_BY_USER: "It is on hold, and its owner can release it.",
    Reason.HELD_BY_ADMIN: "An administrator has put it on hold.",
    Reason.RESERVATION_DELETED: "It is on hold, because it has lost its reservation.",
    Reason.MAX_REQUEUE: "It is on hold, because the system has requeued it {requeues}.",
    Reason.REQUEUED_HELD: "It was requeued and put on hold.",
    Reason.LAUNCH_FAILED_HELD: "It could not be launched, and is on hold.{comment}",
    Reason.ARRAY_TASK_LIMIT: "Its array may run {throttle} at once, and does.",
    Reason.BEGIN_TIME: "Its begin time has not come.",
    Reason.CLEANING: "The processes of its last run are still ending on {completing}.",
    Reason.DEPENDENCY: "It waits for its dependency, {dependency}.",
    Reason.DEPENDENCY_NEVER_SATISFIED: "Its dependency, {dependency}, can never be met.",
    Reason.ACCOUNT_NOT_ALLOWED: "Partition {partition} does not admit {account}.",
    Reason.BAD_CONSTRAINTS: "No set of nodes in partition {partition} has what it asks for.",
    Reason.PARTITION_CONFIG: "It asks for more than partition {partition} has or allows.",
    Reason.PARTITION_DOWN: "Partition {partition} is down: it takes jobs and starts none.",
    Reason.PARTITION_INACTIVE: "Partition {partition} is inactive, and starts no job.",
    Reason.PARTITION_NODE_LIMIT: "Partition {partition} gives a job {node_limits}.",
    Reason.PARTITION_TIME_LIMIT: (
        "Its time limit is {limit}, and partition {partition} allows {max_time}."
    ),
    Reason.RESERVATION: "{own}",
    Reason.RESERVED_MAINTENANCE: "{fenced}",
    Reason.RESERVED_FOR_OTHERS: "{fenced}",
    Reason.REQUIRED_NODES_UNAVAILABLE: "It needs {detail}, which cannot take jobs.",
    Reason.NODES_UNAVAILABLE: "Too few of the nodes that suit it are in service.",
    Reason.LICENSES: "It needs licenses that are not free: {licenses}.",
    Reason.PRIORITY: "It waits behind {ahead} in partition {partition}.",
    Reason.RESOURCES: "It is first in line in partition {partition}, and waits for room.",
}
_ENDINGS = {
    JobState.COMPLETED: "It completed",
    JobState.CANCELLED: "It was cancelled",
    JobState.FAILED: "It failed",
    JobState.TIMEOUT: "It ran out of time",
    JobState.NODE_FAIL: "It was ended by the failure of a node",
    JobState.OUT_OF_MEMORY: "It ran out of memory",
    JobState.PREEMPTED: "It was preempted",
    JobState.DEADLINE: "It could not end by its deadline, and was dropped",
}


def of_pending(trial: Trial, job: Job, wait: Wait, obstacles: Sequence[Obstacle]) -> str:
    sentence = WAITS.get(wait.reason, "It waits because of: {reason}.")
    facts = _facts(trial.state, job, wait)
    if "{ahead}" in sentence:
        facts["ahead"] = _ahead(trial, job)
    if "{own}" in sentence:
        facts["own"] = _own_reservation(trial, job, facts["limit"])
    if "{fenced}" in sentence:
        facts["fenced"] = _fenced(trial, obstacles, facts["limit"])
    return sentence.format_map(facts)


def of_started(trial: Trial, job: Job) -> str:
    """Also for a job that finished without ever starting."""
    used, run = short_duration(job.time_used(trial.now)), job.shown_run
    if job.state is JobState.RUNNING:
        return f"It has run for {used}, {_of_limit(job.started.time_limit)}."
    if job.state is JobState.SUSPENDED:
        if job.started.preempted_by and job.started.resume_wanted:
            return (
                f"Job {job.started.preempted_by} preempted it. It resumes once its CPUs are free."
            )
        if job.started.resume_wanted:
            return "It resumes once its CPUs are free and no reservation is in its way."
        return f"An administrator suspended it after {used}."
    text = _ENDINGS.get(job.state, f"It ended as {job.state}")
    text += f" after {used}" if run else " before it started"
    if job.end_reason is Reason.DEPENDENCY_NEVER_SATISFIED:
        text += ", because its dependency could never be met"
    elif job.state is JobState.FAILED and job.exit.signal:
        text += f": {signal_description(job.exit.signal)}"
    elif job.exit.code:
        text += f", with exit code {job.exit.code}"
    text += f". {job.system_comment}" if job.system_comment else "."
    return text + (" Its processes are still ending." if job.completing else "")


def _facts(state: State, job: Job, wait: Wait) -> dict[str, str]:
    """Of several partitions, the most generous limits are given."""
    spec, partitions = job.spec, [state.partitions[name] for name in job.spec.partitions]
    least_nodes = max(1, min(each.min_nodes for each in partitions))
    most_nodes = max(min(each.max_nodes, len(each.nodes)) for each in partitions)
    return {
        "reason": wait.reason.text(wait.detail),
        "detail": wait.detail,
        "partition": listed(spec.partitions, "or"),
        "account": f"account {spec.account}" if spec.account else "a job without an account",
        "limit": short_duration(spec.time_min or time_limit(state, job)),
        "max_time": short_duration(max(each.max_time for each in partitions)),
        "node_limits": f"from {least_nodes} to {counted(most_nodes, 'node')}",
        "requeues": counted(job.system_requeues, "time"),
        "comment": job.system_comment and f" {job.system_comment}",
        "throttle": counted(job.array.throttle if job.array else 0, "task"),
        "completing": hostlist.fold(job.run.completing if job.run else ()),
        "dependency": str(job.dependency).replace("(unfulfilled)", ""),
        "licenses": spec.shape.licenses,
    }


def _of_limit(limit: int) -> str:
    return "with no time limit" if limit == UNLIMITED else f"of at most {short_duration(limit)}"


def _ahead(trial: Trial, job: Job) -> str:
    partitions, priority = set(job.spec.partitions), job.priority
    count = sum(
        other.size
        for other in trial.state.jobs.values()
        if other.pending
        and (-other.priority, other.place) < (-priority, job.place)
        and not partitions.isdisjoint(other.spec.partitions)
        and not standing_reason(other, trial.now)
    )
    return f"{counted(count, 'job') if count else 'jobs'} of higher priority"


def _own_reservation(trial: Trial, job: Job, limit: str) -> str:
    state, now = trial.state, trial.now
    windows = [(each.upcoming(now), each) for each in named(state, job, now)]
    window, own = min(
        windows, key=lambda pair: pair[0].start if pair[0] else 0, default=(None, None)
    )
    if not (window and own):
        return f"It can no longer run in reservation {job.spec.reservation}."
    if opening(own, now) > now:
        return f"Its reservation, {own.name}, has not begun."
    if not is_open(
        own, state.settings, now, planned_length(job.spec.time_min or time_limit(state, job))
    ):
        left = short_duration(window.end - now)
        return f"Its time limit is {limit}, and its reservation, {own.name}, has {left} left."
    return f"Its reservation, {own.name}, does not have what it asks for."


def _fenced(trial: Trial, obstacles: Sequence[Obstacle], limit: str) -> str:
    fences = [each for each in obstacles if each.kind in (Kind.MAINTENANCE, Kind.RESERVATION)]
    names = listed([f"{each.kind} {each.name}" for each in fences[:3]]) or "a reservation"
    if all(each.start <= trial.now for each in fences):
        return f"The nodes that it needs are set aside for {names}."
    length = "no time limit" if limit == "UNLIMITED" else f"a time limit of {limit}"
    return f"With {length} it would run into {names}."
