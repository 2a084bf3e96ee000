"""Counts of jobs and of scheduling passes since the controller took the lead."""

from collections import Counter

from rowel.controller.state.entry import Entry
from rowel.controller.state.state import State
from rowel.model.job import Job, JobState
from rowel.model.statistics import Cycles, Statistics

# As in Slurm, a job has failed only if the cluster failed it.
_ENDS = {JobState.CANCELLED: "cancelled", JobState.NODE_FAIL: "failed", JobState.DEADLINE: "failed"}


class Tally:
    def __init__(self, state: State, now: int) -> None:
        self._unfinished = {job.id: job for job in state.jobs.values() if not job.finished}
        self._backfilled = 0
        self.reset(now)

    def reset(self, now: int) -> None:
        self._since, self._counts = now, Counter[str]()
        self.decisions = self.forecasts = Cycles()

    def note(self, entry: Entry) -> None:
        for job in entry.jobs:
            self._count(self._unfinished.pop(job.id, None), job, entry)
            if not job.finished:
                self._unfinished[job.id] = job

    def statistics(self) -> Statistics:
        jobs = self._unfinished.values()
        return Statistics(
            self._since,
            **self._counts,
            backfilled_since_start=self._backfilled,
            decisions=self.decisions,
            forecasts=self.forecasts,
            pending=sum(job.size for job in jobs if job.pending),
            running=sum(job.state is JobState.RUNNING for job in jobs),
        )

    def _count(self, old: Job | None, job: Job, entry: Entry) -> None:
        # A task that leaves its array's record has a new one, which may have started or ended.
        is_new = old is None and entry.counters is not None and not job.restarts
        if is_new and (job.array is None or job.array.id == job.id):
            self._counts["submitted"] += job.size
        if job.active and not (old and old.active):
            self._counts["started"] += 1
            self._counts["backfilled"] += job.started.backfilled
            self._backfilled += job.started.backfilled
        elif job.finished and (old or is_new):
            self._counts[_ENDS.get(job.state, "completed")] += job.size
