"""One pass over the queue.

Jobs are taken in order. One that fits now starts; one that does not is given the earliest slot
that is left, and later jobs must keep clear of it. So a later job starts early only if it delays
no earlier one.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from rowel.controller.scheduler.eligibility import Eligibility, Request, standing_reason
from rowel.controller.scheduler.plan import Forecast, Plan, Preemption, Snapshot, Start, Wait
from rowel.controller.scheduler.preemption import Preemptor
from rowel.controller.scheduler.search import Claim, Search, Slot
from rowel.model.job import Job, JobState
from rowel.model.limits import UNLIMITED
from rowel.model.partition import Partition
from rowel.model.reasons import Reason

_PLANNED_TASKS_PER_ARRAY = 20


def schedule(snapshot: Snapshot, now: int) -> Plan:
    scheduling = Pass(snapshot, now)
    scheduling.decide()
    scheduling.forecast()
    return scheduling.plan


class _Entry(NamedTuple):
    """A job in the line of one of its partitions."""

    rank: tuple[bool, int, int, int, int]
    job: Job
    partition: Partition


class Pass:
    """`decide` finds what to do now, and why the rest waits. `forecast` adds expected starts.

    Finding slots for waiting jobs is the costly part, and matters to a decision only when a
    later job could start. It is put off until then, so a full cluster is decided at once.
    """

    def __init__(self, snapshot: Snapshot, now: int) -> None:
        self.plan = Plan()
        self._snapshot, self._now = snapshot, now
        self._eligibility = Eligibility(snapshot, now)
        self._search = Search(snapshot, now, self._eligibility)
        self._timeline = self._search.timeline
        self._preemptor = Preemptor(snapshot, now, self._search)

        self._unplanned: deque[tuple[Job, Request]] = deque()
        self._awaiting_window: list[tuple[Job, Request]] = []
        self._claims: dict[int, list[Claim]] = {}
        self._kept_nodes: set[str] = set()
        self._full: set[Request] = set()
        self._blocked_lines: set[tuple[str, int]] = set()
        self._started: Counter[int] = Counter()
        self._array_load = Counter(
            job.array.id for job in snapshot.jobs.values() if job.array and job.held_shares
        )

    def decide(self) -> Plan:
        for _, job, partition in sorted(self._queue(), key=lambda entry: entry.rank):
            if job.state is JobState.SUSPENDED:
                self._resume(job)
            elif self._started[job.id] < _size(job):
                self._consider(job, partition)
        self.plan.valid_until = self._eligibility.valid_until
        return self.plan

    def forecast(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Returns whether it came to the end."""
        self._unplanned += self._awaiting_window[: self._snapshot.settings.plan_depth]
        while self._unplanned:
            if interrupted():
                return False
            self._plan(*self._unplanned.popleft())
        self.plan.planned_nodes = frozenset(self._kept_nodes)
        return True

    def _queue(self) -> Iterator[_Entry]:
        snapshot = self._snapshot
        for job in snapshot.jobs.values():
            if job.pending:
                if reason := standing_reason(job, self._now):
                    self.plan.waits[job.id] = Wait(reason)
                else:
                    yield from self._entries(job, job.spec.partitions)
            elif job.state is JobState.SUSPENDED and job.started.resume_wanted:
                yield self._suspended_entry(job)

    def _suspended_entry(self, job: Job) -> _Entry:
        """A job must not take back what it gave up before its preemptor has had a turn."""
        (entry,) = self._entries(job, (job.started.partition,))
        rival = self._snapshot.jobs.get(job.started.preempted_by)
        if rival is None or not rival.pending:
            return entry
        behind = [(*e.rank[:4], UNLIMITED) for e in self._entries(rival, rival.spec.partitions)]
        return entry._replace(rank=max(entry.rank, *behind))

    def _entries(self, job: Job, partitions: tuple[str, ...]) -> Iterator[_Entry]:
        own = self._snapshot.reservation_of(job)
        outsider = not (own and own.is_active(self._now))
        place, task = (job.array.id, job.array.tasks.first) if job.array else (job.id, 0)
        for name in partitions:
            partition = self._snapshot.partitions[name]
            rank = (outsider, -partition.priority_tier, -job.unheld_priority, place, task)
            yield _Entry(rank, job, partition)

    def _consider(self, job: Job, partition: Partition) -> None:
        request = self._eligibility.judge(job, partition)
        if isinstance(request, Wait):
            self.plan.waits.setdefault(job.id, request)
        elif request.blocked:
            self._wait(job, request.blocked)
            if request.blocked.reason is Reason.RESERVATION:
                self._awaiting_window.append((job, request))
            else:
                self._plan_later(job, request)
        else:
            self._start_or_queue(job, request)

    def _start_or_queue(self, job: Job, request: Request) -> None:
        line = (request.demand.partition.name, job.reservation_serial)
        first = line not in self._blocked_lines
        if first or self._snapshot.settings.backfills:
            self._start_what_fits(job, request, backfilled=not first)
        if self._started[job.id] == _size(job):
            self.plan.waits.pop(job.id, None)
        elif self._throttled(job):
            self._wait(job, Wait(Reason.ARRAY_TASK_LIMIT))
        elif self._search.lacks_licenses(request):
            self._wait(job, Wait(Reason.LICENSES))
            self._plan_later(job, request)
        else:
            self._wait(job, Wait(Reason.RESOURCES if first else Reason.PRIORITY))
            self._blocked_lines.add(line)
            if not self._preempt_for(job, request):
                self._plan_later(job, request, always=first)

    def _start_what_fits(self, job: Job, request: Request, backfilled: bool) -> None:
        # A slot that the job was given in another of its partitions must not stand in its way.
        own_claims = self._claims.get(job.id)
        if own_claims is not None:
            self._plan_earlier_jobs()
        elif request in self._full:
            return
        for claim in own_claims or ():
            self._timeline.give(*claim)
        tasks = islice(job.array.tasks, self._started[job.id], None) if job.array else [None]
        for task in tasks:
            if self._throttled(job):
                break
            slot = self._slot_now(request)
            if slot is None:
                self._full.add(request)
                break
            self._timeline.take(*self._search.claim(request, slot))
            name = request.demand.partition.name
            self.plan.starts.append(
                Start(job, task, name, slot.shares, slot.time_limit, backfilled)
            )
            self._started[job.id] += 1
            self._array_load[job.array.id if job.array else 0] += 1
        if self._started[job.id] < _size(job):
            for claim in own_claims or ():
                self._timeline.take(*claim)

    def _slot_now(self, request: Request) -> Slot | None:
        slot = self._search.at(request, self._now)
        if slot and self._unplanned:
            self._plan_earlier_jobs()
            return self._search.at(request, self._now)
        return slot

    def _preempt_for(self, job: Job, request: Request) -> bool:
        candidates = self._preemptor.candidates(job, request)
        if not candidates or job.id in self._claims:
            return False
        self._plan_earlier_jobs()
        clearance = self._preemptor.clear_way(request, candidates)
        if clearance is None:
            return False
        victims, slot = clearance
        self.plan.preemptions += (Preemption(v, job) for v in victims if not v.started.grace_end)
        self._keep(job, request, slot)
        start = max([slot.start, *(victim.started.grace_end for victim in victims)])
        self.plan.forecasts[job.id] = self.plan.forecasts[job.id]._replace(start=start)
        return True

    def _resume(self, job: Job) -> None:
        """A job that cannot resume yet keeps its turn, lest later jobs starve it."""
        self._plan_earlier_jobs()
        if claim := self._search.earliest_resumption(job):
            self._timeline.take(*claim)
            if claim.start == self._now:
                self.plan.resumes.append(job)

    def _wait(self, job: Job, wait: Wait) -> None:
        """Of a job's partitions, the one in which it comes nearest to starting gives the reason."""
        known = self.plan.waits.get(job.id)
        if known is None or known.reason not in (Reason.RESOURCES, Reason.PRIORITY):
            self.plan.waits[job.id] = wait

    def _throttled(self, job: Job) -> bool:
        return job.array is not None and 0 < job.array.throttle <= self._array_load[job.array.id]

    def _plan_later(self, job: Job, request: Request, always: bool = False) -> None:
        within_depth = always or len(self._claims) < self._snapshot.settings.plan_depth
        if within_depth and job.id not in self._claims:
            self._claims[job.id] = []
            tasks = min(_size(job) - self._started[job.id], _PLANNED_TASKS_PER_ARRAY)
            if job.array and job.array.throttle:
                tasks = min(tasks, job.array.throttle - self._array_load[job.array.id])
            self._unplanned += [(job, request)] * tasks

    def _plan_earlier_jobs(self) -> None:
        while self._unplanned:
            self._plan(*self._unplanned.popleft())

    def _plan(self, job: Job, request: Request) -> None:
        if slot := self._search.earliest(request):
            self._keep(job, request, slot)

    def _keep(self, job: Job, request: Request, slot: Slot) -> None:
        claim = self._search.claim(request, slot)
        self._timeline.take(*claim)
        self._claims.setdefault(job.id, []).append(claim)
        nodes = tuple(share.node for share in slot.shares)
        self.plan.forecasts.setdefault(job.id, Forecast(slot.start, nodes))
        in_line = self.plan.waits[job.id].reason is not Reason.RESERVATION
        if in_line and slot.start < self._now + self._snapshot.settings.plan_window:
            self._kept_nodes.update(nodes)


def _size(job: Job) -> int:
    return len(job.array.tasks) if job.array else 1
