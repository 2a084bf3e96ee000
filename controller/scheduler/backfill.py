"""One pass over the queue.

Jobs are taken in order. One that fits now starts; one that does not is given the earliest slot
that is left, and later jobs must keep clear of it. So a later job starts early only if it delays
no earlier one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import islice, repeat
from typing import NamedTuple

from rowel.controller.scheduler.bookings import Bookings
from rowel.controller.scheduler.eligibility import Eligibility, Line, Request, standing_reason
from rowel.controller.scheduler.fences import opening
from rowel.controller.scheduler.membership import Membership, as_asked, is_drawn_in
from rowel.controller.scheduler.plan import Forecast, Plan, Preemption, Snapshot, Start, Wait
from rowel.controller.scheduler.preemption import Preemptor, heirs
from rowel.controller.scheduler.search import Search, Slot
from rowel.model.job import Job, JobState
from rowel.model.limits import UNLIMITED
from rowel.model.partition import Partition
from rowel.model.reasons import Reason

_PLANNED_TASKS_PER_ARRAY = 20
# Of a job's partitions, the one in which it comes nearest to starting gives the reason.
_NEARNESS = {Reason.RESOURCES: 3, Reason.PRIORITY: 2, Reason.LICENSES: 1}


def schedule(snapshot: Snapshot, now: int) -> Plan:
    scheduling = Pass(snapshot, now)
    scheduling.decide()
    scheduling.forecast()
    return scheduling.plan


class _Rank(NamedTuple):
    """The lowest goes first."""

    outside_reservation: bool
    negated_tier: int
    without_victims: bool
    negated_priority: int
    job_id: int
    task: int


class _Entry(NamedTuple):
    """A job in the line of one of its partitions."""

    rank: _Rank
    job: Job
    partition: Partition
    # The jobs that are like it and come after it, by id.
    followers: Iterator[int] | None = None


class Pass:
    """`decide` finds what to do now, and why the rest waits. `forecast` adds expected starts."""

    def __init__(self, snapshot: Snapshot, now: int) -> None:
        self.plan = Plan()
        self._snapshot, self._now = snapshot, now
        self._eligibility = Eligibility(snapshot, now)
        self._search = Search(snapshot, now, self._eligibility)
        self._bookings = Bookings(self._search)
        self._preemptor = Preemptor(snapshot, now, self._search)
        self._heirs = heirs(snapshot, now)
        self._membership = Membership(snapshot, now)

        # For each job, its requests so far: those that could have a slot, those that only lack
        # free resources, and those whose reservation is not open yet.
        self._plannable: dict[int, list[Request]] = defaultdict(list)
        self._in_line: dict[int, list[Request]] = defaultdict(list)
        self._awaiting_window: dict[int, list[Request]] = defaultdict(list)
        self._blocked_lines: set[Line] = set()
        self._started: dict[int, int] = defaultdict(int)
        self._array_load = Counter(
            job.array.id for job in snapshot.roster.others.values() if job.array and job.held_shares
        )

    def decide(self, before: int = 0) -> Plan:
        """Stops where the job with the id `before` would have its first turn."""
        queue = sorted(self._queue(before), key=lambda entry: entry.rank)
        last_turns = {entry.job.id: entry for entry in queue}
        # The place in the queue breaks a tie, and keeps records from being compared.
        heap = [(entry.rank, place, entry) for place, entry in enumerate(queue)]
        while heap:
            _, place, entry = heappop(heap)
            job = entry.job
            if job.id == before:
                break
            if job.state is JobState.SUSPENDED:
                self._resume(job)
            elif self._unstarted(job):
                self._consider(job, entry.partition)
                # Free nodes in any partition come first.
                if self._preemptor.has_candidates and entry is last_turns.get(job.id, entry):
                    self._preempt_for(as_asked(job))
            if follower := self._follower(entry):
                heappush(heap, (follower.rank, place, follower))
        self.plan.valid_until = min([self._eligibility.valid_until, *self._heirs.values()])
        return self.plan

    def offer(self, job: Job, partition: Partition) -> Slot | None:
        """Where the job would start if its turn came now. Nothing is taken."""
        for variant in self._membership.variants(job):
            request = self._eligibility.judge(variant, partition)
            if isinstance(request, Wait) or request.blocked:
                continue
            first = request.line not in self._blocked_lines
            if (first or self._snapshot.settings.backfills) and (slot := self._slot_now(request)):
                return slot
        return None

    def forecast(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Returns whether it came to the end."""
        settings, bookings = self._snapshot.settings, self._bookings
        for job_id, requests in islice(self._awaiting_window.items(), settings.plan_depth):
            if job_id in self.plan.waits and job_id not in bookings:
                bookings.order(job_id, requests, 1, self._held_up_by(requests))
        bookings.catch_up(interrupted)
        if bookings.behind:
            return False
        kept: set[str] = set()
        for job_id in bookings:
            for slot in bookings.slots(job_id):
                nodes = tuple(share.node for share in slot.shares)
                self.plan.forecasts.setdefault(job_id, Forecast(slot.start, nodes))
                if job_id in self._plannable and slot.start < self._now + settings.plan_window:
                    kept.update(nodes)
        self.plan.planned_nodes = frozenset(kept)
        return True

    def _queue(self, before: int) -> Iterator[_Entry]:
        roster = self._snapshot.roster
        singly = list(roster.others.values())
        for line in roster.lines.values():
            followers = iter(sorted(line))
            first = line[next(followers)]
            if first.hold:
                self.plan.waits.update(zip(line, repeat(Wait(first.hold))))
            elif len(turns := list(self._turns(first))) > 1 or any(
                job_id in line for job_id in (before, *self._heirs)
            ):
                singly += line.values()
            else:
                yield turns[0]._replace(followers=followers)
        for job in singly:
            if job.pending:
                if reason := standing_reason(job, self._now):
                    self.plan.waits[job.id] = Wait(reason)
                else:
                    yield from self._turns(job)
            elif job.state is JobState.SUSPENDED and job.started.resume_wanted:
                yield self._suspended_entry(job)

    def _follower(self, entry: _Entry) -> _Entry | None:
        """Once a job gets neither a start nor a slot, those like it simply share its reason."""
        rank, job, partition, followers = entry
        if followers is None:
            return None
        wait = self.plan.waits.get(job.id)
        if wait and job.id not in self._bookings:
            self.plan.waits.update(zip(followers, repeat(wait)))
        if (job_id := next(followers, None)) is None:
            return None
        job = self._snapshot.jobs[job_id]
        return _Entry(_Rank(*rank[:3], -job.unheld_priority, job_id, 0), job, partition, followers)

    def _suspended_entry(self, job: Job) -> _Entry:
        """A job must not take back what it gave up before its preemptor has had a turn."""
        (entry,) = self._entries(job, (job.started.partition,))
        rival = self._snapshot.jobs.get(job.started.preempted_by)
        if rival is None or not rival.pending:
            return entry
        last_turn = max(each.rank for each in self._turns(rival))
        return entry._replace(rank=max(entry.rank, last_turn._replace(task=UNLIMITED)))

    def _turns(self, job: Job) -> Iterator[_Entry]:
        for variant in self._membership.variants(job):
            yield from self._entries(variant, job.spec.partitions)

    def _entries(self, job: Job, partitions: tuple[str, ...]) -> Iterator[_Entry]:
        own = self._snapshot.reservation_of(job)
        outsider = not own or opening(own, self._now) > self._now
        within_tier = (job.id not in self._heirs, -job.unheld_priority, *job.place)
        for name in partitions:
            partition = self._snapshot.partitions[name]
            yield _Entry(_Rank(outsider, -partition.priority_tier, *within_tier), job, partition)

    def _consider(self, job: Job, partition: Partition) -> None:
        request = self._eligibility.judge(job, partition)
        if is_drawn_in(job) and (isinstance(request, Wait) or request.blocked):
            return  # it has a turn outside too, which gives the reason
        if isinstance(request, Wait):
            self.plan.waits.setdefault(job.id, request)
            return
        if request.blocked and request.blocked.reason is Reason.RESERVATION:
            self._wait(job, request.blocked)
            self._awaiting_window[job.id].append(request)
            return

        # A slot that the job was given in another of its partitions must not stand in its way.
        had_slot = job.id in self._bookings
        self._bookings.withdraw(job.id)
        wait = request.blocked or self._start_or_queue(job, request)
        if wait is None:
            self.plan.waits.pop(job.id, None)
            self._in_line.pop(job.id, None)
            return
        self._wait(job, wait)
        self._plannable[job.id].append(request)
        within_depth = len(self._bookings) < self._snapshot.settings.plan_depth
        if within_depth or had_slot or wait.reason is Reason.RESOURCES:
            self._book(job)

    def _start_or_queue(self, job: Job, request: Request) -> Wait | None:
        """Returns why the job, or some of an array's tasks, must wait."""
        first = request.line not in self._blocked_lines
        may_start = first or self._snapshot.settings.backfills
        if may_start and not self._search.known_to_wait(request):
            self._start_what_fits(job, request, backfilled=not first)
        if not self._unstarted(job):
            return None
        if not self._startable(job):
            return Wait(Reason.ARRAY_TASK_LIMIT)
        if self._search.lacks_licenses(request):
            return Wait(Reason.LICENSES)
        self._blocked_lines.add(request.line)
        if may_start and self._preemptor.has_candidates:
            self._in_line[job.id].append(request)
        return Wait(Reason.RESOURCES if first else Reason.PRIORITY)

    def _start_what_fits(self, job: Job, request: Request, backfilled: bool) -> None:
        partition = request.demand.partition.name
        tasks = islice(job.array.tasks, self._started[job.id], None) if job.array else [None]
        for task in islice(tasks, self._startable(job)):
            slot = self._slot_now(request)
            if slot is None:
                return
            self._search.take(self._search.claim(request, slot))
            self.plan.starts.append(
                Start(job, task, partition, slot.shares, slot.time_limit, backfilled)
            )
            self._started[job.id] += 1
            if job.array:
                self._array_load[job.array.id] += 1

    def _slot_now(self, request: Request) -> Slot | None:
        slot = self._search.immediate(request)
        if slot and self._bookings.behind:
            self._bookings.catch_up()
            return self._search.immediate(request)
        return slot

    def _preempt_for(self, job: Job) -> None:
        preemptor, bookings = self._preemptor, self._bookings
        options = [
            (request, candidates)
            for request in self._in_line.pop(job.id, ())
            if (candidates := preemptor.candidates(job, request))
        ]
        if not options or not self._startable(job):
            return
        bookings.catch_up()
        if any(slot.start <= self._now + 1 for slot in bookings.slots(job.id)):
            return  # what it waits for is on its way out
        had_slot = job.id in bookings
        bookings.withdraw(job.id)
        for request, candidates in options:
            if (victims := preemptor.clear_way(request, candidates)) is not None:
                self.plan.preemptions += (Preemption(victim, job) for victim in victims)
                self._book(job)
                return
        if had_slot:
            preemptor.clear_way_later(*options[0])
            self._book(job)

    def _resume(self, job: Job) -> None:
        """A job that cannot resume yet keeps its turn, lest later jobs starve it."""
        self._bookings.catch_up()
        if claim := self._search.earliest_resumption(job):
            self._search.take(claim)
            if claim.start == self._now:
                self.plan.resumes.append(job)

    def _book(self, job: Job) -> None:
        if count := min(self._startable(job), _PLANNED_TASKS_PER_ARRAY):
            requests = self._plannable[job.id]
            in_line = self.plan.waits[job.id].reason in (Reason.RESOURCES, Reason.PRIORITY)
            holds_up = self._held_up_by(each for each in requests if in_line and not each.blocked)
            self._bookings.order(job.id, requests, count, holds_up)

    def _held_up_by(self, requests: Iterable[Request]) -> list[Line]:
        """Without backfill, no job starts before those ahead of it in its line."""
        return [] if self._snapshot.settings.backfills else [each.line for each in requests]

    def _wait(self, job: Job, wait: Wait) -> None:
        known = self.plan.waits.get(job.id)
        if known is None or _NEARNESS.get(wait.reason, 0) >= _NEARNESS.get(known.reason, 0):
            self.plan.waits[job.id] = wait

    def _unstarted(self, job: Job) -> int:
        return job.size - self._started[job.id]

    def _startable(self, job: Job) -> int:
        """How many more of the job's tasks its array's throttle lets start."""
        if job.array is None or not job.array.throttle:
            return self._unstarted(job)
        room = job.array.throttle - self._array_load[job.array.id]
        return max(0, min(self._unstarted(job), room))
