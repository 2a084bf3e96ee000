"""Starting steps inside an allocation, and taking note of their ends."""

from itertools import count, cycle

from msgspec.structs import asdict

from rowel.controller.state import gpu_requests, lifecycle
from rowel.controller.state.step_gres import StepGres, with_inherited
from rowel.controller.state.transaction import Transaction
from rowel.model import hostlist
from rowel.model.assignment import Event, Report
from rowel.model.errors import (
    Cause,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    PermissionDenied,
)
from rowel.model.job import Ending, Job, JobState, Share
from rowel.model.job_control import Receipt
from rowel.model.limits import MAX_NAME_LENGTH, check_text, check_texts
from rowel.model.record import replace
from rowel.model.step import BATCH_STEP, OUT_OF_MEMORY, ExitStatus, Step, StepShare, StepSpec


def find(job: Job, step_id: str) -> Step | None:
    return next((step for step in job.started.steps if step.id == step_id), None)


def running_job(tx: Transaction, job_id: int) -> Job:
    job = tx.state.jobs.get(job_id)
    if job is None:
        raise NotFound(f"there is no job {job_id}", Cause.INVALID_JOB_ID)
    tx.require_owner(job, Cause.ACCESS_DENIED)
    if not job.active:
        cause = Cause.JOB_PENDING if job.pending else Cause.ALREADY_DONE
        raise FailedPrecondition(f"job {job_id} is {job.state}", cause)
    return job


def create(tx: Transaction, job_id: int, spec: StepSpec, payload: str) -> Receipt:
    """Raises NODES_BUSY while other steps hold the CPUs or generic resources."""
    job = running_job(tx, job_id)
    if job.user.uid != tx.user.uid:  # the tasks run as the job's user, and talk to the caller
        raise PermissionDenied(f"job {job_id} belongs to {job.user.name}", Cause.ACCESS_DENIED)
    check_texts("the step", asdict(spec))
    check_text("the step's name", spec.name, MAX_NAME_LENGTH)
    spec = with_inherited(job, gpu_requests.settled(spec))
    shares = _eligible_shares(job, spec)
    most = tx.state.settings.max_tasks_per_node
    cpus = {share.node: share.cpus for share in shares}
    if not _lay_out(job, spec, cpus, dict.fromkeys(cpus, most)):
        raise InvalidArgument(f"job {job_id} has too few CPUs for the step", Cause.TOO_MANY_CPUS)
    if not _with_gres(job, spec, cpus, most, idle := StepGres(job, spec, beside_others=False)):
        raise idle.refusal(job_id)
    cpus = {share.node: _free_cpus(job, share, spec) for share in shares}
    layout = _with_gres(job, spec, cpus, most, StepGres(job, spec, beside_others=True))
    if not layout or job.state is JobState.SUSPENDED:
        raise FailedPrecondition(f"what the step needs of job {job_id} is in use", Cause.NODES_BUSY)
    run = job.started
    memory = {share.node: share.memory for share in shares}
    if any(0 < memory[part.node] < spec.memory_with(part.cpus) for part in layout):
        raise InvalidArgument(f"job {job.id} has less memory", Cause.MEMORY_UNAVAILABLE)
    step = Step(str(run.step_count), spec, layout, tx.now, payload)
    tx.put_job(lifecycle.with_run(job, steps=(*run.steps, step), step_count=run.step_count + 1))
    return Receipt(job_id, step.id, step_nodes=len(layout), step_tasks=step.tasks)


def cancel(tx: Transaction, job: Job, step_id: str) -> None:
    steps = (replace(s, cancelled=True) if s.id == step_id else s for s in job.started.steps)
    tx.put_job(lifecycle.with_run(job, steps=tuple(steps)))


def relinquish(tx: Transaction, job_id: int, status: ExitStatus) -> None:
    """srun or salloc gives its allocation back."""
    job = running_job(tx, job_id)
    if job.spec.batch:
        raise FailedPrecondition(f"job {job_id} ends with its script", Cause.DISABLED)
    lifecycle.finish_with_status(tx, job, status)


def abandon(tx: Transaction, job_ids: list[int]) -> None:
    """Their srun or salloc has gone without a word, perhaps while no controller answered."""
    for job in filter(None, map(tx.state.jobs.get, job_ids)):
        ran = job.active and job.started.step_count and not job.started.steps
        killed = job.worst_step_exit.signal and job.worst_step_exit != OUT_OF_MEMORY
        if ran and not killed:
            lifecycle.finish_with_status(tx, job, job.worst_step_exit)
        elif not job.finished:
            lifecycle.finish(tx, job, JobState.CANCELLED, Ending.CANCELLED)


def ended_on(tx: Transaction, job: Job, step: Step, node: str, report: Report) -> None:
    if node in step.finished_nodes:
        return
    status = report.exit
    step = replace(step, finished_nodes=(*step.finished_nodes, node), exit=step.exit.worse(status))
    if report.failure:  # its other nodes would wait for this one for ever
        step = replace(step, cancelled=True)
    step = _with_usage(step, node, report, tx.now)
    if len(step.finished_nodes) == len(step.shares):
        tx.end_step(job, step)
    steps = (step if each.id == step.id else each for each in job.started.steps)
    job = lifecycle.with_run(
        job, steps=tuple(s for s in steps if len(s.finished_nodes) < len(s.shares))
    )
    # After an outage, the controller meets a job's limit before it hears how the job had ended.
    overtaken = job.state is JobState.TIMEOUT and 0 < report.time < job.end_time
    if step.id != BATCH_STEP:
        worst = job.worst_step_exit.worse(status)
        tx.put_job(job if job.pending else replace(job, worst_step_exit=worst))
    elif job.active or overtaken:
        _script_ended(tx, replace(job, exit=status), report)
    else:
        tx.put_job(job if job.pending else replace(job, exit=status))


