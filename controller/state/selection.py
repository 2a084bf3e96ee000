"""Finding the jobs that a filter means, for listing and for changing alike."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from rowel.controller.state.state import State
from rowel.model.arrays import TaskSet
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.job import STATE_CODES, Job, JobState
from rowel.model.job_control import JobFilter
from rowel.model.job_ids import JobId
from rowel.model.resources import parse_licenses


class Match(NamedTuple):
    job: Job
    # Set when only some of the tasks in an array's shared record are meant.
    tasks: TaskSet | None = None


def named(state: State, job_id: JobId) -> list[Match]:
    """An array's id stands for all of its tasks."""
    members = state.array_members(job_id.id)
    if not job_id.tasks:
        lone = state.jobs.get(job_id.id)
        return [Match(job) for job in members or ([lone] if lone else [])]
    wanted = TaskSet.parse(job_id.tasks)
    shared = (Match(job, job.array.tasks.common(wanted)) for job in members if job.array)
    return [match for match in shared if match.tasks]


def selected(state: State, wanted: JobFilter, now: int) -> Iterator[Match]:
    """Each job once."""
    matches: Iterable[Match] = map(Match, state.jobs.values())
    if wanted.ids:
        found: dict[int, Match] = {}
        for job, tasks in (match for job_id in wanted.ids for match in named(state, job_id)):
            known = found.get(job.id, Match(job, tasks)).tasks
            found[job.id] = Match(job, tasks and known and TaskSet.of([*tasks, *known]))
        matches = found.values()
    passes = predicate(state, wanted, now)
    return (match for match in matches if passes(match.job))


def predicate(state: State, wanted: JobFilter, now: int) -> Callable[[Job], bool]:
    """Every filter but the ids."""
    if unknown := [name for name in wanted.states if name not in STATE_CODES]:
        raise InvalidArgument(f"there is no job state {unknown[0]}")
    fold = str.lower if wanted.names_in_any_case else str
    names, nodes = set(map(fold, wanted.names)), _nodes(state, wanted.nodes)
    accounts, qos = {a.lower() for a in wanted.accounts}, {q.lower() for q in wanted.qos}
    states, over, under = set(wanted.states), wanted.running_over, wanted.running_under

    def running_for(job: Job, test: Callable[[int], bool]) -> bool:
        return job.state is JobState.RUNNING and test(job.time_used(now))

    tests: list[tuple[object, Callable[[Job], bool]]] = [
        (names, lambda job: fold(job.spec.name) in names),
        (wanted.uids, lambda job: job.user.uid in wanted.uids),
        (wanted.other_than_uid is not None, lambda job: job.user.uid != wanted.other_than_uid),
        (states, lambda job: job.state in states or any(map(job.is_in_state, states))),
        (wanted.partitions, lambda job: any(p in wanted.partitions for p in job.partitions)),
        (accounts, lambda job: job.spec.account in accounts),
        (qos, lambda job: job.spec.qos in qos),
        (wanted.wckeys, lambda job: job.spec.wckey in wanted.wckeys),
        (wanted.reservations, lambda job: _names_any(job, wanted.reservations)),
        (wanted.licenses, lambda job: not _licenses(job).isdisjoint(wanted.licenses)),
        (nodes, lambda job: not nodes.isdisjoint(job.shown_nodes)),
        (over is not None, lambda job: running_for(job, lambda used: used > (over or 0))),
        (under is not None, lambda job: running_for(job, lambda used: used < (under or 0))),
    ]
    active = [test for is_set, test in tests if is_set]
    return reduce(_both, active) if active else lambda job: True


def _both(first: Callable[[Job], bool], second: Callable[[Job], bool]) -> Callable[[Job], bool]:
    return lambda job: first(job) and second(job)


def _licenses(job: Job) -> set[str]:
    return {each.name for each in parse_licenses(job.spec.shape.licenses)}


def _nodes(state: State, names: tuple[str, ...]) -> set[str]:
    """A host's name stands for the nodes on it."""
    nodes = set()
    for name in names:
        if name in state.nodes:
            nodes.add(name)
        elif on_host := [n for n, node in state.nodes.items() if node.spec.hostname == name]:
            nodes.update(on_host)
        else:
            raise InvalidArgument(f"Invalid node name {name}", Cause.INVALID_NODE_NAME)
    return nodes


def _names_any(job: Job, reservations: tuple[str, ...]) -> bool:
    return any(name in reservations for name in job.spec.reservation.split(","))
