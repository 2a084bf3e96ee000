"""Deciding which of a job's dependencies are met."""

from collections import defaultdict
from functools import cached_property

from rowel.model.arrays import TaskSet
from rowel.model.cluster import Cluster
from rowel.model.dependencies import Condition, Dependency, Kind, parse_dependency
from rowel.model.durations import MINUTE
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.job import Job, JobState
from rowel.model.limits import UNLIMITED
from rowel.model.record import replace


class Dependencies:
    """Judges dependencies against one state of the cluster."""

    def __init__(self, cluster: Cluster, now: int) -> None:
        self._jobs, self._now = cluster.jobs, now

    def admitted(self, text: str, job: Job, last_job_id: int) -> Dependency | None:
        """A dependency as submitted, checked, and rid of what is met already."""
        dependency = parse_dependency(text)
        if dependency is None:
            return None
        conditions = []
        for condition in dependency.conditions:
            targets = self._targets(condition)
            # Only the outcome of a purged job is unknown: it has certainly ended.
            purged = (
                condition.kind in (Kind.AFTER, Kind.AFTER_ANY) and 0 < condition.job <= last_job_id
            )
            if condition.kind is not Kind.SINGLETON and not targets and not purged:
                raise InvalidArgument(f"there is no job {condition.job}", Cause.DEPENDENCY)
            if self._leads_back(targets, job):
                raise InvalidArgument(f"job {job.id} would wait for itself", Cause.DEPENDENCY)
            whole = condition.task is None and any(
                t.array and t.array.id == condition.job for t in targets
            )
            conditions.append(replace(condition, whole_array=whole))
        dependency = replace(dependency, conditions=tuple(conditions))
        return self.remaining(replace(job, dependency=dependency))

    def remaining(self, job: Job) -> Dependency | None:
        assert job.dependency
        left = []
        for condition in job.dependency.conditions:
            met = False if condition.failed else self._verdict(condition, job)
            if met and job.dependency.any_one:
                return None
            if not met:
                left.append(replace(condition, failed=met is False))
        return replace(job.dependency, conditions=tuple(left)) if left else None

    def next_change(self, job: Job) -> int:
        """When the job's record next needs updating, if no other job changes."""
        assert job.dependency
        if self.remaining(job) != job.dependency or self.decided_tasks(job):
            return self._now
        delayed = (c for c in job.dependency.conditions if c.minutes)
        return min(map(self._delay_end, delayed), default=UNLIMITED)

    def decided_tasks(self, job: Job) -> list[TaskSet]:
        """The parts of a shared record whose own counterparts have ended, if others' have not."""
        if not (job.dependency and job.array) or job.array.single:
            return []
        own = job.array.tasks
        for condition in job.dependency.conditions:
            if condition.kind is Kind.AFTER_CORRESPONDING:
                ended = (t.array for t in self._targets(condition) if t.array and t.ended)
                parts = (own.common(each.tasks) for each in ended)
                if decided := [part for part in parts if 0 < len(part) < len(own)]:
                    return sorted(decided, key=lambda part: part.first)
        return []

    def still_needs(self, job: Job) -> bool:
        """Whether a finished job's record must outlast MinJobAge.

        A delay counts from a start, and an array's outcome is judged when its last task ends.
        """
        array_id = job.array.id if job.array else job.id
        return job.id in self._failure_witnesses or not self._delaying.isdisjoint(
            (job.id, array_id)
        )

    def _verdict(self, condition: Condition, job: Job) -> bool | None:
        """True when met, False when it never can be, None while it is open."""
        if condition.kind is Kind.SINGLETON:
            return not self._has_namesake_ahead(job) or None
        if condition.kind is Kind.AFTER:
            return self._delay_end(condition) <= self._now or None
        targets = self._targets(condition)
        if condition.kind is Kind.AFTER_CORRESPONDING and job.array and condition.whole_array:
            own = job.array.tasks
            paired = [t for t in targets if t.array and own.first in t.array.tasks]
            alike = any(t.array and not own.without(t.array.tasks) for t in paired)
            if not (job.array.single or alike):  # in the end, only tasks without counterparts
                return (all(each.ended for each in targets) and not self.decided_tasks(job)) or None
            targets = paired
        all_ended = all(each.ended for each in targets)
        any_failed = any(map(_failed, targets))
        if condition.kind is Kind.AFTER_ANY:
            return all_ended or None
        if condition.kind is Kind.AFTER_NOT_OK:
            return any_failed if all_ended else None
        return False if any_failed else all_ended or None

    def _has_namesake_ahead(self, job: Job) -> bool:
        others = (
            each for each in self._namesakes[job.user.uid, job.spec.name] if each.id != job.id
        )
        return any(each.held_shares or each.id < job.id for each in others)

    def _delay_end(self, condition: Condition) -> int:
        targets = self._targets(condition)
        if any(target.pending for target in targets):
            return UNLIMITED
        starts = (t.shown_run.start if t.shown_run else t.end_time for t in targets)
        return max(starts, default=0) + condition.minutes * MINUTE

    def _targets(self, condition: Condition) -> list[Job]:
        lone = self._jobs.get(condition.job)
        if lone and not (lone.array and lone.array.id == lone.id):
            return [lone] if condition.task is None else []
        if condition.task is None:
            return self._arrays.get(condition.job, [])
        members = self._holders[condition.job, condition.task] or self._holders[condition.job, None]
        return [each for each in members if each.array and condition.task in each.array.tasks]

    def _leads_back(self, targets: list[Job], job: Job) -> bool:
        seen: set[int] = set()
        frontier = list(targets) if job.id in self._jobs else []
        while frontier:
            target = frontier.pop()
            if target.id == job.id:
                return True
            if target.id not in seen and target.dependency:
                seen.add(target.id)
                frontier += (t for c in target.dependency.conditions for t in self._targets(c))
        return False

    @cached_property
    def _arrays(self) -> dict[int, list[Job]]:
        arrays = defaultdict(list)
        for job in self._jobs.values():
            if job.array:
                arrays[job.array.id].append(job)
        return arrays

    @cached_property
    def _holders(self) -> dict[tuple[int, int | None], list[Job]]:
        holders = defaultdict(list)
        for job in self._jobs.values():
            if job.array:
                holders[job.array.key].append(job)
        return holders

    @cached_property
    def _failure_witnesses(self) -> set[int]:
        """One task that has failed, of each array that has yet to end."""
        live = (jobs for jobs in self._arrays.values() if not all(each.ended for each in jobs))
        failures = ([job.id for job in jobs if _failed(job)] for jobs in live)
        return {min(ids) for ids in failures if ids}

    @cached_property
    def _delaying(self) -> set[int]:
        """The ids that pending jobs name in `after:ID+MINUTES`."""
        waits = (job.dependency for job in self._jobs.values() if job.dependency and job.pending)
        return {each.job for wait in waits for each in wait.conditions if each.minutes}

    @cached_property
    def _namesakes(self) -> dict[tuple[int, str], list[Job]]:
        namesakes = defaultdict(list)
        for job in self._jobs.values():
            if not job.ended:
                namesakes[job.user.uid, job.spec.name].append(job)
        return namesakes


def _failed(job: Job) -> bool:
    return job.ended and job.state is not JobState.COMPLETED
