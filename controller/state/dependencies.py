"""Deciding which of a job's dependencies are met."""

from collections import defaultdict
from functools import cached_property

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

    def decided_tasks(self, job: Job) -> list[int]:
        """The tasks in a shared record whose own counterparts have ended."""
        if not (job.dependency and job.array) or job.array.single:
            return []
        return sorted(
            {
                task
                for condition in job.dependency.conditions
                if condition.kind is Kind.AFTER_CORRESPONDING
                for target in self._targets(condition)
                if target.array and _ended(target)
                for task in job.array.tasks.common(target.array.tasks)
            }
        )

    def _verdict(self, condition: Condition, job: Job) -> bool | None:
        """True when met, False when it never can be, None while it is open."""
        if condition.kind is Kind.SINGLETON:
            rivals = self._namesakes[job.user.uid, job.spec.name]
            return (
                None
                if any(r.id != job.id and (r.held_shares or r.id < job.id) for r in rivals)
                else True
            )
        if condition.kind is Kind.AFTER:
            return self._delay_end(condition) <= self._now or None
        targets = self._targets(condition)
        if condition.kind is Kind.AFTER_CORRESPONDING and job.array and condition.whole_array:
            if job.array.single:
                targets = [t for t in targets if t.array and job.array.tasks.first in t.array.tasks]
            elif not all(map(_ended, targets)) or self.decided_tasks(job):
                return None
            else:
                return True
        all_ended = all(map(_ended, targets))
        any_failed = any(_ended(t) and t.state is not JobState.COMPLETED for t in targets)
        if condition.kind is Kind.AFTER_ANY:
            return all_ended or None
        if condition.kind is Kind.AFTER_NOT_OK:
            return any_failed if all_ended else None
        return False if any_failed else all_ended or None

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
        members = self._arrays.get(condition.job, []) if condition.job else []
        if condition.task is None:
            return members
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
    def _namesakes(self) -> dict[tuple[int, str], list[Job]]:
        namesakes = defaultdict(list)
        for job in self._jobs.values():
            if not _ended(job):
                namesakes[job.user.uid, job.spec.name].append(job)
        return namesakes


def _ended(job: Job) -> bool:
    return job.finished and not job.completing
