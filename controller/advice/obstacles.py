"""Naming what stands in a job's way: reservations, outages and other jobs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from itertools import takewhile

from rowel.controller.advice.edits import time_limit
from rowel.controller.advice.trial import Trial
from rowel.controller.scheduler.fences import held_until, notice_of
from rowel.controller.state import selection
from rowel.controller.state.state import State
from rowel.model.advice import Estimate, Kind, Obstacle
from rowel.model.dependencies import Condition
from rowel.model.dependencies import Kind as ConditionKind
from rowel.model.durations import planned_length
from rowel.model.errors import InvalidArgument
from rowel.model.job import Job
from rowel.model.job_ids import JobId
from rowel.model.limits import UNLIMITED
from rowel.model.node import NOT_RESPONDING
from rowel.model.reservation import Flag, Reservation, crosses
from rowel.model.resources import parse_licenses

# Users' text is cut to this, so that an answer stays small.
LONGEST_NOTE = 200


def job_id_of(job: Job) -> JobId:
    return JobId(job.array.id, str(job.array.tasks)) if job.array else JobId(job.id)


def candidates(state: State, job: Job) -> set[str]:
    """The nodes on which the job could ever run. If it names all that it needs, just those."""
    found = 0
    for name in job.spec.partitions:
        with suppress(InvalidArgument):  # a node or a feature has gone
            demand = state.demands.of(job.spec.shape, name)
            named = demand.required.bit_count() >= demand.fewest_nodes()
            found |= demand.required if named else demand.nodes
    names, own = set(state.demands.inventory.names(found)), state.reservation_of(job)
    return names.intersection(own.nodes) or names if own and own.confines else names


def fences(trial: Trial, job: Job, nodes: Set[str], until: int = 0) -> list[Obstacle]:
    """The reservations that the job would reach if it started now, or that come before `until`."""
    crossed = (each for each in _crossed(trial, job, until) if not nodes.isdisjoint(each.nodes))
    found = (of_reservation(each, trial.now, nodes) for each in crossed)
    return sorted(found, key=lambda each: each.start)


def outages(trial: Trial, nodes: Set[str]) -> list[Obstacle]:
    alike: dict[Obstacle, list[str]] = defaultdict(list)
    for name, node in trial.state.nodes.items():
        if name in nodes and not node.future and (not node.in_service or name in trial.silent):
            flags = {"down": node.down, "drained": node.drain, "failing": node.fail}
            word = next((word for word, is_set in flags.items() if is_set), "silent")
            note = node.outage.reason[:LONGEST_NOTE] if node.outage else NOT_RESPONDING
            alike[Obstacle(Kind.OUTAGE, word, end=node.resume_at, note=note)].append(name)
    return [
        Obstacle(each.kind, each.name, tuple(names), end=each.end, note=each.note)
        for each, names in alike.items()
    ]


def competitors(
    trial: Trial, job: Job, nodes: Set[str], estimate: Estimate | None
) -> Iterator[Obstacle]:
    """The jobs that have its nodes, and those ahead of it for which they are kept."""
    state = trial.state
    mine, start = (set(estimate.nodes), estimate.start) if estimate else (nodes, UNLIMITED)
    holders = {other.id: other for name in mine for other in state.jobs_on(name)}
    ending = (of_job(trial, other, mine) for other in holders.values())
    yield from sorted((each for each in ending if each.end <= start), key=lambda each: -each.end)
    reach = trial.now + planned_length(time_limit(state, job))
    for each in planned_ahead(trial, job, nodes):
        precedes = each.start < start and not mine.isdisjoint(each.nodes)
        if precedes or (each.start < reach and any(_has_free_cpus(state, n) for n in each.nodes)):
            yield each


def planned_ahead(trial: Trial, job: Job, nodes: Set[str]) -> Iterator[Obstacle]:
    """The jobs that were given a slot on any of the nodes before this one had its turn."""
    for other in takewhile(lambda other: other != job.id, trial.plan.forecasts):
        if not nodes.isdisjoint(trial.plan.forecasts[other].nodes):
            yield of_job(trial, trial.state.jobs[other], nodes)


def license_holders(trial: Trial, job: Job) -> Iterator[Obstacle]:
    wanted = license_names(job.spec.shape.licenses)
    for reservation in _crossed(trial, job):
        if wanted & license_names(reservation.licenses):
            yield of_reservation(reservation, trial.now)
    ahead = set(takewhile(lambda other: other != job.id, trial.plan.forecasts))
    for other in trial.state.jobs.values():
        in_play = other.held_shares or other.id in ahead
        if in_play and wanted & license_names(other.spec.shape.licenses):
            yield of_job(trial, other)


def license_names(text: str) -> set[str]:
    return {each.name for each in parse_licenses(text)}


def awaited(trial: Trial, job: Job) -> Iterator[Obstacle]:
    conditions = job.dependency.conditions if job.dependency else ()
    others = {each.id: each for c in conditions for each in _subjects(trial.state, job, c)}
    return (of_job(trial, other) for other in others.values())


def of_job(trial: Trial, job: Job, among: Set[str] | None = None) -> Obstacle:
    nodes: Iterable[str] = ()
    if job.held_shares:
        kind, start, end = Kind.RUNNING, job.started.start, held_until(trial.state, job, trial.now)
        nodes = (share.node for share in job.held_shares)
    elif job.finished:
        kind, start, end = Kind.FINISHED, 0, job.end_time
    elif forecast := trial.plan.forecasts.get(job.id):
        kind, start, nodes = Kind.PLANNED, forecast.start, forecast.nodes
        end = start + planned_length(time_limit(trial.state, job))
    else:
        kind, start, end = Kind.PENDING, 0, 0
    shown = tuple(name for name in nodes if among is None or name in among)
    name = job.spec.name[:LONGEST_NOTE]
    return Obstacle(kind, str(job_id_of(job)), shown, start, end, job.user.name, name)


def of_reservation(reservation: Reservation, since: int, among: Set[str] | None = None) -> Obstacle:
    """Its first window that ends after `since`."""
    window = reservation.upcoming(since) or reservation
    return Obstacle(
        Kind.MAINTENANCE if Flag.MAINT in reservation.flags else Kind.RESERVATION,
        reservation.name,
        tuple(name for name in reservation.nodes if among is None or name in among),
        window.start,
        window.end,
        note=reservation.comment[:LONGEST_NOTE],
    )


def _crossed(trial: Trial, job: Job, until: int = 0) -> list[Reservation]:
    state, own = trial.state, trial.state.reservation_of(job)
    end = max(until, trial.now + planned_length(job.spec.time_min or time_limit(state, job)))
    everyone = state.reservations.values()
    return [each for each in everyone if crosses(each, own, trial.now, end, notice_of(job))]


def _has_free_cpus(state: State, node: str) -> bool:
    taken = sum(job.share_on(node).cpus for job in state.jobs_on(node))
    return taken < state.nodes[node].spec.cpus


def _subjects(state: State, job: Job, condition: Condition) -> list[Job]:
    if condition.kind is ConditionKind.SINGLETON:
        alike = (each for each in state.jobs.values() if each.spec.name == job.spec.name)
        return [
            each
            for each in alike
            if each.user.uid == job.user.uid
            and (each.active or (each.pending and each.id < job.id))
        ]
    task = "" if condition.task is None else str(condition.task)
    named = [match.job for match in selection.named(state, JobId(condition.job, task))]
    return [each for each in named if condition.failed or not each.ended]
