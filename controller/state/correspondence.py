"""Which letters the changes to jobs call for.

Nothing here is logged. Only what happens after the controller's start is told, so no letter is
sent twice.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rowel.controller.state.entry import Entry
from rowel.controller.state.state import State
from rowel.model.arrays import parse_array
from rowel.model.job import Job, JobState
from rowel.model.limits import UNLIMITED
from rowel.model.mail import Letter, Occasion, Outcomes, letter

_MARKS = {Occasion.TIME_LIMIT_50: 50, Occasion.TIME_LIMIT_80: 80, Occasion.TIME_LIMIT_90: 90}
_NO_FAILURE = {JobState.COMPLETED, JobState.CANCELLED}


@dataclass
class _Array:
    """It remembers the tasks that have been purged."""

    told: set[Occasion] = field(default_factory=set)
    unfinished: set[int] = field(default_factory=set)
    outcomes: Outcomes = field(default_factory=Outcomes)


class Correspondence:
    def __init__(self, state: State, now: int) -> None:
        self._state = state
        # For each job that wants mail: its run, and what has been told of that run.
        self._told: dict[int, tuple[int, set[Occasion]]] = {}
        self._arrays: dict[int, _Array] = {}
        self._timed: set[int] = set()
        self._letters([job for job in state.jobs.values() if job.spec.mail_types], now)
        for array_id, array in self._arrays.items():
            members = state.array_members(array_id)
            purged = sum(job.size for job in members) < len(parse_array(members[0].spec.array)[0])
            if purged or any(job.run for job in members):
                array.told.add(Occasion.BEGIN)

    def after(self, entry: Entry) -> list[Letter]:
        """The entry has just been applied to the state."""
        for job_id in entry.removed_jobs:
            self._told.pop(job_id, None)
            self._timed.discard(job_id)
        if entry.removed_jobs:
            self._arrays = {i: each for i, each in self._arrays.items() if self._state.has_array(i)}
        wanted = [job for job in entry.jobs if job.spec.mail_types or job.id in self._told]
        return self._letters(wanted, entry.time)

    def due(self, now: int) -> list[Letter]:
        """About jobs that have used a share of their time limit."""
        return self._letters([self._state.jobs[job_id] for job_id in sorted(self._timed)], now)

    def next_time(self, now: int) -> int:
        jobs = (self._state.jobs[job_id] for job_id in self._timed)
        return now + min(
            (left for job in jobs for _, left in _marks(job, now) if left > 0), default=UNLIMITED
        )

    def _letters(self, jobs: list[Job], now: int) -> list[Letter]:
        for job in jobs:  # first all of them, or an array would seem to end with its first
            self._count_in_array(job)
        settings = self._state.settings
        return [
            letter(job, occasion, settings, now, array)
            for job in jobs
            for occasion, array in self._news(job, now)
            if occasion.name in job.spec.mail_types
        ]

    def _count_in_array(self, job: Job) -> None:
        if job.array:
            array = self._arrays.setdefault(job.array.id, _Array())
            array.outcomes = array.outcomes.including([job])
            if job.ended:
                array.unfinished.discard(job.id)
            else:
                array.unfinished.add(job.id)
                array.told.discard(Occasion.END)

    def _news(self, job: Job, now: int) -> Iterator[tuple[Occasion, Outcomes | None]]:
        # A job that has just asked for mail is not told of its past.
        past = {Occasion.BEGIN} if job.run and job.run.start < now else set()
        restarts, told = self._told.get(job.id, (job.restarts, past))
        if restarts != job.restarts:
            told = set()
            yield Occasion.REQUEUE, None
        fresh = [each for each in _so_far(job, now) if each not in told]
        self._told[job.id] = job.restarts, told.union(fresh)
        (self._timed.add if any(_marks(job, now)) else self._timed.discard)(job.id)
        whole = job.array and "ARRAY_TASKS" not in job.spec.mail_types
        array = self._arrays[job.array.id] if job.array and whole else None
        for occasion in fresh:
            if array is None or occasion.name.startswith("TIME_LIMIT"):
                yield _worded(occasion, job, {job.state}), None
            elif occasion not in array.told and not (occasion is Occasion.END and array.unfinished):
                array.told.add(occasion)
                yield _worded(occasion, job, set(array.outcomes.states)), array.outcomes


def _so_far(job: Job, now: int) -> Iterator[Occasion]:
    """What has happened to the job since it was last queued."""
    if job.present_run:
        yield Occasion.BEGIN
    yield from (mark for mark, left in _marks(job, now) if left <= 0)
    if job.dependency and job.dependency.hopeless:
        yield Occasion.INVALID_DEPEND
    if job.state is JobState.TIMEOUT:
        yield Occasion.TIME_LIMIT
    if job.ended:
        yield Occasion.END


def _marks(job: Job, now: int) -> Iterator[tuple[Occasion, int]]:
    """Each share of its time limit that a running job wants to hear of, and the seconds to it."""
    if job.state is JobState.RUNNING and job.started.time_limit != UNLIMITED:
        for mark, percent in _MARKS.items():
            if mark.name in job.spec.mail_types:
                yield mark, job.started.time_limit * percent // 100 - job.time_used(now)


def _worded(occasion: Occasion, job: Job, states: set[JobState]) -> Occasion:
    """A failure is an end like any other to a job that did not ask about failures."""
    failed = occasion is Occasion.END and not states <= _NO_FAILURE
    return Occasion.FAIL if failed and "FAIL" in job.spec.mail_types else occasion
