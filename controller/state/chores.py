"""What the passing of time brings: limits, expiries, dependencies that come free, purges.

`survey` finds what is due in a snapshot, and when to look again. `attend` does it.
"""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from rowel.controller.scheduler.fences import cut_off
from rowel.controller.scheduler.plan import Snapshot
from rowel.controller.state import lifecycle, nodes, reservation_upkeep
from rowel.controller.state.dependencies import Dependencies
from rowel.controller.state.transaction import Transaction
from rowel.model.cluster import Cluster
from rowel.model.job import Ending, Job, JobState
from rowel.model.limits import UNLIMITED
from rowel.model.node import NodeAction
from rowel.model.reasons import Reason
from rowel.model.record import replace
from rowel.model.step import Reach

_Chore = Callable[[Transaction, Job, Dependencies], None]


@dataclass
class Survey:
    jobs: list[int] = field(default_factory=list)
    reservations: list[str] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    next_time: int = UNLIMITED

    @property
    def has_chores(self) -> bool:
        return bool(self.jobs or self.reservations or self.nodes)


def survey(cluster: Snapshot, now: int) -> Survey:
    found, judge = Survey(), Dependencies(cluster, now)
    times: list[int] = []
    for job in cluster.roster.others.values():
        due = min((time for time, _ in _chores(cluster, job, judge)), default=UNLIMITED)
        if due <= now:
            found.jobs.append(job.id)
        times += (due, job.spec.begin)
    found.reservations, next_edge = reservation_upkeep.due(
        dataclasses.replace(cluster, jobs=cluster.roster.others), now
    )
    times.append(next_edge)
    for name, node in cluster.nodes.items():
        if 0 < node.resume_at <= now:
            found.nodes.append(name)
        times.append(node.resume_at)
    found.next_time = min((time for time in times if time > now), default=UNLIMITED)
    return found


def attend(tx: Transaction, found: Survey) -> None:
    """The state may have moved on since the survey, so each chore is looked at again."""
    state, judge = tx.state, Dependencies(tx.state, tx.now)
    # A purge comes after the dependents have seen how the job ended.
    jobs = sorted(filter(None, map(state.jobs.get, found.jobs)), key=lambda job: job.finished)
    for job in jobs:
        due = [chore for time, chore in _chores(state, job, judge) if time <= tx.now]
        if due:
            due[0](tx, job, judge)
    reservation_upkeep.attend(tx, found.reservations)
    for node in filter(None, map(state.nodes.get, found.nodes)):
        if 0 < node.resume_at <= tx.now:
            tx.put_node(nodes.without_stale_reason(nodes.after(node, NodeAction.IDLE)))


def hard_limit(cluster: Cluster, job: Job) -> int:
    """When a running job is ended: at its limit, plus OverTimeLimit."""
    run = job.started
    slack = cluster.partitions[run.partition].over_time_limit
    slack = cluster.settings.over_time_limit if slack is None else slack
    return min(run.limit_end + slack, UNLIMITED) if job.state is JobState.RUNNING else UNLIMITED


def _chores(cluster: Cluster, job: Job, judge: Dependencies) -> Iterator[tuple[int, _Chore]]:
    """Each thing that may fall due for a job, the most pressing first."""
    spec, settings = job.spec, cluster.settings
    if job.pending:
        if spec.deadline:
            yield _too_late(cluster, job), _miss_deadline
        if job.dependency:
            if job.dependency.hopeless and _dies_with_dependency(cluster, job):
                yield 0, _drop
            yield judge.next_change(job), _settle
    elif job.active:
        run = job.started
        yield hard_limit(cluster, job), _time_out
        yield cut_off(cluster.reservation_of(job), settings.reservation_overrun), _time_out
        if run.grace_end:
            yield run.grace_end, lambda tx, job, _: lifecycle.evict(tx, job)
        if spec.warning and not run.warned and job.state is JobState.RUNNING:
            notice_end = run.grace_end if spec.warning.yields and run.grace_end else UNLIMITED
            yield min(run.limit_end, notice_end) - spec.warning.seconds, _warn
    elif settings.min_job_age and job.ended and not judge.still_needs(job):
        # A job that ended during an outage is shown for its full time too.
        shown_since = max(job.end_time, job.run.cleared_at if job.run else 0)
        yield shown_since + settings.min_job_age, lambda tx, job, _: tx.remove(job)


def _too_late(cluster: Cluster, job: Job) -> int:
    """From when the job could no longer end by its deadline."""
    spec = job.spec
    limit = min(cluster.partitions[p].time_limit_for(spec.time_limit) for p in spec.partitions)
    last_start = spec.deadline - (spec.time_min or (0 if limit == UNLIMITED else limit))
    return last_start + 1 if spec.begin <= last_start else 0


def _dies_with_dependency(cluster: Cluster, job: Job) -> bool:
    own_choice = job.spec.kill_on_invalid_dependency
    return cluster.settings.kill_invalid_dependencies if own_choice is None else own_choice


def _miss_deadline(tx: Transaction, job: Job, _: Dependencies) -> None:
    lifecycle.finish(tx, job, JobState.DEADLINE, Ending.CANCELLED, Reason.DEADLINE)


def _drop(tx: Transaction, job: Job, _: Dependencies) -> None:
    lifecycle.finish(
        tx, job, JobState.CANCELLED, Ending.CANCELLED, Reason.DEPENDENCY_NEVER_SATISFIED
    )


def _time_out(tx: Transaction, job: Job, _: Dependencies) -> None:
    lifecycle.time_out(tx, job)


def _warn(tx: Transaction, job: Job, _: Dependencies) -> None:
    assert job.spec.warning
    reach = Reach.BATCH_SHELL if job.spec.warning.batch_only else Reach.STEPS
    lifecycle.send_signal(tx, lifecycle.with_run(job, warned=True), job.spec.warning.signal, reach)


def _settle(tx: Transaction, job: Job, judge: Dependencies) -> None:
    tasks = judge.decided_tasks(job)
    for each in [lifecycle.carve(tx, tx.state.jobs[job.id], task) for task in tasks] or [job]:
        tx.put_job(replace(each, dependency=judge.remaining(each), released_at=tx.now))
