"""Carrying out the scheduler's plan.

The plan was made from a snapshot, so each part of it is checked once more here, where changes
are serialized. A part that no longer holds is dropped, and the next pass thinks again.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from rowel.controller.scheduler.eligibility import standing_reason
from rowel.controller.scheduler.plan import Plan, Start
from rowel.controller.state import lifecycle
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Transaction
from rowel.model.arrays import TaskSet
from rowel.model.durations import planned_length
from rowel.model.job import Job, JobState, Run, Share
from rowel.model.partition import PartitionState
from rowel.model.record import replace
from rowel.model.reservation import Reservation, crosses
from rowel.model.resources import parse_licenses
from rowel.model.step import BATCH_STEP, Step, StepShare, StepSpec


def carry_out(tx: Transaction, plan: Plan) -> None:
    jobs = tx.state.jobs
    for victim, preemptor in plan.preemptions:
        current = jobs.get(victim.id)
        if not (current and current.state is JobState.RUNNING and _still_waits(tx, preemptor)):
            continue
        if current.restarts == victim.restarts and not current.started.grace_end:
            lifecycle.preempt(tx, current, preemptor)
    for planned in plan.resumes:
        job = jobs.get(planned.id)
        if job and job.state is JobState.SUSPENDED and job.started.resume_wanted:
            resume_if_free(tx, job)
    for start in plan.starts:
        if _still_waits(tx, start.job) and _may_start(tx, jobs[start.job.id], start):
            _start(tx, jobs[start.job.id], start)


def resume_if_free(tx: Transaction, job: Job) -> bool:
    run = job.started
    shares = _with_cpu_ids(tx.state, run.shares)
    if shares is not None:
        job = lifecycle.with_run(
            job,
            shares=shares,
            suspended_seconds=run.suspended_seconds + tx.now - run.suspended_at,
            suspended_at=tx.now,
            resume_wanted=False,
        )
        tx.put_job(replace(job, state=JobState.RUNNING))
    return shares is not None


def reservation_in_the_way(
    state: State, nodes: Iterable[str], own: Reservation | None, start: int, end: int
) -> Reservation | None:
    names = set(nodes)
    crossed = (each for each in state.reservations.values() if crosses(each, own, start, end))
    return next((each for each in crossed if not names.isdisjoint(each.nodes)), None)


def _still_waits(tx: Transaction, planned: Job) -> bool:
    job = tx.state.jobs.get(planned.id)
    return bool(
        job and job.pending and job.spec == planned.spec and not standing_reason(job, tx.now)
    )


def _may_start(tx: Transaction, job: Job, start: Start) -> bool:
    state, own = tx.state, tx.state.reservation_of(job)
    nodes = {share.node for share in start.shares}
    partition = state.partitions[start.partition]
    end = tx.now + planned_length(start.time_limit)
    return (
        (job.array is None or (start.task is not None and start.task in job.array.tasks))
        and partition.state in (PartitionState.UP, PartitionState.DRAIN)
        and nodes.issubset(partition.nodes)
        and all(state.nodes[name].in_service for name in nodes)
        and (
            own.is_active(tx.now) and nodes.issubset(own.nodes) if own else not job.spec.reservation
        )
        and not reservation_in_the_way(state, nodes, own, tx.now, end)
        and all(_has_room(state, share) for share in start.shares)
        and _has_licenses(state, job)
    )


def _has_room(state: State, share: Share) -> bool:
    """For all but the CPUs, which are checked as they are numbered."""
    spec = state.nodes[share.node].spec
    shares = [share, *(job.share_on(share.node) for job in state.jobs_on(share.node))]
    spare = Counter({item.name: item.count for item in spec.gres})
    for item in (item for each in shares for item in each.gres):
        spare[item.name] -= item.count
    memory = sum(each.memory for each in shares) if state.settings.counts_memory else 0
    return memory <= spec.memory and all(spare[item.name] >= 0 for item in share.gres)


def _has_licenses(state: State, job: Job) -> bool:
    wanted = parse_licenses(job.spec.shape.licenses)
    if not wanted:
        return True
    totals = {each.name: each.count for each in state.settings.licenses}
    used = state.licenses_in_use()
    return all(used[each.name] + each.count <= totals.get(each.name, 0) for each in wanted)


def _with_cpu_ids(state: State, shares: tuple[Share, ...]) -> tuple[Share, ...] | None:
    """Number the CPUs of each share, so that no CPU can be given twice."""
    numbered = []
    for share in shares:
        running = (job for job in state.jobs_on(share.node) if job.state is not JobState.SUSPENDED)
        taken = {cpu for job in running for cpu in job.share_on(share.node).cpu_ids}
        free = (cpu for cpu in range(state.nodes[share.node].spec.cpus) if cpu not in taken)
        ids = TaskSet.of(islice(free, share.cpus))
        if len(ids) < share.cpus:
            return None
        numbered.append(replace(share, cpu_ids=ids))
    return tuple(numbered)


def _start(tx: Transaction, job: Job, start: Start) -> None:
    shares = _with_cpu_ids(tx.state, start.shares)
    if shares is None:
        return
    if start.task is not None:
        job = lifecycle.carve(tx, job, TaskSet.of([start.task]))
    head = StepShare(shares[0].node, (0,), shares[0].cpus)
    batch = Step(BATCH_STEP, StepSpec(name=BATCH_STEP), (head,), tx.now, job.payload)
    run = Run(
        job.restarts + 1,
        start.partition,
        shares,
        tx.now,
        start.time_limit,
        start.backfilled,
        steps=(batch,) if job.spec.batch else (),
    )
    tx.put_job(replace(job, state=JobState.RUNNING, run=run))
