"""Carrying out the scheduler's plan.

The plan was made from a snapshot, so each part of it is checked once more here, where changes
are serialized. A part that no longer holds is dropped, and the next pass thinks again.
"""

from collections import Counter
from itertools import islice

from rowel.controller.scheduler import allotments, membership
from rowel.controller.scheduler.eligibility import standing_reason
from rowel.controller.scheduler.fences import in_the_way, is_open, may_resume, may_use, notice_of
from rowel.controller.scheduler.plan import Plan, Preemption, Start
from rowel.controller.scheduler.preemption import is_guest, may_preempt, must_yield
from rowel.controller.state import lifecycle
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Transaction
from rowel.model.arrays import TaskSet
from rowel.model.devices import device_ids, with_ids
from rowel.model.durations import planned_length
from rowel.model.job import Job, JobState, Run, Share
from rowel.model.partition import PartitionState
from rowel.model.record import replace
from rowel.model.resources import parse_licenses
from rowel.model.step import BATCH_STEP, Step, StepShare, StepSpec


def carry_out(tx: Transaction, plan: Plan) -> None:
    jobs = tx.state.jobs
    for preemption in plan.preemptions:
        if _may_preempt(tx, preemption):
            victim = jobs[preemption.victim.id]
            make_way = (
                lifecycle.give_notice if is_guest(tx.state, victim, tx.now) else lifecycle.preempt
            )
            make_way(tx, victim, preemption.preemptor)
    for planned in plan.resumes:
        job = jobs.get(planned.id)
        if job and job.state is JobState.SUSPENDED and job.started.resume_wanted:
            resume_if_free(tx, job)
    for start in plan.starts:
        if _still_waits(tx, membership.as_asked(start.job)):
            job = _as_planned(tx, jobs[start.job.id], start.job)
            if job and _may_start(tx, job, start):
                _start(tx, job, start)


def resume_if_free(tx: Transaction, job: Job) -> bool:
    run = job.started
    shares = _with_cpu_ids(tx, job, run.shares)
    if shares is None or not may_resume(tx.state, job, tx.now):
        return False
    cpus = tuple(Share(each.node, each.tasks, each.cpus, 0) for each in shares)
    if not leaves_allotments(tx, job, cpus, tx.now, job.expected_end(tx.now), licenses=False):
        return False
    job = lifecycle.with_run(
        job,
        shares=shares,
        suspended_seconds=run.suspended_seconds + tx.now - run.suspended_at,
        suspended_at=tx.now,
        resume_wanted=False,
    )
    tx.put_job(replace(job, state=JobState.RUNNING))
    return True


def leaves_allotments(
    tx: Transaction,
    job: Job,
    shares: tuple[Share, ...],
    start: int,
    end: int,
    licenses: bool = True,
) -> bool:
    """Whether a job keeps to what reservations of cores and licenses allow it over this time."""
    state = tx.state
    if not any(each.portions or each.licenses for each in state.reservations.values()):
        return True
    wanted = parse_licenses(job.spec.shape.licenses if licenses else "")
    nodes = state.nodes if wanted else (share.node for share in shares)
    beside = {each.id: each for node in nodes for each in state.jobs_on(node) if each.id != job.id}
    inventory = state.demands.inventory
    uses = inventory.uses(shares, "", wanted)
    return allotments.leave_room(
        state, inventory, job, uses, beside.values(), tx.now, range(start, end)
    )


def _as_planned(tx: Transaction, job: Job, planned: Job) -> Job | None:
    """In the reservation that the scheduler chose for it, if that would still have it."""
    if planned.asked_reservation is None:
        return job
    variants = membership.Membership(tx.state, tx.now).variants(job)
    return next((v for v in variants if v.reservation_serial == planned.reservation_serial), None)


def _still_waits(tx: Transaction, planned: Job) -> bool:
    job = tx.state.jobs.get(planned.id)
    if job is None or not job.pending:
        return False
    return job.spec == planned.spec and not standing_reason(job, tx.now)


def _may_preempt(tx: Transaction, planned: Preemption) -> bool:
    state, job = tx.state, planned.preemptor
    victim = state.jobs.get(planned.victim.id)
    if victim is None or victim.restarts != planned.victim.restarts or victim.started.grace_end:
        return False
    if not _still_waits(tx, job):
        return False
    variants = membership.Membership(state, tx.now).variants(job)
    return any(must_yield(victim, state.reservation_of(v), tx.now) for v in variants) or any(
        may_preempt(state, job, state.partitions[name], victim, tx.now)
        for name in job.spec.partitions
    )


def _may_start(tx: Transaction, job: Job, start: Start) -> bool:
    state, partition = tx.state, tx.state.partitions[start.partition]
    nodes = {share.node for share in start.shares}
    return (
        (job.array is None or (start.task is not None and start.task in job.array.tasks))
        and partition.state in (PartitionState.UP, PartitionState.DRAIN)
        and nodes.issubset(partition.nodes)
        and all(state.nodes[name].in_service for name in nodes)
        and _reservations_allow(tx, job, nodes, start)
        and all(_has_room(state, share) for share in start.shares)
        and _has_licenses(state, job)
    )


def _reservations_allow(tx: Transaction, job: Job, nodes: set[str], start: Start) -> bool:
    own, length = tx.state.reservation_of(job), planned_length(start.time_limit)
    return (
        (may_use(own, start.partition, nodes) if own else not job.spec.reservation)
        and is_open(own, tx.state.settings, tx.now, length)
        and not in_the_way(tx.state, nodes, own, tx.now, tx.now + length, notice_of(job))
        and leaves_allotments(tx, job, start.shares, tx.now, tx.now + length)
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


def _with_cpu_ids(tx: Transaction, job: Job, shares: tuple[Share, ...]) -> tuple[Share, ...] | None:
    """Number the CPUs of each share, so that no CPU can be given twice."""
    state, numbered = tx.state, []
    for share in shares:
        running = (j for j in state.jobs_on(share.node) if j.state is not JobState.SUSPENDED)
        taken = {cpu for each in running for cpu in each.share_on(share.node).cpu_ids}
        free = (c for c in allotments.cpu_order(state, job, share.node, tx.now) if c not in taken)
        ids = TaskSet.of(islice(free, share.cpus))
        if len(ids) < share.cpus:
            return None
        numbered.append(replace(share, cpu_ids=ids))
    return tuple(numbered)


def _with_device_ids(state: State, shares: tuple[Share, ...]) -> tuple[Share, ...] | None:
    """Number the devices likewise. A suspended job keeps its own."""
    numbered = []
    for share in shares:
        if share.gres:
            held = (job.share_on(share.node) for job in state.jobs_on(share.node))
            ids = device_ids(state.nodes[share.node].spec)
            gres = with_ids(share.gres, ids, (item for each in held for item in each.gres))
            if gres is None:
                return None
            share = replace(share, gres=gres)
        numbered.append(share)
    return tuple(numbered)


def _start(tx: Transaction, job: Job, start: Start) -> None:
    shares = _with_cpu_ids(tx, job, start.shares)
    shares = shares and _with_device_ids(tx.state, shares)
    if shares is None:
        return
    if start.task is not None:  # the tasks that stay behind are in no chosen reservation
        task = lifecycle.carve(tx, tx.state.jobs[job.id], TaskSet.of([start.task]))
        job = replace(job, id=task.id, array=task.array)
    head = StepShare(shares[0].node, (0,), shares[0].cpus, shares[0].gres)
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
