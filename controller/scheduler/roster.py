"""The jobs, sorted so that a pass over a long queue need not visit each."""

from collections.abc import Hashable, Iterable

from rowel.model.job import Job


class Roster:
    """Most of a long queue is jobs that simply wait, and that ask for what many others do."""

    def __init__(self, jobs: Iterable[Job] = ()) -> None:
        # Within a line, jobs get the same verdict, and their turns come in the order of their ids.
        self.lines: dict[Hashable, dict[int, Job]] = {}
        self.others: dict[int, Job] = {}
        for job in jobs:
            self.add(job)

    def add(self, job: Job) -> None:
        line = _line_of(job)
        (self.others if line is None else self.lines.setdefault(line, {}))[job.id] = job

    def remove(self, job: Job) -> None:
        if self.others.pop(job.id, None) is None:
            line = _line_of(job)
            del self.lines[line][job.id]
            if not self.lines[line]:
                del self.lines[line]

    def copy(self) -> "Roster":
        roster = Roster()
        roster.lines = {line: jobs.copy() for line, jobs in self.lines.items()}
        roster.others = self.others.copy()
        return roster


def _line_of(job: Job) -> Hashable:
    """None for a job that has more to it than a place in the queue."""
    spec = job.spec
    if job.run or not job.pending or job.dependency or spec.deadline or spec.reservation:
        return None
    if job.hold:
        return job.hold
    if job.array or spec.begin:
        return None
    asks = spec.shape, spec.partitions, spec.time_limit, spec.time_min, spec.warning
    return *asks, job.user, spec.account, spec.nice, spec.priority