def _with_usage(step: Step, node: str, report: Report, now: int) -> Step:
    is_peak = report.usage.peak_kilobytes > step.usage.peak_kilobytes
    return replace(
        step,
        end=max(step.start, step.end, min(report.time or now, now)),
        usage=step.usage + report.usage,
        out_of_memory=step.exit == OUT_OF_MEMORY,
        peak_node=node if is_peak else step.peak_node,
    )


def _script_ended(tx: Transaction, job: Job, report: Report) -> None:
    if report.event is Event.STEP_TIMED_OUT:
        lifecycle.time_out(tx, job)
    else:
        lifecycle.finish_with_status(tx, job, report.exit)
    job, run = tx.state.jobs[job.id], job.started
    if job.finished and max(run.start, run.suspended_at) <= report.time < job.end_time:
        tx.put_job(replace(job, end_time=report.time))


def _eligible_shares(job: Job, spec: StepSpec) -> list[Share]:
    run = job.started
    required, excluded = (
        set(hostlist.expand(each)) for each in (spec.required_nodes, spec.excluded_nodes)
    )
    if spec.min_nodes > len(run.shares):
        raise InvalidArgument(f"Only allocated {len(run.shares)} nodes asked for {spec.min_nodes}")
    if outside := required - set(run.nodes):
        raise InvalidArgument(f"job {job.id} has no node {min(outside)}", Cause.NODE_CONFIGURATION)
    shares = [s for s in run.shares if s.node not in excluded]
    if required and len(required) >= spec.min_nodes:
        shares = [s for s in shares if s.node in required]
    if any(0 < share.memory < spec.memory_per_node for share in shares):
        raise InvalidArgument(f"job {job.id} has less memory", Cause.MEMORY_UNAVAILABLE)
    return sorted(shares, key=lambda share: share.node not in required)


def _free_cpus(job: Job, share: Share, spec: StepSpec) -> int:
    others = (s for s in job.started.steps if s.id != BATCH_STEP and not s.spec.overlap)
    used = sum(
        part.cpus
        for step in others
        for part in step.shares
        if part.node == share.node and part.node not in step.finished_nodes
    )
    return share.cpus if spec.overlap else share.cpus - used


def _with_gres(
    job: Job, spec: StepSpec, cpus: dict[str, int], most: int, gres: StepGres
) -> tuple[StepShare, ...]:
    cpus = {node: cpus[node] for node in gres.best_first(cpus)}
    rooms = {node: min(most, gres.most_tasks(node)) for node in cpus}
    layout = gres.given_to(_lay_out(job, spec, cpus, rooms))
    return layout if all(part.cpus <= cpus[part.node] for part in layout) else ()


def _lay_out(
    job: Job, spec: StepSpec, cpus: dict[str, int], most: dict[str, int]
) -> tuple[StepShare, ...]:
    """Spread the step's tasks over these CPUs, with `most` to a node. Empty if they do not fit."""
    shape, each = job.spec.shape, spec.cpus_per_task or 1
    per_node = spec.tasks_per_node or (0 if spec.tasks else shape.tasks_per_node)
    overcommit = spec.overcommit or shape.overcommit
    room = {
        n: min(per_node or most[n], most[n], most[n] if overcommit else c // each)
        for n, c in cpus.items()
        if c >= each and most[n]
    }
    nodes = spec.max_nodes or min(len(cpus), spec.tasks or len(cpus))
    whole_job = shape.tasks if nodes == len(job.started.shares) else 0
    tasks = spec.tasks or nodes * per_node or max(nodes, whole_job)
    least = spec.min_nodes or (1 if spec.tasks else nodes)
    chosen = list(room)[: min(nodes, tasks)]
    if sum(room[name] for name in chosen) < tasks:
        chosen = sorted(room, key=lambda name: -room[name])[: min(nodes, tasks)]
    if len(chosen) < min(least, tasks) or sum(room[name] for name in chosen) < tasks:
        return ()
    chosen.sort(key=job.started.nodes.index)
    ranks = _deal(tasks, {name: room[name] for name in chosen}, spec.cyclic)
    # Unless told to take only what it needs, a step has all the job's CPUs on its nodes.
    return tuple(
        StepShare(name, tuple(own), min(len(own) * each, cpus[name]) if spec.exact else cpus[name])
        for name, own in ranks.items()
    )


def _deal(tasks: int, room: dict[str, int], cyclic: bool) -> dict[str, list[int]]:
    """Deal the tasks out in turn, then number them in that order or node by node."""
    ranks: dict[str, list[int]] = {name: [] for name in room}
    turns = (name for name in cycle(room) if len(ranks[name]) < room[name])
    for rank, name in zip(range(tasks), turns, strict=False):
        ranks[name].append(rank)
    numbers = count()
    return ranks if cyclic else {name: [next(numbers) for _ in own] for name, own in ranks.items()}
