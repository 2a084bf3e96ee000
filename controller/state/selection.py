"""Finding the jobs that a filter means, for listing and for changing alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from rowel.controller.state.state import State
from rowel.model.arrays import TaskSet
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.identity import User
from rowel.model.job import STATE_CODES, Job, JobState
from rowel.model.job_control import JobFilter
from rowel.model.job_ids import JobId
from rowel.model.limits import MAX_JOB_IDS
from rowel.model.resources import parse_licenses


class Match(NamedTuple):
    job: Job
    # Set when only some of the tasks in an array's shared record are meant.
    tasks: TaskSet | None = None


def named(state: State, job_id: JobId) -> list[Match]:
    """An array's id stands for all of its tasks."""
    if not job_id.tasks:
        members, lone = state.array_members(job_id.id), state.jobs.get(job_id.id)
        return [Match(job) for job in members or ([lone] if lone else [])]
    wanted = TaskSet.parse(job_id.tasks)
    members = state.holders_of(job_id.id, wanted)
    shared = (Match(job, job.array.tasks.common(wanted)) for job in members if job.array)
    return [match for match in shared if match.tasks]


def check_repeats(state: State, ids: Sequence[JobId]) -> None:
    """Each mention of an array is work for all that it names."""
    room = 2 * state.job_count + MAX_JOB_IDS
    for job_id in ids if len(ids) > 1 else ():
        if size := state.array_size(job_id.id):
            room -= min(len(TaskSet.parse(job_id.tasks)), state.job_count) if job_id.tasks else size
        if room < 0:
            raise InvalidArgument("the ids name the same tasks too many times over")


def selected(state: State, wanted: JobFilter, now: int) -> Iterator[Match]:
    """Each job once."""
    matches: Iterable[Match] = map(Match, state.jobs.values())
    if wanted.ids:
        check_repeats(state, ids := list(dict.fromkeys(wanted.ids)))
        found: dict[int, list[TaskSet | None]] = defaultdict(list)
        for job, tasks in (match for job_id in ids for match in named(state, job_id)):
            found[job.id].append(tasks)
        matches = [Match(state.jobs[own], _together(parts)) for own, parts in found.items()]
    passes = predicate(state, wanted, now)
    return (match for match in matches if passes(match.job))


def _together(parts: list[TaskSet | None]) -> TaskSet | None:
    return None if None in parts else TaskSet.union(filter(None, parts), limited=True)


def predicate(state: State, wanted: JobFilter, now: int) -> Callable[[Job], bool]:
    """Every filter but the ids."""
    if unknown := [name for name in wanted.states if name not in STATE_CODES]:
        raise InvalidArgument(f"there is no job state {unknown[0]}")
    fold = str.lower if wanted.names_in_any_case else str
    names, nodes = set(map(fold, wanted.names)), _nodes(state, wanted.nodes)
    accounts, qos = {a.lower() for a in wanted.accounts}, {q.lower() for q in wanted.qos}
    uids, partitions, wckeys = set(wanted.uids), set(wanted.partitions), set(wanted.wckeys)
    reservations, licenses = set(wanted.reservations), set(wanted.licenses)
    states, over, under = set(wanted.states), wanted.running_over, wanted.running_under

    def running_for(job: Job, test: Callable[[int], bool]) -> bool:
        return job.state is JobState.RUNNING and test(job.time_used(now))

    tests: list[tuple[object, Callable[[Job], bool]]] = [
        (names, lambda job: fold(job.spec.name) in names),
        (uids, lambda job: job.user.uid in uids),
        (wanted.other_than_uid is not None, lambda job: job.user.uid != wanted.other_than_uid),
        (states, lambda job: job.state in states or any(map(job.is_in_state, states))),
        (partitions, lambda job: not partitions.isdisjoint(job.partitions)),
        (accounts, lambda job: job.spec.account in accounts),
        (qos, lambda job: job.spec.qos in qos),
        (wckeys, lambda job: job.spec.wckey in wckeys),
        (reservations, lambda job: not reservations.isdisjoint(job.spec.reservations or [""])),
        (licenses, lambda job: not licenses.isdisjoint(_licenses(job))),
        (nodes, lambda job: not nodes.isdisjoint(job.shown_nodes)),
        (over is not None, lambda job: running_for(job, lambda used: used > (over or 0))),
        (under is not None, lambda job: running_for(job, lambda used: used < (under or 0))),
    ]
    active = [test for is_set, test in tests if is_set]
    return reduce(_both, active) if active else lambda job: True


def visible(state: State, wanted: JobFilter, user: User, now: int) -> Callable[[Job], bool]:
    """`predicate`, less the jobs whose partitions are all hidden from the user."""
    passes, hidden = predicate(state, wanted, now), state.hidden_from(user)
    return _both(passes, lambda job: not hidden.issuperset(job.partitions)) if hidden else passes


def _both(first: Callable[[Job], bool], second: Callable[[Job], bool]) -> Callable[[Job], bool]:
    return lambda job: first(job) and second(job)


def _licenses(job: Job) -> set[str]:
    return {each.name for each in parse_licenses(job.spec.shape.licenses)}


def _nodes(state: State, names: tuple[str, ...]) -> set[str]:
    """A host's name stands for the nodes on it."""
    hosts = {name for name in names if name not in state.nodes}
    specs = [n.spec for n in state.nodes.values() if n.spec.hostname in hosts] if hosts else []
    if unknown := hosts.difference(spec.hostname for spec in specs):
        first = next(filter(unknown.__contains__, names))
        raise InvalidArgument(f"Invalid node name {first}", Cause.INVALID_NODE_NAME)
    return {*names} - hosts | {spec.name for spec in specs}
