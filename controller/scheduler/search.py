"""Finding a time and a place for a job on the timeline."""

from bisect import bisect_left
from collections.abc import Collection
from functools import reduce
from typing import NamedTuple

from rowel.controller.scheduler.allotments import Allotments, Hold
from rowel.controller.scheduler.counts import at_least, minimum
from rowel.controller.scheduler.eligibility import Eligibility, Request
from rowel.controller.scheduler.fences import (
    cut_off,
    held_until,
    is_open,
    may_resume,
    notice_of,
    opening,
)
from rowel.controller.scheduler.inventory import CPU, Resources, Use, license_named
from rowel.controller.scheduler.plan import Snapshot
from rowel.controller.scheduler.timeline import Timeline
from rowel.model.durations import MINUTE, planned_length
from rowel.model.job import Job, JobState, Share
from rowel.model.limits import UNLIMITED
from rowel.model.resources import parse_licenses

# A job may never fit between the windows of reservations that repeat.
_MOST_GAPS_TRIED = 200


class Slot(NamedTuple):
    start: int
    time_limit: int
    shares: tuple[Share, ...]


class Claim(NamedTuple):
    """Resources over a stretch of time."""

    uses: list[Use]
    start: int
    end: int


class Search:
    def __init__(self, snapshot: Snapshot, now: int, eligibility: Eligibility) -> None:
        self._snapshot, self._now, self._eligibility = snapshot, now, eligibility
        self._inventory = snapshot.demands.inventory
        self._allotments = Allotments(snapshot, self._inventory)
        held = [
            self.held_by(job, cpus=job.state is not JobState.SUSPENDED)
            for job in snapshot.jobs.values()
            if job.held_shares
        ]
        self._timeline = Timeline(now, self._allotments.capacity(), ((c.end, c.uses) for c in held))
        # A job can start only when something ends, so each of those times begins a slice.
        for end in eligibility.closings():
            self._timeline.split(end)
        # What searches have shown, which holds for as long as resources are only taken.
        self._not_before: dict[Request, int] = {}
        self._not_now: set[Request] = set()

    def take(self, claim: Claim) -> None:
        self._timeline.take(*claim)

    def give(self, claim: Claim) -> None:
        self._timeline.give(*claim)
        self._not_now.clear()
        for request, bound in self._not_before.items():
            self._not_before[request] = min(bound, claim.start - planned_length(request.time_min))

    def held_by(self, job: Job, *, cpus: bool = True, rest: bool = True) -> Claim:
        """What a job that has started holds, from now until it is expected to end."""
        licenses = parse_licenses(job.spec.shape.licenses)
        uses = self._inventory.uses(
            job.held_shares, job.started.partition, licenses, cpus=cpus, rest=rest
        )
        uses = self._allotments.counted(uses, job.reservation_serial)
        return Claim(uses, self._now, held_until(self._snapshot, job, self._now))

    def claim(self, request: Request, slot: Slot) -> Claim:
        demand, own = request.demand, request.own
        uses = self._inventory.uses(slot.shares, demand.partition.name, demand.licenses)
        last = cut_off(own, self._snapshot.settings.reservation_overrun, slot.start)
        end = min(slot.start + planned_length(slot.time_limit), last)
        return Claim(self._allotments.counted(uses, own.serial if own else 0), slot.start, end)

    def immediate(self, request: Request) -> Slot | None:
        slot = None if request in self._not_now else self.at(request, self._now)
        if slot is None:
            self._not_now.add(request)
        return slot

    def at(self, request: Request, start: int) -> Slot | None:
        """A slot that begins at `start`. A job with --time-min gets the longest that fits."""
        if slot := self._exactly(request, start, request.time_limit):
            return slot
        if request.time_min == request.time_limit:
            return None
        limits = range(request.time_min, planned_length(request.time_limit), MINUTE)
        if not limits or not self._exactly(request, start, request.time_min):
            return None
        fitting = bisect_left(limits, True, key=lambda n: not self._exactly(request, start, n))
        return self._exactly(request, start, limits[fitting - 1])

    def earliest(self, request: Request) -> Slot | None:
        times, demand = self._timeline.times, request.demand
        if not demand.can_ever_fit(request.nodes):
            return None
        length = planned_length(request.time_min)
        roomy: dict[int, int] = {}
        start, gaps = max(self._now, self._not_before.get(request, 0)), 0
        while (start := opening(request.own, start)) < UNLIMITED:
            slices, nodes = self._timeline.covering(start, start + length), request.nodes
            index, chance = slices.start + 1, UNLIMITED
            for i in slices:
                if i not in roomy:
                    roomy[i] = demand.roomy(self._timeline.free[i]) & request.nodes
                nodes &= roomy[i]
                if not demand.might_fit(nodes):
                    if not demand.might_fit(roomy[i]):  # no window that holds this slice will do
                        index = i + 1
                    break
            else:
                if slot := self.at(request, start):
                    self._not_before[request] = start
                    return slot
                if gaps < _MOST_GAPS_TRIED:
                    chance = self._eligibility.next_chance(request, start)
            start = min(chance, times[index] if index < len(times) else UNLIMITED)
            gaps += start == chance
        self._not_before[request] = UNLIMITED
        return None

    def earliest_resumption(self, job: Job) -> Claim | None:
        """When a suspended job can have its CPUs again, for the time that it has left."""
        uses, now, end = self.held_by(job, rest=False)
        own = self._snapshot.reservation_of(job)
        for start in self._timeline.times:
            stop = start + end - now
            holds = self._allotments.holds(own, start, stop, notice_of(job))
            free = self._least(start, stop, holds, {use.resource for use in uses})
            fits = all(at_least(free[name], n, nodes) == nodes for name, n, nodes in uses)
            if fits and may_resume(self._snapshot, job, start):
                return Claim(uses, start, stop)
        return None

    def lacks_licenses(self, request: Request) -> bool:
        return not self._has_licenses(request, self._now, planned_length(request.time_min))

    def _has_licenses(self, request: Request, start: int, length: int) -> bool:
        demand, end = request.demand, start + length
        if not demand.licenses:
            return True
        holds = self._allotments.holds(request.own, start, end, request.notice)
        names = [license_named(each.name) for each in demand.licenses]
        return demand.has_licenses(self._least(start, end, holds, names))

    def _least(self, start: int, end: int, holds: list[Hold], names: Collection[str]) -> Resources:
        """What a job may take throughout this time."""
        timeline = self._timeline
        slices = timeline.covering(start, end)
        if not holds:
            return timeline.least(slices, names)
        times = {start, *timeline.times[slices.start + 1 : slices.stop], *(h.start for h in holds)}
        usable = [
            self._allotments.usable(timeline.free[timeline.covering(t, t + 1).start], holds, t)
            for t in times
        ]
        known = (name for name in names if name in usable[0])
        return {name: reduce(minimum, (each[name] for each in usable)) for name in known}

    def _exactly(self, request: Request, start: int, time_limit: int) -> Slot | None:
        demand, length = request.demand, planned_length(time_limit)
        if not is_open(request.own, self._snapshot.settings, start, length):
            return None
        slices = self._timeline.covering(start, start + length)
        nodes = request.nodes & demand.roomy(self._timeline.free[slices.start])
        if not demand.might_fit(nodes) or not self._has_licenses(request, start, length):
            return None
        nodes &= ~self._eligibility.fenced(request, start, start + length)
        if not demand.might_fit(nodes):
            return None
        # A later slot goes first to nodes that are full now, which leaves the others to backfill.
        idle = at_least(self._timeline.free[0][CPU], 1, nodes) if start > self._now else 0
        holds = self._allotments.holds(request.own, start, start + length, request.notice)
        free = self._least(start, start + length, holds, demand.resources)
        shares = demand.place(free, nodes, last=request.outside or idle)
        return Slot(start, time_limit, shares) if shares else None
